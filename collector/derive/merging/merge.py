"""One row a task: each field from the best source that has it."""

from dataclasses import fields

from ....data import gpus
from ....data.names import UNKNOWN, known_apps
from ... import values
from ...observations import Task
from ...sql import Connection, literal, one, put
from ..identities.task_names import number_in_name, with_name_facts

# Best first. The client's times beat the site's, which edits them; an event log has only stamps.
SOURCES = (
    "job log", "watch", "client state", "old results", "slot", "boinccmd", "boinctasks", "accounting log",
    "qstat", "job output", "stderr", "table", "site status", "site list", "site page", "event log", "shared",
)  # fmt: skip
# Weighing holds some kilobytes a task, which DuckDB can't spill to disk.
OBSERVATIONS_AT_A_TIME = 50_000
_FROM_CLIENT = "('watch', 'client state', 'old results', 'slot', 'event log')"
_IDENTITY = {"source", "seen_at", "project", "name", "host", "host_assumed"}
_SETTLED = "outcome IN ('success', 'error', 'aborted')"
_NAMELESS = "name[1] = '#' AND time_source = 'table' AND site_id IS NULL AND outcome = 'success'"
UNMATCHED_ROWS = f"""
    SELECT m.id FROM merged m JOIN (
        SELECT k.host, k.app, min(finished_at) AS first, max(finished_at) AS last
        FROM job_log j JOIN job_log_keys k
            ON log_host = j.host AND log_project IS NOT DISTINCT FROM j.project AND k.family = j.family
        GROUP BY ALL) USING (host, app)
    WHERE {_NAMELESS} AND coalesce(finished_at, finished_by) BETWEEN first - 60 AND last + 60"""
_FROM_STDERR = (
    "gpu gpu_index driver pcie_gen pcie_width version plan_class resource restarts bundle "
    "exit_code error left_out"
)


def _best(field: str, first: str = "0", among: str = "true", value: str | None = None) -> str:
    order = f"({first}, trust, coalesce(seen_at, 0), {field})"
    return f"arg_max({value or field}, {order}) FILTER ({field} IS NOT NULL AND {among})"


def _timing(field: str, value: str | None = None) -> str:
    """A running task's time so far must never pass for its final time."""
    final = _best(field, among="outcome IS DISTINCT FROM 'unfinished'", value=value)
    return f"CASE WHEN bool_or({_SETTLED}) THEN {final} ELSE {_best(field, value=value)} END"


# A table from a release that did not record this is judged by what it holds.
_TABLE_SHOWS_FAILURES = """coalesce(failures_seen, validation IS NOT NULL
    OR (source, coalesce(host, '')) IN (
        SELECT (source, coalesce(host, '')) FROM seen_tasks WHERE outcome IN ('error', 'aborted')))"""
_SHOWS_FAILURES = f"""CASE WHEN source IN ('table', 'shared') THEN {_TABLE_SHOWS_FAILURES}
    ELSE source != 'job log' END"""
# A source that saw a task only in the queue would not have seen it fail.
_FAILURES_SEEN = f"""coalesce(CASE WHEN bool_or({_SETTLED})
    THEN bool_or(failures_seen) FILTER ({_SETTLED} OR finished_at IS NOT NULL)
    ELSE bool_or(failures_seen) END, false)"""

_CHOICE = {
    "failures_seen": _FAILURES_SEEN,
    # A batch job's output looks the same however it ended, so there any sign of failure wins.
    "outcome": _best(
        "outcome",
        "(outcome != 'unfinished')::INT + (scheduler IS NOT NULL AND outcome = 'error')::INT",
    ),
    "validation": _best("validation", "validation != 'pending'"),
    "credit": _best("credit", "coalesce(validation != 'pending', false)"),
    "elapsed_s": _timing("elapsed_s"),
    "cpu_s": _timing("cpu_s"),
    "app": _best("app", f"source IN {_FROM_CLIENT}"),
    "resource": _best("resource", "resource != 'gpu'"),
    # The client's log has every assignment, while a snapshot shows one moment.
    "gpu_index": _best("gpu_index", "source IN ('watch', 'event log')"),
    "concurrency": _best("concurrency", "source IN ('watch', 'event log')"),
    "finished_by": "min(finished_by)",
    "restarts": "max(restarts)",
}


