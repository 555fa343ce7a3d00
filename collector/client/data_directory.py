"""Find the local BOINC client's data directory."""

import os
import re
import sys
from collections.abc import Iterator
from pathlib import Path

from ...advice import Action, advise
from ...errors import CrunchbenchError, NoDataDirectoryError
from ...util.files import is_in_use, open_to_read

STATE_FILE = "client_state.xml"

# Where Linux packages note a directory that was moved: for the Manager, and for the init script.
_SETTINGS = {
    Path("/etc/boinc-client/config.properties"): "data_dir",
    Path("/etc/default/boinc-client"): "BOINC_DIR",
}
_PACKAGE_DIRECTORIES = (Path("/var/lib/boinc-client"), Path("/var/lib/boinc"))
# The snap's, the flatpak's, and those of BOINC's own installer.
_HOME_DIRECTORIES = ("snap/boinc/current", ".var/app/edu.berkeley.BOINC", "BOINC", ".BOINC")


def candidates(platform: str = sys.platform) -> Iterator[Path]:
    """The places where the data directory may be on this platform."""
    if named := os.environ.get("BOINC_DATA_DIR"):
        yield Path(named)
    elif platform == "win32":
        yield from _from_registry()
        yield Path(os.environ.get("PROGRAMDATA", r"C:\ProgramData")) / "BOINC"
    elif platform == "darwin":
        yield Path("/Library/Application Support/BOINC Data")
    else:
        moved = [folder for folder in _configured() if folder not in _PACKAGE_DIRECTORIES]
        yield from dict.fromkeys(moved)
        # A move leaves the old directory behind, and file dates don't show which is in use.
        if not any(os.path.isfile(folder / STATE_FILE) for folder in moved):
            yield from _PACKAGE_DIRECTORIES
        yield Path("/var/snap/boinc/common")
        yield from (Path.home() / name for name in _HOME_DIRECTORIES)


def _configured() -> Iterator[Path]:
    for file, key in _SETTINGS.items():
        try:
            with file.open("rb") as opened:
                text = os.fsdecode(opened.read())
        except OSError:
            continue
        if found := re.search(rf"""(?m)^[ \t]*{key}[ \t]*=[ \t]*["']?(/[^"'\r\n\0]*)""", text):
            yield Path(found[1].rstrip())


def _from_registry() -> Iterator[Path]:
    if sys.platform == "win32":
        import winreg

        key = r"SOFTWARE\Space Sciences Laboratory, U.C. Berkeley\BOINC Setup"
        try:
            with winreg.OpenKey(winreg.HKEY_LOCAL_MACHINE, key) as setup:
                yield Path(winreg.QueryValueEx(setup, "DATADIR")[0])
        except OSError:
            pass
    yield from ()


def find(platform: str = sys.platform) -> Path:
    """The readable data directory that was used last. Raises if there is none."""
    looked = likeliest_first(platform)
    refused = None
    for folder in looked:
        try:
            with open_to_read(folder / STATE_FILE):
                return folder
        except PermissionError as error:
            if is_in_use(error):
                return folder
            refused = refused or folder
        except OSError:
            continue
    if refused:
        raise CrunchbenchError(
            f"BOINC's data directory {refused} can't be read. {how_to_get_access(platform)}"
        )
    raise NoDataDirectoryError(
        f"No BOINC data directory was found (looked in {', '.join(map(str, looked))}). BOINC "
        "Manager shows it near the top of Tools > Event Log, as 'Data directory'. "
        + advise(Action.NAME_DATA_DIRECTORY),
        looked,
    )


def likeliest_first(platform: str = sys.platform) -> list[Path]:
    """The candidates, newest state file first, as an uninstall leaves a directory behind."""
    return sorted(candidates(platform), key=_last_saved, reverse=True)


def _last_saved(folder: Path) -> float:
    try:
        return (folder / STATE_FILE).stat().st_mtime
    except OSError:
        return 0


def how_to_get_access(platform: str = sys.platform, *, to_write: bool = False) -> str:
    """Advice on getting permission to read, or also write in, the data directory."""
    if platform == "win32":
        # Only a service install has these groups, and boinc_users may only read.
        group = "boinc_admins" if to_write else "boinc_users"
        return (
            "Use the account that installed BOINC, or install it again with the option that lets "
            "all users control it. If BOINC runs as a service, open a terminal as administrator "
            f"instead, run `net localgroup {group} YOUR_NAME /add`, and sign out and in again."
        )
    if platform == "darwin":
        # The first group has the directory and its password; the second, projects/ and slots/.
        join = "`sudo dseditgroup -o edit -a $USER -t user {}`".format
        return f"Run {join('boinc_master')} and {join('boinc_project')}, then log out and in again."
    return "Run `sudo usermod -aG boinc $USER`, then log out and in again."


def project_folder(data_directory: Path, url: str) -> Path:
    """A project's folder, named after its URL as by BOINC's escape_project_url."""
    name = re.sub(r"[^A-Za-z0-9._-]", "_", url.partition("://")[2] or url).removesuffix("_")
    return data_directory / "projects" / (name.strip(".") or "_")
