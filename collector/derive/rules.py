"""Identify the rules by which views are derived, so that better rules reach stored tasks.

A database that was derived under another `digest` is rebuilt from its evidence when it is opened.
"""

import hashlib
from functools import cache

from ... import data
from ..sql import Connection, setting

# Raise this when the code derives anything different from the same evidence, or when a derived
# table changes its name or columns. tests/test_derived_version.py notices most such changes.
VERSION = 5


@cache
def digest() -> str:
    """Return VERSION with a hash of the tables in data/, so that a new fact needs no new number."""
    tables = sorted(file for file in data.FOLDER.iterdir() if file.suffix in (".csv", ".toml"))
    lines = (line for file in tables for line in file.read_bytes().splitlines())
    facts = b"\n".join(line for line in lines if line and not line.startswith(b"#"))
    return f"{VERSION} {hashlib.sha256(facts).hexdigest()}"


def is_current(db: Connection) -> bool:
    """Whether the views were derived by today's rules."""
    return setting(db, "derived_with") == digest()
