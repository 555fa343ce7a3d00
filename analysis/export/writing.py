"""Tasks out, for other programs or for other people."""

from pathlib import Path

import duckdb

from ...data.names import known_apps
from ...errors import CrunchbenchError
from ..cohorts.selection import Connection, Selection
from ..render.formats import FORMULA

SHARE_FORMAT = 1

_TIME_STEP = 0.002


def _pseudonym(of: str, length: int) -> str:
    return f"left(sha256($salt || chr(0) || {of}), {length})"


def _blurred(seconds: str) -> str:
    """An exact run time could be looked up on the project's public pages."""
    rounded = f"round(exp(round(ln({seconds}) / {_TIME_STEP}) * {_TIME_STEP}), 3)"
    return f"CASE WHEN {seconds} > 0 THEN {rounded} ELSE {seconds} END"


def _impersonal(typed: str) -> str:
    """A cell of a sheet can hold a path, or the computer's name beside the card's."""
    unnamed = rf"regexp_replace({typed}, '(?i) (?:in|on|@|-) ' || regexp_escape(host) || '\b', '')"
    return rf"""CASE WHEN regexp_matches({typed}, '\\|(^|\s)[/~]') THEN NULL
        WHEN contains(lower({typed}), lower(host)) THEN {unnamed} ELSE {typed} END AS {typed}"""


# Only what is listed here leaves. A pseudonym is keyed with a secret that stays in the database. Projects, apps
# and series are everyone's, so their digests have no key, and match between files.
_SHARED = rf"""
    SELECT {SHARE_FORMAT} AS crunchbench_share, epoch(now())::BIGINT AS shared_at,
        'shared-' || left(sha256($salt), 8) || {_pseudonym("host", 8)} AS host,
        CASE WHEN regexp_matches(project, '^[^ @]*[._][^ @]*$|://') THEN 'project-' || left(sha256(project), 8)
            ELSE project END AS project,
        CASE WHEN name IS DISTINCT FROM '#' || site_id
            THEN 'shared-' || {_pseudonym("project || name", 16)} END AS name,
        'shared-' || {_pseudonym("project || '#' || site_id", 16)} AS site_id,
        coalesce($apps[lower(app)], CASE WHEN coalesce(version_source, 'note') = 'note' AND starts_with(name, app)
            THEN 'app-' || left(sha256(lower(app)), 8) ELSE app END) AS app,
        {", ".join(map(_impersonal, ("version", "plan_class", "gpu", "driver")))},
        'series-' || left(sha256(series), 8) AS series, resource, gpu_index,
        pcie_gen, pcie_width, concurrency, concurrency_per, concurrency_on_host,
        CASE WHEN concurrency_source IN ('estimated', 'event log', 'watch') THEN 'estimated' END AS concurrency_source,
        date_trunc('day', finished_at) + to_seconds(row_number() OVER (
            PARTITION BY host, date_trunc('day', finished_at) ORDER BY finished_at, name) % 86400) AS finished_at,
        false AS finish_exact, {_blurred("elapsed_s")} AS elapsed_s, {_blurred("cpu_s")} AS cpu_s,
        outcome, validation, exit_code, {_blurred("credit")} AS credit, {_blurred("flops_estimate")} AS flops_estimate,
        failures_seen, {_blurred("search_hz")} AS search_hz,
        bundle, CASE WHEN left_out IS NOT NULL THEN 'left out' END AS left_out,
        '{{"notes":"' || {_pseudonym("labels", 8)} || '"}}' AS labels,
        {_blurred("coalesce(energy_wh, watts * elapsed_s / 3600 / concurrency)")} AS energy_wh
    FROM (SELECT *, TRY_CAST(regexp_extract(labels ->> 'power', '^(\d+(?:\.\d+)?) ?[wW]$', 1) AS DOUBLE) AS watts
          FROM chosen)
    WHERE outcome != 'unfinished' AND scheduler IS NULL AND NOT starts_with(host, 'shared-')"""


def export(db: Connection, selection: Selection, path: Path, salt: str | None = None) -> int:
    """Write the tasks, and return how many. With a salt, write them fit for the public."""
    kind = path.suffix.lower()
    if kind not in (".csv", ".parquet"):
        raise CrunchbenchError(
            f"Can't export to {path}: give the file a name that ends in .csv or .parquet."
        )
    where, parameters = selection.where(db)
    rows = f"FROM tasks WHERE {where}"
    if salt:
        apps = {"key": list(known_apps()), "value": [row["app"] for row in known_apps().values()]}
        parameters |= {"salt": salt, "apps": apps}
        rows = f"WITH chosen AS ({rows}) {_SHARED}"
    written = []
    for name, type_, *_ in db.execute(f"DESCRIBE {rows}", parameters).fetchall():
        if type_ == "TIMESTAMP":
            as_text = f"replace(replace({name}::VARCHAR, ' ', 'T') || 'Z', '.000Z', 'Z')"
            written.append(f"{as_text if kind == '.csv' else f'{name}::TIMESTAMPTZ'} AS {name}")
        elif type_ == "VARCHAR" and kind == ".csv":
            written.append(rf"regexp_replace({name}, $formula, '''\1') AS {name}")
            parameters["formula"] = FORMULA
        else:
            written.append(name)
    # Written beside its place and then moved, so that a failure leaves any earlier file whole.
    draft = path.with_name(f"{path.name}.part")
    try:
        result = db.execute(
            f"""COPY (SELECT {", ".join(written)} FROM ({rows}) t ORDER BY t.finished_at, t.project, t.name)
            TO $file (FORMAT {kind[1:]}, USE_TMP_FILE false)""",
            parameters | {"file": str(draft.absolute())},
        ).fetchall()
        draft.replace(path)
    except (duckdb.IOException, OSError) as error:
        if draft.is_file():
            draft.unlink()
        cause = error.strerror if isinstance(error, OSError) else str(error).rpartition(": ")[2]
        raise CrunchbenchError(
            f"Can't write {path} ({cause}). Check the folder, and close the file if it is open."
        ) from None
    return int(result[0][0])
