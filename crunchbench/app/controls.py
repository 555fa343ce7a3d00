"""The app's POST routes: imports, changes to the data, recording, `tune` and quitting."""

import os
import threading
from dataclasses import asdict
from pathlib import Path

from flask import Blueprint, Response, abort, jsonify, request

from ..advice.page import plain
from ..desktop import login
from ..errors import CrunchbenchError
from . import uploads
from .messages import Reply
from .session import params, session

routes = Blueprint("controls", __name__)

_STATE_FILE = "client_state.xml"
_TIME_TO_ANSWER_S = 0.3  # for the page to be told, before the server goes


def _reply(message: str = "", go: str | None = None) -> Response:
    return jsonify(asdict(Reply(plain(message), go)))


def _refuse_unless_recording() -> None:
    if not session().recorder:
        raise CrunchbenchError("Recording is switched off, so the app contacts no BOINC client.")


# Imports


@routes.post("/add/boinc")
def read_boinc() -> Response:
    """Import BOINC's data directory: the usual one, or one that the user typed."""
    if typed := params().get("folder"):
        session().use_data_directory(_data_directory(typed))
    else:
        session().read_boinc()
    return _reply()


def _data_directory(typed: str) -> Path:
    """BOINC's data directory, typed by its name, its state file's, or as its line of the log."""
    path = uploads.typed_path(typed.rpartition("Data directory:")[2])
    folder = path.parent if path.name == _STATE_FILE else path
    try:
        (folder / _STATE_FILE).stat()
    except PermissionError:  # reading it will say how to get access
        pass
    except OSError:
        cause = f"it has no {_STATE_FILE}" if os.path.isdir(folder) else "there is no such folder"
        raise CrunchbenchError(f"That is not BOINC's data directory: {cause}.") from None
    return folder


@routes.post("/no-boinc-here")
def expect_no_boinc() -> Response:
    session().expect_no_boinc()
    return _reply("If you install it later, its files are still found.")


@routes.post("/add/files")
def add_files() -> Response:
    """Import uploaded files and pasted text."""
    folder = uploads.folder_of(session().db.path)
    files = [file for file in request.files.getlist("files") if file.filename]
    times, pasted = request.form.getlist("saved_at"), request.form.get("pasted", "")
    session().jobs.start(
        "Reading your files",
        "imports.uploaded",
        params(pasted=""),
        before=lambda: uploads.save(folder, files, times, pasted),
        after=lambda _: uploads.clear(folder),
    )
    return _reply()


@routes.post("/add/folder")
def add_folder() -> Response:
    session().jobs.start("Reading your files", "imports.typed_path", params())
    return _reply()


@routes.post("/add/site")
def add_from_a_site() -> Response:
    session().jobs.start("Reading the project's site", "imports.site", params())
    return _reply()


@routes.post("/add/cards")
def probe() -> Response:
    session().jobs.start("Looking at this computer's cards", "imports.cards", params())
    return _reply()


@routes.post("/job/stop")
def stop_job() -> Response:
    session().jobs.stop()
    return _reply()


@routes.post("/job/answer")
def answer_question() -> Response:
    """Apply the user's answer to whether an import supersedes an earlier one."""
    done = session().workers.submit("changes.supersede", params()).result()
    session().jobs.answered(params().text("number"), params().text("file"))
    return jsonify(asdict(done))


@routes.post("/job/dismiss")
def dismiss_job() -> Response:
    session().jobs.dismiss()
    return _reply()


# Other computers


@routes.post("/clients/add")
def add_client() -> Response:
    _refuse_unless_recording()
    form = params()
    file = form.get("password_file")
    client = session().db.add_client(
        form.text("address").strip(),
        host=form.get("host"),
        password=form.get("password"),
        password_file=uploads.typed_path(file) if file else None,
    )
    return _reply(f"{client.address} answered. Its tasks are recorded from now on.")


@routes.post("/clients/remove")
def remove_client() -> Response:
    address = params().text("address")
    session().db.remove_client(address)
    return _reply(f"{address} is no longer followed. Its tasks stay.")


# Tuning


@routes.post("/tune/plan")
def plan_tune() -> Response:
    """Prepare an experiment, which then waits for consent."""
    _refuse_unless_recording()
    form, settings = params(), request.form.getlist("tasks", type=int)
    if len(settings) < 2:
        raise CrunchbenchError("Tick two or more numbers of tasks, so that they can be compared.")
    session().tuning.plan(
        form.text("app"),
        settings,
        client=form.get("client"),
        data_dir=_data_directory(form.text("folder")) if form.get("folder") else None,
        project=form.get("project"),
        budget=form.get("budget"),
        apply=bool(form.get("apply")),
    )
    return _reply()


@routes.post("/tune/start")
def start_tune() -> Response:
    session().tuning.consent()
    return _reply()


@routes.post("/tune/stop")
def stop_tune() -> Response:
    session().tuning.stop()
    return _reply()


@routes.post("/tune/resume")
def resume_tune() -> Response:
    _refuse_unless_recording()
    session().tuning.resume()
    return _reply(go="/tune")


@routes.post("/tune/restore")
def restore_tune() -> Response:
    _refuse_unless_recording()
    return _reply(session().tuning.restore())


@routes.get("/tune/result.png")
def tune_picture() -> Response:
    trial = session().tuning.trial
    if not trial or not trial.result:
        abort(404)
    picture = session().workers.submit("downloads.experiment_picture", trial.result).result()
    return Response(picture, mimetype="image/png")


# The app itself


@routes.post("/start-at-login")
def start_at_login() -> Response:
    if not params().get("on"):
        login.turn_off()
        return _reply("crunchbench no longer starts when you log in.")
    login.turn_on(["app", "--no-browser", "--db", str(session().db.path.absolute())])
    return _reply("crunchbench now starts when you log in, so every task is recorded.")


@routes.post("/notifications")
def switch_notifications() -> Response:
    session().notifier.switch(on := bool(params().get("on")))
    return _reply(f"Notifications are {'on' if on else 'off'}.")


@routes.post("/notifications/test")
def test_notification() -> Response:
    if not session().notifier.show("crunchbench", "New verdicts and problems appear like this."):
        raise CrunchbenchError("Your desktop did not take the notification.")
    return _reply("It was sent. If you saw nothing, look at your system's notification settings.")


@routes.post("/quit")
def quit_app() -> Response:
    threading.Timer(_TIME_TO_ANSWER_S, session().stop.set).start()
    return _reply("crunchbench is stopping. Nothing is recorded until you start it again.")


# Changes to the data. Unlike the routes above, these also work on the example.

change_routes = Blueprint("changes", __name__)

# Each is a function in work/ that returns a `Reply`.
_CHANGES = {
    "note": "changes.note",
    "remove-note": "changes.remove_note",
    "rename-host": "changes.rename",
    "unmerge-host": "changes.unmerge",
    "forget-host": "changes.forget_host",
    "undo-import": "changes.undo_import",
    "restore-import": "changes.restore",
    "price": "changes.price",
}


@change_routes.post("/change/<name>")
def change(name: str) -> Response:
    """Run a change in a worker."""
    function = _CHANGES.get(name) or abort(404)
    session().jobs.dismiss()  # the last job's report may no longer be true
    return jsonify(asdict(session().workers.submit(function, params()).result()))
