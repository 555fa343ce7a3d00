"""What a BOINC client says about itself, whether in a file or over its RPC."""
