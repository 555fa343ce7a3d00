"""Read a project's own tables, from exports, a dump or the running server.

Every form becomes a `Table` (tables.py), and tables become observations in `convert`.
"""
