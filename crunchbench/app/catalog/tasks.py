"""The list of tasks, and one task."""

from . import Catalog, Page, Part

CATALOG = Catalog(
    pages={"tasks": Page("Tasks", place=25, follows_selection=True), "task": Page("Tasks")},
    parts={"task-list": Part("tasks.task_list"), "task": Part("tasks.task")},
)
