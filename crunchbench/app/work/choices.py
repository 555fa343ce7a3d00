"""Render the forms that set the selection."""

from ...util.sql_files import sql_file
from ..messages import Params
from ..rendering import render_template
from .queries import records

# A longer menu is of no use. The field then takes a typed name, and suggests the latest ones.
MOST_CHOICES = 100


def filters(params: Params) -> str:
    """The form that narrows whichever page it is on."""
    return _form("parts/filters", params)


def question(params: Params) -> str:
    """The Compare page's form."""
    return _form("parts/question", params)


def _form(template: str, params: Params) -> str:
    # Even with no rows, the view `summaries` searches every task for the user's own posts.
    has_summaries = bool(params.db.rows("FROM seen_summaries LIMIT 1")[1])
    query = sql_file(__file__, "choices", has_summaries=has_summaries)
    rows = records(params.only({}), query, MOST_CHOICES)
    return render_template(template, params, choices={row["field"]: row for row in rows})
