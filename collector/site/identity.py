"""Which project and which computer a page is about."""

import re
from dataclasses import dataclass

from ...data.names import known_projects, project_key
from .addresses import address_of
from .page import Link, Page

_HOST_HEADING = re.compile(
    r"(?im)(?:\b(?:tasks|results|details) for (?:computer|host)|\bfür (?:computer|rechner)|^ *(?:computer|rechner))"
    r" (\d{1,18})(?= *+(?:$|\|))"
    r"|results\.php\?hostid=(\d{1,18})|/host/(\d{1,18})/tasks"
)


@dataclass(frozen=True)
class Identity:
    address: str | None = None
    title: str | None = None
    host: str | None = None
    task: str | None = None


def host_in_heading(text: str) -> str | None:
    """The computer that the last heading or address in the text names."""
    found = _HOST_HEADING.findall(text)
    return "".join(found[-1]) if found else None


def of_page(page: Page) -> Identity:
    links = [(link, address_of(link.href)) for link in page.links]
    own = next((address for link, address in links if "canonical" in link.role), address_of(""))
    # A page links to other sites too; these links are to its own.
    bases = [
        address.base for link, address in links if "rss_main.php" in link.href or _is_brand(link)
    ]
    bases += [own.base] if own.kind != "site" else []
    bases += [address.base for _, address in links if address.kind != "site"]
    titles = [
        link.title.removesuffix("RSS 2.0").strip()
        for link in page.links
        if "rss_main.php" in link.href
    ]
    titles += [
        link.text
        for link in page.links
        if _is_brand(link) and link.text.lower() not in ("home", "boinc")
    ]
    titles += [page.title.rpartition(" | ")[2]] if " | " in page.title else []
    # The links that filter a list repeat its computer, in any language.
    filters = {address.host for _, address in links if address.kind == "list" and address.host}
    headings = "\n".join([*(line for line in page.lines if len(line) < 100), page.title])
    return Identity(
        next(filter(None, bases), None),
        next((title[:100] for title in titles if title), None),
        host_in_heading(headings) or own.host or (filters.pop() if len(filters) == 1 else None),
        own.task,
    )


def _is_brand(link: Link) -> bool:
    return "navbar-brand" in link.role


def of_text(text: str) -> Identity:
    """From the top of a paste: the site's name, a heading, or the page's address typed above it."""
    top = re.split(r"(?i)stderr", text[:4000], maxsplit=1)[0]
    addresses = (address_of(url) for url in re.findall(r"https?://\S+", top))
    own = next((address for address in addresses if address.kind != "site"), address_of(""))
    names = (line.rpartition(" | ")[2].strip() for line in top.split("\n")[:12])
    title = next(
        (
            name
            for name in names
            if project_key(name) in known_projects() or re.fullmatch(r"(?i)\w+@home", name)
        ),
        None,
    )
    return Identity(own.base or None, title, host_in_heading(top) or own.host, own.task)
