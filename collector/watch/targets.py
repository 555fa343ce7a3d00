"""Which clients to follow, how to get in, and which of them run on this machine."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from ...errors import CrunchbenchError
from ..client import data_directory, rpc
from ..client.rpc import Client, PasswordError, UnreachableError
from ..source import Folders, this_machine


@dataclass
class Target:
    client: Client
    host: str | None = None
    folder: Path | None = None

    def log_in(
        self, tell: Callable[[str], None], prompt: Callable[[str], str] | None = None
    ) -> None:
        """Check that the client answers, and settle on a password that it takes."""
        given = self.client.password
        passwords = [given]
        if self.client.is_local:
            folders = [self.folder] if self.folder else self._usual_folders()
            passwords += [None, *map(rpc.local_password, folders)]
        refusals = []
        for password in dict.fromkeys(passwords):
            try:
                self._try(password)
            except PasswordError as refusal:
                refusals.append(refusal)
                continue
            if given and not password:
                tell(
                    f"The client at {self.client} refused the password. Being local, it can be watched without one."
                )
            return
        self.client.password = given
        if not prompt:
            raise refusals[0]
        self._try(prompt(f"Password of the BOINC client at {self.client}").strip())

    def _try(self, password: str | None) -> None:
        self.client.close()
        self.client.password = password
        self.client.ask("<get_cc_status/>")

    def is_here(self, own_name: str | None) -> bool:
        """A loopback port can be a tunnel to another computer, whose tasks our sensors know nothing of."""
        return self.client.is_local and (self.folder is not None or _same(own_name, this_machine()))

    def data_directory(self, own_name: str | None, announced: str | None) -> Path | None:
        """`announced` is where the client's log says that it is."""
        if self.folder or not self.is_here(own_name):
            return self.folder
        for folder in [*([Path(announced)] if announced else []), *self._usual_folders()]:
            try:
                if (folder / data_directory.STATE_FILE).is_file() and _same(
                    own_name, Folders().host(folder)
                ):
                    return folder
            except OSError:
                continue
        return None

    def _usual_folders(self) -> list[Path]:
        """A client on another port is a second one, with a directory of its own."""
        return list(data_directory.candidates()) if self.client.port == rpc.PORT else []


def _same(name: str | None, other: str | None) -> bool:
    return (name or "").partition(".")[0].lower() == (other or "?").partition(".")[0].lower()


def targets(
    addresses: Sequence[str] = (),
    folders: Sequence[Path] = (),
    hosts: Sequence[str] = (),
    password_files: Sequence[Path] = (),
) -> list[Target]:
    """The options pair with the clients in order. One password file serves all, and folders go to the local ones."""
    found = [Target(Client(*rpc.address_and_port(address))) for address in addresses] or [
        Target(Client())
    ]
    local = (
        found
        if len(folders) == len(found)
        else [target for target in found if target.client.is_local]
    )
    files: Sequence[Path | None] = password_files or [None]
    files = [*files] * len(found) if len(files) == 1 else files
    counts = {
        "--host": (hosts, found),
        "--data-dir": (folders, local),
        "--password-file": (files, found),
    }
    for option, (given, takers) in counts.items():
        if given and len(given) != len(takers):
            raise CrunchbenchError(f"Give {option} once for each --client, in the same order.")
    for target, file in zip(found, files, strict=True):
        target.client.password = rpc.find_password(file)
    for target, host in zip(found, hosts, strict=False):
        target.host = host.strip() or None
    for target, folder in zip(local, folders, strict=False):
        target.folder = _checked(folder)
    return found


def log_in(
    chosen: Sequence[Target], tell: Callable[[str], None], prompt: Callable[[str], str] | None
) -> None:
    """One computer of a farm may be switched off, but not all of them."""
    absent = []
    for target in chosen:
        try:
            target.log_in(tell, prompt)
        except UnreachableError as error:
            absent.append(str(error))
    if len(absent) == len(chosen):
        raise UnreachableError(" ".join(absent))


def _checked(folder: Path) -> Path:
    try:
        names = {path.name for path in folder.iterdir()}
    except PermissionError:
        advice = data_directory.how_to_get_access()
        raise CrunchbenchError(f"BOINC's data directory {folder} can't be read. {advice}") from None
    except OSError:
        names = set()
    if names.isdisjoint({data_directory.STATE_FILE, "client_state_prev.xml", rpc.PASSWORD_FILE}):
        raise CrunchbenchError(
            f"{folder} is not a BOINC data directory: it has no {data_directory.STATE_FILE}. BOINC Manager shows "
            "the directory near the top of Tools > Event Log."
        )
    return folder
