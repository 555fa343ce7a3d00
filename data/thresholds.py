"""Every threshold behind a verdict, with its reason. docs/method.md says how they are used.

The store counts slots and the analysis judges speed. They never import each other, so their
thresholds stand here. A size is a natural logarithm unless its name says otherwise: 0.05 is 5 %.
"""

HOUR, DAY = 3600, 86_400

# ---- Who shared the card

# The client starts the next task within seconds of the last one's end. The job log rounds that
# end down, so the next can also seem to start a little early.
HANDOVER_LATEST_S, HANDOVER_EARLIEST_S = 15, -2

# Two apps take turns in the same slots if their handovers are this many times what chance gives,
# and this share of the rarer app's tasks. One coincidence or two mean nothing.
HANDOVERS_OVER_CHANCE, LEAST_HANDOVER_SHARE, LEAST_HANDOVERS = 3, 0.03, 3

# Running tasks are counted this long before a task ends: a sheet's times may be whole minutes.
COUNTED_BEFORE_END_S = 150

# A companion that was there for less of a task's time than this is a rounding error.
LEAST_COMPANY = 0.15

# ---- Slots

# A count is a setting only if this many tasks show it, this near to one another. A task that was
# put aside for another seems to overlap with it, and gives one false count.
LEAST_TASKS_AT_A_SETTING, NEARBY_TASKS = 3, 15

# Halving the tasks on a card shortens each by at least 2 to this power. GPUs give 0.6 to 0.9.
LEAST_RELIEF = 0.25

# The same over many tasks, of which most may only seem to lack company because they were paused.
LEAST_MEAN_RELIEF = 0.08

# A spell's run times are set against this many tasks on either side of it.
REFERENCE_TASKS = 50

# With work in the queue a free slot is filled at once; in a drought it never is. A spell counts
# as fed if its slots were refilled at least this often, relative to the rest of the record.
LEAST_REFILLS = 0.15

# Below this share of refills, as on a computer that pauses in every task, their lack means nothing.
TELLING_REFILLS = 0.1

# More tasks at no cost in run time are another card or more cores, once this many show it.
LASTING_TASKS = 20

# Of the tasks that were followed at once, this share must reach a count for it to be the slots.
OFTEN_SEEN = 0.1

# Slots that were this much emptier than full change a task's time by less than the margin.
FULL_ENOUGH = 0.02

# Whether empty slots made tasks quicker is judged over this many tasks on either side.
EMPTY_SLOT_WINDOW = 100

# A hole in a one-slot log longer than this many run times is a computer that was off.
LONGEST_HOLE = 4

# A sheet whose runs fill less of its time than this is a sample, and says nothing of slots.
LEAST_FILLED = 0.6

# ---- Telling a signal from noise, in standard errors

# For a test that is made once for a host.
BEYOND_CHANCE = 3

# For a test that is made for every task or every moment, where chance has many tries.
FAR_BEYOND_CHANCE = 4

# ---- When a version came

# Copying a data directory of some gigabytes takes no longer, so its files get dates this close.
COPY_TAKES_S = HOUR

# A state file's clock is some minutes old, and a log's may have missed the start of summer time.
CLOCK_SLACK_S = HOUR

# A program is fetched with its first tasks, or after some hours of retries. A later date than this
# is that of a copy, or of a second download.
LONGEST_DOWNLOAD_S = DAY

# Apps get a few versions a year. Further than this from any sign of a version, it is not named.
VERSION_LASTS_S = 90 * DAY

# After the last state file a newer version may come unseen, but seldom as soon as this.
STATE_HOLDS_S = 7 * DAY

# ---- When the old version's queue had drained

# BOINC's default preferences store 0.1 + 0.5 days of work. A queue that seems shorter may have
# been seen just before it was filled.
DEFAULT_QUEUE_S = 0.6 * DAY

# Where nothing tells its length: a cautious guess, and how late a step may still be its end.
# The client's preferences offer up to ten days.
UNKNOWN_QUEUE_S, UNKNOWN_QUEUE_AT_MOST_S = 2 * DAY, 10 * DAY

# The client fills its queue by estimates, so it may last this many times as long as it should.
# A step is believed to be its end up to the second number of times; a later one has another cause.
QUEUE_OVERRUN, QUEUE_OVERRUN_AT_MOST = 1.5, 3

# Deadlines are seldom longer, and the client aborts a task that has not started by its deadline.
LONGEST_QUEUE_S = 14 * DAY

# Tasks run only roughly in the order received. This share of the wait for a step is added to it.
STRAGGLERS_SHARE = 0.1

# So few old tasks in a state file may have been put aside. More show that the queue has not drained.
MOST_STRAGGLERS = 2

# Tasks that end within this time are averaged, so that quick tasks cost no more than slow ones.
DRAIN_CELL_S = 600

# A step marks the queue's end if it has this size and this many cells on each side. Drift gives
# smaller ones.
LEAST_DRAIN_STEP, LEAST_DRAIN_CELLS = 0.03, 5

# A series' size is measured against this many cells round each of its own, if it has half as many.
SERIES_WINDOW_CELLS = 21
