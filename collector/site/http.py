"""A polite HTTP client: one request at a time, with pauses, back-off and robots.txt."""

import ssl
import time
from contextlib import suppress
from dataclasses import dataclass
from email.utils import parsedate_to_datetime
from typing import Any
from urllib.parse import urljoin, urlsplit

import requests
import truststore
import urllib3

from ...advice import Action, advise
from ...errors import CrunchbenchError, UnreadableError
from ...util.progress import Progress
from ...version import __version__
from .. import limits, values
from ..text import decode
from . import page
from .addresses import origin_of
from .error_pages import ErrorPageKind, detect_error_page
from .login import ACCOUNT_KEY, COOKIE, Login
from .robots import AGENT, Robots

TIMEOUT_S = 30
LONGEST_WAIT_S = 600
TRIES = 4
_MAX_REDIRECTS = 5
_THIS_COMPUTER = ("localhost", "127.0.0.1", "::1")
_TRANSIENT = frozenset({408, 429, 500, 502, 503, 504, 520, 521, 522, 523, 524})
_REDIRECTS = frozenset({301, 302, 303, 307, 308})
# A bot check comes with one of these. Cloudflare and AWS also say so in a header.
_MAY_BE_A_ROBOT_CHECK = frozenset({401, 403, 405, 429, 503})
_ROBOT_CHECK_HEADERS = ("cf-mitigated", "x-amzn-waf-action")

SAVE_INSTEAD = (
    "You can save the pages instead: open each in your browser, press Ctrl+S, choose 'Webpage, "
    "HTML only', and " + advise(Action.IMPORT_SAVED_PAGES) + "."
)
_LOG_IN = (
    "To fetch your own computers' pages, "
    + advise(Action.SITE_LOGIN, cookie=COOKIE, key=ACCOUNT_KEY)
    + "."
)


class RefusedError(CrunchbenchError):
    """The site won't give us this page. It may still give others."""


class MissingError(RefusedError):
    """The site has no such page."""


@dataclass(frozen=True)
class HttpReply:
    """An HTTP response, with the login redacted."""

    url: str
    status: int
    text: str = ""
    location: str = ""
    retry_after: float = 0
    is_robot_check: bool = False


@dataclass(frozen=True)
class _TransientFailure:
    """A failure that is worth a retry."""

    fault: str
    retry_after: float = 0


class _Session(requests.Session):
    def get_redirect_target(self, resp: requests.Response) -> None:
        """Redirects are followed by hand, as each needs its own decision on the login."""


class _SystemTrust(requests.adapters.HTTPAdapter):
    """Trusts the system's certificates, as a browser does. A virus scanner adds its own there."""

    def __init__(self) -> None:
        super().__init__()
        self._context = truststore.SSLContext(ssl.PROTOCOL_TLS_CLIENT)

    def build_connection_pool_key_attributes(self, *arguments: Any, **named: Any) -> Any:
        host, pool = super().build_connection_pool_key_attributes(*arguments, **named)
        return host, {**pool, "ssl_context": self._context}


def robot_check(url: str) -> RefusedError:
    """The error for a site that lets only browsers in. No login gets a program past that."""
    return RefusedError(
        f"{origin_of(url)} keeps programs out with a check for robots. " + SAVE_INSTEAD
    )


