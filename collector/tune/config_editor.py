"""Change app_config.xml and the client's GPU share, and restore both.

The file's content is written here and never by the set_app_config RPC, which drops comments and
breaks escapes. It is written in place, which keeps its owner, its permissions and any link to it.
"""

import math
import os
import sys
from contextlib import suppress
from dataclasses import dataclass
from html import escape
from pathlib import Path

from ...advice import Action, advise
from ...errors import CrunchbenchError, UnreadableError
from ...util.files import sync_folder
from .. import limits
from ..client.rpc import ClientError, RpcClient, UnreachableError
from . import journal as journals
from . import target
from .app_config import AppConfig, MalformedError, is_partial_write, share_for
from .journal import Journal, Usage, advice_for, write_durably

# On macOS the client refuses to start if the user owns a file in a project's folder.
_CLIENT_MUST_OWN_FILES = sys.platform == "darwin"


class EditedError(CrunchbenchError):
    """Someone else changed the file."""


def content_of(path: Path) -> str | None:
    """The file's bytes as Latin-1 text, or None if it does not exist."""
    try:
        if path.exists() and not (path.is_file() and path.stat().st_size <= limits.MB):
            raise CrunchbenchError(
                f"{path} is not a plain file of at most 1 MB. Move it away, and try again."
            )
        return path.read_bytes().decode("latin-1")
    except FileNotFoundError:
        return None
    except OSError as error:
        advice = advice_for(error, path, target.data_directory_of(path))
        raise CrunchbenchError(f"Can't read {path}: {error.strerror}. {advice}") from None


@dataclass
class ConfigEditor:
    """Writes an experiment's settings to app_config.xml, and detects edits by others."""

    journal: Journal
    data_directory: Path
    client: RpcClient
    copy: Path  # where the original goes if it is not to be put back

    def __post_init__(self) -> None:
        self.path = target.config_file(self.data_directory, self.journal.project)
        self._expected, self._changed = content_of(self.path), False

    def content_for(self, tasks: int) -> str:
        """The file's text for this many tasks at a time."""
        return self._original().with_share(share_for(tasks), self.journal.before)

    def is_ours(self, content: str | None) -> bool:
        """Whether this is the original, something that we wrote, or a partial write of one."""
        known = [self.journal.original, *self.journal.written]
        if content in known:
            return True
        return content is not None and any(
            is_partial_write(content, each) for each in filter(None, known)
        )

    def check(self) -> None:
        """Raise `EditedError` if someone else has changed the file."""
        if content_of(self.path) != self._expected:
            self._changed = True
            raise EditedError(
                f"{self.path} was changed during the experiment, so the experiment has stopped."
            )

    def set(self, tasks: int) -> None:
        """Run this many tasks at a time, and verify that the client took the setting."""
        self.check()
        content = self.content_for(tasks)
        self.journal.written = [self._expected, content]
        self.journal.save(self.data_directory)
        self.check()  # saving can take seconds on a busy disk
        self._write(content)
        in_effect = self._reread()
        shares = [usage.gpus for usage in in_effect.values()]
        # A Docker app's share shows only in its tasks, and the queue may be empty for a while.
        is_missing = not shares and not self.journal.wrapper
        if is_missing or not all(_same(share, share_for(tasks)) for share in shares):
            raise CrunchbenchError(
                f"The client at {self.client} did not take the setting from {self.path}. Look "
                "in BOINC Manager's Event Log for a complaint about that file, and check that "
                + advise(Action.TUNE_FOLDER_GIVEN)
                + "."
            )

    def keep_copy(self) -> bool:
        """Back up the original file. False if there was none."""
        if self.journal.original is not None:
            write_durably(self.copy, self.journal.original.encode("latin-1"))
        return self.journal.original is not None

    def adopt_edit(self) -> bool:
        """If the user edited the file, make their edit the one to restore. True if so."""
        content = content_of(self.path)
        # After a crash a partial write is ours. While running, any change is the user's.
        if content == self.journal.original or (self.is_ours(content) and not self._changed):
            self._expected = content
            return False
        self.keep_copy()
        self.journal.original, self.journal.written, self.journal.edited = content, [], True
        self.journal.modified_ns = None if content is None else self.path.stat().st_mtime_ns
        self._expected = content
        self.journal.save(self.data_directory)
        return True

    def restore(self) -> ClientError | None:
        """Restore the file. Returns the error, if the client is still at another share."""
        if not self.path.parent.is_dir():  # the project was removed, and its settings with it
            return None
        unset = self._not_set_by_original()
        try:
            try:
                if unset:
                    self._reset_client_share(unset)
            finally:
                self._write_original()
            self._reread()
        except ClientError as error:
            # A client that is not running reads the file as it starts, which is enough if the file
            # sets the share.
            return error if unset or not isinstance(error, UnreachableError) else None
        return None

    def leave_defaults(self) -> None:
        """Write out the user's values, for a stopped client to read at its next start."""
        self._write_defaults(self._original())

    def _write_original(self) -> None:
        original, modified_ns = self.journal.original, self.journal.modified_ns
        self._write(original)
        if modified_ns and original is not None:
            with suppress(OSError):  # only its owner may date a file
                os.utime(self.path, ns=(modified_ns, modified_ns))

    def _original(self) -> AppConfig:
        try:
            return AppConfig(self.journal.original, self.journal.app_in_file)
        except (MalformedError, UnreadableError):  # a user's edit, half done
            return AppConfig(None, self.journal.app_in_file)

    def _not_set_by_original(self) -> dict[str, Usage]:
        original = self._original()
        return {
            name: usage
            for name, usage in self.journal.before.items()
            if not original.sets_share(name)
        }

    def _reset_client_share(self, unset: dict[str, Usage]) -> None:
        """Make the client read the old values, since removing a share does not undo it."""

        def is_back(in_effect: dict[str, Usage]) -> bool:
            pairs = [(in_effect[name], usage) for name, usage in unset.items() if name in in_effect]
            return all(_same(now.gpus, then.gpus) for now, then in pairs)

        # This fails before anything is written, if the client can't be told to read the file.
        self.client.ask("<get_cc_config/>")
        # The user's own lines go along, so that their limits hold meanwhile. If the client can't
        # read them, it is tried without.
        for config in (self._original(), AppConfig(None, self.journal.app_in_file)):
            self._write_defaults(config)
            if is_back(self._reread()):
                return
        raise ClientError(f"The BOINC client at {self.client} did not read {self.path}.")

    def _write_defaults(self, config: AppConfig) -> None:
        content = config.with_defaults(self.journal.before)
        self.journal.written = [self._expected, content]
        with suppress(CrunchbenchError):  # a full disk must not stop the restoring
            self.journal.save(self.data_directory)
        self._write(content)

    def _reread(self) -> dict[str, Usage]:
        self.client.ask("<read_cc_config/>")
        return target.usage_of(
            target.fetch_observations(self.client), self.journal.project, self.journal.app
        )

    def _have_client_create_file(self) -> str:
        """Have the client write an empty app_config.xml, which its group may write to."""
        url = escape(self.journal.project, quote=False)
        self.client.ask(
            f"<set_app_config>\n<url>{url}</url>\n<app_config>\n</app_config>\n</set_app_config>"
        )
        if (created := content_of(self.path)) is None:
            raise CrunchbenchError(
                f"The client at {self.client} did not create {self.path}. Check that "
                f"{self.data_directory} is this client's data directory."
            )
        self.journal.written.append(created)
        return created

    def _write(self, content: str | None) -> None:
        if content == (existing := content_of(self.path)):
            self._expected = content
            return
        if existing is None and _CLIENT_MUST_OWN_FILES:
            existing = self._have_client_create_file()
        try:
            if content is None:
                self.path.resolve().unlink()
            else:
                with self.path.open("wb") as file:
                    file.write(content.encode("latin-1"))
                    file.flush()
                    os.fsync(file.fileno())
                if existing is None:  # the client runs as another user, and must be able to read it
                    self.path.chmod(0o664)
        except OSError as error:
            advice = advice_for(error, self.path, self.data_directory)
            raise CrunchbenchError(f"Can't write {self.path}: {error.strerror}. {advice}") from None
        finally:
            self._expected = content_of(self.path)
        sync_folder(self.path.parent)


