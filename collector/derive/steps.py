"""The steps that derive the views. The result does not depend on the order of imports.

A step reads the evidence tables and what earlier steps made. It never changes the evidence.
One that keeps a table between runs brings it up to date, by `changed_rows` or by digests.
A test holds each step to the tables and views that it names here.
"""

from collections.abc import Callable
from dataclasses import dataclass

from ..sql import Connection, forget_views, remember, rows, setting
from . import rules
from .cards import periods, sensors
from .concurrency import estimates, exported_counts
from .identities import apps, hosts, projects, systems, tasks
from .merging import facts, kinds, merge, stderr_facts
from .versions import inference
from .views import public


@dataclass(frozen=True)
class DeriveStep:
    """A step, with the names of the tables and views that it reads and creates."""

    run: Callable[[Connection], object]
    needs: str  # what earlier steps made, beside the evidence
    makes: str


# This one runs ahead of the rest, since the store needs it to tell which job log lines repeat.
NAME_PROJECTS = DeriveStep(projects.update, needs="", makes="project_keys")

STEPS = (
    DeriveStep(stderr_facts.update, needs="", makes="stderr_facts"),
    DeriveStep(tasks.define, needs="project_keys", makes="line_matches workunit_lines evidence"),
    DeriveStep(
        merge.update,
        needs="project_keys stderr_facts line_matches workunit_lines",
        makes="""line_matches workunit_lines tables_with_failures wrapper_titles merged_rows
            merge_results""",
    ),
    DeriveStep(
        kinds.update,
        needs="project_keys tables_with_failures merged_rows merge_results",
        makes="merged_tasks single_row_tasks task_kinds",
    ),
    DeriveStep(
        hosts.update,
        needs="project_keys task_kinds",
        makes="""host_keys site_hosts job_log_kinds resolved_cards resolved_computers
            resolved_apps resolved_programs resolved_downloads resolved_readings resolved_events
            resolved_summaries resolved_credits resolved_bench_runs other_hosts listed_setups""",
    ),
    DeriveStep(
        apps.update,
        needs="""task_kinds project_keys host_keys site_hosts job_log_kinds resolved_apps
            resolved_summaries""",
        makes="app_keys families app_resources",
    ),
    DeriveStep(
        facts.name_tasks,
        needs="""task_kinds merged_tasks single_row_tasks project_keys host_keys site_hosts
            job_log_kinds app_keys families app_resources""",
        makes="task_keys job_log_keys named_tasks unmatched_rows workunit_keys",
    ),
    DeriveStep(exported_counts.update, needs="named_tasks", makes="exported_counts"),
    DeriveStep(
        facts.define,
        needs="named_tasks unmatched_rows exported_counts job_log_keys merge_results",
        makes="misdated_lines observed_tasks task_facts",
    ),
    DeriveStep(
        periods.update, needs="resolved_cards job_log_keys", makes="card_history card_periods"
    ),
    DeriveStep(
        estimates.update,
        needs="task_facts task_keys job_log_keys card_periods",
        makes="task_overlaps overlap_inputs",
    ),
    DeriveStep(
        inference.update,
        needs="""observed_tasks task_facts app_keys resolved_programs resolved_apps
            resolved_downloads resolved_events""",
        makes="version_downloads version_periods version_arrivals",
    ),
    DeriveStep(
        systems.update, needs="host_keys other_hosts resolved_computers", makes="host_periods"
    ),
    DeriveStep(
        public.define_setups,
        needs="task_facts task_overlaps card_periods host_periods",
        makes="task_setups",
    ),
    DeriveStep(
        sensors.update,
        needs="task_setups resolved_readings resolved_cards card_history card_periods",
        makes="sensor_means sensor_chunks",
    ),
    DeriveStep(
        public.define_tasks,
        needs="""task_setups version_periods sensor_means project_keys host_keys site_hosts
            app_keys families listed_setups""",
        makes="""note_digest note_moves note_reach note_slots note_spans note_contests
            tasks_with_card noted_tasks tasks""",
    ),
    DeriveStep(public.define_bench_runs, needs="resolved_bench_runs", makes="bench_runs"),
    DeriveStep(
        public.define_others,
        needs="""observed_tasks task_keys job_log_keys host_keys app_keys card_history
            version_downloads stderr_facts resolved_computers resolved_apps resolved_readings
            resolved_credits resolved_events resolved_summaries host_periods version_arrivals tasks
            other_hosts listed_setups resolved_bench_runs""",
        makes="""gpus hosts app_versions newest_versions readings events stderr summaries credit
            wingmen card_prices""",
    ),
)
# What earlier releases derived under names that are no longer used.
_FORMER = """adopted_lines card_lives carded_tasks carried_counts class_keys failing_tables gpu_keys
    lone_tasks merged placed_apps placed_cards placed_computers placed_downloads placed_events
    placed_programs placed_readings placed_summaries placed_tasks sensed sensed_stretches twins
    weighed weighed_rows weighed_tasks"""


def run(db: Connection) -> None:
    """Run every step."""
    for step in STEPS:
        step.run(db)


def have_run(db: Connection) -> bool:
    """Return whether the views have ever been derived."""
    return setting(db, "derived_with") is not None


def start_afresh(db: Connection) -> None:
    """Drop all derived tables and views. A former table may be a view now, or the reverse."""
    made = {name for step in (NAME_PROJECTS, *STEPS) for name in step.makes.split()}
    existing = "SELECT table_name, table_type FROM information_schema.tables"
    for name, kind in rows(db, f"{existing} WHERE table_schema = 'main'"):
        if name in made or name in _FORMER.split():
            db.execute(f"DROP {kind.removeprefix('BASE ')} {name}")
    forget_views(db)
    remember(db, "derived_with", rules.digest())


def forget_merges(db: Connection) -> None:
    """Have every task merged again, after a change that `changed_rows` does not list."""
    db.execute("DROP TABLE IF EXISTS merge_results")
