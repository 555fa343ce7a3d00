"""Wording of the list of kept programs."""

from collections.abc import Iterator
from typing import Any

from ..analysis.render.document import Block, Paragraph, Table
from ..analysis.render.figures import size
from ..data.names import short_app_name
from ..results.programs import KeptProgram, KeptPrograms
from .view import View, frame_of


def _document(result: KeptPrograms) -> Iterator[Block]:
    if not result.limit_bytes:
        yield Paragraph("No copies of programs are kept, so an old version can't be timed.")
        return
    limit = size(result.limit_bytes)
    if not result.programs:
        yield Paragraph(f"No program has been copied yet. Copies may take {limit}.")
        return
    yield Paragraph(f"Copies take {size(result.size_bytes)} of at most {limit}, in {result.folder}")
    rows = [
        [p.project, short_app_name(p.app), p.version, p.plan_class or "", size(p.size_bytes)]
        for p in result.programs
    ]
    yield Table(["project", "app", "version", "plan class", "size"], rows, words=4)


VIEWS: dict[type, View[Any]] = {
    KeptPrograms: View[KeptPrograms](_document, lambda result: frame_of(KeptProgram, result))
}