def weigh_evidence(db: Connection) -> None:
    """Fill the temporary table `weighed`, in which hosts and apps still have their sources' names."""
    _define_placed_tasks(db)
    spellings = "SELECT gpu FROM seen_tasks UNION SELECT gpu FROM stderr_facts"
    put(
        db,
        "gpu_keys",
        "spelling VARCHAR, gpu VARCHAR, vendor VARCHAR, is_code_name BOOLEAN",
        [
            (
                text,
                name := gpus.model_name(text),
                gpus.vendor_of(text) or "gpu",
                gpus.is_code_name(name),
            )
            for (text,) in db.execute(spellings).fetchall()
            if text
        ],
    )
    classes = db.execute(
        "SELECT plan_class FROM seen_tasks UNION SELECT plan_class FROM stderr_facts"
    ).fetchall()
    put(
        db,
        "class_keys",
        "plan_class VARCHAR, resource VARCHAR",
        [(c, values.resource_of(c)) for (c,) in classes],
    )
    db.execute(
        f"""CREATE OR REPLACE TEMP TABLE placed AS
        SELECT * REPLACE ({_SHOWS_FAILURES} AS failures_seen) FROM placed_tasks"""
    )
    db.execute(
        f"""INSERT INTO placed BY NAME
        SELECT project, name, stderr, 'stderr' AS source, {len(SOURCES) - SOURCES.index("stderr")} AS trust,
            {", ".join(f"f.{field}" for field in _FROM_STDERR.split())},
            CASE WHEN NOT settled THEN f.outcome END AS outcome
        FROM (
            SELECT project, name, coalesce(bool_or(p.{_SETTLED}), false) AS settled,
                arg_max(stderr, (coalesce(p.{_SETTLED}, false), characters, stderr))
                    FILTER (stderr IS NOT NULL) AS stderr
            FROM placed p LEFT JOIN stderr_facts ON digest = stderr GROUP BY ALL
        ) JOIN stderr_facts f ON digest = stderr"""
    )
    names = [field.name for field in fields(Task) if field.name not in _IDENTITY]
    counts = db.execute(
        f"SELECT {', '.join(f'count({name})' for name in names)} FROM placed"
    ).fetchall()[0]
    choice = _CHOICE | {"stderr": "min(stderr) FILTER (source = 'stderr')"}
    # Most fields are empty in most databases, and weighing them would cost as much as the rest.
    chosen = [
        f"{choice.get(name) or _best(name)} AS {name}" if count else f"min({name}) AS {name}"
        for name, count in zip(names, counts, strict=True)
    ]
    merged = f"""
        SELECT project, name, min(job_id) AS job_id, {", ".join(chosen)},
            {_best("host", "host_assumed IS NULL OR NOT host_assumed")} AS host,
            coalesce(bool_and(coalesce(host_assumed, false)) FILTER (host IS NOT NULL), false) AS host_assumed,
            list_sort(list_distinct([min(app), max(app), {_CHOICE["app"]}])) AS app_spellings,
            coalesce(bool_or(source IN {_FROM_CLIENT}) FILTER (app IS NOT NULL), false) AS app_from_client,
            {_timing("elapsed_s", "source")} AS time_source,
            {_best("version", value="source")} AS version_source,
            {_best("gpu", value="source")} AS gpu_source,
            {_best("concurrency", "source IN ('watch', 'event log')", value="source")} AS concurrency_source
        FROM placed WHERE hash(name) % $parts = $part GROUP BY project, name"""
    weighed = f"""
        SELECT m.* REPLACE (
                CASE WHEN NOT is_code_name THEN g.gpu END AS gpu,
                coalesce(nullif(m.resource, 'gpu'), nullif(c.resource, 'gpu'), g.vendor, m.resource, c.resource)
                    AS resource,
                CASE WHEN name[1] = '#' OR starts_with(name, 'shared-') THEN '{UNKNOWN}' ELSE family END AS family),
            CASE WHEN is_code_name THEN g.gpu END AS gpu_code_name
        FROM ({with_name_facts(merged)}) m LEFT JOIN gpu_keys g ON g.spelling = m.gpu
        LEFT JOIN class_keys c ON c.plan_class = m.plan_class"""
    parts = 1 + one(db, "SELECT count(*) FROM placed") // OBSERVATIONS_AT_A_TIME
    db.execute(f"CREATE OR REPLACE TEMP TABLE weighed AS {weighed}", {"parts": parts, "part": 0})
    for part in range(1, parts):
        db.execute(f"INSERT INTO weighed {weighed}", {"parts": parts, "part": part})
    db.execute("DROP TABLE placed")


