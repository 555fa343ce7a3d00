"""The app's GET routes. A page is sent at once, and its parts follow from the workers."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path

from flask import Blueprint, Response, abort, jsonify, request
from flask.typing import ResponseReturnValue
from markupsafe import Markup

from ..desktop import login
from ..version import __version__
from . import catalog, uploads
from .messages import Answer, Params
from .rendering import render_template
from .session import params, session

routes = Blueprint("pages", __name__)

CATALOG = catalog.load()
_PAGES, _PARTS = CATALOG.pages, CATALOG.parts
# Then the page is told to ask again, so that no thread of the server is held for long.
_LONGEST_WAIT_S = 10


@routes.get("/")
@routes.get(f"/<any({', '.join(map(repr, _PAGES))}):name>")
def page(name: str = "overview") -> str:
    """A page, with placeholders for the parts that are not ready."""
    selected = params().selection.fields if _PAGES[name].follows_selection else {}
    return render_template(
        f"pages/{name}",
        params(),
        page=name,
        session=session(),
        mark=session().refresh_token(),
        pages=_PAGES,
        part=partial(_part_or_placeholder, **selected),
        live=_live,
        starts_at_login=login.is_on,
        uploads=uploads,
        version=__version__,
    )


def _part_or_placeholder(name: str, waiting: str, /, **fields: object) -> Markup:
    """Request a part, and return it if it is cached, or else its placeholder.

    A large farm's answer takes seconds, so the previous one is shown meanwhile, marked as old.
    """
    about, answers = params().only(fields), session().answers
    key = _PARTS[name].function, _with_session_state(name, about)
    is_put_off = _PARTS[name].is_live or _awaits_first_import(about)
    answer = None if is_put_off else answers.get(*key)
    is_done = answer is not None and answer.done()
    latest = answers.latest(*key)
    is_ready = is_done and latest is not None and latest.revision == about.db.revision()
    is_shown = is_ready or _PARTS[name].is_slow
    content = Markup(latest.content.decode()) if latest and is_shown else None
    source = about.link_with(f"/part/{name}")
    return Markup(
        render_template(
            "place", about, source=source, content=content, is_ready=is_ready, waiting=waiting
        )
    )


def _awaits_first_import(about: Params) -> bool:
    return session().is_on_first_import and not about.is_example


def _with_session_state(part: str, about: Params) -> Params:
    """The parameters, plus the session state that the part depends on, as its cache key."""
    if _PARTS[part].expires:
        about = replace(about, fields=(*about.fields, ("period", str(session().period))))
    return about


@routes.get("/part/<name>")
def part(name: str) -> ResponseReturnValue:
    """One part's HTML, or status 202 if it is not ready yet."""
    if name not in _PARTS:
        abort(404)
    about = _with_session_state(name, params())
    if _awaits_first_import(about):
        return "", 202
    if _PARTS[name].is_live:
        live: Answer = session().workers.submit(_PARTS[name].function, about).result()
        return Response(live.content, mimetype="text/html")
    answer = session().answers.wait_for(_PARTS[name].function, about, _LONGEST_WAIT_S)
    if answer is None:
        return "", 202
    response = Response(answer.content, mimetype="text/html")
    if answer.revision != about.db.revision():
        response.headers["Out-Of-Date"] = "yes"  # so the page asks again, after a rest
    return response


@routes.get("/file/<name>")
def file(name: str) -> Response:
    """A chart, a chart's data or a download."""
    wanted = CATALOG.files.get(name) or abort(404)
    function, kind = wanted.function, wanted.mimetype
    if not wanted.is_download:
        return Response(session().answers.get(function, params()).result().content, mimetype=kind)
    path = session().workers.submit(function, params(), session().new_scratch_file(name)).result()
    response = Response(_stream_and_delete(path), mimetype=kind)
    response.headers["Content-Disposition"] = f"attachment; filename={name}"
    return response


def _stream_and_delete(path: Path) -> Iterator[bytes]:
    """Stream a file and then delete it. A farm's tasks would not fit in memory."""
    try:
        with path.open("rb") as opened:
            yield from iter(lambda: opened.read(uploads.MB), b"")
    finally:
        path.unlink()


def _live(name: str) -> Markup:
    return Markup(render_template(f"live/{name}", params(), session=session()))


@routes.get("/pulse")
def pulse() -> Response:
    """The app's live state, which an open page polls. It does not read the database."""
    running = session()
    running.workers.note_open_page()
    wanted = [name for name in request.args.getlist("live") if name in CATALOG.live]
    return jsonify(
        mark=running.refresh_token(),
        busy=running.jobs.is_busy or running.tuning.is_busy or running.benching.is_busy,
        live={name: _live(name) for name in wanted},
    )
