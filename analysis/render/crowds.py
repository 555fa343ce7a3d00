"""What to say where there are too many hosts to answer for each."""

from ...advice import Action, advise
from ...util.words import count
from ..summary.crowd import Crowd

FOR_ALL = (
    advise(Action.COMPARE) + " and " + advise(Action.EXPLAIN) + " answer for all hosts together."
)


def only_own(crowd: Crowd, what: str) -> str:
    """Say that `what` is worked out only for the user's computers, or for a named one."""
    hosts = count(crowd.hosts - len(crowd.own_hosts), "host")
    return (
        f"With {hosts} of a whole project, {what} looked for only on your own computers, or on "
        f"one that you choose."
    )


def none_is_own(crowd: Crowd) -> str:
    """The answer to a question about the user's computers, if there are only a project's."""
    return (
        f"This is about your own computers, and these {crowd.tasks:,} tasks are from a "
        f"project's {count(crowd.hosts, 'host')}. " + FOR_ALL
    )