def _define_placed_tasks(db: Connection) -> None:
    """Every observation of a task, under the project and name that identify that task."""
    app_projects = " ".join(
        f"WHEN {literal(app)} THEN {literal(row['project'])}" for app, row in known_apps().items()
    )
    trust = " ".join(
        f"WHEN '{source}' THEN {len(SOURCES) - at}" for at, source in enumerate(SOURCES)
    )
    fits = "j.finished_at - s.finished_at >= -2 AND abs(j.elapsed_s - s.elapsed_s) <= 1"
    db.execute(
        f"""CREATE OR REPLACE VIEW placed_tasks AS
        WITH twins AS (
            -- A row with no name, or its workunit's, that a job log has too is that task. It may give only the minute.
            SELECT s.name, coalesce(min(j.name) FILTER ({fits}), min(j.name)) AS logged_as
            FROM (SELECT *, unnest([(finished_at - 30)::BIGINT // 3600, (finished_at + 60)::BIGINT // 3600]) AS hour
                  FROM seen_tasks WHERE source = 'table' AND finished_at IS NOT NULL
                    AND (name[1] = '#' OR NOT regexp_matches(name, '_\\d$'))) s
            JOIN job_log j ON j.finished_at::BIGINT // 3600 = hour
            WHERE j.finished_at - s.finished_at BETWEEN CASE WHEN s.finished_at % 60 = 0 THEN -30 ELSE -2 END AND 60
                AND abs(j.elapsed_s - s.elapsed_s) <= CASE WHEN s.elapsed_s % 60 = 0 THEN 60 ELSE 1 END
                AND (s.name[1] = '#' OR starts_with(j.name, s.name || '_'))
                AND (s.host_assumed OR j.host_assumed OR lower(s.host) = lower(j.host))
            GROUP BY s.name HAVING 1 IN (count(DISTINCT j.name) FILTER ({fits}), count(DISTINCT j.name))
        ), stated AS (
            SELECT s.* REPLACE (k.project AS project, coalesce(logged_as, s.name) AS name)
            FROM seen_tasks s LEFT JOIN twins t ON t.name = s.name LEFT JOIN project_keys k ON k.alias = s.project
            -- A user's own shared file, come back among others', would count their tasks twice.
            WHERE source != 'shared' OR NOT starts_with(host,
                (SELECT 'shared-' || left(sha256(value), 8) FROM settings WHERE key = 'pseudonym_salt'))
        ), logged AS (
            SELECT j.* EXCLUDE (family, series) REPLACE (k.project AS project)
            FROM job_log j LEFT JOIN project_keys k ON k.alias = j.project
            WHERE name IN (SELECT name FROM stated)
        ), by_name AS (
            SELECT name, min(project) AS project
            FROM (SELECT name, project FROM stated UNION ALL SELECT name, project FROM logged)
            WHERE name IN (SELECT name FROM stated WHERE project IS NULL)
            GROUP BY name HAVING count(DISTINCT project) = 1
        ), by_id AS (
            SELECT site_id, min(project) AS project FROM stated WHERE site_id IS NOT NULL
            GROUP BY site_id HAVING count(DISTINCT project) = 1
        ), guessed AS (
            SELECT name, name_project
            FROM ({with_name_facts("SELECT DISTINCT name FROM stated WHERE project IS NULL")})
        ), by_app AS (
            SELECT name, min(CASE lower(app) {app_projects} END) AS project FROM stated
            WHERE project IS NULL GROUP BY name
        ), in_project AS (
            SELECT s.* REPLACE (
                coalesce(s.project, n.project, i.project, name_project, a.project, '{UNKNOWN}') AS project)
            FROM stated s LEFT JOIN by_name n ON n.name = s.name LEFT JOIN by_id i ON i.site_id = s.site_id
            LEFT JOIN guessed g ON g.name = s.name LEFT JOIN by_app a ON a.name = s.name
        ), same_job AS (
            -- Sources put a batch job's start seconds apart or, having no zone, hours apart.
            SELECT s.project, s.name, arg_min(o.name, (o.source != 'accounting log', o.source != 'job output',
                abs(o.started_at - s.started_at), o.name)) AS better
            FROM in_project s JOIN in_project o ON o.project = s.project AND o.site_id = s.site_id
                AND split_part(o.name, '@', 1) = split_part(s.name, '@', 1)
                AND abs(o.started_at - s.started_at) <= 26 * 3600
            WHERE s.scheduler IS NOT NULL AND o.scheduler IS NOT NULL GROUP BY ALL
        ), aligned AS (
            SELECT s.* REPLACE (coalesce(better, s.name) AS name)
            FROM in_project s LEFT JOIN same_job j ON j.project = s.project AND j.name = s.name
        ), names AS (
            SELECT project, site_id, min(name) AS name FROM aligned WHERE site_id IS NOT NULL
            GROUP BY ALL HAVING count(DISTINCT name) = 1
        ), named AS (
            SELECT s.* REPLACE (coalesce(s.name, n.name, '#' || s.site_id) AS name)
            FROM aligned s LEFT JOIN names n ON n.project = s.project AND n.site_id = s.site_id
        )
        SELECT *, CASE source {trust} ELSE 0 END AS trust FROM (
            FROM named UNION ALL BY NAME
            SELECT j.* EXCLUDE (id) REPLACE (t.project AS project), id AS job_id, 'job log' AS source,
                CASE exit_code WHEN 0 THEN 'success' ELSE 'error' END AS outcome
            FROM logged j JOIN (SELECT DISTINCT project, name FROM named) t
                ON t.name = j.name AND coalesce(j.project, t.project) = t.project)"""
    )


