"""Build the Flask application: its routes, its size limits and its error pages."""

import logging
import mimetypes
from concurrent.futures import BrokenExecutor

from flask import Flask, jsonify, request
from flask.typing import ResponseReturnValue
from werkzeug.exceptions import Forbidden, HTTPException, NotFound, RequestEntityTooLarge

from ..advice.page import plain
from ..errors import CrunchbenchError
from ..util.files import DISK_FULL, DISK_FULL_ERRORS
from . import bench, controls, pages, uploads
from .guard import guard
from .instance import AppAddress
from .messages import EXAMPLE, Params
from .rendering import render_template
from .session import SESSION, Session

_log = logging.getLogger(__name__)


def make(session: Session, address: AppAddress) -> Flask:
    """The Flask application for a session."""
    # On Windows these come from the registry, where other programs often spoil them.
    for kind, ending in (
        ("text/javascript", ".js"),
        ("text/css", ".css"),
        ("image/svg+xml", ".svg"),
    ):
        mimetypes.add_type(kind, ending)
    server = Flask(__package__)
    server.config.update(
        {SESSION: session},
        MAX_CONTENT_LENGTH=uploads.MOST_BYTES,
        MAX_FORM_MEMORY_SIZE=uploads.MOST_PASTED_BYTES,
        MAX_FORM_PARTS=2 * uploads.MOST_FILES + 100,  # each file comes with its date
    )
    guard(server, address)
    for routes in (pages.routes, controls.change_routes):
        server.register_blueprint(routes)
        server.register_blueprint(routes, name=f"example_{routes.name}", url_prefix=EXAMPLE)
    server.register_blueprint(controls.routes)
    server.register_blueprint(bench.routes)
    server.register_error_handler(Exception, lambda error: _error_response(session, error))
    return server


def _error_response(session: Session, error: Exception) -> ResponseReturnValue:
    message, status = _cause(session, error)
    if isinstance(error, Forbidden) or "text/html" in request.headers.get("Accept", ""):
        page = render_template(
            "refusal", Params(session.db.path, ""), message=message, status=status
        )
        return page, status
    return jsonify(problem=plain(message)), status


def _cause(session: Session, error: Exception) -> tuple[str, int]:
    match error:
        case CrunchbenchError():
            return str(error), 400
        case OSError() if error.errno in DISK_FULL_ERRORS:
            return DISK_FULL, 507
        case RequestEntityTooLarge():
            return (
                f"That is too much at once. The limits are {uploads.MOST_BYTES // uploads.MB} MB, "
                f"{uploads.MOST_FILES:,} files, and {uploads.MOST_PASTED_BYTES // uploads.MB} MB "
                "of pasted text. Name the files' folder instead."
            ), 413
        case NotFound():
            return "There is no such page.", 404
        case HTTPException():
            return error.description or error.name, error.code or 400
        case BrokenExecutor():
            return "The work was cut off, perhaps for lack of memory. Try again.", 503
    _log.error("%s %s failed", request.method, request.path, exc_info=error)
    return f"This is a fault in crunchbench, and nothing was lost. {session.log} says more.", 500
