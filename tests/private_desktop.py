"""A D-Bus session of the test's own, with a notification server and GNOME's keyring on it."""

import asyncio
import os
import shutil
import subprocess
import sys
import threading
from contextlib import contextmanager

import pytest
from app_runner import PATIENCE_S, eventually

# With no service folders, nothing is started on request.
_CONFIG = """<busconfig><type>session</type><listen>unix:tmpdir=/tmp</listen>
<policy context="default"><allow send_destination="*"/><allow receive_sender="*"/><allow own="*"/></policy>
</busconfig>"""


@contextmanager
def _running(program, *arguments, **options):
    if sys.platform != "linux" or not shutil.which(program):
        pytest.skip(f"it needs Linux and {program} (on Debian: dbus and gnome-keyring)")
    with subprocess.Popen([program, *arguments], text=True, **options) as process:
        try:
            yield process
        finally:
            process.terminate()


@contextmanager
def session_bus(folder):
    """Yields the variables that lead a program to it."""
    (config := folder / "bus.conf").write_text(_CONFIG)
    options = f"--config-file={config}", "--nofork", "--print-address"
    with _running("dbus-daemon", *options, stdout=subprocess.PIPE) as bus:
        yield {"DBUS_SESSION_BUS_ADDRESS": bus.stdout.readline().strip()}


@contextmanager
def gnome_keyring(folder, desktop):
    """An unlocked keyring, kept in `folder`. Yields a function that lists its passwords."""
    folder.mkdir(0o700)
    environment = desktop | dict.fromkeys(("HOME", "XDG_RUNTIME_DIR"), str(folder))
    environment["PATH"] = os.environ["PATH"]
    options = "--foreground", "--unlock", "--components=secrets"
    streams = {"stdin": subprocess.PIPE, "stdout": subprocess.DEVNULL}
    with _running("gnome-keyring-daemon", *options, env=environment, **streams) as daemon:
        import secretstorage
        from jeepney.io.blocking import open_dbus_connection

        daemon.stdin.write("the login password")
        daemon.stdin.close()
        with open_dbus_connection(desktop["DBUS_SESSION_BUS_ADDRESS"]) as link:
            eventually(lambda: secretstorage.check_service_availability(link))
            kept = secretstorage.search_items
            yield lambda: [each.get_secret() for each in kept(link, {"service": "crunchbench"})]


@contextmanager
def notification_server(desktop):
    """Yields a list that gets the title and text of each notification."""
    from dbus_fast.aio import MessageBus
    from dbus_fast.service import ServiceInterface, method

    name, shown = "org.freedesktop.Notifications", []

    class Server(ServiceInterface):
        @method()
        def GetServerInformation(self) -> "ssss":  # noqa: F821
            return ["test", "test", "1", "1.2"]

        @method()
        def GetCapabilities(self) -> "as":  # noqa: F722
            return ["body", "body-markup"]

        @method()
        def Notify(self, app: "s", replaces: "u", icon: "s", title: "s", text: "s", actions: "as", hints: "a{sv}", timeout: "i") -> "u":  # noqa: F722, F821  # fmt: skip
            shown.append((title, text))
            return len(shown)

    async def serve():
        bus = await MessageBus(desktop["DBUS_SESSION_BUS_ADDRESS"]).connect()
        bus.export("/org/freedesktop/Notifications", Server(name))
        await bus.request_name(name)
        return bus

    loop = asyncio.new_event_loop()
    (thread := threading.Thread(target=loop.run_forever, daemon=True)).start()
    bus = asyncio.run_coroutine_threadsafe(serve(), loop).result(PATIENCE_S)
    try:
        yield shown
    finally:
        loop.call_soon_threadsafe(bus.disconnect)
        loop.call_soon_threadsafe(loop.stop)
        thread.join()
        loop.close()
