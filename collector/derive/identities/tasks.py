"""Which observations are of the same task."""

from ....data.names import UNKNOWN, known_apps
from ....sql_files import sql_file
from ...sql import Connection, literal
from ..trust import TRUST
from .task_names import with_name_facts


def define(db: Connection) -> None:
    project_of_app = " ".join(
        f"WHEN {literal(app)} THEN {literal(row['project'])}" for app, row in known_apps().items()
    )
    trust = " ".join(f"WHEN '{source}' THEN {rank}" for source, rank in TRUST.items())
    without_project = with_name_facts("SELECT DISTINCT name FROM stated WHERE project IS NULL")
    db.execute(
        sql_file(
            __file__,
            "placed_tasks",
            project_of_app=project_of_app,
            trust=trust,
            names_without_project=without_project,
            unknown=UNKNOWN,
        )
    )
