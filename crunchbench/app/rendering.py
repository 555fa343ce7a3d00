"""Render the Jinja templates. All values are escaped, except HTML that a result rendered."""

import re
from collections.abc import Callable, Iterable, Mapping
from datetime import UTC, datetime
from functools import cache, partial
from typing import TYPE_CHECKING, Any, NamedTuple

from jinja2 import Environment, PackageLoader, StrictUndefined, pass_context
from markupsafe import Markup, escape

from ..advice import Text
from ..advice.page import Link, pieces, plain
from ..render import wording
from ..render.notes import NOTE_KEYS, note_in_words
from ..render.wording import FACTORS, amount, clock, money, percent, roughly, short_app_name
from ..util.words import count, printable
from . import counted
from .messages import Params
from .selection import CPU, UNKNOWN_CARD, Selection, applies

if TYPE_CHECKING:
    from ..results.public import Result


def render_template(template: str, params: Params, **values: object) -> str:
    """Render a template, named without its extension."""
    return _templates().get_template(f"{template}.html").render(params=params, **values)


def blocks_html(params: Params, blocks: Iterable[wording.Block], details: bool = True) -> Markup:
    """Blocks of a result as HTML, with their advice as links."""
    return Markup(wording.render_for_page(blocks, "html", details, partial(sentence, params)))


class ForumPost(NamedTuple):
    """One post in both formats."""

    bbcode: str
    markdown: str


def post(result: "Result[Any]") -> ForumPost:
    """A result's forum post, with its advice in a page's words."""
    blocks = list(wording.shown(result.document(forum=True), details=False))
    return ForumPost(*(wording.render_for_page(blocks, format) for format in ForumPost._fields))


def sentence(params: Params, message: str, tasks: Mapping[str, str] | None = None) -> Markup:
    """A message as HTML. Its advice is links, as are the names in `tasks`, which has addresses."""
    return Markup().join(
        _link(params, piece) if isinstance(piece, Link) else _naming_tasks(piece, tasks or {})
        for piece in pieces(message)
    )


def local_time(moment: datetime | float) -> str:
    """Format a time in the local zone. One without a zone is UTC, as in the views."""
    if not isinstance(moment, datetime):
        moment = datetime.fromtimestamp(moment, UTC)
    return f"{moment.replace(tzinfo=moment.tzinfo or UTC).astimezone():%Y-%m-%d %H:%M}"


def _escaped(text: str) -> Markup:
    html = str(escape(printable(text))).replace(" %", "&nbsp;%")
    return Markup(re.sub(r"`([^`]+)`", r"<code>\1</code>", html))


def _naming_tasks(text: str, links: Mapping[str, str]) -> Markup:
    """A sentence in which each of these tasks' names is a link."""
    names = "|".join(("(?<=ask )" if name.isdigit() else "") + re.escape(name) for name in links)
    split = re.split(rf"(?<!\S)({names})(?=[,.:)]*(?:\s|$))", text) if links else [text]
    return Markup().join(
        Markup('<a href="{}">{}</a>').format(links[piece], printable(piece))
        if place % 2
        else _escaped(piece)
        for place, piece in enumerate(split)
    )


def _link(params: Params, link: Link) -> Markup:
    is_own = link.page.startswith("/")
    address = link.page if is_own else params.link_selected(f"/{link.page}", **link.fields)
    address += link.anchor and f"#{link.anchor}"
    return Markup('<a class="advice" href="{}">{}</a>').format(address, printable(link.words))


def _with_params(function: Callable[..., Markup]) -> Callable[..., Markup]:
    """Make a filter of a function whose first argument is the template's `params`."""
    return pass_context(lambda context, *values: function(context["params"], *values))


def _result_html(params: Params, result: "Result[Any]") -> Markup:
    return blocks_html(params, result.document())


def _change(speedup: float) -> Markup:
    """A speedup as a signed percentage, rounded as in the headline."""
    return _escaped(("+" if speedup >= 1 else "−") + percent(speedup))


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
        finalize=lambda value: plain(value) if isinstance(value, Text) else value,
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
        blocks_html=_with_params(blocks_html),
        card_name=_card_name,
        change=_change,
        clock=clock,
        counted=count,
        counted_tasks=counted.address_fields,
        result_html=_with_params(_result_html),
        local_time=local_time,
        money=money,
        naming_tasks=_with_params(sentence),
        post=post,
        note_in_words=note_in_words,
        roughly=roughly,
        sentence=_with_params(sentence),
        thousands="{:,}".format,
        whole=wording.whole,
    )
    return templates
