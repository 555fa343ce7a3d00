"""Simulated BOINC hosts whose true change in work a day is known, and a score of the verdicts.

No run time is drawn from a distribution of run times. A task is an amount of work. Running tasks
share a device, whose throughput depends on how many run, and elapsed time is counted as the client
counts it. The sizes of nuisances are assumptions, not measurements. Each stands where it is used.

    machine     tasks sharing a device: the discrete-event simulation
    room        the weather, and the owner's hours
    work        what projects send, and what a new version does to it
    simulation  a scenario, a gain and a seed into a host
    scenarios   the ordinary cases; `held_out` has more, which nothing is tuned on
    truth       what "the true gain" means, as a measurement
    files       hosts into the files that a volunteer would have
    asking      files into answers, through the command line
    scoring     answers into rates; `tables` prints them
"""
