"""The database file: connections, migrations, what imports bring, notes, hosts and the spool."""
