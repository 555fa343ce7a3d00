"""The views that docs/tables.md describes. They are all that the analysis knows of the store."""