def finish(db: Connection) -> None:
    """Fill `merged`, and define task_facts: those tasks, and the ones that only a job log knows."""
    search_hz, bundle = number_in_name("search_hz", "DOUBLE"), number_in_name("bundle", "BIGINT")
    db.execute(
        f"""CREATE OR REPLACE TABLE merged AS
        SELECT coalesce(job_id, -1 - (hash(w.project, name) >> 1)::BIGINT) AS id,
            w.* EXCLUDE (job_id, family, name_project, name_series, app_spellings, app_from_client, host_assumed)
            REPLACE (
                f.host AS host, coalesce(a.app, f.app) AS app, coalesce(series, name_series) AS series,
                coalesce(search_hz, {search_hz}) AS search_hz, coalesce(bundle, {bundle}) AS bundle,
                coalesce(nullif(w.resource, 'gpu'), nullif(r.resource, 'cpu'), w.resource, r.resource) AS resource,
                CASE WHEN job_id IS NULL THEN estimated_concurrency END AS estimated_concurrency,
                CASE WHEN job_id IS NULL THEN concurrency_on_host END AS concurrency_on_host)
        FROM weighed w LEFT JOIN host_keys h ON h.alias = w.host
        LEFT JOIN site_hosts s ON s.project = w.project AND s.site_host = w.site_host
        JOIN families f ON f.host = coalesce(h.host, s.host) AND f.project = w.project AND f.family = w.family
        LEFT JOIN app_keys a ON a.project = w.project AND a.alias = w.app
        LEFT JOIN app_resources r ON r.host = f.host AND r.project = w.project AND r.app = coalesce(a.app, f.app)
        """
    )
    db.execute(
        f"""CREATE OR REPLACE TABLE job_log_keys AS
        SELECT j.host AS log_host, j.project AS log_project, f.*, r.resource
        FROM job_log_kinds j JOIN host_keys h ON h.alias = j.host LEFT JOIN project_keys k ON k.alias = j.project
        JOIN families f ON f.host = h.host AND f.project = coalesce(k.project, '{UNKNOWN}') AND f.family = j.family
        JOIN app_resources r ON r.host = f.host AND r.project = f.project AND r.app = f.app"""
    )
    if one(db, f"SELECT count(*) FROM merged WHERE {_NAMELESS} AND finished_at IS NOT NULL"):
        # A job log has every success, so these repeat its tasks, and must not seem to have run beside them.
        db.execute(
            f"""UPDATE merged SET finished_by = finished_at, finished_at = NULL
            WHERE finished_at IS NOT NULL AND id IN ({UNMATCHED_ROWS})"""
        )
    db.execute(
        f"""CREATE OR REPLACE VIEW task_facts AS
        FROM merged UNION ALL BY NAME
        SELECT id, k.host, k.project, name, app, resource, series, flops_estimate, finished_at, elapsed_s, cpu_s,
            exit_code, CASE exit_code WHEN 0 THEN 'success' ELSE 'error' END AS outcome, 'job log' AS time_source,
            false AS failures_seen, search_hz, bundle
        FROM (SELECT *, {search_hz} AS search_hz, {bundle} AS bundle FROM job_log) j JOIN job_log_keys k
            ON log_host = j.host AND log_project IS NOT DISTINCT FROM j.project AND k.family = j.family
        ANTI JOIN merged USING (id)"""
    )
    db.execute("DROP TABLE weighed; DROP TABLE job_log_kinds")
