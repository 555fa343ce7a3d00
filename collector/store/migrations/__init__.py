"""Numbered steps from one schema version to the next. A released step is never edited.

They cover the evidence and what users typed. Derived tables and views are rebuilt, not migrated.
A new database has no rows to move, and skips every INSERT and UPDATE.
"""

from pathlib import Path

STEPS = tuple(sorted(Path(__file__).parent.glob("[0-9]*.sql")))
