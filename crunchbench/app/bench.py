"""The app's routes for `bench`, and for the programs that are kept for it."""

from dataclasses import asdict

from flask import Blueprint, Response, abort, jsonify, request

from ..arguments import BenchOptions
from ..errors import CrunchbenchError
from .experiment import Stage
from .messages import Reply
from .session import params, session

routes = Blueprint("bench", __name__)


def _reply(message: str = "", go: str | None = None) -> Response:
    return jsonify(asdict(Reply(message, go)))


@routes.post("/bench/plan")
def plan() -> Response:
    """Prepare the benchmark that a verdict offers. It then waits for consent."""
    running, form = session(), params()
    if not running.recorder:
        raise CrunchbenchError("Recording is switched off, so the app contacts no BOINC client.")
    if running.tuning.is_busy:
        raise CrunchbenchError("An experiment is under way on the Tune page. Stop it first.")
    if (earlier := running.benching.trial) and earlier.stage is Stage.ASKING:
        running.benching.stop()
    if not running.benching.is_busy:  # otherwise the page shows the one that is under way
        options = BenchOptions(
            app=form.get("app"),
            versions=request.form.getlist("version"),
            project=form.get("project"),
            gpu=form.get("gpu"),
            data_dir=form.get("data_dir"),
            budget=form.get("budget"),
        )
        running.benching.plan_bench(options)
    return _reply(go="/bench")


@routes.post("/bench/start")
def start() -> Response:
    """Start the benchmark whose plan is waiting."""
    session().benching.consent()
    return _reply()


@routes.post("/bench/stop")
def stop() -> Response:
    """Stop the benchmark, or else drop its plan or result and go back to the verdicts."""
    session().benching.stop()
    return _reply(go="/bench" if session().benching.trial else "/compare")


@routes.get("/bench/result.png")
def picture() -> Response:
    """The chart of the finished benchmark."""
    trial = session().benching.trial
    if not trial or not trial.result:
        abort(404)
    content = session().workers.submit("downloads.experiment_picture", trial.result).result()
    return Response(content, mimetype="image/png")


@routes.post("/kept-programs")
def keep_programs() -> Response:
    """Set the disk limit of the kept programs. Deleting them all needs the user's agreement."""
    db, limit = session().db, params().text("limit")
    if limit == "0" and db.programs().programs and not params().get("agreed"):
        question = "Delete the copies? A version that BOINC has deleted can't be copied again."
        return jsonify(asdict(Reply(question=question)))
    if db.programs(limit=limit).limit_bytes:
        return _reply("The limit is saved.")
    return _reply("No copies of programs are kept any more.")
