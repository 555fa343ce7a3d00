import json
from datetime import UTC, datetime, timedelta
from itertools import permutations

import pytest

from crunchbench.collector import readers
from crunchbench.collector.batch_jobs import files, request
from crunchbench.collector.observations import Problem, Task
from crunchbench.collector.source import ImportOptions, Source

RULE = "#" * 72
START = datetime(2024, 3, 5, 18, tzinfo=UTC)
KILL = "=>> PBS: job killed: cput 9000 exceeded limit 7200\n"


def output(number=41, start=START, seconds=90, body="done", nodes="1:gpu:ppn=2"):
    def date(moment):
        return f"{moment - timedelta(hours=8):%a %d %b %Y %I:%M:%S %p} PST"

    text = (
        f"\n{RULE}\n#      Date:           {date(start)}\n#    Job ID:           {number}.head.lab\n"
        f"#      User:           u7311\n# Resources:           neednodes={nodes},nodes={nodes},walltime=01:00:00\n"
        f"{RULE}\n\n{body}\n\n"
    )
    footer = f"{RULE}\n# End of output for job {number}.head.lab\n# Date: {date(start + timedelta(seconds=seconds))}\n"
    return text + footer + RULE + "\n"


def accounting(
    job="41.head.lab", start=START, status=0, more="owner=alice@login", walltime="00:01:30"
):
    at = int(start.timestamp())
    return (
        f"03/05/2024 10:01:30;E;{job};user=alice group=staff jobname=fold.sh start={at} {more} "
        f"Resource_List.nodes=2:ppn=4:gpus=2 Resource_List.walltime=01:00:00 end={at + 91} Exit_status={status} "
        f"resources_used.cput=340 resources_used.mem=2048kb resources_used.walltime={walltime}\n"
    )


QSTAT = """[alice@login ~]$ qstat -f 41
Job Id: 41.head.lab
    Job_Name = fo
\tld.sh
    Job_Owner = alice@login.lab.example
    resources_used.cput = 00:05:40
    resources_used.walltime = 00:01:30
    job_state = C
    Resource_List.nodes = 2:ppn=4:gpus=2
    Variable_List = TOKEN=hunter2,
\tjob_state = R
    exit_status = 0
    start_time = Tue Mar  5 10:00:00 2024
    comp_time = Tue Mar  5 10:01:31 2024
"""


def read(path, **options):
    source = Source(path, ImportOptions(**options))
    return list(readers.reader_for(source).read(source))


def has(task, **expected):
    assert {key: getattr(task, key) for key in expected} == expected


@pytest.mark.parametrize(
    ("asked", "nodes", "slots", "gpus"),
    [
        ({"nodes": "1:gpu:ppn=2"}, 1, 2, 1),
        ({"nodes": "1:xeon:ppn=2"}, 1, 2, 0),
        ({"nodes": "2:ppn=4:gpus=2+big7:ppn=8", "ncpus": "1"}, 3, 16, 4),
        ({"nodes": "1:iris_xe_max:quad_gpu:ppn=2"}, 1, 2, 4),
        ({"select": "4:ncpus=16:ngpus=1"}, 4, 64, 4),
        ({"ncpus": "6"}, None, 6, None),
    ],
)
def test_requests_are_totalled_over_nodes(asked, nodes, slots, gpus):
    request.note_request(task := Task(source="qstat"), asked)
    has(task, requested_nodes=nodes, requested_slots=slots, requested_gpus=gpus)


def test_output_keeps_the_request_apart_from_the_device_used(write):
    [cpu] = read(
        write("fold.sh.o41", output(body="Device: Intel(R) Xeon(R) Gold 6128 CPU @ 3.40GHz"))
    )
    has(
        cpu,
        app="fold.sh",
        requested="nodes=1:gpu:ppn=2",
        requested_gpus=1,
        resource="cpu",
        gpu=None,
    )
    has(
        cpu,
        started_at=START.timestamp(),
        elapsed_s=90,
        cpu_s=None,
        exit_code=None,
        outcome="success",
    )
    [gpu] = read(
        write("fold.sh.o42", output(42, body="Running on device: Intel(R) UHD Graphics 630"))
    )
    has(gpu, resource="intel", gpu="Intel(R) UHD Graphics 630")
    [silent] = read(write("fold.sh.o43", output(43)))
    has(silent, resource=None, requested_gpus=1)


