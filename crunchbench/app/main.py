"""Start the app's server, open the browser, and shut everything down on exit."""

import logging
import multiprocessing
import secrets
import socket
import sys
import threading
import webbrowser
from collections.abc import Callable

from waitress.server import create_server

from ..api import Database
from ..desktop import log_file, tray
from ..errors import CrunchbenchError
from . import server, uploads
from .instance import LOOPBACK, AppAddress, Instance
from .session import Session

# Far from BOINC's 31416, from which people count up for further clients, and below the ports that
# the system hands out.
USUAL_PORT = 27182
_THREADS = 12  # a page waits for several answers at once, and the user may have some open
_TIDY_EVERY_S = 2


def run(
    db: Database,
    port: int | None,
    opens_browser: bool,
    records: bool,
    tell: Callable[[str], object],
) -> None:
    """Run the app until it is stopped. `tell` is given the page's URL.

    If another app already has this database, only open that one's page.
    """
    instance = Instance(db.path)
    with instance.claimed() as other:
        if other:
            tell(other.url)
            if opens_browser:
                webbrowser.open(other.url)
            return
        listener = _listening(port)
        address = AppAddress(listener.getsockname()[1], secrets.token_urlsafe(32))
        session = Session(db, records, log_file.start(db.path.parent))
        stopped = threading.Event()
        housekeeper = threading.Thread(target=_housekeeping, args=(session, stopped), name="keeper")
        session.start()
        housekeeper.start()
        try:
            _serve(session, address, listener)
            instance.publish(address)
            tell(address.url)
            if opens_browser:
                _open_browser(address)
            tray.wait(lambda: _open_browser(address), session.stop, stopped)
        finally:
            session.stop.set()
            housekeeper.join()


def _listening(port: int | None) -> socket.socket:
    """Bind the port. With none named, use the usual one, or any if that is taken."""
    try:
        return _bound_to(USUAL_PORT if port is None else port)
    except OSError as error:
        if port is None:
            return _bound_to(0)
        raise CrunchbenchError(
            f"Port {port} can't be used: {error.strerror}. Name another, or 0 for any free one."
        ) from None


def _bound_to(port: int) -> socket.socket:
    if sys.platform != "win32":
        return socket.create_server((LOOPBACK, port))
    listener = socket.socket()
    # Or Windows would let another program bind the same port, and be sent the key.
    listener.setsockopt(socket.SOL_SOCKET, socket.SO_EXCLUSIVEADDRUSE, 1)
    listener.bind((LOOPBACK, port))
    return listener


def _serve(session: Session, address: AppAddress, listener: socket.socket) -> None:
    logging.getLogger("waitress.queue").setLevel(logging.ERROR)  # don't log each busy moment
    serving = create_server(
        server.make(session, address),
        sockets=[listener],
        threads=_THREADS,
        max_request_body_size=uploads.MOST_BYTES + uploads.MOST_PASTED_BYTES,
        ident="crunchbench",
    )
    threading.Thread(target=serving.run, name="server", daemon=True).start()


def _open_browser(address: AppAddress) -> None:
    """In a thread, since some browsers return only when they are closed."""
    threading.Thread(target=webbrowser.open, args=(address.url,), daemon=True).start()


def _housekeeping(session: Session, stopped: threading.Event) -> None:
    try:
        while not session.stop.wait(_TIDY_EVERY_S):
            session.workers.shut_down_if_idle()
    finally:
        try:
            session.close()
            for child in multiprocessing.active_children():  # or a long question would hold us up
                child.kill()
        finally:
            stopped.set()
