"""Long SQL lives in .sql files, beside the module that runs it."""

from functools import cache
from pathlib import Path


def sql_file(beside: str, name: str, /, **parts: object) -> str:
    """The SQL with each {part} filled in. Parts are SQL: users' text goes in as a $parameter."""
    return _text(Path(beside).with_name(f"{name}.sql")).format(**parts)


@cache
def _text(path: Path) -> str:
    return path.read_text(encoding="utf-8")
