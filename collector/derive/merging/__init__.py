"""One row a task, with each field from the best source that has it."""
