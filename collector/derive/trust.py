"""Rank the sources of a task by how far they are trusted."""

from ..observations import SourceName

# The client's times beat the site's, which edits them. An event log has only timestamps.
_BEST_FIRST = (
    SourceName.JOB_LOG,
    SourceName.WATCH,
    SourceName.CLIENT_STATE,
    SourceName.OLD_RESULTS,
    SourceName.SLOT,
    SourceName.BOINCCMD,
    SourceName.BOINCTASKS,
    SourceName.ACCOUNTING_LOG,
    SourceName.QSTAT,
    SourceName.JOB_OUTPUT,
    SourceName.STDERR,
    SourceName.TABLE,
    SourceName.SERVER,
    SourceName.SITE_STATUS,
    SourceName.SITE_LIST,
    SourceName.WORKUNIT_PAGE,
    SourceName.SITE_PAGE,
    SourceName.EVENT_LOG,
    SourceName.SHARED,
)

# The higher, the better. Any other source has 0.
TRUST = {source: len(_BEST_FIRST) - place for place, source in enumerate(_BEST_FIRST)}
