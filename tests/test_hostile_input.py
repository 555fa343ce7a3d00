"""Whatever the bytes, a reader gives observations or a clear refusal."""

import random
import re

import pytest
from samples import PARSERS, SAMPLES, packed_samples, parse_all, read_all

from crunchbench.collector import readers
from crunchbench.collector.readers.summaries.setups import card_and_link
from crunchbench.collector.readers.tables.by_version import version_in
from crunchbench.collector.source import Source
from crunchbench.errors import BadValueError

ODD = [
    "",
    "0",
    "-1",
    "9" * 30,
    "9" * 5000,
    "1e999",
    "nan",
    "\0",
    "²",
    "٣",
    "<",
    '"',
    "\n",
    ":",
    "99999999999",
    "1.2.3",
    "99",
]


def damaged(text, chance):
    """The sample with a few of its words and numbers replaced, dropped or doubled."""
    parts = re.split(r"(\d+(?:\.\d+)?|\w+)", text)
    for _ in range(chance.randint(1, 3)):
        at = chance.randrange(len(parts))
        numbers = [at for at, part in enumerate(parts) if part[:1].isdigit()]
        at = chance.choice(numbers) if numbers and chance.random() < 0.6 else at
        parts[at] = chance.choice([*ODD, parts[at] * 2, chance.choice(parts)])
    return "".join(parts[: chance.randrange(len(parts)) + 1] if chance.random() < 0.1 else parts)


def test_every_sample_reaches_its_reader_under_the_name_that_the_fuzzer_gives_it(write):
    for name, text in SAMPLES:
        path = write("sample.txt", text)
        assert readers.reader_for(Source(path)) is readers.reader(name), text
        assert read_all(path) or name == "parquet", text


@pytest.mark.slow
@pytest.mark.parametrize("name", sorted(set(readers.READERS) - {"parquet"}))
def test_damaged_samples_are_read_or_refused_and_can_be_stored_and_explained(name, write, db):
    chance = random.Random(name)
    texts = [text for reader, text in SAMPLES if reader == name]
    paths = [
        write(f"in/{number}.txt", damaged(chance.choice(texts), chance)) for number in range(150)
    ]
    assert sum(map(read_all, paths))
    assert db.import_files("in").files
    assert all(str(answer()) for answer in (db.summary, db.compare, db.explain))


@pytest.mark.slow
def test_damaged_workbooks_and_archives_are_read_or_refused(write):
    chance = random.Random(1)
    for sample in packed_samples():
        assert read_all(write("sample.txt", sample))
        for _ in range(150):
            broken = bytearray(sample)
            for _ in range(chance.randint(1, 3)):
                broken[chance.randrange(len(broken))] = chance.randrange(256)
            read_all(write("sample.txt", bytes(broken)))


def test_damaged_addresses_dates_notes_and_settings_are_parsed_or_refused():
    chance = random.Random(1)
    for parser, text in PARSERS:
        parser(text)
        assert sum(parse_all(damaged(text, chance)) for _ in range(100))


def test_a_version_with_a_word_of_any_length_beside_it_is_no_heading():
    assert version_in("BRP6 1.57 (cuda55)") == "1.57 (cuda55)"
    assert version_in("1.57 cuda" + "a_" * 100_000) == ""
    assert version_in("1.57 " + "a_" * 100_000) == ""


def test_a_card_with_any_number_of_brackets_is_refused():
    assert card_and_link("GTX 660 (in a PCIe 3 x16 slot)")["pcie_width"] == 16
    with pytest.raises(BadValueError):
        card_and_link("GTX 660 " + "(" * 200_000 + "x")


def test_a_zone_with_a_thousand_parts_is_refused(run):
    assert (
        "is not a time zone" in run("import", "a.csv", "--tz", "a." * 1000 + "/b", status=1).words
    )
