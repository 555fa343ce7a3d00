"""Ending an experiment by putting the user's set-up back."""

from pathlib import Path

from ...errors import CrunchbenchError
from . import journal as journals
from .keeper import Keeper


def put_back(keeper: Keeper, database: Path) -> tuple[str, str | None]:
    """What was done, and what is left to do. The journal stays until nothing is."""
    had_file = keeper.journal.original is not None
    try:
        found_edit = keeper.adopt_edit()
        client_error = keeper.restore()
    except CrunchbenchError as failure:
        raise CrunchbenchError(
            f"{failure} Your set-up is not yet put back: run `crunchbench tune --restore`."
        ) from None

    done = "app_config.xml is as it was before the experiment."
    if keeper.journal.edited:
        done = (
            "Your edit of app_config.xml is kept. "
            "Check its gpu_usage, which may be one of the experiment's."
        )
        if found_edit and had_file:
            done += f" The file as it was before is in {keeper.copy}"
    if client_error:
        return done, (
            "But BOINC remembers the experiment's setting until it is told otherwise. "
            f"{client_error} Then run `crunchbench tune --restore`."
        )
    journals.finish(keeper.data_directory, database)
    return done, None
