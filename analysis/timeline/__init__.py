"""`timeline`: when a card's speed stepped, and what coincided."""
