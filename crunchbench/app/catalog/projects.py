"""The running tasks, the projects and the costs."""

from . import Catalog, File, Page, Part

CATALOG = Catalog(
    pages={
        "running": Page("Running", place=15, follows_selection=True, is_in_example=False),
        "projects": Page("Projects", place=35, follows_selection=True),
        "costs": Page("Costs", place=40, follows_selection=True),
    },
    parts={
        "running": Part("status.running", is_live=True),
        "projects-in-brief": Part("projects.in_brief", is_slow=True),
        "projects": Part("projects.projects", is_slow=True),
        "costs": Part("projects.costs", is_slow=True),
    },
    files={"costs.png": File("downloads.costs_picture", "image/png")},
)
