"""Compare, the cards, and what went wrong."""

from . import Catalog, File, Page, Part

CATALOG = Catalog(
    pages={
        "cards": Page("Cards", place=20, follows_selection=True),
        "card": Page("Cards", follows_selection=True),
        "compare": Page("Compare", place=30, follows_selection=True),
        "problems": Page("Overview", follows_selection=True),
    },
    parts={
        "verdicts": Part("verdicts.latest", is_slow=True),
        "filters": Part("choices.filters"),
        "question": Part("choices.question"),
        "comparisons": Part("verdicts.comparisons", is_slow=True),
        "cards": Part("cards.card_list"),
        "card": Part("cards.history"),
        "card-tabs": Part("cards.tabs"),
        "card-verdicts": Part("verdicts.of_a_card"),
        "card-figures": Part("cards.figures"),
        "problems": Part("problems.findings", is_slow=True, expires=True),
    },
    files={
        "points.json": File("cards.points", "application/json"),
        "marks.json": File("cards.marks", "application/json"),
        "comparison.png": File("downloads.comparison_picture", "image/png"),
        "crunchbench-report.html": File("downloads.report", "text/html", is_download=True),
        "crunchbench-tasks.csv": File("downloads.tasks", "text/csv", is_download=True),
        "crunchbench-shared.csv": File("downloads.shared_tasks", "text/csv", is_download=True),
    },
)
