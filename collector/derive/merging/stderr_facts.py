"""What the rules find in each stored stderr text. A text is examined once, until the rules change."""

import json
from dataclasses import asdict

from ...sql import Connection, one, put

_COLUMNS = {
    "digest": "VARCHAR", "characters": "BIGINT", "program": "VARCHAR", "version": "VARCHAR", "plan_class": "VARCHAR",
    "resource": "VARCHAR", "gpu": "VARCHAR", "gpu_index": "BIGINT", "driver": "VARCHAR", "api": "VARCHAR",
    "pcie_gen": "BIGINT", "pcie_width": "BIGINT", "restarts": "BIGINT", "bundle": "BIGINT", "work_size": "DOUBLE",
    "outcome": "VARCHAR", "exit_code": "BIGINT", "signal": "BIGINT", "error": "VARCHAR", "error_line": "BIGINT",
    "span_s": "DOUBLE", "truncated": "BOOLEAN", "left_out": "VARCHAR", "passes": "VARCHAR", "details": "VARCHAR",
    "messages": "VARCHAR",
}  # fmt: skip
_LAYOUT = ", ".join(map(" ".join, _COLUMNS.items()))


def update(db: Connection) -> None:
    db.execute(f"CREATE TABLE IF NOT EXISTS stderr_facts ({_LAYOUT})")
    if one(db, "SELECT (SELECT count(*) FROM stderr_texts) = (SELECT count(*) FROM stderr_facts)"):
        return
    from ...stderr.facts import examine

    waiting = db.execute(
        "SELECT digest, text FROM stderr_texts ANTI JOIN stderr_facts USING (digest)"
    )
    rows = []
    while texts := waiting.fetchmany(200):
        for digest, text in texts:
            facts = asdict(examine(text)) | {"digest": digest, "characters": len(text)}
            for name in ("passes", "details", "messages"):
                facts[name] = json.dumps(facts[name], ensure_ascii=False)
            rows.append([facts[name] for name in _COLUMNS])
    for at in range(0, len(rows), 5000):
        put(db, "new_facts", _LAYOUT, rows[at : at + 5000])
        db.execute("INSERT INTO stderr_facts FROM new_facts; DROP TABLE new_facts")
