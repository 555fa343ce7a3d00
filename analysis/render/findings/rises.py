"""Word the findings on many hosts: a rise in failures, and single hosts that are broken."""

from ....advice import Action, advise
from ....data.factors import Factor
from ....data.names import UNKNOWN
from ....util.words import count, date_of, joined, listing
from ...explain import codes
from ...explain.results import (
    BrokenHosts,
    CommonError,
    FailureRise,
    Finding,
    FindingCode,
    Findings,
    Subject,
    Tally,
)
from ...summary.crowd import Crowd
from ..crowds import only_own
from ..setups import app_name
from .tasks import LONGEST_QUOTE, exit_code

_MOST_NAMED, _MOST_CITED = 3, 20
_HOW_MANY = {1.0: "", 0.6: "Only about half", 0.3: "Only about a third", 0.1: "Only a few"}


def group_name(group: dict[str, str]) -> str:
    """Name a group, such as "driver 472.12" or "AMD on Linux"."""
    cards = next((group[key] for key in ("vendor", "architecture", "gpu") if key in group), None)
    if plan_class := group.get("plan_class"):
        cards = f"plan class {plan_class}"
    driver = group.get(Factor.DRIVER)
    if driver and driver != "CPU":
        driver = f"driver {driver}"
    return joined(joined(cards, driver, by=" with "), group.get(Factor.OS), by=" on ")


def _rate(tally: Tally) -> str:
    return f"{100 * tally.rate:.1f} %"


def _of(tally: Tally) -> str:
    return f"{tally.lost:,} of {count(tally.tasks, 'task')} on {count(tally.hosts, 'host')}"


def rise(found: FailureRise) -> Finding:
    """Word the finding that failures rose in a group of hosts, or on all."""
    what = "invalid results" if found.is_invalid else "errors"
    app = "" if found.app == UNKNOWN else app_name(found.app, found.app_title)
    if found.since is None:
        change, baseline = f"with {joined(app, found.versions[0])}", f"with {found.baseline}"
    else:
        change = joined(app and f"in {app}", f"since about {date_of(found.since)}")
        baseline = "before"
    hosts = count(found.after.hosts, "host")
    if found.group:
        opening = f"{group_name(found.group)} accounts for a rise in {what} {change}"
        opening, whose = opening[0].upper() + opening[1:], f"its {hosts}"
    elif found.hosts_affected < 1:
        opening = f"{what.capitalize()} rose {change}, and no card, driver or system stands out"
        whose = hosts + " in no named group" * bool(found.others.tasks)
    elif found.others.tasks:
        opening, whose = f"On the other hosts too, {what} rose {change}", f"those {hosts}"
    else:
        opening = (
            f"{what.capitalize()} rose everywhere {change}, whatever the card, driver or system"
        )
        whose = hosts
    verb = "are invalid" if found.is_invalid else "fail"
    against = [f"{_rate(found.before)} {baseline}"] if found.before.tasks else []
    if found.group and found.others.tasks:
        against.append(f"{_rate(found.others)} on the other {count(found.others.hosts, 'host')}")
    few = _HOW_MANY[found.hosts_affected]
    message = joined(
        f"{opening}: on {whose}, {_rate(found.after)} of tasks {verb}"
        + (f", against {listing(against)}." if against else "."),
        few and f"{few} of these hosts are affected, such as {listing(found.hosts[:_MOST_NAMED])}.",
        _error(found.error, found.after.lost) if found.error else "",
        "The latest tasks are back to normal." if found.has_passed else "",
    )
    evidence = [
        f"{change}: {_of(found.after)}",
        f"{baseline}: {_of(found.before)}",
        *(f"these are also all the hosts of {group_name(each)}" for each in found.aliases),
        f"most were lost on {listing(found.hosts[:_MOST_NAMED])}",
    ]
    subjects = [
        Subject(host, app=found.app, outcome="invalid" if found.is_invalid else "error")
        for host in found.hosts[:_MOST_NAMED]
    ]
    return Finding(
        FindingCode.FAILURES_ROSE,
        "error",
        message,
        evidence,
        _advice(found),
        found.after.lost,
        found.has_passed,
        group=found.group,
        subjects=subjects,
    )


def _error(error: CommonError, lost: int) -> str:
    meaning = codes.of_error_line(error.line or "")
    meaning = meaning or (codes.of_task_exit(error.exit_code, None) if error.exit_code else None)
    code = f"exit code {exit_code(error.exit_code)}" if error.exit_code else None
    what = joined(error.line and f'"{error.line[:LONGEST_QUOTE]}"', code, by=", with ")
    text = f"The commonest error, in {error.tasks:,} of {lost:,}, is {what}"
    return joined(text, meaning and meaning.text, by=": ").removesuffix(".") + "."


def _advice(found: FailureRise) -> str:
    if found.since is not None:
        suspect = "a driver or a system update" if found.group else "a new batch of work"
        return f"No new version accounts for it. Look for what changed then, such as {suspect}."
    where = " on these hosts" if found.group else ""
    return f"Use {found.baseline}{where} until {found.versions[0]} is fixed."


def broken(found: BrokenHosts) -> Finding:
    """Word the finding on hosts that lose many tasks, each for a reason of its own."""
    names = list(dict.fromkeys(each.host for each in found.hosts))
    shown = names[:_MOST_NAMED] + [f"{len(names) - _MOST_NAMED:,} more"] * (
        len(names) > _MOST_NAMED
    )
    lost = sum(each.tally.lost for each in found.hosts)
    message = (
        f"{count(len(names), 'host')} lost far more tasks than the others, {lost:,} in all: "
        f"{listing(shown)}."
    )
    evidence = [
        f"{each.host}: {each.tally.lost:,} of {count(each.tally.tasks, 'task')} "
        + ("were invalid" if each.is_invalid else "failed")
        for each in found.hosts[:_MOST_CITED]
    ]
    return Finding(
        FindingCode.BROKEN_HOSTS,
        "warning",
        message,
        evidence,
        advise(Action.EXPLAIN_HOST) + ".",
        lost,
        subjects=[Subject(name, outcome="failed") for name in names[:_MOST_NAMED]],
    )


def of_a_crowd(
    crowd: Crowd, found: tuple[list[FailureRise], BrokenHosts] | None, own: Findings | None
) -> Findings:
    """The findings on a whole project, and then those on the user's own computers."""
    rises, hosts = found or ([], BrokenHosts([]))
    findings = [*map(rise, rises), *([broken(hosts)] if hosts.hosts else [])]
    notes = [only_own(crowd, "slowdowns and other faults are")]
    minor = notes[:]
    if found is None:
        notes.insert(0, "Too few of these hosts record their failures to look for a rise.")
    elif not rises:
        everyone = count(crowd.hosts, "host")
        notes.insert(
            0, f"No group of the {everyone} shows a clear rise in errors or invalid results."
        )
    return Findings(findings + (own.findings if own else []), notes, found is not None, minor)
