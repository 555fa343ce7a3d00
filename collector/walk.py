"""Which files an import looks at."""

import os
from collections.abc import Callable, Iterator
from pathlib import Path

from .client.data_directory import STATE_FILE

# Inside a data directory these folders hold gigabytes of science, and these few files of ours.
_WANTED = {"projects": ("app_config.xml", "app_info.xml"), "slots": ("init_data.xml", "stderr.txt"), "notices": ()}
_NEVER_OPENED = ("account_", "acct_mgr_", "gui_rpc_auth", "master_", "sched_reply_", "stderrdae", "stderrgpudetect")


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
            wanted = each in only[here] if here in only else not (is_data_directory and each.startswith(_NEVER_OPENED))
            yield here / each, wanted and (here / each).is_file()
