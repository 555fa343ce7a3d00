"""Lay out `compare --pool`: one table with a row for each group, and its footnotes."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from ...advice import Action, advise
from ...data.factors import Factor, spec
from ...data.names import UNKNOWN as NO_NAME
from ...util.words import count, date_of, joined, listing
from ..cohorts.project import MANY_HOSTS
from ..cohorts.published import is_published
from ..compare.pools import has_failing_hosts
from ..compare.results import Comparison, Comparisons, Pool
from ..stats.change import Change
from . import published_notes, thread_table
from .document import Block, Brief, Bullets, Details, MinorNote, Paragraph, Table
from .figures import UNKNOWN, interval, signed
from .headlines import SETTLED
from .setups import app_of
from .short_form import by_change
from .side_tables import counting, has_one_wattage

# More sentences than these would push the table out of sight, in the short and the full form.
_FEW_HEADLINES, _MOST_HEADLINES = 3, 6
_MOST_ROWS = 20  # of the short form

_TITLES = {"architecture": "Cards", "vendor": "Make"}


class _EarlierLosses(str):
    """A footnote that a table with the rates before and after does not need."""


def lay_out(result: Comparisons, answers: list[Comparison]) -> Iterator[Block]:
    """Lay out the groups, which are given newest version first, and worst news first in that."""
    groups = [(each, each.pool) for each in answers if each.pool]
    if not groups:
        return
    date = _date(answers[0], result)
    yield Brief(_few_headlines(answers, date))
    yield Details(_headlines(answers[:_MOST_HEADLINES], date))
    if len(groups) > _MOST_ROWS:
        yield Brief(_worst_rows(groups))
        yield Details([_table(groups)])
    else:
        yield _table(groups)
    yield Bullets(list(_footnotes(groups)))


def _worst_rows(groups: list[tuple[Comparison, Pool]]) -> Iterator[Block]:
    yield _table(groups[:_MOST_ROWS])
    rest = [pool for _, pool in groups[_MOST_ROWS:]]
    rose = sum(pool.failures_rose for pool in rest)
    among = f"; failures rose in {rose} of them" if rose else ""
    yield Paragraph(advise(Action.MORE_DETAILS) + f" {count(len(rest), 'more group')}{among}.")


def are_of_many_hosts(answers: Sequence[Comparison]) -> bool:
    """Whether these are groups of a project's hosts, whose failures are best given as rates."""
    groups = [each.pool for each in answers if each.pool]
    if len(groups) < len(answers) or any(each.published for each in answers):
        return False
    is_a_project = any(pool.control_hosts is not None for pool in groups)
    return is_a_project or sum(pool.hosts for pool in groups) >= MANY_HOSTS


def in_one_sentence(answers: list[Comparison]) -> str:
    """Sum up the newest change. Failures come first, and their groups are no part of a gain."""
    newest = by_change(answers)[0]
    rose = [each for each in newest if each.pool and each.pool.failures_rose]
    rest = [each for each in newest if not (each.pool and each.pool.failures_rose)]
    if len(newest) == 1 or not rose:
        return thread_table.headline(newest) if newest[1:] else newest[0].headline
    worst = rose[0]
    assert worst.pool
    old, new = thread_table.side_labels(worst)
    before, after = (side.bad / (side.ended or 1) for side in (worst.baseline, worst.candidate))
    against = f", against {100 * before:.1f} % with {old}" if worst.baseline.ended else ""
    where = f"{len(rose)} of {len(newest)} groups. The worst is " if rose[1:] else ""
    app = None if worst.setup["app"] == NO_NAME else app_of(worst.setup)
    text = (
        f"More failures: {joined(app, new)} loses more tasks on {where}{name_of(worst.pool)}: "
        f"{100 * after:.1f} %{against}."
    )
    sizes = sorted(each.speedup for each in rest if each.speedup and each.verdict in SETTLED)
    if not sizes:
        return text
    span = " to ".join(dict.fromkeys(map(signed, (sizes[0], sizes[-1]))))
    return f"{text} On {count(len(sizes), 'other group')}, work a day changes by {span}."


def _headlines(answers: list[Comparison], date: str = "") -> Iterator[Block]:
    for each in answers:
        yield Paragraph(joined(each.headline, date if each is answers[0] else ""), each.verdict)