@pytest.mark.slow
@pytest.mark.parametrize("order", list(permutations(["out/fold.sh.o41", "err/fold.sh.e41"])))
def test_the_two_files_are_one_failed_job_from_any_folders_in_any_order(order, write, run, query):
    write("out/fold.sh.o41", output())
    write("err/fold.sh.e41", "loading\n" + KILL)
    for name in (*order, order[0]):
        run("import", name)
    assert query("SELECT host, outcome, elapsed_s, cpu_s, requested_cpu_s FROM tasks") == [
        {
            "host": "head.lab",
            "outcome": "error",
            "elapsed_s": 90,
            "cpu_s": 9000,
            "requested_cpu_s": 7200,
        }
    ]
    assert query("SELECT error_line FROM stderr") == [{"error_line": 2}]


def test_an_output_is_judged_by_the_errors_beside_it(write):
    out, errors = write("fold.sh.o41", output()), write("fold.sh.e41", "")
    assert [task.outcome for task in (*read(out), *read(errors))] == ["success", "success"]
    assert files.stderr_file(out) == out
    write(
        "fold.sh.e41",
        "/var/spool/torque/mom_priv/jobs/41.head.lab.SC: line 3: ./fold: No such file or directory",
    )
    assert {(task.name, task.outcome) for task in (*read(out), *read(errors))} == {
        ("41.head@2024-03-05T18:00:00Z", "error")
    }
    assert files.stderr_file(out) == errors


def test_three_sources_with_clocks_apart_are_one_job_and_a_reused_number_is_another(
    write, run, query
):
    write("jobs/20240305", accounting() + accounting(start=START - timedelta(days=400)))
    write("jobs/qstat.txt", QSTAT)
    write("jobs/fold.sh.o41", output(start=START + timedelta(seconds=2), seconds=88))
    run("import", "jobs")
    job = {"app": "fold.sh", "elapsed_s": 90, "cpu_s": 340, "requested_gpus": 4}
    assert query("SELECT app, elapsed_s, cpu_s, requested_gpus FROM tasks") == [job, job]


def test_no_user_or_environment_is_stored(write, run, query):
    write("jobs/20240305", accounting())
    write("jobs/qstat.txt", QSTAT)
    write("jobs/fold.sh.o41", output(body="u7311 is compiling"))
    write("jobs/fold.sh.e41", "+ export LICENCE=hunter2\ncannot write /scratch/u7311/out\n" + KILL)
    run("import", "jobs")
    stored = str([query("FROM evidence"), query("FROM stderr")])
    assert "/scratch/USER/out" in stored
    assert not [secret for secret in ("alice", "u7311", "hunter2", "staff") if secret in stored]
    assert query("SELECT error_line FROM stderr") == [{"error_line": 3}]


@pytest.mark.parametrize(
    "saved",
    [
        lambda text: text.replace(" ", "\xa0"),
        lambda text: text.replace("\n", "\r\n").encode("utf-16"),
        lambda text: text.replace("# End", "\x1b[0m# End"),
        lambda text: "> " + text.replace("\n", "\n> "),
    ],
)
def test_an_output_as_people_save_it(saved, write):
    [task] = read(write("pasted.txt", saved(output())))
    has(task, site_id="41", elapsed_s=90, outcome="success", requested_gpus=1)


def test_errors_joined_to_the_output_keep_their_line_and_nothing_else(write):
    [task] = read(write("pasted.txt", output(body="my results\n" + KILL)))
    has(task, outcome="error", cpu_s=9000, stderr="\n" * 9 + KILL.strip())


