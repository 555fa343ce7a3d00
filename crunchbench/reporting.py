"""`report`: every question is asked of the same tasks, and the answers become one page."""

from pathlib import Path

from .analysis.cohorts.selected import Selected
from .analysis.cohorts.setup import factors_of
from .analysis.compare.answering import compare
from .analysis.compare.results import Question
from .analysis.explain.gaps import gaps_in
from .analysis.render import report, steps, summary, verdicts
from .analysis.render.findings import diagnosis
from .analysis.summary.setups import summarise
from .analysis.timeline.tracing import trace
from .arguments import Wanted
from .errors import CrunchbenchError
from .explaining import diagnosis as diagnosed
from .progress import Progress
from .querying import selected


def write(path: Path, about: Wanted, output: Path, progress: Progress) -> None:
    with selected(path, about) as (db, selection):
        tasks, gaps = Selected.read(db, selection), gaps_in(db, selection)
    answers = {}
    for factor in factors_of(cohort.setup for cohort in tasks.cohorts):
        progress(f"Comparing by {factor}")
        answers[factor] = verdicts.worded(compare(tasks, Question(factor)))
    timeline = steps.worded(trace(tasks.families))
    findings = diagnosis.worded(diagnosed(path, about, timeline.tracks))
    contents = report.Contents(answers, summary.worded(summarise(tasks)), timeline, findings, gaps)
    page = report.page(contents, progress)
    try:
        output.write_text(page, encoding="utf-8")
    except OSError as error:
        raise CrunchbenchError(
            f"Can't write {output}: {error.strerror}. Name a file in a folder that exists."
        ) from None
