"""Which names mean the same project, host, app and task."""
