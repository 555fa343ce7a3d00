"""Keep a small database of today's schema version, for test_store.py to open in every later release."""

import lzma
import sys
import tempfile
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1]))

from default_client import event_line
from farm_files import EINSTEIN_LOG, START, job_log, result, state_file

import crunchbench
from crunchbench.collector.store.database import SCHEMA_VERSION

if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        results = (
            result("a_1_0")
            + result("a_2_0", state=2)
            + result("a_3_0", 3, 5, 1, "Error: simulated")
        )
        Path(folder, "client_state.xml").write_text(state_file(results))
        Path(folder, EINSTEIN_LOG).write_text(job_log((40, 1000, 2))[0])
        Path(folder, "stdoutdae.txt").write_text(event_line(START, "Finished download of brp_1.52"))
        db = crunchbench.Database(Path(folder, ".db", "kept.duckdb"))
        db.import_files(folder)
        db.note({"power": "180W"}, since="2025-01-01T00:00Z")
        db.rename_host("garage", "renamed")
        with Path(__file__).with_name(f"schema_{SCHEMA_VERSION}.duckdb.xz").open("xb") as kept:
            kept.write(lzma.compress(db.path.read_bytes()))
