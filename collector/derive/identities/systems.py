"""Fill host_periods: each host's operating system over time, and whether it is a stranger's."""

from ....data import systems
from ....data.names import SHARED_PREFIX
from ....util.sql_files import sql_file
from ...sql import Connection
from ..cards.periods import FOREVER


def update(db: Connection) -> None:
    """Rebuild the table."""
    parts = {"family_of_os": systems.family_in_sql("os"), "shared_prefix": SHARED_PREFIX}
    db.execute(sql_file(__file__, "host_periods", forever=FOREVER, **parts))
