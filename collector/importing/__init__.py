"""An import: walking folders, choosing a reader, and the report of what was read."""
