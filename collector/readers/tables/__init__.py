"""What the readers of CSV, Parquet and shared files have in common.

A row goes through `headings` (which column is which), `cells` (text into values), `fields` (values
into a task's fields) and `sheet`, which drives them. `delimited` does the same for a text file.
"""
