"""The addresses of a project's pages, on classic BOINC servers and on Einstein@Home's Drupal site."""

import re
from dataclasses import dataclass, field
from urllib.parse import parse_qsl, urlencode, urlsplit

_CLASSIC = {
    "results.php": "list",
    "show_host_detail.php": "host",
    "host_app_versions.php": "apps",
    "result.php": "task",
    "workunit.php": "workunit",
}
_DRUPAL = re.compile(
    r"(?:^|/)(?:(?P<kind>host|task|workunit)/(?P<number>\d{1,18})|account(?=/tasks))"
    r"(?:/(?P<part>apps|tasks)(?P<view>(?:/[\w-]{1,12}){0,2}))?/?$"
)
_LANGUAGE = re.compile(r"/[a-z]{2}(?:-[a-z]{2,4})?/$")


@dataclass(frozen=True)
class Address:
    """What an address asks for. Whatever else it held, such as a token, is dropped."""

    base: str  # the project's own address; empty for a relative link
    kind: str = "site"  # or list, host, apps, task, workunit
    drupal: bool = False
    host: str | None = None
    task: str | None = None
    view: str = ""  # a Drupal list's state and app
    query: dict[str, str] = field(default_factory=dict)  # a classic list's user, state and app

    def host_page(self) -> str:
        return self.base + (
            f"host/{self.host}" if self.drupal else f"show_host_detail.php?hostid={self.host}"
        )

    def apps_page(self) -> str:
        return self.base + (
            f"host/{self.host}/apps" if self.drupal else f"host_app_versions.php?hostid={self.host}"
        )

    def task_page(self, task: str) -> str:
        return self.base + (f"task/{task}" if self.drupal else f"result.php?resultid={task}")

    def first_list(self, names: bool = False) -> str:
        """The newest tasks. A classic list shows names only when it is sorted by them."""
        if self.drupal:
            whose = f"host/{self.host}" if self.host else "account"
            return f"{self.base}{whose}/tasks{self.view or '/0/0'}?order=Sent&sort=desc"
        query = {"hostid": self.host} if self.host else {}
        return f"{self.base}results.php?{urlencode(query | self.query | {'offset': 0, 'show_names': int(names)})}"

    def status_page(self, by: str, tasks: list[str]) -> str:
        return f"{self.base}result_status.php?{urlencode({by: ','.join(tasks)}, safe=',')}"

    @property
    def filtered(self) -> bool:
        return bool(self.query.keys() - {"userid"}) or self.view not in ("", "/0", "/0/0", "/all")


def origin_of(url: str) -> str:
    """Scheme, host and port in their one spelling; empty unless the URL is a web address."""
    try:
        parts = urlsplit(url)
        host, port = parts.hostname or "", parts.port
    except ValueError:
        return ""
    if (
        parts.scheme not in ("http", "https")
        or not re.fullmatch(r"[\w.:-]{1,253}", host)
        or "\\" in parts.netloc
    ):
        return ""
    usual = port in (None, 443 if parts.scheme == "https" else 80)
    return f"{parts.scheme}://{f'[{host}]' if ':' in host else host}{'' if usual else f':{port}'}"


def address_of(url: str) -> Address:
    try:
        parts = urlsplit(url[:2000])
    except ValueError:
        return Address("")
    origin, path = origin_of(url) if parts.netloc else "", re.sub(r"//+", "/", parts.path)
    if found := _DRUPAL.search(path):
        folder = _LANGUAGE.sub("/", f"{path[: found.start()]}/")
        kind = (
            {"tasks": "list", "apps": "apps"}.get(found["part"])
            if found["kind"] != "workunit"
            else None
        )
        host, task = (
            found["number"] if found["kind"] == each else None for each in ("host", "task")
        )
        return Address(
            origin and origin + folder, kind or found["kind"], True, host, task, found["view"] or ""
        )
    folder, _, script = path.rpartition("/")
    base = origin and f"{origin}{folder if '.' in script or not script else path}/"
    numbers = {
        name: value
        for name, value in parse_qsl(parts.query)
        if re.fullmatch(r"[1-9][0-9]{0,17}", value)
    }
    return Address(
        base,
        _CLASSIC.get(script, "site"),
        host=numbers.get("hostid"),
        task=numbers.get("resultid"),
        query={name: numbers[name] for name in ("userid", "state", "appid") if name in numbers},
    )
