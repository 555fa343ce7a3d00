"""Asking a site for pages, gently: one request at a time, with a pause, and more patience after each failure."""

import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from email.utils import parsedate_to_datetime
from urllib.parse import urljoin, urlsplit

import requests
import urllib3

from ... import __version__
from ...errors import CrunchbenchError
from .. import limits, values
from ..text import decode
from .addresses import origin_of
from .login import ACCOUNT_KEY, COOKIE, Login
from .robots import AGENT, Robots

TIMEOUT_S = 30
LONGEST_WAIT_S = 600
TRIES = 4
_MOST_REDIRECTS = 5
_PASSING = frozenset({408, 429, 500, 502, 503, 504, 520, 521, 522, 523, 524})
_REDIRECTS = frozenset({301, 302, 303, 307, 308})

SAVE_INSTEAD = (
    "You can save the pages instead: open each in your browser, press Ctrl+S, choose 'Webpage, HTML only', "
    "and run `crunchbench import FOLDER`."
)
_LOG_IN = (
    f"To fetch your own computers' pages, add --login, or set {COOKIE} to your browser's cookie for the site "
    f"or {ACCOUNT_KEY} to your account key."
)


class RefusedError(CrunchbenchError):
    """The site won't give us this page. It may still give others."""


class MissingError(RefusedError):
    """The site has no such page."""


@dataclass(frozen=True)
class Reply:
    url: str
    status: int
    text: str = ""
    location: str = ""
    retry_after: float = 0


class _Session(requests.Session):
    def get_redirect_target(self, resp: requests.Response) -> None:
        """Redirects are followed by hand, as each needs its own decision on the login."""


