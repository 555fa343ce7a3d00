"""Which cards a host had when, and what their sensors read during each task."""
