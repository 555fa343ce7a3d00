"""SQL that tests whether a task's sources contradict each other on its run time.

Each source allows a range of times, by its precision and its habits. Ranges that don't meet
contradict each other. NULL is an open end.
"""

from ....data.names import SINCE_RESTART

# A smaller difference could not move a verdict.
_SHARE_ALLOWED = 0.02
# Some sources cut times to whole seconds, and the client collects ended tasks one a second.
_SECONDS_ALLOWED = 5
# Some languages stamp an event log to the minute.
_STAMPS_ALLOWED_S = 60
# A default log does not show a restart. It comes within this of the client's start or resumption.
_RESTART_ALLOWED_S = 30
# Someone who types a time rounds it to one of these, in seconds. 360 is a tenth of an hour.
_ROUND_STEPS = (3600, 1800, 1000, 900, 600, 360, 300, 100, 60, 36, 10, 6)
_SUMMER_TIME_S = 3600

# These all pass on the client's own timer.
_CLIENT_TIMER = """source IN
    ('job log', 'watch', 'client state', 'old results', 'boinccmd', 'boinctasks')"""
_FROM_SITE = "source IN ('site list', 'site page', 'site status', 'workunit page', 'server')"
_IS_FINAL = "outcome IS DISTINCT FROM 'unfinished'"
_GIVES_A_TIME = f"elapsed_s > 0 AND ({_CLIENT_TIMER} OR {_FROM_SITE} OR source = 'table')"

_ROUNDED_TO = "CASE {} ELSE 1 END".format(
    " ".join(f"WHEN round(elapsed_s, 3) % {step} = 0 THEN {step}" for step in _ROUND_STEPS)
)

# A site raises a run time to the CPU time. A task that still runs gives a least time too.
_AT_LEAST = f"""max(CASE
    WHEN {_FROM_SITE} AND abs(elapsed_s - cpu_s) <= 1 THEN NULL
    WHEN source = 'table' THEN elapsed_s - {_ROUNDED_TO} / 2
    ELSE elapsed_s END) FILTER ({_GIVES_A_TIME})"""

# A site cuts a run time to the whole seconds for which the task was out. A sheet may round down.
_AT_MOST = f"""min(CASE
    WHEN {_FROM_SITE} AND elapsed_s % 1 = 0 THEN NULL
    WHEN source = 'table' THEN elapsed_s + {_ROUNDED_TO}
    ELSE elapsed_s END) FILTER ({_GIVES_A_TIME} AND {_IS_FINAL})"""

# A source that differs from itself has been corrected.
_HAS_TWO_SOURCES = f"min(source) FILTER ({_GIVES_A_TIME}) != max(source) FILTER ({_GIVES_A_TIME})"

_RANGES_DO_NOT_MEET = f"""{_HAS_TWO_SOURCES}
    AND {_AT_LEAST} > {_AT_MOST} * {1 + _SHARE_ALLOWED} + {_SECONDS_ALLOWED}"""

# The span from start to end in an event log can rightly exceed the timer by any amount: the
# computer may have slept, or run something else. It is shorter only if the log was read in a zone
# that lacks the autumn's extra hour.
_SPAN = "max(finished_at - started_at) FILTER (source = 'event log' AND finished_at >= started_at)"
_LONGER_THAN_THE_LOG_ALLOWS = f"""
    {_AT_LEAST} > {_SPAN} * {1 + _SHARE_ALLOWED} + {_STAMPS_ALLOWED_S}
    AND abs({_AT_LEAST} - {_SPAN} - {_SUMMER_TIME_S}) > {_STAMPS_ALLOWED_S}"""

# So a timer that fell short is known by another sign: it shows just the time since the last
# restart, though the log saw the task run before that.
_TIMER = f"arg_max(elapsed_s, (trust, elapsed_s)) FILTER ({_GIVES_A_TIME} AND {_IS_FINAL})"
_SINCE_RESTART = f"max(elapsed_s) FILTER (source = '{SINCE_RESTART}')"
_TIMER_BEGAN_AGAIN = f"abs({_TIMER} - {_SINCE_RESTART}) <= {_RESTART_ALLOWED_S}"

TIMES_CONTRADICT = (
    f"({_RANGES_DO_NOT_MEET}) OR ({_LONGER_THAN_THE_LOG_ALLOWS}) OR ({_TIMER_BEGAN_AGAIN})"
)
