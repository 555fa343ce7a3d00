"""Which version ran when, where no source saw it."""
