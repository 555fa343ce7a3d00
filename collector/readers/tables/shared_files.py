"""What a file from `export --share` may say. Its pseudonyms keep it apart from the user's tasks."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace

from ....errors import UnreadableError
from ...observations import Problem, SourceName, Task

MARK = "crunchbench_share"
FORMAT = "1"

_PSEUDONYM = re.compile(r"shared-[0-9a-f]{16}")


def check_format(stated: str) -> None:
    if stated.strip() != FORMAT:
        raise UnreadableError("it was shared by a newer crunchbench: upgrade to read it")


def confined(found: Iterable[Task | Problem]) -> Iterator[Task | Problem]:
    """The same tasks, unable to pass for the user's own or to change them."""
    for each in found:
        if isinstance(each, Problem):
            yield each
            continue
        names = [name for name in (each.name, each.site_id) if name]
        if not all(_PSEUDONYM.fullmatch(name or "") for name in (each.host, *names)):
            raise UnreadableError(
                "it is marked as a shared file, but names a host or task that is not a pseudonym"
            )
        yield replace(
            each,
            source=SourceName.SHARED,
            host_assumed=False,
            project=each.project or "unknown",
            scheduler=None,
        )
