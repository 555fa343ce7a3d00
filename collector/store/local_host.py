"""Find the label of the computer whose client has a data directory here."""

from pathlib import Path

from ..client.data_directory import STATE_FILE
from ..client.ids import digest_of
from .computers import Computers


def host_of(folder: Path, own_name: str | None, known: Computers) -> str:
    """The label by the folder's real path or, if that is not on record, by the computer's name."""
    by_path = known.label_at(digest_of(folder / STATE_FILE))
    return by_path or known.label(known.called(own_name or ""))
