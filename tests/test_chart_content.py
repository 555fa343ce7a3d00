"""What the charts of rankings, pools, timelines and costs show. All tasks are simulated."""

from dataclasses import replace
from itertools import combinations

import pytest
from costs_farm import add_work, computer
from farm_files import EINSTEIN_LOG, Sheet, job_log, state_file
from farm_files import result as finished_task
from test_lives import first_answer, lived
from test_pools import ADA, TURING, tried

from crunchbench import CrunchbenchError


def widths(axes):
    return [bar.get_width() for bar in axes.patches]


def labels(axes):
    return [" ".join(label.get_text().split()) for label in axes.get_yticklabels()]


def texts(artist):
    return [" ".join(text.get_text().split()) for text in artist.texts]


def title(figure):
    return " ".join(figure.get_suptitle().split())


def test_a_ranking_is_drawn_as_bars_with_each_cards_own_settings(db):
    sheet = Sheet().add(12, 1200, host="a", gpu="RTX 2070", watts=150)
    sheet.add(12, 600, host="b", gpu="RTX 4070", watts=200, power_limit_w=200)
    sheet.add(12, 2400, host="c", gpu="GTX 1060", watts=50)
    result = sheet.into(db).compare("gpu")
    (a_day,) = (figure := result.chart()).axes
    (per_kwh,) = db.compare("gpu", rank="kwh").chart().axes
    assert labels(a_day) == ["RTX 4070 200W", "RTX 2070", "GTX 1060"]
    assert widths(a_day) == pytest.approx([144, 72, 36], rel=0.02)
    assert widths(per_kwh) == pytest.approx([30, 30, 20], rel=0.02)
    assert "BRP6" in title(figure) and "RTX 4070" in title(figure)
    assert not any(label.endswith("W") for label in labels(result.chart(kind="forest").axes[0]))
    with pytest.raises(CrunchbenchError, match="--by gpu"):
        replace(result, ranking=[]).chart(kind="ranking")


def test_a_pooled_chart_names_the_app_and_shows_how_many_failed(db):
    sheet = Sheet()
    new = {"plan_class": "cuda102-with-a-very-long-plan-class"}
    for host, gpu, failures in (("a", ADA, 2), ("b", TURING, 60)):
        tried(sheet, host, 1.2, new=new, gpu=gpu)
        sheet.add(failures, 4, version="0.21", host=host, gpu=gpu, outcome="error", **new)
    figure = sheet.into(db).compare(pool="architecture").chart()
    forest, failed = figure.axes
    assert f"BRP6: 0.21 ({new['plan_class']}) against 0.17" in texts(figure)
    assert dict(zip(labels(forest), texts(failed), strict=True)) == {
        "Ada": "2 of 22",
        "Turing": "60 of 80",
    }
    assert sorted(widths(failed)) == pytest.approx([2 / 22, 60 / 80, 1, 1])


@pytest.mark.slow
def test_a_version_with_no_tasks_is_the_title_and_gets_no_panel(db):
    first_answer(db, lived(0.1, 1, buffer_days=(4, 0.1)))
    result = db.compare()
    assert len(result) == 2
    for kind in (None, "histogram", "work"):
        figure = result.chart(kind=kind)
        assert len(figure.subfigs) == 1 and "still queued" in title(figure)
    assert len(labels(result.chart(kind="forest").axes[0])) == 1


@pytest.fixture
def version_then_slowdown(db):
    sheet = Sheet(gpu="GTX 660").add(60, 1150, version="1.05").add(60, 1000, version="1.12")
    return sheet.add(60, 2000, version="1.12").into(db).timeline()


def test_a_timeline_leads_with_the_new_version_and_its_labels_hide_nothing(version_then_slowdown):
    figure = version_then_slowdown.chart()
    assert title(figure).index("app version") < title(figure).index("50 % less work")
    (axes,) = figure.axes
    assert "1.12 tasks 13 % shorter 15 % more work a day" in texts(axes)
    figure.draw_without_rendering()
    boxes = [axes.bbox, axes.title.get_window_extent()]
    boxes += [text.get_window_extent() for text in axes.texts]
    assert not any(one.overlaps(other) for one, other in combinations(boxes, 2))


def test_a_timeline_is_one_table_unless_details_are_asked_for(version_then_slowdown):
    short = " ".join(version_then_slowdown.render().split())
    assert short.startswith("2 changes in speed.") and len(short.split()) < 90
    assert "app version 1.12" in short and "nothing on record" in short
    detail = "The app version went from 1.05 to 1.12."
    assert detail not in short and detail in version_then_slowdown.render(details=True)


def test_costs_are_drawn_in_one_colour_and_told_briefly(db):
    sheet = computer(days=(0, 4), watts=200)
    add_work(sheet, "shed", "GTX 1060", days=(0, 4), apps=[("O3AS", 2400, 5000)], watts=100)
    costs = sheet.into(db).costs(price=0.3, tz="UTC")
    every_axes = costs.chart().axes
    assert not any(axes.lines for axes in every_axes)  # a mean, which single days would pass
    assert len({bar.get_facecolor() for axes in every_axes for bar in axes.patches}) == 1
    short, full = costs.render(), costs.render(details=True)
    assert short.count("\n-----") + short.count("\n---- ") == 1 and len(short.split()) < 110
    assert "rest of the computer" in short
    for detail in ("Really done in a calendar day", "wall_watts=300"):
        assert detail in full and detail not in short


def test_an_unlisted_app_is_shown_under_its_title_in_boinc(db, write):
    log, _ = job_log((60, 3000, 1), (60, 2000, 1))
    name = log.split()[8]
    state = state_file(finished_task(name)).replace("einsteinbinary_BRP6", "xq_77")
    write("boinc/client_state.xml", state)
    db.import_files(write(f"boinc/{EINSTEIN_LOG}", log).parent)
    for result in (db.timeline(), db.costs()):
        text = " ".join(result.render(details=True).split())
        assert "Pulsars & more" in text and "xq_77" not in text
