"""A count of failures opens a list of just so many tasks. The tasks are simulated."""

import re
import time

import pytest
import volunteer
from farm_files import DAY, Sheet, iso
from test_app_pages import about, soup
from test_no_terminal import visit  # noqa: F401

from crunchbench import CrunchbenchError, Database
from crunchbench.app.work import choices, tasks

pytestmark = pytest.mark.slow

# The last tasks are recent and within one date at any hour, since /projects counts whole days.
RECENTLY = (time.time() - DAY / 2) // (DAY / 4) * (DAY / 4)
START = RECENTLY // DAY * DAY - 11 * DAY
FAILS, INVALID = {"outcome": "error", "exit_code": 77}, {"validation": "invalid"}


@pytest.fixture(scope="module")
def farm(tmp_path_factory):
    """Every version of every card loses another number. Some failures name no version or card."""
    folder, rows = tmp_path_factory.mktemp("farm"), []
    for more, (host, gpu) in enumerate((("a", "GTX 660"), ("b", "GTX 660"), ("c", "GTX 970"))):
        facts = {"host": host, "gpu": gpu, "resource": "nvidia", "app": "BRP6", "os": "Linux"}
        sheet = Sheet(more, **facts, outcome="success", validation="valid")
        sheet.now = START
        for version, failures in (("1.39", 2 + more), ("1.52", 7 + more)):
            sheet.add(30, 7200, version=version).add(failures, 20, version=version, **FAILS)
            sheet.add(1, 20, gpu=None, **FAILS).add(1 + more, 7200, version=version, **INVALID)
            sheet.add(30, 7200, version=version)
        sheet.now = RECENTLY
        sheet.add(2, 20, version="1.52", **FAILS).add(1, 7200, version="1.52", **INVALID)
        rows += [row | {"name": f"{host}_{row['name']}"} for row in sheet.rows]
    sheet.rows = rows
    return sheet.into(Database(folder / "farm.duckdb"), folder / "farm.csv")


@pytest.fixture
def visitor(visit, farm):  # noqa: F811
    return visit(farm)


def counts_and_lists(visitor, address):
    """Each linked count, with the length of the list that it opens."""
    links = {each["href"]: each for each in visitor.page(address).select("a[href*='outcome=']")}
    for link in links.values():
        listed = visitor.page(link["href"])
        yield int(re.search(r"\d+", link.text)[0]), len(listed.select("tbody tr"))


@pytest.mark.parametrize(
    ("address", "expected"),
    [
        ("/compare?host=a", {3, 10, 1, 2}),
        (f"/compare?host=b&split={iso(START + 5 * DAY)[:10]}", {4, 11, 2, 3}),
        ("/compare?pool=gpu", {21, 5, 12, 4}),
        ("/compare?by=gpu", {26, 16}),
        ("/card?host=a&gpu=GTX+660", {13, 3}),
        ("/projects", {11, 13, 15}),
        ("/", {10, 11, 12, 1}),
    ],
)
def test_a_count_opens_the_tasks_that_it_counts(visitor, address, expected):
    counts, lists = zip(*counts_and_lists(visitor, address), strict=True)
    assert counts == lists and expected <= set(counts)


@pytest.mark.parametrize("counted", ["[", "7", "[7]"])
def test_a_damaged_address_is_refused(farm, counted):
    with pytest.raises(CrunchbenchError, match="no such list"):
        tasks.task_list(about(farm, counted=counted))


def test_a_task_that_names_no_card_is_listed_under_the_one_assumed(farm):
    listed = soup(tasks.task_list(about(farm, host="c", outcome="error")))
    cards = {" ".join(cell.text.split()) for cell in listed.select("td:last-child")}
    assert cards == {"GTX 970 c", "GTX 970 (assumed) c"}


def test_a_card_that_no_task_names_can_be_chosen(db, tmp_path):
    db.import_files(volunteer.write(tmp_path / "boinc", volunteer.tasks_of(0.1)))
    assert soup(choices.filters(about(db))).select("[name=gpu] [value='RTX 3070']")