class HttpClient:
    """Fetches pages. The login is sent only to URLs under `base`.

    Requests without it obey robots.txt.
    """

    def __init__(self, base: str, login: Login | None, pause: float, progress: Progress) -> None:
        is_in_the_clear = base.startswith("http:") and urlsplit(base).hostname not in _THIS_COMPUTER
        if login and is_in_the_clear:
            raise CrunchbenchError(
                f"Your login would travel unencrypted to {base}. Use the site's https:// address. "
                + SAVE_INSTEAD
            )
        self.base, self.login, self.requests = base, login, 0
        self._secret = login  # redacted from replies even after the login is dropped
        self._pause, self._progress = pause, progress
        self._robots: dict[str, Robots] = {}
        self._session = _Session()
        self._session.mount("https://", _SystemTrust())
        self._session.auth = lambda request: request  # or requests would add passwords from .netrc
        agent = f"{AGENT}/{__version__} (a BOINC volunteer's tool, reading task lists)"
        self._session.headers.update({"User-Agent": agent, "Accept-Language": "en"})

    def close(self) -> None:
        """Close the connections."""
        self._session.close()

    def get(self, url: str) -> HttpReply:
        """Fetch a page, following redirects. Raises CrunchbenchError unless the status is 200."""
        reply = self._follow(url, check_robots=True)
        site = origin_of(reply.url)
        if reply.is_robot_check:
            raise robot_check(reply.url)
        if reply.status == 401 or _is_login(reply.location):
            raise self.login_error(reply.url)
        if reply.status in (404, 410):
            raise MissingError(
                f"{site} has no page {urlsplit(reply.url).path}. Check the address. " + SAVE_INSTEAD
            )
        if reply.status != 200:
            advice = SAVE_INSTEAD if self.login else _LOG_IN + " " + SAVE_INSTEAD
            raise RefusedError(f"{site} refused the request (HTTP {reply.status}). " + advice)
        return reply

    def login_error(self, url: str) -> RefusedError:
        """The error for a page that needs a login, with advice that fits the case."""
        site = origin_of(url)
        if not self.login:
            return RefusedError(
                f"{site} wants a login for this page. " + _LOG_IN + " " + SAVE_INSTEAD
            )
        if not url.startswith(self.base):
            return RefusedError(
                f"The request was redirected to {site}, which wants a login. Yours goes only to "
                "the address that you gave; if this is the project's site, give its address. "
                + SAVE_INSTEAD
            )
        return RefusedError(
            f"{site} did not accept your login. A cookie may have expired; a weak account key "
            "won't do; and Einstein@Home takes only the cookie. " + SAVE_INSTEAD
        )

    def _follow(self, url: str, check_robots: bool) -> HttpReply:
        """Follow redirects. Only robots.txt skips `check_robots`, and it never gets the login."""
        login = self.login if check_robots else None
        for _ in range(_MAX_REDIRECTS + 1):
            if not url.startswith(self.base):
                login = None  # and another redirect can't bring it back
            if check_robots and not login:
                self._refuse_if_disallowed(url)
            reply = self._with_retries(url, login)
            if reply.status not in _REDIRECTS or _is_login(reply.location):
                return reply
            url = _redirected(reply)
        raise RefusedError(f"{origin_of(url)} redirects in a circle. " + SAVE_INSTEAD)

    def _refuse_if_disallowed(self, url: str) -> None:
        if not self._rules_for(url).allow(url):
            advice = SAVE_INSTEAD if self._secret else _LOG_IN + " " + SAVE_INSTEAD
            raise RefusedError(
                f"The robots.txt of {origin_of(url)} asks programs not to fetch "
                f"{urlsplit(url).path}. " + advice
            )

    def _rules_for(self, url: str) -> Robots:
        if (site := origin_of(url)) not in self._robots:
            reply = self._follow(f"{site}/robots.txt", check_robots=False)
            self._robots[site] = rules = Robots.of(reply.text if reply.status == 200 else "")
            if rules.delay > LONGEST_WAIT_S:
                rules.rules = [("/", False)]
            else:
                self._pause = max(self._pause, rules.delay)
        return self._robots[site]

    def _with_retries(self, url: str, login: Login | None) -> HttpReply:
        """Make a request, doubling the wait after each transient failure."""
        site = origin_of(url)
        wait = self._pause if self.requests else 0
        for attempt in range(1, TRIES + 1):
            self._progress.sleep(wait)
            outcome = self._try(url, login)
            if isinstance(outcome, HttpReply):
                return outcome
            if outcome.retry_after > LONGEST_WAIT_S:
                raise CrunchbenchError(
                    f"{site} asks for a wait of {outcome.retry_after / 60:,.0f} minutes. "
                    "Try again after that."
                )
            wait = max(outcome.retry_after, min(self._pause * 2**attempt, LONGEST_WAIT_S))
            fault = outcome.fault
            if attempt < TRIES:
                self._progress(f"{site} {fault}; trying again in {wait:.0f} s")
        raise CrunchbenchError(
            f"{site} {fault}, {TRIES} times running. Try again later. " + SAVE_INSTEAD
        )

    def _try(self, url: str, login: Login | None) -> HttpReply | _TransientFailure:
        try:
            reply = self._request(url, login)
        except requests.exceptions.SSLError as error:
            if not _is_about_a_certificate(error):
                return _TransientFailure("broke off while a secure connection was being made")
            raise CrunchbenchError(
                f"The certificate of {origin_of(url)} could not be verified. " + SAVE_INSTEAD
            ) from None
        except (requests.Timeout, TimeoutError, urllib3.exceptions.TimeoutError):
            return _TransientFailure("did not answer in time")
        except (OSError, ValueError, urllib3.exceptions.HTTPError):
            return _TransientFailure("could not be reached, or broke off")
        if reply.status not in _TRANSIENT or reply.is_robot_check:
            return reply
        if reply.status == 429:  # too many requests, so all later ones come more slowly too
            self._pause = min(self._pause * 2, max(self._pause, 60))
        return _TransientFailure(f"is busy or failing (HTTP {reply.status})", reply.retry_after)

    def _request(self, url: str, login: Login | None) -> HttpReply:
        self.requests += 1
        # Cookies don't tell ports apart, and a site may set the login as one.
        self._session.cookies.clear()
        headers = {"Cookie": login.cookie} if login else {}
        deadline = time.monotonic() + 4 * TIMEOUT_S
        with self._session.get(
            url, headers=headers, timeout=TIMEOUT_S, stream=True, allow_redirects=False
        ) as response:
            text = _text_of(response, deadline) if response.status_code == 200 else ""
            is_robot_check = _is_robot_check(response, deadline)
        location = response.headers.get("Location", "")
        if self._secret:
            text, location = self._secret.redact(text), self._secret.redact(location)
        retry_after = _seconds_until(response.headers.get("Retry-After", ""))
        return HttpReply(url, response.status_code, text, location, retry_after, is_robot_check)


