"""`summary`: the figures of every setup."""
