"""Parse and build the URLs of a project's pages, on classic servers and Einstein@Home's Drupal."""

import re
from dataclasses import dataclass, field
from functools import lru_cache
from urllib.parse import unquote, urlencode, urlsplit

_CLASSIC = {
    "results.php": "list",
    "show_host_detail.php": "host",
    "host_app_versions.php": "apps",
    "result.php": "task",
    "workunit.php": "workunit",
}
_NUMBER_IN_QUERY = re.compile(r"(?<![^&])([a-z]+)=([1-9][0-9]{0,17})(?![^&])")
_IGNORED_IN_A_URL = re.compile(r"[\t\r\n]")  # by browsers too
_DRUPAL = re.compile(
    r"(?:^|/)(?:(?P<kind>host|task|workunit)/(?P<number>\d{1,18})|account(?=/tasks))"
    r"(?:/(?P<part>apps|tasks)(?P<view>(?:/[\w-]{1,12}){0,2}))?/?$"
)
_DRUPAL_PARTS = {"tasks": "list", "apps": "apps"}
_LANGUAGE = re.compile(r"/[a-z]{2}(?:-[a-z]{2,4})?/$")
_USUAL_PORTS = {"http": 80, "https": 443}


@dataclass(frozen=True)
class SiteAddress:
    """The page that a URL asks for. Anything else in it, such as a token, is dropped."""

    base: str  # the project's own address; empty for a relative link
    kind: str = "site"  # or list, host, apps, task, workunit
    drupal: bool = False
    host: str | None = None
    task: str | None = None
    workunit: str | None = None
    view: str = ""  # a Drupal list's state and app
    query: dict[str, str] = field(default_factory=dict)  # a classic list's user, state and app

    def host_page(self) -> str:
        """The URL of the computer's details."""
        if self.drupal:
            return f"{self.base}host/{self.host}"
        return f"{self.base}show_host_detail.php?hostid={self.host}"

    def apps_page(self) -> str:
        """The URL of the computer's application details."""
        if self.drupal:
            return f"{self.base}host/{self.host}/apps"
        return f"{self.base}host_app_versions.php?hostid={self.host}"

    def task_page(self, task: str) -> str:
        """The URL of one task's page."""
        if self.drupal:
            return f"{self.base}task/{task}"
        return f"{self.base}result.php?resultid={task}"

    def workunit_page(self, workunit: str) -> str:
        """The URL of one workunit's page."""
        if self.drupal:
            return f"{self.base}workunit/{workunit}"
        return f"{self.base}workunit.php?wuid={workunit}"

    def first_list(self, names: bool = False) -> str:
        """The URL of the list's newest tasks or, with `names`, of an order with no ties.

        A classic list shows names only when it is sorted by them. A Drupal list always shows them.
        """
        if self.drupal:
            # Under a translated heading this order is unknown. The default is the same column.
            return self._drupal_list("Task ID", "asc" if names else "desc")
        query = {"hostid": self.host} if self.host else {}
        query |= self.query | {"offset": "0", "show_names": str(int(names))}
        return f"{self.base}results.php?{urlencode(query)}"

    def latest_sent(self) -> str:
        """The URL of a Drupal list sorted by date sent. Dates tie, so its pages can miss tasks."""
        return self._drupal_list("Sent", "desc")

    def _drupal_list(self, order: str, sort: str) -> str:
        whose = f"host/{self.host}" if self.host else "account"
        query = urlencode({"order": order, "sort": sort})
        return f"{self.base}{whose}/tasks{self.view or '/0/0'}?{query}"

    def status_page(self, by: str, tasks: list[str]) -> str:
        """The URL of result_status.php for these tasks. `by` is "ids" or "names"."""
        return f"{self.base}result_status.php?{urlencode({by: ','.join(tasks)}, safe=',')}"

    @property
    def state(self) -> str | None:
        """The one state that a list shows, or None if it shows all."""
        state = self.view[1:].partition("/")[0] if self.drupal else self.query.get("state")
        return None if state in ("", "0", "all") else state


def origin_of(url: str) -> str:
    """The normalised scheme, host and port. Empty unless the URL is a web address."""
    try:
        parts = urlsplit(url)
        host, port = parts.hostname or "", parts.port
    except ValueError:
        return ""
    # Browsers and libraries disagree on which host an address with a backslash names.
    is_plain_host = re.fullmatch(r"[\w.:-]{1,253}", host) and "\\" not in parts.netloc
    if parts.scheme not in _USUAL_PORTS or not is_plain_host:
        return ""
    if ":" in host:  # IPv6
        host = f"[{host}]"
    if port in (None, _USUAL_PORTS[parts.scheme]):
        return f"{parts.scheme}://{host}"
    return f"{parts.scheme}://{host}:{port}"


@lru_cache(maxsize=4096)  # every page of a site has the same menus
def address_of(url: str) -> SiteAddress:
    """Parse a URL or a relative link."""
    location, _, query = url[:2000].partition("#")[0].partition("?")
    page = _page_at(location)
    if page is None or page.drupal:
        return page or SiteAddress("")
    numbers = dict(_NUMBER_IN_QUERY.findall(unquote(_IGNORED_IN_A_URL.sub("", query))))
    return SiteAddress(
        page.base,
        page.kind,
        host=numbers.get("hostid"),
        task=numbers.get("resultid"),
        workunit=numbers.get("wuid"),
        query={name: numbers[name] for name in ("userid", "state", "appid") if name in numbers},
    )


@lru_cache(maxsize=1024)  # the links of a classic list differ only in their queries
def _page_at(location: str) -> SiteAddress | None:
    """Parse what stands before a URL's query. None if it is no URL."""
    try:
        parts = urlsplit(location)
    except ValueError:
        return None
    origin = origin_of(location) if parts.netloc else ""
    path = re.sub(r"//+", "/", parts.path)
    if found := _DRUPAL.search(path):
        return _drupal_address(origin, found)
    folder, _, script = path.rpartition("/")
    if script and "." not in script:  # the project's folder, without its closing slash
        folder = path
    return SiteAddress(origin and f"{origin}{folder}/", _CLASSIC.get(script, "site"))


def _drupal_address(origin: str, found: re.Match[str]) -> SiteAddress:
    folder = _LANGUAGE.sub("/", found.string[: found.start()] + "/")
    kind = found["kind"]
    numbers = {kind: found["number"]}
    if kind != "workunit":
        kind = _DRUPAL_PARTS.get(found["part"], kind)
    return SiteAddress(
        origin and origin + folder,
        kind,
        drupal=True,
        host=numbers.get("host"),
        task=numbers.get("task"),
        workunit=numbers.get("workunit"),
        view=found["view"] or "",
    )
