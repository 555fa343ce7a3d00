"""Results into sentences, tables, charts and pages."""
