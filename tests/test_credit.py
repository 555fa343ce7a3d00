"""Daily credit, from a client's statistics to the `credit` view. Every computer is simulated."""

import random
from datetime import UTC, datetime

import pytest
import volunteer
from boinc_lab.fake import FakeClient
from farm_files import DAY, START
from pytest import approx
from test_watch_following import Scene
from volunteer import APPS, Account, statistics

from crunchbench.analysis.costs.credit import Total, daily_credit

URL = "einstein.phys.uwm.edu"
FILE = f"statistics_{URL}.xml"


def date_of(day):
    return datetime.fromtimestamp(START + day * DAY, UTC).date()


def by_day(account):
    totals = [Total(date_of((at - START) / DAY), *each) for at, each in account.days.items()]
    return {(day - date_of(0)).days: credit for day, credit in daily_credit(totals).items()}


def work(account, days, grants=24, credit=100, contact=True):
    for day in days:
        for grant in range(grants):
            now = START + (day + (grant + 0.5) / grants) * DAY
            account.grant(now, credit, now - DAY)
        if contact:
            account.contact(START + (day + 0.999) * DAY)
    return account


def test_days_without_contact_share_what_came_in_them():
    account = work(work(work(Account(), range(3)), range(3, 6), contact=False), range(6, 8))
    assert len(account.days) == 5
    assert by_day(account) == dict.fromkeys(range(1, 8), 2400)


def test_a_new_host_id_is_no_loss_of_credit():
    account = work(Account(), range(10))
    account = work(Account(days=account.days), range(10, 15))
    assert by_day(account) == dict.fromkeys({*range(1, 15)} - {10}, 2400)


@pytest.mark.parametrize("days_of_the_other", [8, 400])
@pytest.mark.parametrize("is_still_active", [False, True])
def test_a_merged_host_s_past_is_no_day_s_credit(days_of_the_other, is_still_active):
    account = work(Account(), range(20))
    account.total += 2400 * days_of_the_other
    account.average += 2400 * (is_still_active and days_of_the_other > 8)
    assert by_day(work(account, range(20, 25))) == dict.fromkeys({*range(1, 25)} - {20}, 2400)


def test_a_total_that_comes_back_after_attaching_again_is_no_day_s_credit():
    account = work(Account(), range(5))
    account.days[START + 5 * DAY] = 0, 0
    assert by_day(work(account, range(6, 9))) == dict.fromkeys([1, 2, 3, 4, 7, 8], 2400)


@pytest.mark.parametrize("grants", [1, 24 * 21])
def test_a_backlog_that_is_validated_at_once_counts(grants):
    account = work(work(Account(), range(20)), range(20, 40), grants=0)
    work(account, [40], grants, 21 * 2400 / grants)
    assert by_day(work(account, range(41, 44)))[40] == approx(21 * 2400)


def test_real_credit_is_never_taken_for_a_jump():
    chance = random.Random(1)
    for _ in range(300):
        account, rate = Account(), chance.choice([0.1, 1, 5])
        for day in range(40):
            grants, credit = round(chance.expovariate(1 / rate)), chance.lognormvariate(5, 2)
            work(account, [day], grants, credit, contact=day in (0, 39) or chance.random() < 0.6)
        first, *_, last = (total for total, _ in account.days.values())
        assert sum(by_day(account).values()) == approx(last - first)


def days(first, last, today=0):
    totals = {START + day * DAY: (1000.0 * day, 1000) for day in range(first, last + 1)}
    totals[START + last * DAY] = 1000.0 * last - today, 1000
    return statistics(URL, totals)


@pytest.mark.slow
def test_credit_outlasts_the_file_and_follows_undo_and_renaming(db, write, query):
    db.import_files(write(FILE, days(1, 30, today=600)), host="den")
    second = db.import_files(write(FILE, days(21, 50)), host="den")
    db.import_files(write(f"old/{FILE}", days(1, 30, today=900)), host="den")
    totals = query("FROM credit ORDER BY day")
    assert [row["total_credit"] for row in totals] == [1000 * day for day in range(1, 51)]
    assert {(row["host"], row["project"]) for row in totals} == {("den", "Einstein@Home")}
    assert "987654321" not in str(query("FROM stored_credits"))
    [row] = db.projects()
    assert (row.hours_per_day, row.credit_per_day, row.credit_days) == (None, 1000, 28)

    db.undo_import(second.number)
    db.rename_host("den", "attic")
    assert query("SELECT host, max(total_credit) AS most FROM credit GROUP BY ALL") == [
        {"host": "attic", "most": 29_400}
    ]
    db.forget_host("attic")
    assert query("FROM stored_credits") == []


def test_a_bad_entry_is_named_and_the_rest_is_kept(db, write, query):
    text = days(1, 5).replace("<host_total_credit>2000.0", "<host_total_credit>x")
    report = db.import_files(write(FILE, text[:-90]))
    assert [each.line for each in report.problems] == [6, 16]
    assert [row["total_credit"] for row in query("FROM credit ORDER BY day")] == [1000, 3000, 4000]


class WithStatistics(FakeClient):
    statistics = ""

    def _answer(self, request, session):
        if "get_statistics" in request:
            return f"<statistics>{self.statistics}</statistics>"
        return super()._answer(request, session)


@pytest.mark.parametrize("is_local", [True, False])
def test_watch_records_each_total_once(tmp_path, is_local):
    folder = tmp_path / "boinc" if is_local else None
    with WithStatistics(folder) as client:
        scene = Scene(client, tmp_path / "watched.duckdb")
        scene.watch()
        for text in (days(1, 3, today=500), days(1, 3, today=500), days(2, 4) + "\n"):
            if is_local:
                (folder / FILE).write_text(text)
            else:
                client.statistics = text
            client.now += 1000
            scene.watcher.poll()
        scene.watcher.close()
    spooled = scene.spooled("seen_credits")
    assert [each["total"] for each in spooled] == [1000, 2000, 2500, 3000, 4000]
    assert {(each["host"], each["project"]) for each in spooled} == {
        ("garage", volunteer.address(APPS[0].url))
    }
