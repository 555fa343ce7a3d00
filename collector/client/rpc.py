"""A client for BOINC's GUI RPC, the protocol that BOINC Manager uses."""

import hashlib
import ipaddress
import os
import re
import socket
import tempfile
import time
from contextlib import suppress
from pathlib import Path
from typing import Self

from ...advice import Action, advise
from ...errors import BadValueError, CrunchbenchError, UnreadableError
from ...util.files import open_to_read
from .. import boinc_xml, limits
from ..boinc_xml import Element
from ..text import decode, quoted

PORT = 31416
PASSWORD_FILE = "gui_rpc_auth.cfg"
PASSWORD_VARIABLE = "CRUNCHBENCH_RPC_PASSWORD"

_END = b"\x03"
_OPENING = b"<boinc_gui_rpc_reply>"
_REFUSAL = re.compile(r"\s*<boinc_gui_rpc_reply>\s*<(unauthorized|error)\b/?>([^<]{0,200})")

_PART_BYTES = 64 * 1024
_LONGEST_IN_MEMORY = 2 * limits.MB  # the rest of a reply waits on disk, since it may never end
# When a reply comes in many tiny packets, pause between reads to save CPU time.
_TINY_PACKET_BYTES, _MAX_TINY_PACKETS, _READ_PAUSE_S = 256, 20, 0.1


class ClientError(CrunchbenchError):
    """The client gave no usable answer."""


class UnreachableError(ClientError):
    """The client is not there, or has gone away."""


class PasswordError(ClientError):
    """The client wants a password, or another one."""


class RequestError(ClientError):
    """The client rejected one request. The connection is still usable."""


