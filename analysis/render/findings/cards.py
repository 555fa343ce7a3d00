"""Word the findings on cards that are missing, idle, underused or on a slow PCIe link."""

from ....advice import Action, advise
from ....data.factors import Factor, label
from ....data.names import UNKNOWN
from ....util.words import count, listing
from ...cohorts.selection import Row
from ...explain.results import (
    Finding,
    FindingCode,
    IdleCard,
    MissingGpu,
    NarrowLink,
    RanOnCpu,
    Topic,
    UnderusedCard,
)
from ..setups import app_of
from .tasks import EXAMPLES, Locate

_TO_CHECK = {
    "pcie_width": "that it sits in a full-width slot, with no riser",
    "pcie_gen": "the slot's generation in the BIOS",
}


def missing(found: MissingGpu) -> Finding:
    """Word the finding that BOINC found no GPU, or that its detection failed."""
    event = found.event
    evidence = [f"event log, {event['last']:%Y-%m-%d %H:%M} UTC: {event['text']}"]
    if event["detection_failed"]:
        return Finding(
            FindingCode.GPU_MISSING,
            "warning",
            f"BOINC's GPU detection crashed or hung on {event['host']}, so it may miss cards.",
            evidence,
            "One graphics or OpenCL driver is probably faulty, perhaps that of the built-in "
            "graphics. Update or roll back each, and restart BOINC. stderrgpudetect.txt, in "
            "BOINC's folder, may name it.",
            topic=Topic(
                "may miss cards, since BOINC's GPU detection crashed or hung.", event["host"]
            ),
        )
    return Finding(
        FindingCode.GPU_MISSING,
        "warning",
        f"BOINC found no GPU that it could use on {event['host']}.",
        evidence,
        "If the computer has one, install its maker's driver and restart BOINC. On Windows, a "
        "Remote Desktop session or a BOINC installed as a service hides the GPU.",
        topic=Topic("have no GPU that BOINC could use.", event["host"]),
    )


def ran_on_cpu(found: RanOnCpu, locate: Locate) -> Finding:
    """Word the finding that GPU jobs ran on a CPU."""
    tasks, evidence = found.tasks, []
    for task in tasks[:EXAMPLES]:
        place = (
            locate(task["name"], task["site_id"], None, task["device"]) or f"task {task['name']}"
        )
        asked, device = task["requested"] or "a GPU", task["device"] or "a CPU device"
        evidence.append(f"{place}: asked for {asked}, ran on {device}")
    return Finding(
        FindingCode.GPU_NOT_USED,
        "warning",
        f"{count(len(tasks), 'job')} asked for a GPU, but the program's device was a CPU.",
        evidence,
        "A GPU node doesn't make code run on the GPU. "
        "Select a GPU device in the program, and print its name.",
        len(tasks),
    )


def idle(found: IdleCard) -> Finding:
    """Word the finding that a card was idle while its tasks ran."""
    card = found.card
    return Finding(
        FindingCode.GPU_NOT_USED,
        "warning",
        f"{_name(card['gpu'], card['host'])} sat idle, {_doing(card)}.",
        [_load(card)],
        "Check which device the app names in its stderr, and that its driver is installed.",
        card["tasks"],
        topic=Topic("sat idle while their tasks ran.", card["host"], card["gpu"] or UNKNOWN),
    )


def underused(found: UnderusedCard) -> Finding:
    """Word the finding that a card is below full load."""
    card = found.card
    text = f"{_name(card['gpu'], card['host'])} is at {card['load']:.0f} % load, {_doing(card)}"
    if found.every_core_is_busy:
        text += ", and every CPU core is busy"
    evidence = [_load(card)]
    if card["cpu_load"] is not None:
        evidence.append(f"CPU load {card['cpu_load']:.0f} %")
    more = f"{card['level'] + 1} at a time" if card["level"] else "one more task at a time"
    advice = (
        f"As an experiment, try {more} ("
        + advise(Action.TUNE)
        + " measures it) or free a CPU core to feed the card. Load alone doesn't prove a gain, "
        "so compare afterwards."
    )
    text += ". There may be room for more work."
    topic = Topic("are not at full load.", card["host"], card["gpu"] or UNKNOWN, has_figures=True)
    return Finding(
        FindingCode.GPU_UNDERUSED, "info", text, evidence, advice, card["tasks"], topic=topic
    )


def narrow_link(found: NarrowLink) -> Finding:
    """Word the finding that a card's PCIe link is slower than it supports."""
    card = found.card
    now = label(Factor.PCIE, (card["pcie_gen"], card["pcie_width"]))
    most = label(Factor.PCIE, (card["pcie_gen_max"], card["pcie_width_max"]))
    checks = [
        check
        for part, check in _TO_CHECK.items()
        if card[part] and card[part] < (card[f"{part}_max"] or 0)
    ]
    return Finding(
        FindingCode.NARROW_LINK,
        "warning",
        f"{_name(card['name'], card['host'])} runs at {now} under load, though it can do {most}.",
        [f"the card at {card['pci_address'] or 'an unknown address'}: {now} of {most}"],
        f"Check {listing(checks)}. Many apps hardly mind: "
        + advise(Action.COMPARE_BY, factor="pcie")
        + " gives the cost.",
        topic=Topic(
            "run on a slower PCIe link than they can use.",
            card["host"],
            (card["name"], card["pci_address"], card["gpu_index"]),
            has_figures=True,
        ),
    )


def _name(model: str | None, host: str) -> str:
    return f"The {model or 'card'} in {host}"


def _doing(card: Row) -> str:
    text = f"running {app_of(card)}" if card["app"] else "while it was working"
    return f"{text}, {card['level']} at a time" if card["level"] else text


def _load(card: Row) -> str:
    text = f"mean load {card['load']:.0f} %"
    return f"{text} over {count(card['tasks'], 'task')}" if card["tasks"] else text
