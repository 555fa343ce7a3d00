"""Coverage-guided fuzzing of every reader. Not part of CI; see docs/contributing.md."""

import sys
import tempfile
from contextlib import suppress
from pathlib import Path

import atheris

with atheris.instrument_imports(include=["crunchbench"]):
    from samples import SAMPLES, read_all

    from crunchbench import CrunchbenchError
    from crunchbench.collector import readers
    from crunchbench.collector.site.robots import Robots

    for name in readers.READERS:
        readers.reader(name)


def attempt(data: bytes) -> None:
    (path := Path(folder, "sample.txt")).write_bytes(data)
    read_all(path)
    with suppress(CrunchbenchError):
        Robots.of(data.decode("latin-1"))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        (seeds := Path(folder, "seeds")).mkdir()
        for number, (_, text) in enumerate(SAMPLES):
            (seeds / str(number)).write_bytes(text.encode())
        atheris.Setup([*sys.argv, "-timeout=10", "-rss_limit_mb=1500", str(seeds)], attempt)
        atheris.Fuzz()
