"""What a reader found, with each Bulk spelled out as the observations that it holds."""

from crunchbench.collector.observations import Bulk
from crunchbench.collector.sql import records
from crunchbench.collector.store.batch import rows_of
from crunchbench.collector.store.connections import in_memory


def one_by_one(found):
    """The Source must outlive the call, since a Bulk's file lies in its scratch folder."""
    for each in found:
        if isinstance(each, Bulk):
            with in_memory() as db:
                rows = records(db, f"SELECT * EXCLUDE (file_row_number) FROM {rows_of(each)}")
            assert len(rows) == each.count
            rows.sort(key=lambda row: row.pop("place", 0))
            for row in rows:
                yield each.kind(**{name: value for name, value in row.items() if value is not None})
        else:
            yield each
