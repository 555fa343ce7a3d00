import re

import pytest
import site_pages as pages
from site_pages import Job, found_in, kind_of, tasks_in

from crunchbench.collector.observations import Card, Problem
from crunchbench.errors import UnreadableError

JOBS = [
    Job(105),
    Job(106, "In progress"),
    Job(107, "Timed out - no response"),
    Job(108, "Error while computing"),
]
FIELDS = (
    "name",
    "site_host",
    "app",
    "version",
    "plan_class",
    "outcome",
    "finished_by",
    "elapsed_s",
    "cpu_s",
    "credit",
)


def copied(html, between="\t"):
    """The text that a browser puts on the clipboard."""
    html = re.sub(r"(?s)<head>.*</head>|<select>.*</select>|\n", "", html)
    html = re.sub(
        r"<br>|</tr>|</h\d>|<li>|</ul>|<table>|<p>", "\n", re.sub(r"</t[dh]><t[dh]>", between, html)
    )
    return re.sub(r"<[^>]*>", "", html)


def facts(tasks):
    return [[getattr(task, name) for name in FIELDS] for task in tasks]


@pytest.mark.parametrize("between", ["\t", " \t", " ", "    ", "\n", "\n\t\n"], ids=repr)
@pytest.mark.parametrize(
    "html",
    [pages.classic_list(JOBS), pages.classic_list(JOBS, True), pages.drupal_list(JOBS, ".")],
    ids=list("abc"),
)
def test_a_pasted_list_reads_as_the_saved_page_does(write, html, between):
    text = "Tasks for computer 7\n" + copied(html, between)
    saved = tasks_in(write("a.html", html))
    assert facts(tasks_in(write("a.txt", text))) == facts(saved)
    assert facts(tasks_in(write("b.txt", text.replace("\n", "\r\n").encode("utf-16")))) == facts(
        saved
    )
    assert [task.finished_by is None for task in saved] == [False, True, True, False]


def test_rows_alone_and_quoted(write):
    rows = copied(pages.table([pages.classic_cells(Job(105))]))
    (task,) = tasks_in(
        write("a.txt", "".join(f"> {line}\n" for line in rows.splitlines())),
        host="den",
        project="Sim",
    )
    assert (task.host, task.project, task.site_id, task.elapsed_s, task.version) == (
        "den",
        "Sim",
        "105",
        2211.34,
        "1.52",
    )


def test_pages_of_two_computers_in_one_file(write):
    first, second = (copied(pages.classic_list([Job(number)])) for number in (105, 106))
    tasks = tasks_in(
        write("a.txt", f"Sim@Home\n{first}\n{second.replace('computer 7', 'computer 8')}")
    )
    assert [(task.project, task.site_host) for task in tasks] == [
        ("Sim@Home", "7"),
        ("Sim@Home", "8"),
    ]


def test_spaces_inside_numbers_need_tabs_between_them(write):
    html = pages.drupal_list([Job(105)], "\xa0")
    assert tasks_in(write("a.txt", copied(html)))[0].elapsed_s == 2211
    assert "with its tabs" in found_in(write("b.txt", copied(html, " ")), Problem)[0].cause


def test_a_row_that_is_cut_short_is_reported(write):
    text = copied(pages.classic_list([Job(105), Job(106)])).rpartition("\t366.10")[0]
    (problem,) = found_in(write("a.txt", text), Problem)
    assert problem.line == text.count("\n") + 1


@pytest.mark.parametrize("damaged", [105, 107])
def test_a_row_without_its_dates_is_reported(write, damaged):
    text = copied(pages.classic_list([Job(105), Job(106), Job(107)])).replace(
        pages.stamp(Job(damaged).reported), "x"
    )
    (problem,) = found_in(write("a.txt", text), Problem)
    assert text.split("\n")[problem.line - 1].startswith(str(damaged))


@pytest.mark.parametrize("between", ["\t", ": ", ":\n", " "], ids=repr)
def test_pasted_task_pages(write, between):
    def page(job):
        fields = "".join(
            f"{label}{between}{value.replace('<br>', chr(10))}\n"
            for label, value in pages.task_fields(job)
        )
        return (
            f"Credit statistics\nTask {job.id}\n{fields}Stderr output\n{pages.STDERR}\n© 2026 Sim\n"
        )

    tasks = tasks_in(write("a.txt", page(Job(105)) + page(Job(106))))
    saved = [tasks_in(write("a.html", pages.classic_task(Job(number))))[0] for number in (105, 106)]
    assert facts(tasks) == facts(saved)
    assert [(task.site_id, task.stderr) for task in tasks] == [
        (task.site_id, task.stderr) for task in saved
    ]


@pytest.mark.parametrize("between", ["\t", " "], ids=repr)
def test_a_pasted_host_page(write, between):
    (card,) = found_in(
        write("a.txt", "CPU models\nGPU models\n" + copied(pages.classic_host(), between)), Card
    )
    assert (card.site_host, card.name, card.memory_mb) == ("7", "NVIDIA GeForce GTX 960", 2048)


def test_a_pasted_login_page_is_no_empty_list(write):
    with pytest.raises(UnreadableError, match="login page"):
        found_in(write("a.txt", "Sim@Home\nLog in to Sim@Home\nEmail address:\nPassword:\n"))
    assert found_in(write("b.txt", "All tasks for computer 7\nNo tasks to display\n")) == []


@pytest.mark.parametrize(
    "text",
    [
        "Task;Sent;Time reported;Status;Run time;CPU time;Credit\na_1;{0};{0};Completed and validated;5;4;3\n",
        "Task\tSent\tTime reported\tStatus\tRun time\tCPU time\tCredit\tGPU\na_1\t{0}\t{0}\tValid\t5\t4\t3\tGTX 960\n",
        "Task\tSent\tTime reported\tStatus\tRun time\na_1\t2026-01-01\t2026-01-02\tValid\t5\n",
        "Task\tSent\tTime reported\tStatus\tRun time\tCPU time\tCredit\tApplication\tWatts\n"
        "a_1\t{0}\t{0}\tValid\t5\t4\t3\tSieve\t90\n",
        "Name\tServer state\tOutcome\tRun time\na_1\tOver\tSuccess\t5\n",
    ],
)
def test_a_spreadsheet_with_a_sites_headings_is_a_table(write, text):
    assert kind_of(write("a.txt", text.format(pages.stamp(pages.START)))) == "table"
