"""Turn a diagnosis into sorted findings, and lay out the output of `explain`."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any

from ....advice import Action, advise
from ....util.words import count
from ...explain import results as found
from ...explain.results import Coverage, Diagnosis, Finding, FindingCode, Findings, Problem
from ...timeline.results import Drift
from ..document import Block, Brief, Bullets, Details, Paragraph
from . import cards, failures, rises, slowdowns, subjects, tasks
from .current import current_and_other
from .groups import like_findings, merged
from .tasks import Locate

_WORST_FIRST = ("error", "warning", "info")
_MOST_NAMED = 5
_MOST_IN_BRIEF = 5
_LEADS = {"error": "Problem", "warning": "Worth a look", "info": "For information"}

# The functions that word each type of problem, apart from the two that cite the user's files.
_WORDING: dict[type, Callable[[Any], Finding]] = {
    found.LoggedErrors: tasks.logged,
    found.UnevenFailures: failures.uneven,
    found.HungTasks: failures.hung,
    found.DriverFaults: failures.driver_faults,
    found.Slowdown: slowdowns.sudden,
    Drift: slowdowns.gradual,
    found.MissingGpu: cards.missing,
    found.IdleCard: cards.idle,
    found.UnderusedCard: cards.underused,
    found.NarrowLink: cards.narrow_link,
}


def worded(diagnosis: Diagnosis, locate: Locate = tasks.nowhere) -> Findings:
    """Return the findings: current troubles first, then the rest, with like ones merged."""
    pairs = [(problem, _finding(problem, locate)) for problem in diagnosis.problems]
    current, other = current_and_other(diagnosis.farm, pairs)
    groups = like_findings(current + sorted(other, key=_order))
    current_ids = set(map(id, current))
    findings = [merged(group) for group in groups if id(group[0]) in current_ids]
    findings += sorted(map(merged, groups[len(findings) :]), key=_order)
    findings = sorted([*map(rises.rise, diagnosis.rises), *findings], key=_is_a_past_rise)

    coverage = diagnosis.coverage
    minor = list(_about_cores(coverage))
    notes = [
        *_not_recognised(coverage, locate),
        *_about_gpu_jobs(coverage),
        *minor,
        *_blind_spots(coverage),
    ]
    recognised = coverage.has_hardware or coverage.tasks > len(coverage.blank_texts)
    return Findings(findings, notes, recognised, minor)


def of_one_task(troubles: list[found.TroubledTasks]) -> Findings:
    """Return the findings on a single task's exit code and stderr."""
    return Findings(sorted((_finding(each, tasks.nowhere) for each in troubles), key=_order))


def _finding(problem: Problem, locate: Locate) -> Finding:
    if isinstance(problem, found.TroubledTasks):
        finding = tasks.troubled(problem, locate)
    elif isinstance(problem, found.RanOnCpu):
        finding = cards.ran_on_cpu(problem, locate)
    else:
        finding = _WORDING[type(problem)](problem)
    return replace(finding, subjects=subjects.of_problem(problem))


def _is_a_past_rise(finding: Finding) -> bool:
    return finding.code is FindingCode.FAILURES_ROSE and finding.has_passed


def _order(finding: Finding) -> tuple[bool, bool, int, bool, int]:
    """Sort key: current problems, then earlier ones, then what is only for information."""
    is_harmless = finding.code is FindingCode.HARMLESS_MESSAGE
    severity = _WORST_FIRST.index(finding.severity)
    return finding.severity == "info", finding.has_passed, severity, is_harmless, -finding.tasks


def _not_recognised(coverage: Coverage, locate: Locate) -> Iterator[str]:
    places = [locate(name, None, None, None) or name for name in coverage.blank_texts]
    if not places:
        return
    if more := places[_MOST_NAMED:]:
        places[_MOST_NAMED:] = [f"{len(more):,} more"]
    yield (
        f"Nothing was recognised in {', '.join(places)}, so that says nothing of how a task went. "
        "For a task's log, copy all of 'Stderr output' from its page on the project's site."
    )


def _about_gpu_jobs(coverage: Coverage) -> Iterator[str]:
    if coverage.jobs_with_gpu_unproven:
        jobs = count(coverage.jobs_with_gpu_unproven, "job")
        yield f"{jobs} asked for a GPU, but the files can't tell whether it was used."


def _about_cores(coverage: Coverage) -> Iterator[str]:
    if not coverage.jobs_with_ppn:
        return
    text = (
        "ppn counts slots that were asked for, not cores that ran. "
        "Busy cores are CPU time divided by elapsed."
    )
    if coverage.busy_cores is not None:
        text += f" Where both are known, {coverage.busy_cores:.1f} cores were busy on average."
    if coverage.jobs_with_ppn_untimed:
        jobs = count(coverage.jobs_with_ppn_untimed, "job")
        text += f" The files can't tell this for {jobs}, having no CPU time."
    yield text


def _blind_spots(coverage: Coverage) -> Iterator[str]:
    if not coverage.tasks:
        yield (
            "There are no tasks to look at. "
            + advise(Action.IMPORT)
            + ", or "
            + advise(Action.EXPLAIN_FILE)
        )
    elif coverage.only_in_a_job_log == coverage.tasks:
        yield (
            "A job log lists only successes, so failures can't be seen here. "
            "The project's task list pages show them."
        )
    if coverage.truncated_logs:
        logs = count(coverage.truncated_logs, "log")
        yield f"Part of {logs} is missing, so an earlier error or restart may have been lost."


def laid_out(result: Findings) -> Iterator[Block]:
    """Yield the blocks of `explain`. The short form has the first findings, without evidence."""
    if result.recognised and not result.findings:
        yield Paragraph("Nothing was found wrong.")
    yield Brief(list(_brief(result)))
    yield Details(list(_in_full(result)))


def _brief(result: Findings) -> Iterator[Block]:
    for each in result.findings[:_MOST_IN_BRIEF]:
        yield _statement(each)
        if not each.has_passed:
            yield Bullets(_to_try(each))
    if rest := result.findings[_MOST_IN_BRIEF:]:
        problems = sum(each.severity != "info" and not each.has_passed for each in rest)
        among_them = f", including {count(problems, 'current problem')}" if problems else ""
        yield Paragraph(
            advise(Action.MORE_DETAILS) + f" {count(len(rest), 'more finding')}{among_them}."
        )
    yield from (Paragraph(note) for note in result.notes if note not in result.minor_notes)


def _in_full(result: Findings) -> Iterator[Block]:
    for each in result.findings:
        yield _statement(each)
        yield Bullets(each.evidence + _to_try(each))
    yield from map(Paragraph, result.notes)


def _statement(finding: Finding) -> Paragraph:
    lead = "Harmless" if finding.code == FindingCode.HARMLESS_MESSAGE else _LEADS[finding.severity]
    if finding.has_passed and finding.severity != "info":
        lead = "Earlier problem"
    return Paragraph(f"{lead} ({finding.code}): {finding.message}", finding.severity)


def _to_try(finding: Finding) -> list[str]:
    return ["To try: " + finding.advice] if finding.advice else []