class RpcClient:
    """A connection to a BOINC client. It opens on first use, and again after any failure."""

    def __init__(
        self,
        address: str = "localhost",
        port: int = PORT,
        password: str | None = None,
        timeout: float = 30,
    ) -> None:
        self.address, self.port, self.password, self.timeout = address, port, password, timeout
        self._socket: socket.socket | None = None
        self._asked_at: float | None = None
        self._is_interrupted = False

    def __str__(self) -> str:
        name = f"[{self.address}]" if ":" in self.address else self.address
        return name if self.port == PORT else f"{name}:{self.port}"

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @property
    def is_local(self) -> bool:
        """Whether the address is this computer's."""
        with suppress(ValueError):
            return ipaddress.ip_address(self.address).is_loopback
        return self.address.lower() in ("localhost", socket.gethostname().lower())

    @property
    def waited_s(self) -> float:
        """How long the current request has waited for its reply, or 0."""
        asked_at = self._asked_at
        return 0 if asked_at is None else time.monotonic() - asked_at

    def interrupt(self) -> None:
        """From another thread: fail the request that is under way, and all later ones."""
        self._is_interrupted = True
        if connection := self._socket:
            with suppress(OSError):
                connection.shutdown(socket.SHUT_RDWR)

    def close(self) -> None:
        if self._socket:
            self._socket.close()
        self._socket = None

    def ask(self, request: str) -> Element:
        """Send a request such as '<get_state/>', and return the parsed reply."""
        return self.parsed(self.ask_text(request))

    def ask_text(self, request: str) -> str:
        """The reply unparsed, for a caller that needs little of a long one."""
        self._asked_at = time.monotonic()
        try:
            return self._exchange(self._socket or self._connect(), request)
        except OSError as error:
            self.close()
            raise self.unreachable(error) from None
        except RequestError:
            raise
        except BaseException:  # the rest of this reply would pass for the next one
            self.close()
            raise
        finally:
            self._asked_at = None

    def ask_for(self, tag: str, request: str) -> str:
        """The reply unparsed. Raises if it lacks `tag`, as it would pass for an empty list."""
        reply = self.ask_text(request)
        if reply.rfind(f"</{tag}>") < 0 and f"<{tag}/>" not in reply:
            raise ClientError(f"The reply of the BOINC client at {self} lacks its <{tag}>.")
        return reply

    def ask_if_known(self, request: str) -> str:
        """The reply unparsed, or nothing from a client that does not know the request."""
        try:
            return self.ask_text(request)
        except RequestError:
            return ""

    def parsed(self, text: str) -> Element:
        """Parse the text of a reply."""
        try:
            return boinc_xml.parse(text).first("boinc_gui_rpc_reply")
        except UnreadableError as error:
            raise ClientError(
                f"The reply of the BOINC client at {self} can't be read: {error}."
            ) from None

    def _connect(self) -> socket.socket:
        if self._is_interrupted:
            raise ConnectionAbortedError
        # BOINC listens on IPv4 only, and Windows takes seconds to give up on localhost's IPv6
        # address.
        address = "127.0.0.1" if self.address.lower() == "localhost" else self.address
        self._socket = connection = socket.create_connection(
            (address, self.port), min(self.timeout, 10)
        )
        if self.password:
            nonce = self.parsed(self._exchange(connection, "<auth1/>")).get("nonce") or ""
            proof = hashlib.md5(
                (nonce + self.password).encode(errors="replace"), usedforsecurity=False
            ).hexdigest()
            self._exchange(connection, f"<auth2>\n<nonce_hash>{proof}</nonce_hash>\n</auth2>")
        return connection

    def _exchange(self, connection: socket.socket, request: str) -> str:
        if self._is_interrupted:
            raise ConnectionAbortedError
        connection.settimeout(self.timeout)
        connection.sendall(
            f"<boinc_gui_rpc_request>\n{request}\n</boinc_gui_rpc_request>\n".encode() + _END
        )
        data = self._receive(connection)
        reply = data.decode() if data.isascii() else decode(data)
        if not (refusal := _REFUSAL.match(reply)):
            return reply
        if refusal[1] == "error":
            raise RequestError(
                f"The BOINC client at {self} answered: {quoted(refusal[2].strip(), 200)}."
            )
        raise PasswordError(
            f"The BOINC client at {self} {'refused the' if self.password else 'needs a'} "
            f"password. It is the text in {PASSWORD_FILE}, in that client's data directory. "
            + advise(Action.CLIENT_PASSWORD, variable=PASSWORD_VARIABLE)
            + "."
        )

    def _receive(self, connection: socket.socket) -> bytes:
        deadline, opening, tiny_packets = time.monotonic() + self.timeout, b"", 0
        with tempfile.SpooledTemporaryFile(_LONGEST_IN_MEMORY) as reply:
            while (left := deadline - time.monotonic()) > 0:
                connection.settimeout(left)
                if not (part := connection.recv(_PART_BYTES)):
                    raise ConnectionResetError
                reply.write(part)
                opening = (opening + part[:100])[:100]
                self._check(opening, reply.tell())
                if part.endswith(_END):
                    reply.seek(0)
                    return reply.read()[:-1]
                tiny_packets += len(part) < _TINY_PACKET_BYTES
                if tiny_packets > _MAX_TINY_PACKETS and len(part) < _PART_BYTES / 4:
                    time.sleep(_READ_PAUSE_S)
        raise TimeoutError

    def _check(self, opening: bytes, size: int) -> None:
        if not _OPENING.startswith(opening.lstrip()[: len(_OPENING)]):
            raise ClientError(
                f"What answers at {self} is not a BOINC client. Check the address and the port."
            )
        if size > limits.REPLY_BYTES:
            most = limits.REPLY_BYTES // limits.MB
            raise ClientError(
                f"The reply of the BOINC client at {self} is above the limit of {most} MB."
            )

    def unreachable(self, error: OSError) -> UnreachableError:
        """The error to show the user for a socket error."""
        return UnreachableError(self._why_unreachable(error))

    def _why_unreachable(self, error: OSError) -> str:
        if isinstance(error, socket.gaierror):
            return (
                f"No computer named {quoted(self.address)} was found. Check the name, or give its "
                "IP address."
            )
        if isinstance(error, TimeoutError):
            what = "did not answer in time"
        elif isinstance(error, ConnectionResetError | ConnectionAbortedError | BrokenPipeError):
            what = "closed the connection"
        else:
            what = "does not answer"
        if self.is_local:
            return f"The BOINC client at {self} {what}. Check that BOINC is running."
        return (
            f"The BOINC client at {self} {what}. Check that it is running, that remote_hosts.cfg "
            "in its data directory lists this computer, and that its firewall lets port "
            f"{self.port} through."
        )


def address_and_port(text: str) -> tuple[str, int]:
    """Parse HOST, HOST:PORT or [IPv6]:PORT."""
    label = r"[\w-]{1,63}"
    found = re.fullmatch(
        rf"(?:({label}(?:\.{label}){{0,9}}\.?)|\[([\w:.%]{{2,60}})\])(?::(\d{{1,5}}))?",
        text.strip(),
        re.A,
    )
    if not found or not 0 < int(found[3] or PORT) < 65536:
        raise BadValueError(
            f"{quoted(text)} is not a client's address: write HOST or HOST:PORT, such as "
            "garage:31416"
        )
    return found[1] or found[2], int(found[3] or PORT)


def password_in(file: Path) -> str | None:
    """The password in a file: its first line, as BOINC reads it."""
    try:
        with open_to_read(file) as opened:
            return decode(opened.read(4096)).partition("\n")[0].strip() or None
    except OSError as error:
        raise CrunchbenchError(f"Can't read the password file {file}: {error.strerror}.") from None


def local_password(data_directory: Path) -> str | None:
    """The client's password, or None if unreadable. Local reads need no password."""
    with suppress(CrunchbenchError):
        return password_in(data_directory / PASSWORD_FILE)
    return None


def find_password(file: Path | None = None, data_directory: Path | None = None) -> str | None:
    """The password from the named file, else the environment, else the data directory."""
    if file:
        return password_in(file)
    if from_environment := os.environ.get(PASSWORD_VARIABLE, "").strip():
        return from_environment
    return local_password(data_directory) if data_directory else None
