"""Check that an experiment can run, and build its journal, before anything is changed."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from ...advice import Action, advise
from ...errors import CrunchbenchError, UnreadableError
from ..client import data_directory
from ..client.rpc import PASSWORD_FILE, PasswordError, RpcClient
from . import target
from .app_config import AppConfig, MalformedError
from .config_editor import ConfigEditor, content_of
from .journal import Journal, permission_advice, unwritable
from .target import TunedApp


@dataclass
class Ready:
    """A checked experiment that has not started."""

    journal: Journal
    target: TunedApp
    file: Path
    warnings: list[str]


def prepare(
    client: RpcClient, folder: Path, app: str, project: str | None, settings: Sequence[int]
) -> Ready:
    """Check the app, the permissions and app_config.xml. Changes nothing."""
    found = target.find(client, app, project)
    file = target.config_file(folder, found.project)
    if not file.parent.is_dir():
        raise CrunchbenchError(
            f"{file.parent} does not exist. Give the data directory of {client} "
            + advise(Action.TUNE_FOLDER)
            + "."
        )
    # Check this before the password, whose advice would solve only part of the problem.
    if closed := unwritable(file, folder):
        raise CrunchbenchError(
            f"Can't write to {' or '.join(map(str, closed))}. {permission_advice(closed, folder)}"
        )
    _check_password(client, folder)
    original = content_of(file)
    journal = Journal(
        client=str(client),
        project=found.project,
        app=found.app,
        settings=list(settings),
        seed=0,
        budget_s=0,
        before=found.usage,
        original=original,
        modified_ns=None if original is None else file.stat().st_mtime_ns,
        wrapper=found.wrapper,
    )
    config = _editable(file, original, journal.app_in_file)
    warnings = _respect_limits(journal, config, found.cards or 1)
    warnings += _other_warnings(journal, config, found)
    return Ready(journal, found, file, warnings)


def _check_password(client: RpcClient, folder: Path) -> None:
    try:
        client.ask("<get_cc_config/>")  # it needs the password, as rereading the file will
    except PasswordError:
        file = folder / PASSWORD_FILE
        if client.password or not os.path.exists(file) or os.access(file, os.R_OK):
            raise
        raise PasswordError(
            f"Can't read BOINC's password in {file}. {data_directory.how_to_get_access()}"
        ) from None


def _editable(file: Path, original: str | None, app: str) -> AppConfig:
    try:
        return AppConfig(original, app)
    except (MalformedError, UnreadableError) as error:
        raise CrunchbenchError(
            f"{file} can't be edited safely: {error}. Mend it, and try again."
        ) from None


def _other_warnings(journal: Journal, config: AppConfig, found: TunedApp) -> Iterator[str]:
    if journal.wrapper:
        yield target.docker_warning(journal.app, journal.wrapper)
    if config.overriding:
        yield (
            "Your app_version block sets ngpus, which overrides gpu_usage, so that is changed too."
        )
    if journal.current not in journal.settings:
        yield (
            f"Your own setting, {journal.current} at a time, is "
            + advise(Action.TUNE_SETTINGS)
            + ", so it won't be compared."
        )
    if found.queued < 2 * max(journal.settings) * (found.cards or 1):
        yield (
            f"Tasks in the queue: {found.queued}. "
            "While too few are left to fill the cards, tune waits."
        )


def _respect_limits(journal: Journal, config: AppConfig, cards: int) -> list[str]:
    """Drop the settings above the user's max_concurrent, and return warnings.

    Some cards may be excluded from the app, so only settings that are surely capped are dropped.
    """
    if not config.limits:
        return []
    name, limit = min(config.limits.items(), key=lambda each: each[1])
    cap = f"your {name} of {limit}"
    warnings = []
    for setting in journal.settings:
        if setting > limit:
            journal.dropped[setting] = f"{cap} keeps it from taking hold"
            warnings.append(f"{setting} at a time is left out: {cap} does not allow it.")
        elif setting * cards > limit:
            warnings.append(
                f"{setting} at a time on {cards} cards is more than {cap}. "
                "It will be dropped if it does not take hold."
            )
    if len(journal.settings) - len(journal.dropped) < 2:
        raise CrunchbenchError(
            f"In app_config.xml, {cap} leaves fewer than two settings to try. Raise it first."
        )
    return warnings


def check_unchanged(editor: ConfigEditor) -> None:
    """Raise if the app's settings changed while the plan waited for confirmation."""
    journal = editor.journal
    usage = target.usage_of(target.fetch_observations(editor.client), journal.project, journal.app)
    if content_of(editor.path) != journal.original or usage != journal.before:
        raise CrunchbenchError(
            "The app's settings have changed since the plan was shown. Run the command again."
        )
