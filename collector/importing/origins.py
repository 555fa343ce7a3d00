"""Which file each task came from, so that `explain` can cite file and line. The store keeps no paths."""

from collections import defaultdict
from pathlib import Path

from ..batch_jobs.files import stderr_file
from ..observations import Task
from ..source import Source


class Origins:
    def __init__(self) -> None:
        self._files: dict[str, list[Path]] = defaultdict(list)

    def add(self, task: Task, path: Path) -> None:
        path = stderr_file(path) if task.scheduler and task.stderr else path
        for key in filter(None, (task.name, task.site_id)):
            files = self._files[key]
            files.insert(0 if task.stderr or task.error else len(files), path)

    def locate(
        self, name: str, site_id: str | None, line: int | None, text: str | None
    ) -> str | None:
        """'file:line' of this line of the task's stderr, or just the file."""
        files = self._files.get(name, []) + self._files.get(site_id or "", [])
        # The end of a line is least likely to have been masked, escaped or stripped of a prefix.
        ending = (text or "")[-30:]
        for path in files[:4] if ending else ():
            lines = Source(path).text.split("\n")
            if line and line <= len(lines) and ending in lines[line - 1]:
                return f"{path}:{line}"
            start = next((at for at, each in enumerate(lines) if name in each), 0)
            if (
                found := next((at for at in range(start, len(lines)) if ending in lines[at]), -1)
                + 1
            ):
                return f"{path}:{found}"
        return str(files[0]) if files else None
