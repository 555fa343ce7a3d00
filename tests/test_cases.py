"""What volunteers asked, end to end, on simulated data."""

import json
import struct

import pytest
from farm_files import Sheet

BRP_RESTARTED = """\
[23:50:00][100][INFO ] Starting data processing...
[23:50:01][100][INFO ] Using CUDA device #1 "GeForce GTX 960" (1024 CUDA cores / 2400.00 GFLOPS)
[23:50:01][100][INFO ] Checkpoint file unavailable: a.cpt (No such file or directory).
------> Starting from scratch...
[00:40:00][100][INFO ] Statistics: count dirty SumSpec pages 3000 (not checkpointed), Page Size 1024
[00:40:00][100][INFO ] Data processing finished successfully!
[00:40:00][100][INFO ] Starting data processing...
[00:50:00][100][INFO ] Checkpoint committed!
[08:00:00][200][INFO ] Output file: 'out_0' already exists - skipping pass
[08:00:00][200][INFO ] Starting data processing...
[08:00:01][200][INFO ] Continuing work on b.bin4 at template no. 5123
[08:35:00][200][INFO ] Data processing finished successfully!
08:35:01 (200): called boinc_finish(0)
"""


def test_1_the_beta_is_faster_and_its_failures_are_beside_it(example):
    (answer,) = example.compare(gpu="GTX 660")
    assert answer.verdict == "faster" and answer.low < 1.25 < answer.high
    assert (answer.candidate.failed, answer.setup["concurrency"]) == (4, 3)
    assert answer.candidate.elapsed.min > 3 * 3600 and "4 of its" in answer.headline


@pytest.mark.slow
def test_2_kepler_gains_and_fermi_does_not_when_many_people_pool(example, db, run):
    for host in ("study", "attic", "cellar", "hall", "kitchen", "shed", "loft"):
        example.export(f"{host}.csv", share=True, host=host)
    run("import", ".")
    assert [each.speedup for each in db.compare(gpu="GTX 650 Ti")] == pytest.approx(
        [1.245] * 2, abs=0.015
    )
    pooled = run("compare", "--pool", "architecture", "--format", "json").json["comparisons"]
    assert {each["setup"]["architecture"]: each["verdict"] for each in pooled} == {
        "Kepler": "faster",
        "Fermi": "same",
    }


def test_3_the_narrow_link_costs_two_per_cent(example):
    answer = next(
        each for each in example.compare("pcie", host="workshop") if each.setup["version"] == "1.52"
    )
    assert (answer.baseline.label, answer.candidate.label, answer.verdict) == (
        "PCIe 3 x16",
        "PCIe 2 x4",
        "slower",
    )
    assert answer.speedup == pytest.approx(0.98, abs=0.003)
    rates = [
        row.tasks_per_day
        for row in example.summary(host="workshop").setups
        if row.setup["version"] == "1.52"
    ]
    assert sorted(rates) == pytest.approx([2.74, 11.76, 12.0], abs=0.04)


def test_4_the_gain_is_shown_per_link_and_the_links_cost_per_version(example):
    gains = {each.setup["pcie"]: each.speedup for each in example.compare(host="workshop")}
    costs = {
        each.setup["version"]: each.speedup for each in example.compare("pcie", host="workshop")
    }
    assert gains == pytest.approx({"PCIe 3 x16": 1.25, "PCIe 2 x4": 1.59}, abs=0.01)
    assert costs == pytest.approx({"1.39": 0.77, "1.52": 0.98}, abs=0.005)


@pytest.mark.slow
def test_5_a_slowdown_is_checked_and_an_underused_card_gets_an_experiment(db):
    sheet = Sheet(gpu="GTX 960", version="1.52", series="PM0007", mean_clock_mhz=1400, mean_load=82)
    sheet.add(60, 6000, cpu_load=35).add(60, 6700, cpu_load=100).into(db)
    slowdown, underused = db.explain().findings
    assert slowdown.code == "slowdown" and "What moved: CPU load." in slowdown.message
    assert "What did not: clock speed" in slowdown.message and "data series" in slowdown.message
    assert underused.code == "gpu-underused" and "82 %" in underused.message
    assert "2 at a time" in underused.advice and "free a CPU core" in underused.advice


