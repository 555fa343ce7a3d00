"""Evidence into tasks. The result depends on the evidence alone, not on its order."""
