"""bench's schedule, verdicts and wording, on made-up runs."""

import sys
from dataclasses import replace
from pathlib import Path

import pytest

import crunchbench  # noqa: F401  it plugs in the renderer
from crunchbench.analysis.bench.conclusion import conclude
from crunchbench.analysis.bench.results import BenchSide, Run, RunOutcome
from crunchbench.analysis.bench.rounds import Rounds
from crunchbench.analysis.cohorts.setup import Setup
from crunchbench.analysis.render.benchmarks import worded
from crunchbench.collector.bench.folders import split_arguments
from crunchbench.collector.bench.job import Subject
from crunchbench.collector.bench.runner import busy_card
from crunchbench.collector.hardware.samples import CardSample

SIDES = [BenchSide("1.32", "a", version="1.32"), BenchSide("1.33", "b", version="1.33")]


def simulated(behave, sides=SIDES, workunits=("wu",)):
    """`behave` changes each run, which otherwise takes about 100 s and writes one file."""
    rounds = Rounds([side.label for side in sides], workunits, [], seed=1)
    copies = {side.label: side.at_a_time for side in sides}
    round = 0
    while batches := rounds.schedule(round):
        for workunit, side in batches:
            for copy in range(copies[side]):
                seconds = 100 + len(rounds.runs) % 3 / 20
                run = Run(round, side, workunit, seconds, copy=copy, outputs={"out": "1"})
                rounds.runs.append(replace(run, **behave(run) or {}))
        rounds.review(round)
        round += 1
    setup = Setup("den", "Einstein@Home", "BRP7", gpu="RTX 3080")
    return worded(conclude(rounds, sides, setup), len(workunits))


def of_new(**changes):
    return lambda run: changes if run.side == "1.33" else None


def test_a_gain_is_worded_as_compare_would_with_cpu_time_and_energy():
    def behave(run):
        seconds = run.elapsed_s / (1.1 if run.side == "1.33" else 1)
        return {"elapsed_s": seconds, "cpu_s": seconds / 2, "energy_wh": seconds * 200 / 3600}

    result = simulated(behave)
    [each] = result
    assert each.headline.startswith("Yes: on your RTX 3080, BRP7 1.33 does 10 % more work a day")
    assert each.low < 1.1 < each.high and result.outputs_match and result.settled
    assert each.cpu_change.ratio == pytest.approx(1 / 1.1, rel=0.002)
    assert each.energy_change.ratio == pytest.approx(1.1, rel=0.002)
    assert each.baseline.tasks_per_kwh == pytest.approx(180, rel=0.002)
    assert each.baseline.watts == pytest.approx(200)
    post = result.render("bbcode")
    assert (
        "Tasks per kWh" in post
        and "The outputs are identical." in post
        and "den" not in post.split()
    )
    assert result.to_frame()["verdict"].tolist() == ["faster"]


def test_a_slow_first_run_favours_neither_side():
    result = simulated(
        lambda run: {"elapsed_s": 400} if (run.round, run.side) == (0, "1.32") else {}
    )
    assert result[0].verdict == "same" and result[0].baseline.elapsed.max < 101


def test_each_side_goes_first_once_in_two_rounds_and_the_order_is_random():
    firsts = {
        tuple(Rounds(["a", "b"], ["wu"], [], seed).schedule(round)[0][1] for round in (1, 2))
        for seed in range(20)
    }
    assert firsts == {("a", "b"), ("b", "a")}


def test_workunits_of_unlike_size_count_by_their_time():
    times = {("1.32", "s"): 10, ("1.33", "s"): 5, ("1.32", "l"): 990, ("1.33", "l"): 995}
    result = simulated(
        lambda run: {"elapsed_s": times[run.side, run.workunit] * run.elapsed_s / 100},
        workunits=("s", "l"),
    )
    assert result[0].verdict == "same"


@pytest.mark.parametrize(("ends", "gain"), [((125, 125), 1.6), ((100, 200), 1)])
def test_copies_that_only_queue_for_the_card_gain_nothing(ends, gain):
    sides = [BenchSide("1 at a time", "a"), BenchSide("2 at a time", "a", at_a_time=2)]
    [each] = simulated(
        lambda run: {"elapsed_s": ends[run.copy]} if run.side == "2 at a time" else {}, sides
    )
    assert each.factor == "concurrency" and each.speedup == pytest.approx(gain, rel=0.002)


@pytest.mark.parametrize(
    "failure",
    [
        {"outcome": RunOutcome.ERROR, "exit_code": 1, "outputs": {}},
        {"outputs": {}},
        {"outputs": {"-": "usage"}},
    ],
)
def test_a_side_that_gives_up_at_once_is_never_faster(failure):
    result = simulated(of_new(elapsed_s=1, **failure))
    [each] = result
    assert (each.verdict, each.speedup, each.candidate.failed) == ("unsure", None, 2)
    assert each.headline == "Failing: on your RTX 3080, BRP7 1.33 failed in 2 of 2 runs."
    assert result.outputs_match is None


def test_a_quick_run_that_leaves_only_its_log_has_failed():
    def behave(run):
        if run.side == "1.33":
            return {"elapsed_s": 1, "outputs": {"log": "2"}}
        return {"outputs": {"out": "1", "log": "1"}}

    assert "did not write out." in simulated(behave).notes[0]


