"""The list of programs that are kept for `bench`."""

from dataclasses import dataclass

from ..util.result import Result


@dataclass(frozen=True)
class KeptProgram:
    """A copy of one app version, with all of its files."""

    project: str
    app: str
    version: str
    plan_class: str | None
    size_bytes: int


@dataclass(frozen=True)
class KeptPrograms(Result[KeptProgram]):
    """The copies of GPU apps' last two versions, and their disk limit."""

    programs: list[KeptProgram]
    size_bytes: int
    limit_bytes: int  # 0 if none are kept
    folder: str

    def _items(self) -> list[KeptProgram]:
        return self.programs
