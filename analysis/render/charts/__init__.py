"""Charts, drawn from the same results as the text."""