def wrote(**files):
    starts = {name: (len(data), data[:4096]) for name, data in files.items()}
    return {"outputs": {name: repr(data) for name, data in files.items()}, "starts": starts}


ROWS = b"".join(b"%d\n" % row for row in range(3000))


@pytest.mark.parametrize(
    ("new_s", "output", "verdict"),
    [
        (80, b"", "unsure"),
        (80, ROWS[:100], "unsure"),
        (80, ROWS[:11000], "unsure"),
        (30, b"12:00:01\n" + ROWS[:4000], "unsure"),
        (30, ROWS[:-3], "faster"),
        (80, ROWS.replace(b"\n", b"")[:8000], "faster"),
        (100, ROWS[:100], "same"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_an_early_exit_with_a_part_of_the_output_is_no_gain(new_s, output, verdict):
    result = simulated(
        lambda run: of_new(elapsed_s=new_s, **wrote(out=output))(run) or wrote(out=ROWS)
    )
    assert result[0].verdict == verdict and result.outputs_match is False
    assert ("wrote only a part of out" in str(result)) == (verdict == "unsure")


def test_a_first_run_that_logs_its_compiling_fails_no_other():
    def behave(run):
        if (run.round, run.side) == (0, "1.32"):
            return {"elapsed_s": 400, **wrote(out=b"1", log=ROWS, kernels=b"1")}
        return wrote(out=b"1", log=b"")

    assert simulated(behave)[0].verdict == "same"


@pytest.mark.parametrize(
    ("output", "verdict"), [(b"42", "faster"), (b"started", "unsure"), (None, "unsure")]
)
def test_a_run_that_leaves_its_work_in_the_background_is_no_gain(output, verdict):
    new = of_new(elapsed_s=1, left_running=True, **wrote(**{"out": output} if output else {}))
    result = simulated(lambda run: new(run) or wrote(**{"out": b"42"} if output else {}))
    assert result[0].verdict == verdict
    assert ("were still running" in result.notes[0]) == (verdict == "unsure")


def test_two_launchers_get_no_verdict():
    assert simulated(lambda run: {"left_running": True, **wrote(out=b"")})[0].speedup is None


@pytest.mark.parametrize(
    ("failing", "new_s", "verdict"),
    [
        ("1.33", 80, "unsure"),
        ("1.33", 120, "slower"),
        ("1.32", 120, "unsure"),
        ("1.32", 80, "faster"),
    ],
)
def test_a_side_that_failed_once_does_not_win(failing, new_s, verdict):
    def behave(run):
        if (run.side, run.round) == (failing, 2):
            return {"outcome": RunOutcome.ERROR, "elapsed_s": 1}
        return of_new(elapsed_s=new_s)(run)

    [each] = simulated(behave)
    assert each.verdict == verdict and "failed in 1 of" in each.headline
    assert each.speed_change.ratio == pytest.approx(100 / new_s, rel=0.002)


def test_outputs_that_differ_or_vary():
    differing = simulated(of_new(outputs={"out": "2"}))
    assert differing.outputs_match is False and "may still validate" in str(differing)
    stamped = simulated(lambda run: {"outputs": {"out": "1", "log": f"{run.round}{run.side}"}})
    assert stamped.outputs_match is None and "Identical: out." in str(stamped)
    chatty = simulated(lambda run: {"outputs": {"out": "1", "-": run.side}})
    assert chatty.outputs_match is True
    assert simulated(lambda run: {"outputs": {"-": run.side}}).outputs_match is False
    assert simulated(lambda run: {"outputs": {}}).outputs_match is None


def test_power_is_that_of_the_one_busy_card():
    def card(address, load, watts):
        name = "NVIDIA GeForce RTX 3080"
        return [CardSample(name=name, pci_address=address, load=load, power_w=watts)] * 4

    assert busy_card(card("1", 99, 300) + card("2", 0, 20), Subject("a")) == ("RTX 3080", 300)
    both = card("1", 99, 300) + card("2", 99, 200)
    assert busy_card(both, Subject("a")) == (None, None)
    assert busy_card(both, Subject("a", gpu_pci_address="2"))[1] == 200
    assert busy_card(card("1", 0, 20), Subject("a")) == (None, None)


def test_arguments_are_split_as_each_system_does():
    line = r'-i "C:\Bob' + r"""'s files\in.dat" -o C:\out\ #1 """ + '""'
    expected = ["-i", r"C:\Bob's files\in.dat", "-o", "C:\\out\\", "#1", ""]
    assert split_arguments(line, windows=True) == expected
    assert split_arguments(r"-i 'a b' c\ d", windows=False) == ["-i", "a b", "c d"]


@pytest.mark.slow
def test_the_calibration_meets_its_targets():
    sys.path.insert(0, str(Path(__file__).parents[1] / "benchmarks"))
    from bench_calibration import CASES, calibrate

    gain = calibrate(CASES["3 % faster"], 400)
    assert gain["right in six"] >= 0.9 and gain["covered"] >= 0.95
    assert calibrate(CASES["identical"], 400)["wrong"] <= 0.01
    assert calibrate(CASES["identical, second run 3 % slower"], 30)["wrong"] == 0
