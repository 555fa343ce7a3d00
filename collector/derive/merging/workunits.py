"""Give each workunit one value, whichever sources saw it. A value is of one project and app.

That is its name where a task's name or a source gives it, and otherwise `#` and the project's
number for it.
"""

from ....util.sql_files import sql_file
from ...sql import Connection, one
from ..identities.task_names import LOOKS_LIKE_BOINCS

# BOINC names a task after its workunit, and counts the copies from 0. They seldom reach ten.
IN_BOINCS_NAME = r"""CASE WHEN name[-2] = '_' AND name[-1] BETWEEN '0' AND '9' THEN name[:-3]
    WHEN regexp_matches(name, '_\d\d$') THEN name[:-4] END"""

# In a sheet, a number of up to five digits counts workunits, and a longer one is the project's.
_IS_COUNTED = r"regexp_matches(workunit, '^\d{1,5}$')"
_IS_PROJECTS_NUMBER = r"regexp_matches(workunit, '^(#\d+|\d{6,})$')"

_NUMBER = f"""coalesce(site_workunit,
    CASE WHEN workunit IS NOT NULL AND {_IS_PROJECTS_NUMBER} THEN ltrim(workunit, '#') END)"""
_NAME = f"""CASE WHEN workunit IS NOT NULL AND NOT {_IS_PROJECTS_NUMBER} THEN workunit
    WHEN scheduler IS NOT NULL OR starts_with(name, '#') THEN NULL
    WHEN site_workunit IS NOT NULL OR time_source NOT IN ('table', 'shared') THEN {IN_BOINCS_NAME}
    WHEN {LOOKS_LIKE_BOINCS} THEN {IN_BOINCS_NAME} END"""

# What a task's own record gives.
OF_TASK = f"coalesce({_NAME}, '#' || {_NUMBER})"

_MAY_NEED_KEYS = """SELECT EXISTS (FROM stored_tasks WHERE workunit IS NOT NULL
    OR (site_workunit IS NOT NULL AND (name IS NULL OR starts_with(name, '#'))))"""


def update_keys(db: Connection) -> None:
    """List in workunit_keys the tasks whose own record does not give their workunit's value."""
    db.execute("CREATE OR REPLACE TABLE workunit_keys (id BIGINT, workunit VARCHAR)")
    if one(db, _MAY_NEED_KEYS):
        parts = {"name": _NAME, "number": _NUMBER, "is_counted": _IS_COUNTED}
        db.execute(sql_file(__file__, "workunit_keys", **parts))
