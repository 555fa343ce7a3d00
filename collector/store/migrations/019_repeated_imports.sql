-- Imports that brought nothing new. They are not listed, and are undone with the one that they repeat.
CREATE TABLE repeated_imports (number BIGINT, repeats BIGINT);
