"""What the other computers that ran the user's workunits say of a card, and of a slowdown."""
