"""`tune`: which setting to try next, and what the experiment shows."""