def _same(one: float, other: float) -> bool:
    return math.isclose(one, other, abs_tol=1e-5)


# A client on this computer answers in a moment, unless it is being ended itself.
_LOG_OFF_TIMEOUT_S = 3


def restore_settings(
    editor: ConfigEditor, database: Path, is_logging_off: bool = False
) -> tuple[str, str | None]:
    """Restore the settings. Returns messages: what was done, and what is left to do.

    The journal is kept until nothing is left to do. The caller says how to try again.
    """
    had_file = editor.journal.original is not None
    if is_logging_off:
        editor.client.timeout = _LOG_OFF_TIMEOUT_S
    try:
        found_edit = editor.adopt_edit()
        client_error = editor.restore()
        if is_logging_off and isinstance(client_error, UnreachableError):
            # Nobody is there to read advice, and BOINC would start with the experiment's share.
            editor.leave_defaults()
            return "BOINC has quit. It will start with your own setting.", (
                "For that, app_config.xml now spells the setting out. It can be made as it was "
                "when BOINC runs again."
            )
    except CrunchbenchError as failure:
        raise CrunchbenchError(str(failure) + " Your set-up is not yet put back.") from None

    done = "app_config.xml is as it was before the experiment."
    if editor.journal.edited:
        done = (
            "Your edit of app_config.xml is kept. "
            "Check its gpu_usage, which may be one of the experiment's."
        )
        if found_edit and had_file:
            done += f" The file as it was before is in {editor.copy}"
    if client_error:
        return done, (
            "But BOINC remembers the experiment's setting until it is told otherwise. "
            + str(client_error)
        )
    journals.finish(editor.data_directory, database)
    return done, None
