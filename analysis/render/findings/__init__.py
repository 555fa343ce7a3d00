"""Each kind of problem as a finding: a message, its evidence, and what to try."""
