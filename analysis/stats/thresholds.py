"""Thresholds that several modules of the analysis use. docs/method.md says how.

Any other threshold is in the one module that uses it. A size is a natural logarithm unless its
name says otherwise: 0.05 is 5 %.
"""

from ...data.times import DAY

# ---- Significance, as z-scores

# For a test that is made once for a host.
SIGNIFICANT_Z = 3

# For a step in speed, which has already passed a scan that allows for multiple testing.
STEP_Z = 3.5

# For a finding that only widens an interval, where a false alarm costs little.
SUSPICIOUS_Z = 2

# ---- The verdict

# A smaller change is not worth a volunteer's trouble, and a warm afternoon can cause one.
MARGIN = 0.02

# Sides followed one another if, but for this share of each, one ended before the other began.
# Resends of the old version keep coming for a while.
STRAGGLERS = 0.1

# A note gives the reason once the model moves the ratio of the plain means by this much.
WORTH_EXPLAINING = 0.01

# A comparison has at most this many time bins.
MAX_TIME_BINS = 64

# A step, or CPU time, is tested on fewer. That is four times as quick, and nearly as precise.
QUICK_TIME_BINS = 32

# Times that are all equal were rounded. Real ones scatter by a per cent or so.
ROUNDED_SCATTER = 0.01

# A smaller relative variance is that of rounded times, or of the arithmetic.
NO_SCATTER = 1e-8

# ---- Outliers and bursts

# A task this many SDs from its neighbours, and at least this far, is an outlier.
OUTLIER_SDS, MIN_OUTLIER = 5, 0.15

# A slow period that is over within this time is something else using the card, such as a game.
LONGEST_BURST_S = 1.25 * DAY

# It must also have under this share of the tasks: one day out of two is not an interruption.
BRIEF_SHARE = 0.25

# ---- Equal work

# With no series in common, the spread between series can be estimated only from this many a side.
MIN_SERIES = 3

# Series count as shared if this many of each side's tasks are in them. A resend or two is too few.
MIN_SHARED_TASKS = 5

# A smaller jump in a task's size or credit is within the margin, whether it is real or not.
MIN_JUMP = 0.02

# Credit counts as fixed if it varies by less than this, for tasks of one size.
FIXED_CREDIT = 0.005

# ---- Setups

# A fact labels a group of tasks only if it is known for this share of them.
KNOWN_FOR_MOST = 0.5

# An overlap with another task for under this share of a task's time is a rounding error.
MIN_OVERLAP = 0.15

# A concurrency is a setting only if this many tasks show it. A task that was suspended for another
# seems to overlap with it, and gives one false count.
MIN_TASKS_AT_A_SETTING = 3

# A version has another number of threads if it keeps this many times the cores busy.
MORE_THREADS = 1.4

# A task keeps a core busy if its CPU time is this share of its run time.
BUSY_CORE = 0.9

# A card is ranked on a version or a setting only if it ran this many tasks of it, where it has so
# many. Fewer are a first try, or the tasks that were in progress at a change.
MIN_TASKS_TO_RANK = 8

# ---- Failures

# This many failures with no success among them are not chance.
MIN_FAILURES_FOR_A_VERDICT = 8

# A failure rate that was observed in fewer tasks than this is not applied to the rest.
MIN_WATCHED = 10

# ---- Steps

# A smaller step is lost in day-to-day variation, and a step needs this many tasks on each side.
MIN_STEP, MIN_TASKS_AT_A_LEVEL = 0.03, 5

# The speed before or after a point is taken from this many tasks.
REFERENCE_TASKS = 50

# Tasks further than this from a step add nothing to what is known of its size.
TASKS_BESIDE_A_STEP = 4000

# This many tasks at either end of a longer history are scanned one by one. The rest are scanned in
# as many blocks, which misses only periods that are under a thousandth of the whole.
TASKS_SCANNED_SINGLY = 10_000

# The setup before or after a step is what most of this many tasks have on record.
TASKS_BESIDE_A_RECORD = 20
