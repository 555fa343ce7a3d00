"""`explain`: what went wrong, and what is harmless."""
