"""The result of one run of `fetch`."""

from dataclasses import dataclass, field

from ...util.result import Result


@dataclass
class FetchReport(Result[dict[str, object]]):
    requests: int = 0
    pages: int = 0  # of the task list
    tasks: int = 0  # that the site listed, or still held
    new_tasks: int = 0
    details: int = 0  # task pages that were read
    asked: int = 0  # tasks whose version was asked for
    versions: int = 0
    interrupted: bool = False
    failure: str | None = None  # why it ended early; what came before is kept
    notes: list[str] = field(default_factory=list)
    used_login_from_environment: bool = field(default=False, repr=False)
    missing: int = 0  # tasks that the site counted, and no page showed
    workunits: int = 0  # these two: the pages that were read for wingmen
    computers: int = 0
    is_of_database: bool = False  # not of a site

    def _items(self) -> list[dict[str, object]]:
        return [self.to_dict()]