def _few_headlines(answers: list[Comparison], date: str) -> Iterator[Block]:
    """Sum up many groups in one sentence on the newest change, and name those that fail."""
    newest = by_change(answers)[0]
    if (len(answers) <= _FEW_HEADLINES and not are_of_many_hosts(answers)) or len(newest) == 1:
        yield from _headlines(answers[:_FEW_HEADLINES], date)
        return
    rose = [each for each in newest if each.pool and each.pool.failures_rose]
    kind = "slower" if rose else thread_table.kind(newest)
    yield Paragraph(joined(in_one_sentence(answers), date), kind)
    failing = [each for each in answers if each.pool and has_failing_hosts(each.pool)]
    yield from _headlines([each for each in failing if each not in rose][:_FEW_HEADLINES])


def _date(each: Comparison, result: Comparisons) -> str:
    """Say when the candidate version first ran, on any host."""
    if each.factor != Factor.VERSION or not each.levels[1]:
        return ""
    version = each.setup["project"], each.setup["app"], each.levels[1][0]
    starts = [
        float(cohort.timings.at[0])
        for cohort in result.cohorts
        if (cohort.setup.project, cohort.setup.app, cohort.setup.version) == version
        and not is_published(cohort)
        and len(cohort.timings)
        and cohort.timings.all_dated
    ]
    starts += [each.pool.began_at] if each.pool and each.pool.began_at else []
    return f"Its tasks date from {date_of(min(starts))}." if starts else ""


def name_of(pool: Pool) -> str:
    """Name a pool's group."""
    levels = pool.levels.items()
    names = (
        f"driver {name}" if key == Factor.DRIVER and name != "CPU" else name for key, name in levels
    )
    return ", ".join(dict.fromkeys(names))


def changes(answers: list[Comparison]) -> list[str]:
    """Name each row's change, in as few words as tell the changes apart."""
    has_several_apps = len({each.setup["app"] for each in answers}) > 1

    def change(each: Comparison, in_brief: bool) -> str:
        labels = [each.baseline.label, each.candidate.label]
        if each.factor == Factor.VERSION and in_brief and None not in each.levels:
            labels = [number for number, _ in each.levels]
        app = app_of(each.setup) if has_several_apps else None
        on_cpu = "on the CPU" if each.setup["resource"] == "cpu" else None
        return joined(
            app, labels[1] if each.factor == Factor.PERIOD else " to ".join(labels), on_cpu
        )

    brief, whole = ([change(each, in_brief) for each in answers] for in_brief in (True, False))
    return brief if len(set(brief)) == len(set(whole)) else whole


def _table(groups: list[tuple[Comparison, Pool]]) -> Table:
    columns = {
        _TITLES.get(key, spec(key).title): [pool.levels[key] for _, pool in groups]
        for key in groups[0][1].levels
    }
    compared = changes([each for each, _ in groups])
    if len(set(compared)) > 1:
        columns["Compared"] = compared
    words = len(columns)
    columns["Hosts"] = [f"{pool.hosts:,}" for _, pool in groups]
    of_time = thread_table.are_of_run_time([each for each, _ in groups])
    columns["Run time" if of_time else "Work a day"] = [_size(each, of_time) for each, _ in groups]
    columns["95 % interval"] = [_interval(each, of_time) for each, _ in groups]
    if any(each.energy_change and not has_one_wattage(each) for each, _ in groups):
        columns["Per kWh"] = [
            signed(each.energy_change.ratio) if each.energy_change else UNKNOWN
            for each, _ in groups
        ]
    if are_of_many_hosts([each for each, _ in groups]):
        pools = [pool for _, pool in groups]
        columns["Errors"] = [
            _rates(each.error_rate_before, each.error_rate_after) for each in pools
        ]
        columns["Invalid"] = [
            _rates(each.invalid_rate_before, each.invalid_rate_after) for each in pools
        ]
        return Table.of_columns(columns, words)
    columns["Errors"] = [_errors(pool) for _, pool in groups]
    columns["Invalid"] = [_invalid(pool) for _, pool in groups]
    return Table.of_columns(columns, words)


def _size(each: Comparison, of_time: bool) -> str:
    if each.speedup is None:
        return "all failed" if each.only_fails else UNKNOWN
    return signed(1 / each.speedup if of_time else each.speedup)


def _interval(each: Comparison, of_time: bool) -> str:
    if each.verdict == "confounded":
        return "can't tell"
    if of_time and each.speedup and each.low and each.high:
        return interval(Change(1 / each.speedup, 1 / each.high, 1 / each.low))
    return interval(each.change)


def _rates(*rates: float | None) -> str:
    return " to ".join(UNKNOWN if rate is None else f"{100 * rate:.1f}" for rate in rates) + " %"


