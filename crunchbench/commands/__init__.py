"""One module a command. They wire options to the API, and import nothing heavy until they run."""
