"""`compare`: every answer that the selected tasks give to one question."""
