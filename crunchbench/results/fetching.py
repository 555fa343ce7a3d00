"""The result of `fetch`."""

from collections.abc import Iterator
from typing import Any

from ..analysis.render.document import Block, Paragraph
from ..collector.site import report
from ..words import count
from .manner import Result


class FetchReport(Result[dict[str, Any]], report.FetchReport):
    """Its one item holds its counts."""

    def _items(self) -> list[dict[str, Any]]:
        return [self.to_dict()]

    def document(self, forum: bool = False) -> Iterator[Block]:
        if self.asked:
            yield Paragraph(
                f"Asked for {count(self.asked, 'task')}: the site still holds {self.tasks:,}, "
                f"and gave {count(self.versions, 'version')}."
            )
        elif self.pages:
            details = f", and the details of {self.details:,}" if self.details else ""
            yield Paragraph(
                f"Read {count(self.pages, 'page')}: {count(self.tasks, 'task')}, "
                f"{self.new_tasks:,} new{details}."
            )

    @property
    def warnings(self) -> list[str]:
        said = list(self.notes)
        if self.used_login_from_environment:
            said.insert(0, "Using the login from the environment.")
        kept = " What came before is kept; the same command gets the rest." if self.tasks else ""
        if self.interrupted:
            said.append(f"Interrupted.{kept}")
        elif self.failure:
            said.append(f"Error: {self.failure}{kept}")
        return said