class HttpClient:
    """The login goes to addresses under `base` and to no others. Requests without it obey robots.txt."""

    def __init__(
        self, base: str, login: Login | None, pause: float, progress: Callable[[str], None]
    ) -> None:
        if (
            login
            and base.startswith("http:")
            and urlsplit(base).hostname not in ("localhost", "127.0.0.1", "::1")
        ):
            raise CrunchbenchError(
                f"Your login would travel unencrypted to {base}. Use the site's https:// address. {SAVE_INSTEAD}"
            )
        self.base, self.login, self.requests = base, login, 0
        self._secret = login
        self._pause, self._progress = pause, progress
        self._robots: dict[str, Robots] = {}
        self._session = _Session()
        self._session.auth = lambda request: request  # or requests would add passwords from .netrc
        agent = f"{AGENT}/{__version__} (a BOINC volunteer's tool, reading task lists)"
        self._session.headers.update({"User-Agent": agent, "Accept-Language": "en"})

    def close(self) -> None:
        self._session.close()

    def get(self, url: str) -> Reply:
        reply = self._follow(url, obeying=True)
        site = origin_of(reply.url)
        if reply.status == 401 or _is_login(reply.location):
            raise self.login_wanted(reply.url)
        if reply.status in (404, 410):
            raise MissingError(
                f"{site} has no page {urlsplit(reply.url).path}. Check the address. {SAVE_INSTEAD}"
            )
        if reply.status != 200:
            advice = SAVE_INSTEAD if self.login else f"{_LOG_IN} {SAVE_INSTEAD}"
            raise RefusedError(f"{site} refused the request (HTTP {reply.status}). {advice}")
        return reply

    def login_wanted(self, url: str) -> RefusedError:
        site = origin_of(url)
        if not self.login:
            return RefusedError(f"{site} wants a login for this page. {_LOG_IN} {SAVE_INSTEAD}")
        if not url.startswith(self.base):
            return RefusedError(
                f"The request was redirected to {site}, which wants a login. Yours goes only to the address that "
                f"you gave; if this is the project's site, give its address. {SAVE_INSTEAD}"
            )
        return RefusedError(
            f"{site} did not accept your login. A cookie may have expired; a weak account key won't do; and "
            f"Einstein@Home takes only the cookie. {SAVE_INSTEAD}"
        )

    def _follow(self, url: str, obeying: bool) -> Reply:
        login = self.login if obeying else None
        for _ in range(_MOST_REDIRECTS + 1):
            # Once a redirect has left the site, another one can't bring the login back.
            login = login if url.startswith(self.base) else None
            if obeying and not login and not self._rules_for(url).allow(url):
                advice = SAVE_INSTEAD if self._secret else f"{_LOG_IN} {SAVE_INSTEAD}"
                raise RefusedError(
                    f"The robots.txt of {origin_of(url)} asks programs not to fetch {urlsplit(url).path}. {advice}"
                )
            reply = self._patiently(url, login)
            if reply.status not in _REDIRECTS or _is_login(reply.location):
                return reply
            if not (target := resolved(url, reply.location)):
                raise RefusedError(
                    f"{origin_of(url)} redirects to something that is no web address. {SAVE_INSTEAD}"
                )
            url = target
        raise RefusedError(f"{origin_of(url)} redirects in a circle. {SAVE_INSTEAD}")

    def _rules_for(self, url: str) -> Robots:
        if (site := origin_of(url)) not in self._robots:
            reply = self._follow(f"{site}/robots.txt", obeying=False)
            self._robots[site] = rules = Robots.of(reply.text if reply.status == 200 else "")
            if rules.delay > LONGEST_WAIT_S:
                rules.rules = [("/", False)]
            else:
                self._pause = max(self._pause, rules.delay)
        return self._robots[site]

    def _patiently(self, url: str, login: Login | None) -> Reply:
        site, wait = origin_of(url), self._pause if self.requests else 0
        for attempt in range(1, TRIES + 1):
            time.sleep(wait)
            asked = 0.0
            try:
                reply = self._request(url, login)
            except requests.exceptions.SSLError:
                raise CrunchbenchError(
                    f"The certificate of {site} could not be verified. {SAVE_INSTEAD}"
                ) from None
            except (OSError, ValueError, urllib3.exceptions.HTTPError) as error:
                slow = isinstance(
                    error, requests.Timeout | TimeoutError | urllib3.exceptions.TimeoutError
                )
                fault = "did not answer in time" if slow else "could not be reached, or broke off"
            else:
                if reply.status not in _PASSING:
                    return reply
                fault, asked = f"is busy or failing (HTTP {reply.status})", reply.retry_after
                if reply.status == 429:
                    self._pause = min(self._pause * 2, max(self._pause, 60))
            if asked > LONGEST_WAIT_S:
                raise CrunchbenchError(
                    f"{site} asks for a wait of {asked / 60:,.0f} minutes. Try again after that."
                )
            wait = max(asked, min(self._pause * 2**attempt, LONGEST_WAIT_S))
            if attempt < TRIES:
                self._progress(f"{site} {fault}; trying again in {wait:.0f} s")
        raise CrunchbenchError(
            f"{site} {fault}, {TRIES} times running. Try again later. {SAVE_INSTEAD}"
        )

    def _request(self, url: str, login: Login | None) -> Reply:
        self.requests += 1
        self._session.cookies.clear()  # cookies don't tell ports apart, and a site may set the login as one
        headers = {"Cookie": login.cookie} if login else {}
        deadline, body = time.monotonic() + 4 * TIMEOUT_S, bytearray()
        with self._session.get(
            url, headers=headers, timeout=TIMEOUT_S, stream=True, allow_redirects=False
        ) as response:
            # read1 returns what has come, so that a trickle can't outlast the deadline.
            while response.status_code == 200 and (
                chunk := response.raw.read1(65_536, decode_content=True)
            ):
                body += chunk
                if len(body) > limits.PAGE_BYTES:
                    raise CrunchbenchError(
                        f"{origin_of(url)} sent more than the limit of {limits.PAGE_BYTES // limits.MB} MB for a page."
                    )
                if time.monotonic() > deadline:
                    raise TimeoutError
        text, location = (
            decode(bytes(body)).replace("\r\n", "\n"),
            response.headers.get("Location", ""),
        )
        if self._secret:
            text, location = self._secret.hidden_in(text), self._secret.hidden_in(location)
        return Reply(
            url,
            response.status_code,
            text,
            location,
            _seconds_until(response.headers.get("Retry-After", "")),
        )


def resolved(url: str, link: str) -> str | None:
    """Where a link leads, with no user name or fragment; None unless it is a web address."""
    with suppress(ValueError):
        parts = urlsplit(target := urljoin(url, link))
        if (
            link
            and (site := origin_of(target))
            and not {"..", "%2e%2e"} & set(parts.path.lower().split("/"))
        ):
            return f"{site}{parts.path or '/'}{'?' if parts.query else ''}{parts.query}"
    return None


def _is_login(location: str) -> bool:
    return "login_form.php" in location or "/user/login" in location


def _seconds_until(retry_after: str) -> float:
    with suppress(ValueError, OverflowError):
        return max(0, parsedate_to_datetime(retry_after).timestamp() - time.time())
    return max(0, values.real(retry_after) or 0)
