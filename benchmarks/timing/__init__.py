"""The parts of speed.py: simulated inputs, the timer, and the groups of rows."""
