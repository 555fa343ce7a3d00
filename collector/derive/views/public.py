"""Defining the views. The SQL files beside this one say what each holds."""

from ....data import names
from ....sql_files import sql_file
from ...sql import Connection
from ..cards.periods import FOREVER
from . import noted


def define_setups(db: Connection) -> None:
    # A task that has not ended runs on today's cards.
    db.execute(sql_file(__file__, "task_setups", today=FOREVER / 2, names=names))


def define_tasks(db: Connection) -> None:
    """The notes are written into this view, so it is defined again whenever they change."""
    rules = noted.note_rules(db)
    db.execute(
        sql_file(
            __file__,
            "tasks",
            names=names,
            noted_gpu=noted.value(rules, "gpu"),
            noted_vendor=noted.vendor(rules),
            noted_version=noted.value(rules, "version"),
            noted_class=noted.plan_class(rules),
            noted_driver=noted.value(rules, "driver"),
            noted_gen=noted.value(rules, "pcie_gen", "BIGINT"),
            noted_width=noted.value(rules, "pcie_width", "BIGINT"),
            noted_concurrency=noted.value(rules, "concurrency", "DOUBLE"),
            noted_labels=noted.labels(rules),
            ran_across_a_note=noted.ran_across_an_edge(rules),
        )
    )


def define_others(db: Connection) -> None:
    db.execute(sql_file(__file__, "others"))
