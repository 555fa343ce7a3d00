"""Merge findings that have the same cause on several cards, hosts or app versions."""

from collections import defaultdict
from collections.abc import Hashable, Iterable
from dataclasses import replace

from ....util.words import count, joined, listing
from ...explain.results import Finding, Topic

_MOST_NAMED = 4

# Two findings that each have their own figures and dates are clearer apart.
_LEAST_WITH_FIGURES = 3


def like_findings(findings: list[Finding]) -> list[list[Finding]]:
    """Partition the findings by cause. Each group takes the place of its first member."""
    by_cause: dict[Hashable, list[Finding]] = defaultdict(list)
    for each in findings:
        by_cause[_cause(each)].append(each)
    groups = []
    for each in findings:
        group = by_cause[_cause(each)]
        if not _is_worth_merging(group):
            groups.append([each])
        elif each is group[0]:
            groups.append(group)
    return groups


def merged(group: list[Finding]) -> Finding:
    """Return one finding for a group. Its evidence holds every member's message and evidence."""
    first, topics = group[0], _topics(group)
    if len(group) == 1:
        return first
    tasks, topic = sum(each.tasks for each in group), topics[0]
    hosts = _hosts(topics)
    if topic.counts_tasks:
        apps = _some(each.app for each in topics if each.app)
        subject = joined(count(tasks, "task"), apps and f"of {apps}", f"on {hosts}")
        message = f"{subject}: {topic.summary}"
    else:
        subject = f"{count(_places(topics), 'card')} in {hosts}" if topic.card else hosts
        example = f"For example: {first.message}" if topic.has_figures else None
        message = joined(f"{subject} {topic.summary}", example)
    evidence = [line for each in group for line in (each.message, *each.evidence)]
    subjects = [each for finding in group for each in finding.subjects]
    return replace(first, message=message, evidence=evidence, tasks=tasks, subjects=subjects)


def _cause(finding: Finding) -> Hashable:
    if (topic := finding.topic) is None:
        return id(finding)
    key = topic.key or topic.summary
    return finding.code, finding.severity, finding.has_passed, finding.advice, key, not topic.card


def _is_worth_merging(group: list[Finding]) -> bool:
    if len(group) == 1:
        return False
    first, *_ = topics = _topics(group)
    least = _LEAST_WITH_FIGURES if first.has_figures else 2
    return first.counts_tasks or _places(topics) >= least


def _topics(group: list[Finding]) -> list[Topic]:
    return [each.topic for each in group if each.topic]


def _places(topics: list[Topic]) -> int:
    return len({(each.host, each.card) for each in topics})


def _hosts(topics: list[Topic]) -> str:
    hosts = sorted({each.host for each in topics})
    return hosts[0] if len(hosts) == 1 else f"{count(len(hosts), 'computer')} ({_some(hosts)})"


def _some(names: Iterable[str]) -> str:
    return listing(list(dict.fromkeys(names)), _MOST_NAMED)
