"""Word the offer of a benchmark under a verdict that is not settled."""

import re
from collections.abc import Iterator

from ...advice import Action, advise
from ...data.names import short_app_name
from ...util.words import joined
from ..compare.results import BenchOffer, Comparison
from .document import Block, Code, Paragraph


def blocks(answers: list[Comparison]) -> Iterator[Block]:
    """Yield a sentence, and the command for each offer."""
    if commands := dict.fromkeys(command(each.bench) for each in answers if each.bench):
        yield Paragraph("Both programs are at hand. " + advise(Action.BENCH_OFFER))
        yield Code(joined(*commands, by="\n"))


def command(offer: BenchOffer) -> str:
    """The command line that takes up an offer."""
    options = [
        ("app", short_app_name(offer.app)),
        *(("version", each) for each in offer.versions),
        *(("project", offer.project), ("gpu", offer.gpu), ("data-dir", offer.data_dir)),
    ]
    words = (f"--{name} {_quoted(value)}" for name, value in options if value)
    return advise(Action.BENCH, options=" ".join(words))


def _quoted(value: str) -> str:
    """Double quotes work in every shell. A project's names can't bring in a command."""
    plain = re.sub(r"""["`$%!\x00-\x1f]""", "?", value)
    return plain if re.fullmatch(r"[\w.@/:+-]+", plain) else f'"{plain}"'
