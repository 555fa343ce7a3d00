"""What the import's report takes from this package. It loads none of the store."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Resemblance:
    """A sheet that has many of an earlier one's rows, and does not supersede it."""

    file: str
    earlier_file: str
    earlier_import: int
    earlier_rows: int
    rows_alike: int
    other_files: int  # that the earlier import read
