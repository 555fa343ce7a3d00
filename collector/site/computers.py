"""What a site says of a computer: its own page, its row in a list of computers, and its app versions."""

import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from datetime import UTC

from ...data.gpus import vendor_of
from ...errors import BadValueError
from .. import limits, values, wording
from ..client import hardware
from ..dates import Calendar
from ..observations import AppVersion, Card, Computer
from . import labels
from .page import Page
from .tasks import number_in

Facts = dict[str, list[str]]

_MAKERS = r"(?:NVIDIA|AMD|ATI|CAL|INTEL|Intel|APPLE|Apple)\b"
_OLD_CARD = re.compile(r"(?:\[(?P<count>\d{1,4})\] ?)?(?P<name>.+?) ?\((?P<memory>\d{1,9} ?MB)\)")
_NEW_CARD = re.compile(
    r"(?P<count>\d{1,4}) (?P<name>[^;]*)(?:; (?P<memory>[\d.]{1,12} ?[MG]B) RAM)?"
)
_APP_VERSION = re.compile(
    r"(.+) v?(\d+\.\d\d) ([a-z][\w.-]*)(?: (\((?!ID )[^()]*\)))?(?: \(ID \d+\))?", re.I
)


def facts_in(lines: list[str]) -> Facts | None:
    """The fields, if these are the lines of a computer's page."""
    fields = labels.by_name(labels.fields_in(lines))
    is_host_page = {"cpu", "os"} <= fields.keys() and fields.keys() & {"cpu_cores", "gpus"}
    return {name: field.values for name, field in fields.items()} if is_host_page else None


def listed_in(page: Page) -> Iterator[tuple[str, Facts]]:
    """Each computer's number and fields, if the page is a list of computers."""
    header: list[str | None] = []
    for row in page.rows:
        columns = [labels.field_of(cell.text) for cell in row.cells]
        if {"host", "cpu", "os"} <= set(columns):
            header = columns
        elif len(header) == len(row.cells):
            facts = {
                name: cell.lines
                for name, cell in zip(header, row.cells, strict=True)
                if name and cell.lines
            }
            if host := number_in(facts.get("host", [""])[0]):
                yield host, facts


def hardware_of(facts: Facts, site_host: str | None, saved_at: float) -> Iterator[Computer | Card]:
    """The computer's name and addresses, which its owner's view shows, are left behind."""
    seen_at = saved_at
    with suppress(BadValueError):
        seen_at = Calendar(UTC).read(facts.get("contact", [""])[0])
    cpu = " ".join(facts.get("cpu", [])[:3])
    cores = re.search(r"\((\d{1,5}) \w+\)$", cpu)
    model = re.sub(
        r"^(?:GenuineIntel|AuthenticAMD|CentaurHauls|HygonGenuine) ",
        "",
        cpu[: cores and cores.start()],
    )
    yield Computer(
        source="site",
        site_host=site_host,
        seen_at=seen_at,
        cpu=hardware.cpu_name(model),
        cpu_cores=values.whole(cores[1] if cores else facts.get("cpu_cores", [""])[0]),
        os=" ".join(facts.get("os", [])[:2]) or None,
        boinc_version=found[0]
        if (found := re.match(r"\d[\d.]*", facts.get("boinc_version", [""])[0]))
        else None,
    )
    listed: Counter[str | None] = Counter()
    for card in _cards(
        facts.get("gpus", []), Card(source="site", site_host=site_host, seen_at=seen_at)
    ):
        if listed[card.vendor] < limits.CARDS_PER_HOST:
            yield replace(card, position=listed[card.vendor])
        listed[card.vendor] += 1


def _cards(lines: list[str], like: Card) -> Iterator[Card]:
    # Some sites separate vendors with a comma, and a paste may have only a space there.
    between = rf"(?:,|(?<=MB\))|(?<=\d\.\d)|(?<=\.\d\d)) (?=(?:\[\d+\] |\d+ )?{_MAKERS})"
    for text in (part for line in lines[:8] for part in re.split(between, line[:600])):
        if not (found := _OLD_CARD.match(text) or _NEW_CARD.match(text)):
            continue
        name = re.sub(r"(?i)^(\w+) (?=\1\b)", "", found["name"].strip())
        size = values.leading_number(found["memory"])
        stated = re.search(r"(?i)driver: ?([\w.-]+)", text)
        driver = stated[1] if stated else None
        vendor = vendor_of(name) or "gpu"
        if vendor == "nvidia" and driver and driver.isdecimal():
            driver = values.version_from_number(driver)
        memory = round(size * (1024 if "G" in found["memory"] else 1)) if size else None
        best = replace(like, vendor=vendor, name=name or None, driver=driver, memory_mb=memory)
        yield from hardware.counted(best, int(found["count"] or 1))


def app_versions_in(lines: list[str], site_host: str | None, saved_at: float) -> list[AppVersion]:
    versions: list[AppVersion] = []
    current: AppVersion | None = None
    for field in labels.fields_in(lines):
        figure = re.match(r"[\d,]{1,15}(?:\.\d{1,9})?", field.values[0]) if field.values else None
        amount = values.real(figure[0].replace(",", "")) if figure else None
        if field.name == "tasks_completed":
            app = _heading(lines[max(0, field.line - 9) : field.line - 1])
            current = None
            if "app" in app:
                current = AppVersion(
                    source="site", site_host=site_host, seen_at=saved_at, app=app["app"]
                )
                current.version, current.plan_class = app.get("version"), app.get("plan_class")
                current.resource, current.tasks_completed = (
                    app.get("resource"),
                    values.whole(str(amount)),
                )
                versions.append(current)
        elif field.name == "gflops" and current:
            current.gflops = amount
    return versions


def _heading(above: list[str]) -> dict[str, str]:
    """The app version named just above its figures: on one line, or on Drupal sites on several."""
    lines = [" ".join(line[:200].split()) for line in above if line.strip()]
    for count in range(1, 5):
        text = " ".join(lines[-count:])
        if found := _APP_VERSION.fullmatch(text):
            return wording.application(f"{found[1]} v{found[2]} {found[4] or ''} {found[3]}")
        if re.search(rf"\w.*{wording.ANONYMOUS}", text, re.I):
            return wording.application(text)
    return {}
