"""Find which project, computer and task a page is about."""

import re
from dataclasses import dataclass

from ...data.names import known_projects, project_key
from .addresses import SiteAddress, address_of
from .page import Page, PageLink

_HOST_HEADING = re.compile(
    r"(?im)(?:\b(?:tasks|results|details) for (?:computer|host)|\bfür (?:computer|rechner)"
    r"|^ *(?:computer|rechner)) (\d{1,18})(?= *+(?:$|\|))"
    r"|results\.php\?hostid=(\d{1,18})|/host/(\d{1,18})/tasks"
)
_HOST_WORD = re.compile("computer|host|rechner")  # far quicker to look for
# A longer line is prose, which may mention any computer.
_MAX_HEADING_CHARS = 100
# In a paste, the site's name stands no further down than this.
_TITLE_LINES = 12


@dataclass(frozen=True)
class PageIdentity:
    """The project's URL and title, and the site's ids for its computer, task or workunit."""

    address: str | None = None
    title: str | None = None
    host: str | None = None
    task: str | None = None
    workunit: str | None = None


def host_in_heading(text: str) -> str | None:
    """The computer that the last heading or address in the text names."""
    found = _HOST_HEADING.findall(text)
    return "".join(found[-1]) if found else None


def of_page(page: Page) -> PageIdentity:
    """Identify a saved or fetched page by its links and headings."""
    own = _own_address(page)
    return PageIdentity(
        _project_address(page, own), _project_title(page), _host(page, own), own.task, own.workunit
    )


def _own_address(page: Page) -> SiteAddress:
    for link in page.links:
        if "canonical" in link.role:
            return address_of(link.href)
    return address_of("")


def _project_address(page: Page, own: SiteAddress) -> str | None:
    """A page links to other sites too. Its feed, its logo and its tasks are surely its own."""
    home = [address_of(link.href) for link in page.links if _is_feed(link) or _is_brand(link)]
    linked = [own, *(address_of(link.href) for link in page.links if "//" in link.href)]
    known_pages = [address for address in linked if address.kind != "site"]
    return next((address.base for address in home + known_pages if address.base), None)


def _project_title(page: Page) -> str | None:
    titles = [link.title.removesuffix("RSS 2.0").strip() for link in filter(_is_feed, page.links)]
    for link in filter(_is_brand, page.links):
        if link.text.lower() not in ("home", "boinc"):
            titles.append(link.text)
    if " | " in page.title:
        titles.append(page.title.rpartition(" | ")[2])
    return next((title[:100] for title in titles if title), None)


def _host(page: Page, own: SiteAddress) -> str | None:
    mentions = filter(_HOST_WORD.search, map(str.lower, page.lines))
    headings = [line for line in mentions if len(line) < _MAX_HEADING_CHARS]
    if host := host_in_heading("\n".join([*headings, page.title])) or own.host:
        return host
    # The links that filter a list repeat its computer, in any language.
    linked = (address_of(link.href) for link in page.links)
    hosts = {address.host for address in linked if address.kind == "list" and address.host}
    return hosts.pop() if len(hosts) == 1 else None


def _is_feed(link: PageLink) -> bool:
    return "rss_main.php" in link.href


def _is_brand(link: PageLink) -> bool:
    return "navbar-brand" in link.role


def of_text(text: str) -> PageIdentity:
    """Identify a pasted page by the site's name, a heading or a URL near its top."""
    top = re.split(r"(?i)stderr", text[:4000], maxsplit=1)[0]
    addresses = (address_of(url) for url in re.findall(r"https?://\S+", top))
    own = next((address for address in addresses if address.kind != "site"), address_of(""))
    return PageIdentity(
        own.base or None, _title_in(top), host_in_heading(top) or own.host, own.task, own.workunit
    )


def _title_in(top: str) -> str | None:
    for line in top.split("\n")[:_TITLE_LINES]:
        name = line.rpartition(" | ")[2].strip()
        if project_key(name) in known_projects() or re.fullmatch(r"(?i)\w+@home", name):
            return name
    return None
