"""What every result can do: become text, JSON, CSV, a forum post or a Jupyter display."""

import json
import math
from collections.abc import Iterable
from dataclasses import fields, is_dataclass
from datetime import date, datetime
from enum import Enum
from typing import TYPE_CHECKING, Any

from .cohorts.selection import Connection, records

if TYPE_CHECKING:
    from pandas import DataFrame


class Shown:
    """Mixed into a dataclass whose first field is its list of rows."""

    def to_dict(self) -> dict[str, Any]:
        plain: dict[str, Any] = as_plain(self)
        return plain

    def rows(self) -> list[dict[str, Any]]:
        return [flattened(row) for row in next(iter(self.to_dict().values()))]

    def to_frame(self) -> "DataFrame":
        from pandas import DataFrame

        return DataFrame(self.rows())

    def render(self, format: str = "text") -> str:
        """One of text, json, csv, markdown, bbcode and html."""
        from .render.formats import render, spreadsheet
        from .render.layout import document

        if format == "json":
            return json.dumps(self.to_dict(), indent=2)
        if format == "csv":
            return spreadsheet(self.rows())
        return render(document(self, forum=format in ("markdown", "bbcode")), format)

    def __str__(self) -> str:
        return self.render()

    def _repr_html_(self) -> str:
        return self.render("html")


def as_plain(value: Any) -> Any:
    """JSON's types only. Fields hidden from repr are working material, and are left out."""
    if is_dataclass(value):
        return {
            each.name: as_plain(getattr(value, each.name)) for each in fields(value) if each.repr
        }
    if isinstance(value, dict):
        return {str(key): as_plain(each) for key, each in value.items()}
    if isinstance(value, list | tuple):
        return [as_plain(each) for each in value]
    if isinstance(value, datetime):
        return value.isoformat().removesuffix("+00:00") + ("" if value.utcoffset() else "Z")
    if isinstance(value, float):
        return float(value) if math.isfinite(value) else None
    if isinstance(value, Enum):
        return value.value
    if value is None or isinstance(value, bool | int | str):
        return value
    return (
        value.isoformat()
        if isinstance(value, date)
        else float(value)
        if hasattr(value, "__float__")
        else str(value)
    )


def flattened(row: dict[str, Any], prefix: str = "") -> dict[str, Any]:
    flat: dict[str, Any] = {}
    for key, value in row.items():
        if isinstance(value, dict):
            inner = flattened(value, prefix if key == "setup" else f"{prefix}{key}_")
            flat |= {
                name: each for name, each in inner.items() if key != "setup" or name not in row
            }
        else:
            flat[prefix + key] = " ".join(map(str, value)) if isinstance(value, list) else value
    return flat


def host_descriptions(db: Connection, hosts: Iterable[str | None]) -> dict[str, dict[str, Any]]:
    wanted = set(hosts)
    return (
        {row["host"]: row for row in records(db, "FROM hosts") if row["host"] in wanted}
        if wanted
        else {}
    )
