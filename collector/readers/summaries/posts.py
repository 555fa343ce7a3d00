"""Read crunchbench's own forum posts from their machine-readable line."""

import json
from collections.abc import Iterator
from urllib.parse import parse_qsl

from ....advice import Action, advise
from ....data import post_format
from ....errors import BadValueError
from ... import limits
from ...observations import Problem, SourceName, Summary
from ...source import Source
from .figures import contradictions
from .hosts import SummaryRow
from .markup import Line

# The line ends a post, so it may lie beyond the start by which files are otherwise recognised.
_MAX_BYTES_SEARCHED = limits.MB


def has_post_line(source: Source) -> bool:
    """Whether the file holds a post with a machine-readable line."""
    is_small = source.path.stat().st_size <= _MAX_BYTES_SEARCHED
    return post_format.START.search(source.text if is_small else source.opening) is not None


def read(lines: list[Line]) -> Iterator[SummaryRow | Problem]:
    """The rows of every post in the text, such as a copy of a whole thread."""
    starts = [
        (at, found.start())
        for at, (_, text) in enumerate(lines)
        if (found := post_format.START.search(text))
    ]
    ends = [*(at for at, _ in starts[1:]), len(lines)]
    for (at, column), end in zip(starts, ends, strict=False):
        number = lines[at][0]
        try:
            yield from _rows("".join(text for _, text in lines[at:end])[column:], number)
        except BadValueError as error:
            yield Problem(str(error), number)


def _rows(text: str, line: int) -> Iterator[SummaryRow | Problem]:
    records = list(post_format.decode(text))
    if not records:
        raise BadValueError(
            "this post has no figures for any one computer, as a pooled post has none: import "
            "each computer's own post, or " + advise(Action.SHARED_FILE)
        )
    previous_mean = None
    for facts in records:
        computer = line, facts.pop("computer")
        labels = dict(parse_qsl(facts["labels"] or ""))
        facts["labels"] = (
            json.dumps(labels, sort_keys=True, separators=(",", ":")) if labels else None
        )
        if facts["stated_confounded"] is not None:
            facts["stated_confounded"] = bool(facts["stated_confounded"])
            facts["against_mean_s"] = previous_mean
        previous_mean = facts["mean_s"]
        if cause := next(contradictions(facts), None):
            yield Problem(cause, line)
        else:
            yield SummaryRow(
                Summary(source=SourceName.FORUM, **facts), line, computer, may_repeat=True
            )
