"""Files, clients and sites in; rows in DuckDB. This package owns the schema."""
