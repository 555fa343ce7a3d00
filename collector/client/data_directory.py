"""Finding the local client's data directory."""

import os
import sys
from collections.abc import Iterator
from pathlib import Path

from ...errors import CrunchbenchError

STATE_FILE = "client_state.xml"


def candidates(platform: str = sys.platform) -> Iterator[Path]:
    if named := os.environ.get("BOINC_DATA_DIR"):
        yield Path(named)
    elif platform == "win32":
        yield from _registered()
        yield Path(os.environ.get("PROGRAMDATA", r"C:\ProgramData")) / "BOINC"
    elif platform == "darwin":
        yield Path("/Library/Application Support/BOINC Data")
    else:
        yield from (
            Path("/var/lib/boinc-client"),
            Path("/var/lib/boinc"),
            Path("/var/snap/boinc/common"),
        )
        yield from (
            Path.home() / name for name in (".var/app/edu.berkeley.BOINC", "BOINC", ".BOINC")
        )


def _registered() -> Iterator[Path]:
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
    looked = list(candidates(platform))
    refused = None
    for folder in looked:
        try:
            with (folder / STATE_FILE).open("rb"):
                return folder
        except PermissionError:
            refused = refused or folder
        except OSError:
            continue
    if refused:
        raise CrunchbenchError(
            f"BOINC's data directory {refused} can't be read. {how_to_get_access(platform)}"
        )
    raise CrunchbenchError(
        f"No BOINC data directory was found (looked in {', '.join(map(str, looked))}). BOINC "
        "Manager shows it near the top of Tools > Event Log, as 'Data directory'. Name it: "
        "crunchbench import FOLDER"
    )


def how_to_get_access(platform: str = sys.platform) -> str:
    if platform == "win32":
        return (
            "In a terminal opened as administrator, run `net localgroup boinc_users YOUR_NAME "
            "/add`, then sign out and in again."
        )
    if platform == "darwin":
        return (
            "Run `sudo dseditgroup -o edit -a $USER -t user boinc_master`, then log out and in "
            "again."
        )
    return "Run `sudo usermod -aG boinc $USER`, then log out and in again."
