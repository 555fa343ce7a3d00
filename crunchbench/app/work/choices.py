"""Render the forms that set the selection."""

from ..messages import Params
from ..rendering import render_template
from .queries import from_file

# A longer menu is of no use. The field then takes a typed name, and suggests the latest ones.
MOST_CHOICES = 100


def filters(params: Params) -> str:
    """The form that narrows whichever page it is on."""
    return _form("parts/filters", params)


def question(params: Params) -> str:
    """The Compare page's form."""
    return _form("parts/question", params)


def _form(template: str, params: Params) -> str:
    rows = from_file(params.only({}), "choices", MOST_CHOICES)
    return render_template(template, params, choices={row["field"]: row for row in rows})