def test_6_the_alarming_lines_are_normal(run, write):
    findings = run("explain", write("log.txt", BRP_RESTARTED), "--format", "json").json["findings"]
    assert {(each["code"], each["severity"]) for each in findings} == {("harmless-message", "info")}
    assert sorted(
        int(each["evidence"][0].split("log.txt:")[1].split(":")[0]) for each in findings
    ) == [3, 5, 9, 11]


def job_files(write, number, resources, printed="", errors=""):
    rule = "#" * 72
    banner = f"""
{rule}
#      Date:           Mon 02 Mar 2026 10:00:00 AM PST
#    Job ID:           {number}.queue.example.org
#      User:           u1
# Resources:           {resources}
{rule}
{printed}
"""
    write(f"jobs/run.sh.e{number}", errors)
    return write(f"jobs/run.sh.o{number}", banner).parent


def test_7_the_limit_is_on_cpu_time_summed_over_cores(db, write):
    killed = "=>> PBS: job killed: cput 272097 exceeded limit 270000\n"
    (finding,) = db.explain(
        job_files(write, 41, "cput=75:00:00,nodes=1:ppn=2,walltime=06:00:00", errors=killed)
    ).findings
    assert (finding.code, finding.severity) == (
        "cpu-time-limit",
        "error",
    ) and "run.sh.e41:1" in finding.evidence[0]
    for words in ("summed over all cores", "272097", "270000", "at least 12.6 cores"):
        assert words in finding.message
    assert "fewer threads" in finding.advice


def test_8_requested_and_used_are_separate_facts(db, write):
    asked = "nodes=1:gpu:ppn=2,walltime=06:00:00"
    job_files(write, 1, asked, "Device: Intel(R) Xeon(R) Gold 6128 CPU @ 3.40GHz")
    job_files(write, 2, asked, "Device: Intel(R) UHD Graphics P630")
    missing = "/var/spool/torque/mom_priv/jobs/3.queue.example.org.SC: line 4: ./solver: No such file or directory\n"
    result = db.explain(job_files(write, 3, asked, errors=missing))
    assert [(each.code, each.tasks) for each in result.findings] == [
        ("command-not-found", 1),
        ("gpu-not-used", 1),
    ]
    assert "./solver" in result.findings[0].message and "Xeon" in result.findings[1].evidence[0]
    assert (
        "can't tell whether it was used" in result.notes[0]
        and "ppn counts slots" in result.notes[1]
    )


def test_9_failures_follow_one_card_and_heat_does_not_explain_them(db):
    sheet = Sheet(version="1.00", max_temperature_c=68)
    for number in range(40):
        sheet.add(1, 600, gpu="GeForce 8800 GT").add(
            1, 500, gpu="Tesla C870", outcome="error" if number % 4 == 0 else None
        )
    (finding,) = [
        each for each in sheet.into(db).explain().findings if each.code == "device-failures"
    ]
    assert (
        "Tesla C870" in finding.message and "10 of its 40 tasks, against 0 of 40" in finding.message
    )
    assert "Temperature does not explain them" in finding.message


@pytest.mark.slow
def test_the_demo_answers_with_a_chart_and_leaves_the_users_database_alone(run, db, tmp_path):
    said = run("demo", "--keep", "kept").words
    assert (
        "simulated" in said
        and "Yes: on your GTX 660, running 3 at a time, BRP6 1.57 (cuda55) does 25 %" in said
    )
    assert struct.unpack(">I", (tmp_path / "crunchbench-demo.png").read_bytes()[16:20])[0] > 600
    assert (
        not db.path.exists()
        and len(run("--db", "kept/example.duckdb", "hosts", "--format", "json").json) == 8
    )


@pytest.mark.slow
def test_the_api_gives_frames_and_the_commands_own_results(example, run):
    assert example.tasks(host="study")["gpu"].unique().tolist() == ["GTX 660"]
    assert len(example.gpus()) == 10 and example.sql("SELECT ? AS x", [1])["x"][0] == 1
    assert run("compare", "--db", example.path, "--format", "json").json == json.loads(
        example.compare().render("json")
    )
    assert example.compare(host="attic").to_frame()["verdict"].tolist() == ["faster"]
