"""Anonymise tasks for sharing. shared.sql lists every column that is written."""

from ...data.names import known_apps
from ...data.systems import FAMILIES
from ...util.sql_files import sql_file
from ..cohorts.loader import SERIES_AS_SHARED

SHARE_FORMAT = 1

# An exact run time could be looked up on the project's public pages. This is far below the noise.
_BLURRED_TO = 0.002
_BLURRED = ("elapsed_s", "cpu_s", "credit", "flops_estimate", "search_hz", "energy_wh")

# A cell of a sheet can hold a path, or the computer's name beside the card's.
_TYPED = ("version", "plan_class", "gpu", "driver")


def fit_for_the_public(tasks: str) -> str:
    """Wrap a query for tasks in one that anonymises them."""
    return sql_file(
        __file__,
        "shared",
        tasks=tasks,
        secret="($salt || chr(0))",
        format=SHARE_FORMAT,
        series=SERIES_AS_SHARED,
        blurred={column: _blurred(column) for column in _BLURRED},
        typed={column: _impersonal(column) for column in _TYPED},
    )


def parameters(salt: str) -> dict[str, object]:
    """Return the parameters of shared.sql."""
    apps = known_apps()
    short_names = {"key": list(apps), "value": [row["app"] for row in apps.values()]}
    return {"salt": salt, "short_names": short_names, "systems": list(FAMILIES)}


def _blurred(column: str) -> str:
    rounded = f"round(exp(round(ln({column}) / {_BLURRED_TO}) * {_BLURRED_TO}), 3)"
    return f"CASE WHEN {column} > 0 THEN {rounded} ELSE {column} END"


def _impersonal(column: str) -> str:
    unnamed = rf"regexp_replace({column}, '(?i) (?:in|on|@|-) ' || regexp_escape(host) || '\b', '')"
    return rf"""CASE WHEN regexp_matches({column}, '\\|(^|\s)[/~]') THEN NULL
        WHEN contains(lower({column}), lower(host)) THEN {unnamed} ELSE {column} END"""
