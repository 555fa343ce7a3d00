"""After an import, keep the GPU programs of this computer's client."""

from collections.abc import Iterator
from pathlib import Path

from ...advice import Action, advise
from ...data.names import short_app_name
from ...util.words import listing
from .. import limits
from ..client.data_directory import STATE_FILE
from ..client.kept_programs import ProgramKeeper, ProgramStore
from .file_reader import FileReader


def keep_programs(database: Path, read: FileReader) -> Iterator[str]:
    """Copy any new versions, and yield a sentence that says so. Archives and uploads give none."""
    files = [] if read.options.are_copies else read.batch.files
    for file in files:
        if file.path.name != STATE_FILE or file.path != file.shown_path:
            continue
        if added := ProgramKeeper(database, file.path.parent).update():
            names = sorted({f"{short_app_name(c.version.app)} {c.version.version}" for c in added})
            yield (
                f"Kept a copy of {listing(names)}, to time against other versions. Copies take "
                f"at most {ProgramStore(database).limit / limits.MB:,.0f} MB: see "
                + advise(Action.KEPT_PROGRAMS)
                + "."
            )
