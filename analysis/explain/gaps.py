"""What the data lacks, and how to get it."""

from ..cohorts.selection import Connection, records
from ..render.figures import count

_ON_GPU = "resource IS DISTINCT FROM 'cpu'"
_GAPS = {
    "version IS NULL": (
        "App version",
        "Tick cpu_sched under Options > Event Log options in BOINC Manager, or import the project's task list pages.",
    ),
    f"gpu IS NULL AND {_ON_GPU}": (
        "Card",
        "Tick coproc_debug under Options > Event Log options, or leave `crunchbench watch` running.",
    ),
    f"pcie_width IS NULL AND {_ON_GPU}": (
        "PCIe link",
        "Run `crunchbench probe` while the card is busy.",
    ),
    f"concurrency_per IS DISTINCT FROM 'card' AND {_ON_GPU}": (
        "Tasks per card",
        "Import the whole BOINC data directory, or state it: `crunchbench note --from DATE concurrency=2`.",
    ),
    "validation IS NULL": (
        "Validation and credit",
        "Save the project's task list pages and import them.",
    ),
    f"energy_wh IS NULL AND {_ON_GPU}": (
        "Power",
        "Leave `crunchbench watch` running, or import a GPU-Z log.",
    ),
}


def gaps(db: Connection) -> list[list[str]]:
    """What is missing, for how many of the chosen tasks, and the remedy."""
    counts = ", ".join(
        f'count(*) FILTER ({lacks}) AS "{what}"' for lacks, (what, _) in _GAPS.items()
    )
    found = records(
        db,
        f"SELECT count(*) AS tasks, {counts} FROM chosen WHERE outcome = 'success' AND scheduler IS NULL",
    )[0]
    return [
        [what, f"{found[what]:,} of {count(found['tasks'], 'task')}", how]
        for what, how in _GAPS.values()
        if found[what]
    ]
