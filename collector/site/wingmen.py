"""Fetch the pages of the user's workunits, and of the other computers that ran them."""

from contextlib import suppress
from dataclasses import replace

from ...advice import Action, advise
from ...util.words import count
from . import stored
from .fetch_run import FetchRun
from .http import MissingError
from .list_pages import MOST_PAGES

# A site deletes its oldest workunits first. After this many in a row, it has no older ones.
_MAX_MISSES = 5


class WingmenFetch:
    """Asks once for each settled workunit and each computer, newest first."""

    def __init__(self, run: FetchRun, everything: bool) -> None:
        self._run, self._everything = run, everything
        self._stored = stored.workunits_of(
            run.database, run.address.base, run.options.project, run.address.host
        )
        self._known_hosts = set(self._stored.known_hosts)

    def run(self) -> None:
        """Read the workunits that are new or unsettled, each followed by its new computers."""
        run, wanted, misses = self._run, self._stored.unsettled, 0
        for done, number in enumerate(wanted[:MOST_PAGES]):
            if misses == _MAX_MISSES and not self._everything:
                run.note(
                    f"The site has deleted older workunits, so {len(wanted) - done:,} were not "
                    "asked for; " + advise(Action.FETCH_ALL) + " asks for them too."
                )
                break
            run.progress(f"Workunit {done + 1:,} of {len(wanted):,}")
            misses = 0 if self._read_workunit(number) else misses + 1
        else:
            if left := wanted[MOST_PAGES:]:
                run.note(f"The same command gets {count(len(left), 'older workunit')}.")
        for host in self._stored.wingmen:  # an earlier run may have ended before their pages
            self._read_computer(host)

    def _read_workunit(self, number: str) -> bool:
        """Return False if the site no longer has it."""
        run = self._run
        try:
            about = self._about(workunit=number)
            held, _, _ = about.read(run.address.workunit_page(number), "workunit")
        except MissingError:
            return False
        run.report.workunits += 1
        for task in held.tasks:
            if task.site_host and task.outcome != "unfinished":
                self._read_computer(task.site_host)
        return True

    def _read_computer(self, host: str) -> None:
        if host not in self._known_hosts:
            self._known_hosts.add(host)
            other = self._about(host=host)
            with suppress(MissingError):  # its owner has deleted it, or merged it with another
                other.read(other.address.host_page(), "host")
                self._run.report.computers += 1

    def _about(self, host: str | None = None, workunit: str | None = None) -> FetchRun:
        """The run, for a page that is not about the user's computer, so that --host is not used."""
        run = self._run
        address = replace(run.address, host=host, workunit=workunit)
        return replace(run, address=address, options=replace(run.options, host=None))
