"""Selecting and grouping tasks, and telling the model what is known of each."""