def _errors(pool: Pool) -> str:
    cell = _share(pool.failed, pool.tasks) if pool.failed or pool.failures_seen else "not seen"
    return counting(cell, pool, errors=True, invalid=False)


def _invalid(pool: Pool) -> str:
    cell = _share(pool.invalid, pool.validated) if pool.validated else UNKNOWN
    return counting(cell, pool, errors=False, invalid=True)


def _share(part: int, whole: int) -> str:
    """Format '4 of 261', or only the part if published rows don't give the whole."""
    return f"{part:,} of {whole:,}" if 0 < part <= whole else f"{part:,}"


def _footnotes(groups: list[tuple[Comparison, Pool]]) -> Iterator[str]:
    """Yield the pool's footnotes. One that is true of several groups is given once."""
    compared = changes([each for each, _ in groups])
    candidate = "the later side" if len(set(compared)) > 1 else groups[0][0].candidate.label
    has_rates = are_of_many_hosts([each for each, _ in groups])
    counted = "before and after" if has_rates else f"those of {candidate}"
    if len(groups) > 1 and any(pool.failures_rose for _, pool in groups):
        yield (advise(Action.EXPLAIN) + " looks for what the hosts that fail have in common.")
    if groups[0][1].control_hosts is not None:
        yield from _about_a_project(groups)
        return
    yield (
        MinorNote(
            "Each change is measured within hosts, and each host has one vote. Errors and invalid "
            f"results are {counted}."
        )
    )
    if len(groups) > 1 and groups[0][1].by in (Factor.OS, Factor.DRIVER):
        yield (
            "The groups may differ in their cards too, which "
            + advise(Action.POOL, factor="architecture")
            + " shows."
        )
    is_named_twice = len({pool.group for _, pool in groups}) < len(groups)
    named = defaultdict(list)
    for (each, pool), change in zip(groups, compared, strict=True):
        name = f"{name_of(pool)} ({change})" if is_named_twice else name_of(pool)
        for note in each.notes:
            if not (has_rates and isinstance(note, _EarlierLosses)):
                named[note].append(name)
    for note, names in named.items():
        # The note's type says whether it is minor.
        yield note if len(names) == len(groups) else type(note)(f"{listing(names)}: " + note)


def _about_a_project(groups: list[tuple[Comparison, Pool]]) -> Iterator[str]:
    controls = count(groups[0][1].control_hosts or 0, "host")
    is_paired = any(each.paired_workunits for each, _ in groups)
    work = "paired on the same workunits" if is_paired else "on work sent at the same time"
    yield f"Run times are compared within hosts, {work}. As controls, {controls} did not change."
    yield MinorNote("Each host has one vote. Errors and invalid results are before and after.")
    if left_out := sum(pool.confounded_hosts for _, pool in groups):
        yield (
            f"The changes leave out {count(left_out, 'host')} whose setup changed too, or whose "
            "speed jumped unlike that of similar hosts, as with a new card or more tasks at a time."
        )


def about_hosts(each: Comparison, pool: Pool) -> Iterator[str]:
    """Yield one group's footnotes."""
    if each.paired_workunits:
        yield MinorNote(f"This is paired, on {count(each.paired_workunits, 'workunit')}.")
    if pool.hosts == 1:
        yield MinorNote("This is one host's result alone. Other hosts may differ.")
    elif pool.least and pool.most and len(each.host_speedups) > 1:
        yield MinorNote(
            f"The hosts' own results run from {signed(pool.least)} to {signed(pool.most)}."
        )
    if pool.failing_hosts and each.speedup:
        hosts = count(pool.failing_hosts, "host")
        yield f"The change leaves out {hosts} on which every task failed."
    if pool.confounded_hosts and each.verdict != "confounded":
        yield (
            f"The change leaves out {count(pool.confounded_hosts, 'host')} on which something "
            "else changed too."
        )
    if (old := each.baseline).bad:
        lost = _share(old.bad, old.ended)
        yield _EarlierLosses(f"With {old.label}, {lost} failed or were invalid.")
    if each.published:
        yield published_notes.about_a_pool(each)
    if each.hosts_disagree and each.speedup:
        yield "The hosts differ by more than their own noise, so yours may not get the mean."
    if each.energy_change and pool.metered_hosts < len(each.host_speedups):
        yield (
            f"Energy is known for only {count(pool.metered_hosts, 'host')}. The others' draw is "
            "taken to have changed alike."
        )
    if each.speedup and not (each.baseline.failures_seen and each.candidate.failures_seen):
        why = ", or they published none" if each.published else ""
        yield f"Failures are unknown on some of these hosts: their files list only successes{why}."