def test_pasted_outputs_are_each_a_job_though_they_hold_a_tools_report(write):
    text = output(body="Number of platforms   1\n  Platform Name   Intel(R) OpenCL") + output(
        42, seconds=70
    )
    assert [(task.site_id, task.elapsed_s) for task in read(write("pasted.txt", text))] == [
        ("41", 90),
        ("42", 70),
    ]


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        (KILL, {"outcome": "error", "site_id": None, "scheduler": "pbs", "cpu_s": 9000}),
        (
            "=>> PBS: job killed: mem 4100kb exceeded limit 4096kb",
            {"requested_memory_bytes": 4096 * 1024},
        ),
        (
            "=>> PBS: job killed: vmem 4100 exceeded limit 4096",
            {"outcome": "error", "memory_bytes": None},
        ),
        ("=>> PBS: job killed: node 3 (n7) requested job die", {"outcome": "error"}),
        (
            "slurmstepd: error: *** JOB 77 ON n1 CANCELLED AT 2024-03-05T18:00:00 DUE TO TIME LIMIT ***",
            {
                "outcome": "error",
                "site_id": "77",
                "scheduler": "slurm",
                "finished_at": START.timestamp(),
            },
        ),
        (
            "slurmstepd: error: *** JOB 77 ON n1 CANCELLED AT 2024-03-05T18:00:00 ***",
            {"outcome": "aborted"},
        ),
        (
            "slurmstepd: error: Detected 1 oom_kill event in StepId=78.batch.",
            {"outcome": "error", "site_id": "78"},
        ),
    ],
)
def test_a_bare_kill_line_is_a_job(line, expected, write):
    [task] = read(write("pasted.txt", line))
    has(task, **expected)


def test_grepped_kill_lines_are_each_a_job(write):
    tasks = read(write("kills.txt", f"logs/fold.sh.e41:{KILL}logs/dock.sh.e50-3:{KILL}"))
    assert [(task.app, task.site_id, task.outcome) for task in tasks] == [
        ("fold.sh", "41", "error"),
        ("dock.sh", "50[3]", "error"),
    ]


@pytest.mark.parametrize(
    ("more", "scheduler"),
    [("owner=a@b", "torque"), ("run_count=1", "pbspro"), ("queue=short", "pbs")],
)
def test_the_dialect_comes_from_the_fields(more, scheduler, write):
    [task] = read(write("log", accounting(status=-11, more=more)))
    has(task, scheduler=scheduler, exit_code=-11, outcome="error")


def test_a_stopped_job_failed_only_if_it_had_reached_a_limit(write):
    tasks = read(
        write(
            "log", accounting(status=271) + accounting("42.head", status=271, walltime="01:00:20")
        )
    )
    assert [task.outcome for task in tasks] == ["aborted", "error"]


def test_a_bad_record_is_named_and_the_rest_is_read(write):
    many_nodes = "exec_host=" + "+".join(f"n{number}/0" for number in range(9000))
    text = (
        accounting(more=many_nodes)
        + accounting("42.head", walltime="soon")
        + accounting("43[].head")
    )
    first, *problems = read(write("log", text + accounting("44.head")[:150]))
    has(first, site_id="41", memory_bytes=2048 * 1024)
    assert [(type(each), each.line) for each in problems] == [(Problem, 2), (Problem, 4)]


def test_qstat_as_json(write):
    job = {
        "Job_Name": "fold.sh", "job_state": "F", "Exit_status": -29, "stime": "Tue Mar  5 18:00:00 2024",
        "resources_used": {"walltime": "01:00:40"}, "Resource_List": {"ngpus": 2, "walltime": "01:00:00"},
    }  # fmt: skip
    [task] = read(write("q.json", json.dumps({"pbs_server": "head", "Jobs": {"41.head": job}})))
    has(
        task,
        scheduler="pbspro",
        exit_code=-29,
        elapsed_s=3640,
        requested_gpus=2,
        started_at=START.timestamp(),
    )


def test_summary_and_compare_work_on_jobs(write, run):
    for number in range(16):
        device, seconds = [("UHD Graphics 630", 200), ("Iris(R) Xe MAX Graphics", 100)][number % 2]
        start = START + timedelta(hours=number)
        write(
            f"jobs/fold.sh.o{number}",
            output(number, start, seconds + number % 3, f"Device: Intel(R) {device}"),
        )
    run("import", "jobs")
    assert "fold.sh" in run("summary").stdout
    [comparison] = run("compare", "--by", "gpu", "--format", "json").json["comparisons"]
    assert max(comparison["speedup"], 1 / comparison["speedup"]) == pytest.approx(1.99, abs=0.01)
    assert comparison["verdict"] in ("faster", "slower")


