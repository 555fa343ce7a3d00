"""What an experiment will do and how long it will take, shown before it starts."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from ..render.document import Block, Code, Notes, Paragraph, Table
from ..render.figures import count, listing
from ..showing import Shown
from .evidence import DAY, LEAST_ROUNDS, tasks_per_block


def about(seconds: float) -> str:
    for unit, size in (("day", 86_400), ("hour", 3600), ("minute", 60)):
        if seconds >= 2 * size or seconds == size:
            return count(round(seconds / size), unit)
    return count(round(seconds), "second")


def shortest_run(settings: Sequence[int], card_s: float) -> float:
    """`card_s` is a task's time divided by its company. Each block also sees out the tasks at its edges."""
    return (
        LEAST_ROUNDS * card_s * sum(tasks_per_block(settings, 1) + setting for setting in settings)
    )


def default_budget(settings: Sequence[int], shortest_s: float | None) -> float:
    """A day for each setting, and more where tasks are long."""
    return max(DAY * max(3, len(settings)), min(4 * (shortest_s or 0), 30 * DAY))


@dataclass
class Plan(Shown):
    settings: list[dict[str, float]]
    app: str
    project: str
    file: str
    file_exists: bool
    current: int
    shortest_s: float | None
    budget_s: float
    apply: bool
    notes: list[str]

    def document(self) -> Iterator[Block]:
        tried = listing([f"{each['tasks']:g}" for each in self.settings])
        yield Paragraph(
            f"Plan: run {self.app} ({self.project}) at {tried} tasks a GPU, in rounds of random order, on your own "
            f"queued tasks. It runs {self.current} at a time now. The file that will be "
            f"{'changed' if self.file_exists else 'made'} is:"
        )
        yield Code(self.file)
        yield Table(
            ["Tasks a GPU", "gpu_usage"],
            [[f"{value:g}" for value in each.values()] for each in self.settings],
            0,
        )
        took = (
            f"about {about(self.shortest_s)} if one setting is far ahead, and "
            if self.shortest_s
            else ""
        )
        ending = "A winner is kept; without one" if self.apply else "At the end, or at Ctrl-C,"
        yield Paragraph(
            f"It will take {took}at most {about(self.budget_s)} (--budget). {ending} your set-up is put back as it is."
        )
        too_short = "The budget is too short for three rounds, which is the least that can be sure."
        yield Notes(self.notes + ([too_short] if (self.shortest_s or 0) > self.budget_s else []))
