"""Keep clients' passwords in the system's keyring. They are never written to our files."""

import secrets
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from ...advice import Action, advise
from ...errors import CrunchbenchError

_SERVICE = "crunchbench"
# Forty threads at once would bring up forty requests to unlock the keyring.
_ONE_AT_A_TIME = threading.Lock()


class KeyringError(CrunchbenchError):
    """The keyring is missing or locked."""

    def __init__(self) -> None:
        super().__init__(
            "This computer has no keyring that can be used, or it is locked. Put the password "
            "in a file that only you can read, such as a copy of the client's "
            "gui_rpc_auth.cfg, and name that as the password file"
            + advise(Action.PASSWORD_FILE)
            + "."
        )


def keep(address: str, password: str) -> str:
    """Store a password under a new unique name, so that databases share none. Returns the name."""
    import keyring

    name = f"{address} {secrets.token_hex(4)}"
    with _translating_errors():
        keyring.set_password(_SERVICE, name, password)
    if kept(name) != password:  # a keyring that is switched off takes anything, and keeps nothing
        raise KeyringError
    return name


def kept(name: str) -> str | None:
    """The password stored under this name, if any."""
    import keyring

    with _translating_errors():
        return keyring.get_password(_SERVICE, name)


def forget(name: str) -> None:
    """Delete a password, ignoring errors."""
    import keyring

    with suppress(KeyringError), _translating_errors():
        keyring.delete_password(_SERVICE, name)


@contextmanager
def _translating_errors() -> Iterator[None]:
    """Replace the keyring's errors, whose text might hold the password, with ours."""
    with _ONE_AT_A_TIME:
        try:
            yield
        except Exception:
            raise KeyringError from None
