"""The app's settings and what it has notified of, as small JSON files beside the database."""

import json
from pathlib import Path
from typing import Any

from ..util.files import cannot_write, replacing


class JsonFile:
    """A JSON object in a file. A missing or damaged file is an empty object."""

    def __init__(self, database: Path, name: str) -> None:
        self.path = Path(f"{database}.app-{name}.json")

    def read(self) -> dict[str, Any]:
        """The saved values."""
        try:
            return dict(json.loads(self.path.read_bytes()))
        except (OSError, ValueError, TypeError):
            return {}

    def update(self, **values: object) -> None:
        """Save these values, and keep the others."""
        try:
            with replacing(self.path) as draft:
                draft.write_text(json.dumps(self.read() | values), encoding="ascii")
        except OSError as error:
            raise cannot_write(self.path, error, "Check its folder.") from None
