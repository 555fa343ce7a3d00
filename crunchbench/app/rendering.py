"""Render the Jinja templates. All values are escaped, except HTML that a result rendered."""

import re
from collections.abc import Iterable, Mapping
from datetime import UTC, datetime
from functools import cache
from typing import TYPE_CHECKING, Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup, escape

from ..render import wording
from ..render.notes import NOTE_KEYS, note_in_words
from ..render.wording import FACTORS, amount, clock, money, percent, roughly, short_app_name
from ..util.words import count, printable
from .messages import Params
from .selection import CPU, UNKNOWN_CARD, Selection, applies

if TYPE_CHECKING:
    from ..results.public import Result


_COMMAND = re.compile(r"<code>crunchbench (?P<command>[a-z]+)[^<]*</code>")
# The addresses are relative, so that they stay within the example.
_PAGE_FOR = {
    "import": ("data", "Add files"),
    "imports": ("data", "What was added"),
    "fetch": ("data#site", "Read a project's site"),
    "probe": ("data#this-computer", "Look at this computer"),
    "watch": ("computers", "Recording"),
    "hosts": ("computers", "Computers"),
    "note": ("notes", "Notes"),
    "compare": ("compare", "Compare"),
    "summary": ("cards", "Cards"),
    "timeline": ("cards", "Cards"),
    "explain": ("problems", "What went wrong"),
    "costs": ("costs", "Costs"),
    "tune": ("tune", "Tune"),
    "programs": ("settings#kept-programs", "Settings"),
}


def render_template(template: str, params: Params, **values: object) -> str:
    """Render a template, named without its extension."""
    return _templates().get_template(f"{template}.html").render(params=params, **values)


def result_html(result: "Result[Any]") -> Markup:
    """A result's full HTML, with its commands turned into links."""
    return _with_links(result.render("html", details=True))


def blocks_html(blocks: Iterable[wording.Block]) -> Markup:
    """Blocks of a result as HTML, with their commands turned into links."""
    return _with_links(wording.render(blocks, "html"))


def local_time(moment: datetime | float) -> str:
    """Format a time in the local zone. One without a zone is UTC, as in the views."""
    if not isinstance(moment, datetime):
        moment = datetime.fromtimestamp(moment, UTC)
    return f"{moment.replace(tzinfo=moment.tzinfo or UTC).astimezone():%Y-%m-%d %H:%M}"


def _sentence(text: str) -> Markup:
    html = str(escape(printable(text))).replace(" %", "&nbsp;%")
    return _with_links(re.sub(r"`([^`]+)`", r"<code>\1</code>", html))


def _naming_tasks(text: str, links: Mapping[str, str]) -> Markup:
    """A sentence in which each of these tasks' names is a link."""
    names = "|".join(("(?<=ask )" if name.isdigit() else "") + re.escape(name) for name in links)
    pieces = re.split(rf"(?<!\S)({names})(?=[,.:)]*(?:\s|$))", text) if links else [text]
    return Markup().join(
        Markup('<a href="{}">{}</a>').format(links[piece], printable(piece))
        if place % 2
        else _sentence(piece)
        for place, piece in enumerate(pieces)
    )


def _with_links(html: str) -> Markup:
    """Replace each command in the HTML with a link to the page that does the same."""

    def link(code: re.Match[str]) -> str:
        if code["command"] not in _PAGE_FOR:
            return code[0]
        path, name = _PAGE_FOR[code["command"]]
        return f'<a href="{path}">{name}</a>'

    return Markup(_COMMAND.sub(link, html))


def _change(speedup: float) -> Markup:
    """A speedup as a signed percentage, rounded as in the headline."""
    return _sentence(("+" if speedup >= 1 else "−") + percent(speedup))


def _app_name(app: str | None) -> str:
    return "App not known" if app in (None, "", "unknown") else short_app_name(str(app))


def _card_name(gpu: str | None) -> str:
    """The name of what the `gpu` filter selects."""
    if not gpu or gpu in (CPU, UNKNOWN_CARD):
        return "CPU" if gpu == CPU else "Card not known"
    model = Selection(gpu=gpu).model
    return gpu if model == gpu else f"{model}, card {gpu.rpartition(':')[2]}"


@cache
def _templates() -> Environment:
    templates = Environment(
        loader=PackageLoader(__package__),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.globals.update(FACTORS=FACTORS, NOTE_KEYS=NOTE_KEYS, applies=applies)
    templates.globals["app_label"] = wording.app_name  # of an app and its title
    templates.tests["matching"] = lambda text, pattern: re.fullmatch(pattern, text) is not None
    templates.filters.update(
        amount=amount,
        app_name=_app_name,
        blocks_html=blocks_html,
        card_name=_card_name,
        change=_change,
        clock=clock,
        counted=count,
        result_html=result_html,
        local_time=local_time,
        money=money,
        naming_tasks=_naming_tasks,
        note_in_words=note_in_words,
        roughly=roughly,
        sentence=_sentence,
        thousands="{:,}".format,
        whole=wording.whole,
    )
    return templates
