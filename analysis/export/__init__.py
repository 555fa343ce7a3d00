"""Tasks out, for other programs or for other people."""
