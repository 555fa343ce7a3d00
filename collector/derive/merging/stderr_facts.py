"""Fill stderr_facts with what the rules find in each stored stderr text.

A text is examined once, until the rules change.
"""

import json

from ...sql import Connection, one, put

_COLUMNS = """
    digest VARCHAR, characters BIGINT, program VARCHAR, version VARCHAR, plan_class VARCHAR,
    resource VARCHAR, gpu VARCHAR, gpu_index BIGINT, driver VARCHAR, api VARCHAR, pcie_gen BIGINT,
    pcie_width BIGINT, restarts BIGINT, bundle BIGINT, work_size DOUBLE, outcome VARCHAR,
    exit_code BIGINT, signal BIGINT, error VARCHAR, error_line BIGINT, span_s DOUBLE,
    truncated BOOLEAN, left_out VARCHAR, passes VARCHAR, details VARCHAR, messages VARCHAR"""
_NAMES = [each.split()[0] for each in _COLUMNS.split(",")]
_KEPT_AS_JSON = ("passes", "details", "messages")

# A text can be megabytes long, so few are held at once. What is found in one is small.
_TEXTS_AT_ONCE = 200
_ROWS_AT_ONCE = 5000


def update(db: Connection) -> None:
    """Examine the texts that are new."""
    db.execute(f"CREATE TABLE IF NOT EXISTS stderr_facts ({_COLUMNS})")
    if one(db, "SELECT (SELECT count(*) FROM stderr_texts) = (SELECT count(*) FROM stderr_facts)"):
        return
    waiting = db.execute(
        "SELECT digest, text FROM stderr_texts ANTI JOIN stderr_facts USING (digest)"
    )
    found = []
    while texts := waiting.fetchmany(_TEXTS_AT_ONCE):
        found += [_row(digest, text) for digest, text in texts]
    for first in range(0, len(found), _ROWS_AT_ONCE):
        put(db, "new_facts", _COLUMNS, found[first : first + _ROWS_AT_ONCE])
        db.execute("INSERT INTO stderr_facts FROM new_facts; DROP TABLE new_facts")


def _row(digest: str, text: str) -> list[object]:
    from ...stderr.facts import examine

    facts = vars(examine(text)) | {"digest": digest, "characters": len(text)}
    for name in _KEPT_AS_JSON:
        facts[name] = json.dumps(facts[name], ensure_ascii=False)
    return [facts[name] for name in _NAMES]