REAL = {  # outcome, exit code, elapsed, CPU; then other values
    "799098": (
        "error",
        None,
        133,
        None,
        {"requested": "nodes=1:gpu:ppn=2", "requested_walltime_s": 21600},
    ),
    "2034787": (
        "success",
        None,
        10,
        None,
        {"resource": "intel", "started_at": datetime(2022, 11, 9, 11, 36, 14)},
    ),
    "799345": (
        "success",
        None,
        117,
        None,
        {"resource": "cpu", "requested_gpus": 1, "requested_slots": 2},
    ),
    "2348557": ("error", None, 6, None, {"requested_cpu_s": 270000}),
    "16263": (
        "success",
        None,
        35,
        None,
        {"resource": None, "started_at": datetime(2019, 4, 16, 1, 13, 16)},
    ),
    "2329188": ("error", None, None, 272097, {"requested_cpu_s": 270000}),
    "2398161": ("error", None, 308, None, {"requested_walltime_s": 300}),
    "1838772": ("error", None, None, None, {"memory_bytes": 115343360 * 1024}),
    "198": ("error", None, None, None, {}),
    "4215033": ("error", -1, 0, 0, {"restarts": 1, "scheduler": "pbspro"}),
    "4215034": ("success", 0, 216, 9, {}),
    "4215265": ("success", 0, 19, 30, {}),
    "4215065": ("success", 0, 2007, 16, {}),
    "13512": ("success", 0, 33, 253, {"requested_slots": 80, "scheduler": "torque"}),
    "16057": ("aborted", 271, 84, 0, {"requested_nodes": 2}),
    "6": ("success", 0, 2197, 0, {"requested_slots": 32, "requested_nodes": 4}),
    "6464684": ("error", 1, 9349, 36996, {}),
    "2994": ("success", 0, 0, 0, {"requested_slots": 65}),
    "2995": ("success", 0, 0, 0, {"requested_slots": 12}),
    "7904": ("error", 1, None, None, {"requested_gpus": 1}),
    "10711": ("success", 0, 8407, None, {}),
    "10712": ("success", 0, None, None, {}),
    "3073070": ("error", 271, 36066, 12193, {"requested_walltime_s": 36000, "requested_gpus": 4}),
    "522083": (
        "error",
        -11,
        14,
        0,
        {"requested_walltime_s": 1, "memory_bytes": 3500 * 1024, "scheduler": "torque"},
    ),
    "522081": ("success", 0, 27, 12, {"memory_bytes": 348800 * 1024}),
    "68350": ("unfinished", None, None, None, {}),
    "69301": ("unfinished", None, 231976, 14727363, {"requested_slots": 64, "requested_nodes": 4}),
    "13055114": ("error", None, None, None, {"finished_at": datetime(2020, 7, 11, 22, 48, 26)}),
    "830329": ("error", None, None, None, {"finished_at": datetime(2018, 8, 6, 17, 21, 44)}),
    "3495064": ("error", None, None, None, {"scheduler": "slurm"}),
}


def test_real_files(corpus, run, query):
    folders = ("devcloud", "pbs-kill", "pbs-accounting", "qstat", "slurm-kill")
    run("import", *(corpus / "host" / folder for folder in folders))
    rows = query("FROM tasks")
    assert sorted(row["site_id"] for row in rows) == sorted(REAL)
    for row in rows:
        *main, other = REAL[row["site_id"]]
        expected = (
            dict(zip(("outcome", "exit_code", "elapsed_s", "cpu_s"), main, strict=True)) | other
        )
        assert {key: row[key] for key in expected} == expected, row["name"]


@pytest.mark.parametrize(
    ("errors", "outcome"),
    [
        ("job.sh: line 8: 12345 Segmentation fault      (core dumped) ./a.out", "error"),
        (
            "./a.out: error while loading shared libraries: libsycl.so.5: cannot open shared object file",
            "error",
        ),
        ("Traceback (most recent call last):\nImportError", "error"),
        ("/home/alice/.bashrc: line 12: module: command not found", "success"),
    ],
)
def test_a_crash_fails_a_job_and_a_noisy_shell_does_not(errors, outcome, write):
    write("fold.sh.e41", errors)
    assert [task.outcome for task in read(write("fold.sh.o41", output()))] == [outcome]


def test_a_crash_above_the_requested_memory_is_no_memory_limit(db, write):
    more = "owner=alice@login Resource_List.mem=2gb resources_used.mem=3gb"
    (finding,) = db.explain(write("20240305", accounting(status=139, more=more))).findings
    assert finding.code == "app-error"
