"""Following running clients.

It only reads from them, and writes to the spool, never to the database.
"""
