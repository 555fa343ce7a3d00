"""`fetch`: read from a project's site or its database, whichever the address names."""

from pathlib import Path

from ..collector.site.report import FetchReport
from ..util.progress import Progress


def fetch(
    path: Path,
    url: str,
    *,
    details: bool,
    versions: bool,
    everything: bool,
    wingmen: bool,
    login: str | None,
    host: str | None,
    project: str | None,
    pause: float,
    progress: Progress,
) -> FetchReport:
    """Fetch and store. For a database, `login` is the password."""
    if url.strip().lower().startswith(("mysql:", "mariadb:")):
        from ..collector.server.fetch import fetch as from_database

        return from_database(
            path, url, everything=everything, password=login, project=project, progress=progress
        )
    from ..collector.site.fetch import fetch as from_site

    return from_site(
        path,
        url,
        details=details,
        versions=versions,
        everything=everything,
        wingmen=wingmen,
        login=login,
        host=host,
        project=project,
        pause=pause,
        progress=progress,
    )
