"""Which files an import looks at."""

import os
import re
from collections.abc import Callable, Iterator
from pathlib import Path

from ..client.data_directory import STATE_FILE

# Inside a data directory these folders hold gigabytes of science, and these few files of ours.
_WANTED = {
    "projects": ("app_config.xml", "app_info.xml"),
    "slots": ("init_data.xml", "stderr.txt"),
    "notices": (),
}
_OF_NO_USE = ("master_", "sched_reply_", "stderrdae", "stderrgpudetect")


def holds_keys(name: str) -> bool:
    return bool(re.match(r"(?i)gui_rpc_auth|(?:account|acct_mgr)_.*\.xml$", name))


def files_in(folder: Path, refused: Callable[[OSError], None]) -> Iterator[tuple[Path, bool]]:
    """Every file below the folder, and whether it is worth opening."""
    only: dict[Path, tuple[str, ...]] = {}
    for name, folders, files in os.walk(folder, onerror=refused):
        here, is_data_directory = Path(name), STATE_FILE in files
        folders[:] = sorted(each for each in folders if not each.startswith("."))
        for each in folders:
            if here in only or (is_data_directory and each in _WANTED):
                only[here / each] = only.get(here, _WANTED.get(each, ()))
        for each in sorted(files):
            wanted = (
                each in only[here]
                if here in only
                else not (is_data_directory and each.startswith(_OF_NO_USE))
            )
            yield here / each, wanted and not holds_keys(each) and (here / each).is_file()
