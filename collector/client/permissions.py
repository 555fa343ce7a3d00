"""Suggest the commands that would let a Linux user write to BOINC's files.

They depend on the files. Joining BOINC's group is the usual advice, but Debian's data directory is
closed to that group too, and so is an app_config.xml that was made with sudo.
"""

import os
import shlex
import stat
import sys
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from . import data_directory

_ROOT = 0


def how_to_write(paths: Sequence[Path], folder: Path) -> str:
    """Advice on getting write access to `paths`, which are in the data directory `folder`."""
    if sys.platform == "linux":
        with suppress(OSError, KeyError):  # the files can't be listed, or a group has no name
            return _advice(paths, folder.stat().st_gid)
    return data_directory.how_to_get_access(sys.platform, to_write=True)


if sys.platform == "linux":
    import grp

    def _advice(paths: Sequence[Path], boinc_gid: int) -> str:
        commands = [command for path in paths for command in _commands_for(path, boinc_gid)]
        is_member = boinc_gid in (os.getegid(), *os.getgroups())
        is_owner = all(path.stat().st_uid == os.geteuid() for path in paths)
        must_join = not (is_member or is_owner or boinc_gid == _ROOT)
        if must_join:
            commands.append(f"sudo usermod -aG {_group_name(boinc_gid)} $USER")
        if not commands:
            return "Its permissions allow that, so check that the disk is not mounted read-only."
        listed = " and ".join(f"`{command}`" for command in commands)
        return f"Run {listed}{', then log out and in again' if must_join else ''}."

    def _commands_for(path: Path, boinc_gid: int) -> Iterator[str]:
        status, name = path.stat(), shlex.quote(str(path))
        if status.st_uid == os.geteuid():
            if not status.st_mode & stat.S_IWUSR:
                yield f"chmod u+w {name}"
            return
        # A client that runs as root needs no group, and nobody should be told to join root's.
        group = os.getegid() if boinc_gid == _ROOT else boinc_gid
        if status.st_gid != group:
            yield f"sudo chgrp {_group_name(group)} {name}"
        rights, bits = ("rwx", stat.S_IRWXG) if path.is_dir() else ("rw", 0o060)
        if status.st_mode & bits != bits:
            yield f"sudo chmod g+{rights} {name}"

    def _group_name(number: int) -> str:
        return shlex.quote(grp.getgrgid(number).gr_name)