def _is_robot_check(response: requests.Response, deadline: float) -> bool:
    if any(name in response.headers for name in _ROBOT_CHECK_HEADERS):
        return True
    if response.status_code not in _MAY_BE_A_ROBOT_CHECK:
        return False
    try:
        shown = page.parse(_text_of(response, deadline))
    except UnreadableError:
        return False
    error_page = detect_error_page(shown.title, shown.lines)
    return error_page is not None and error_page.kind is ErrorPageKind.ROBOT_CHECK


def _is_about_a_certificate(error: BaseException | None) -> bool:
    """requests has one error for all of TLS. The first cause tells them apart."""
    error_pages = (ssl.SSLCertVerificationError, urllib3.util.ssl_match_hostname.CertificateError)
    while error and not isinstance(error, error_pages):
        error = error.__cause__ or error.__context__
    return error is not None


def _text_of(response: requests.Response, deadline: float) -> str:
    body = bytearray()
    # read1 returns what has come, so that a trickle can't outlast the deadline.
    while chunk := response.raw.read1(65_536, decode_content=True):
        body += chunk
        if len(body) > limits.PAGE_BYTES:
            raise CrunchbenchError(
                f"{origin_of(response.url)} sent more than the limit of "
                f"{limits.PAGE_BYTES // limits.MB} MB for a page."
            )
        if time.monotonic() > deadline:
            raise TimeoutError
    return decode(bytes(body)).replace("\r\n", "\n")


def _redirected(reply: HttpReply) -> str:
    if target := resolved(reply.url, reply.location):
        return target
    raise RefusedError(
        f"{origin_of(reply.url)} redirects to something that is no web address. " + SAVE_INSTEAD
    )


def resolved(url: str, link: str) -> str | None:
    """A link's absolute URL, with no user name or fragment. None unless it is a web address."""
    try:
        target = urljoin(url, link)
        parts, site = urlsplit(target), origin_of(target)
    except ValueError:
        return None
    climbs = {"..", "%2e%2e"} & set(parts.path.lower().split("/"))
    if not link or not site or climbs:
        return None
    address = site + (parts.path or "/")
    return f"{address}?{parts.query}" if parts.query else address


def _is_login(location: str) -> bool:
    return "login_form.php" in location or "/user/login" in location


def _seconds_until(retry_after: str) -> float:
    with suppress(ValueError, OverflowError):
        return max(0, parsedate_to_datetime(retry_after).timestamp() - time.time())
    return max(0, values.real(retry_after) or 0)
