"""Access control: admit only the user who started the app, and only from its own pages.

Browsers send a cookie to every port of a host, so the key is never in one. It is kept in
localStorage, which is separate for each port, and scripts send it in a header. A browser's own
request for a page or an image can't carry that header, so it gets no data: static/enter.js then
repeats it with the key.
"""

import secrets

from flask import Flask, Response, request
from werkzeug.exceptions import Forbidden

from .instance import LOOPBACK, AppAddress

_HEADERS = {
    # Tables and bars are laid out with style attributes. No script is ever inline.
    "Content-Security-Policy": (
        "default-src 'self'; style-src 'self' 'unsafe-inline'; img-src 'self' data: blob:; "
        "base-uri 'none'; form-action 'self'; frame-ancestors 'none'"
    ),
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}

_LOADER = (
    '<!DOCTYPE html><meta charset="utf-8"><script src="/static/enter.js"></script>'
    "<noscript>This page needs JavaScript.</noscript>"
)


class NoKey(Forbidden):
    """The request lacks the app's secret key."""

    description = (
        "This page opens only through crunchbench itself, so that nobody else can see it. "
        "Start crunchbench, or choose Open from its tray icon."
    )


def guard(server: Flask, address: AppAddress) -> None:
    """Check every request's host, origin and key, and add security headers to responses."""
    # Any other name that leads here is a foreign site's, pointed at loopback.
    own_hosts = {f"{LOOPBACK}:{address.port}", f"localhost:{address.port}"}

    def is_key(given: str) -> bool:
        return secrets.compare_digest(given.encode(), address.key.encode())

    @server.before_request
    def admit() -> Response | None:
        host = request.headers.get("Host", "").lower()
        if host not in own_hosts:
            raise Forbidden("This address is not crunchbench's own.")
        if request.headers.get("Origin", f"http://{host}") != f"http://{host}":
            raise Forbidden("Another site may not use this page.")
        is_get = request.method in ("GET", "HEAD")
        has_key_in_url = is_get and is_key(request.args.get("key", ""))
        is_foreign = request.headers.get("Sec-Fetch-Site", "none") not in ("none", "same-origin")
        if is_foreign and not has_key_in_url:
            raise NoKey
        if request.endpoint == "static":  # the same for every user
            return None
        destination = request.headers.get("Sec-Fetch-Dest")
        if is_get and destination == "document":
            return Response(_LOADER)
        if has_key_in_url or is_key(
            request.headers.get("Authorization", "").removeprefix("Bearer ")
        ):
            return None
        if is_get and destination == "image":
            return Response(status=204)
        raise NoKey

    @server.after_request
    def add_headers(response: Response) -> Response:
        response.headers.update(_HEADERS)
        return response
