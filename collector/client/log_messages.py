"""Classify the event log messages that we use.

The wordings are those of BOINC 8.2, and of older clients where they differ.
"""

import re
from enum import Enum, auto
from functools import cache

from ..text import cached_ignoring_digits

_LONGEST_MESSAGE = 1000  # none that we read is longer, and a longer one would be slow to search


class MessageKind(Enum):
    """The kind of a message."""

    # The computer
    CLIENT_STARTED = auto()
    HOST = auto()
    PROCESSOR = auto()
    SYSTEM = auto()
    CARD = auto()
    NO_GPU = auto()
    DETECTION_FAILED = auto()

    # A project
    PROJECT = auto()
    DOWNLOADED = auto()
    PROJECT_RESET = auto()
    PROJECT_DETACHED = auto()

    # Several tasks at once
    CLIENT_EXITING = auto()
    ALL_ABORTED = auto()
    SUSPENDED = auto()
    RESUMED = auto()
    WOKE_UP = auto()
    CLOCK_SET_BACK = auto()
    SOME_TASK_POSTPONED = auto()

    # One task
    ASSIGNED = auto()
    STARTED = auto()
    CONTINUED = auto()
    STOPPED = auto()
    DIED = auto()
    FINISHED = auto()
    EXITED = auto()
    SUCCEEDED = auto()
    FAILED = auto()
    CALLED_OFF = auto()
    ABORTED = auto()


_NAME = r"(?P<name>\S.*?)"
_DEBUG = r"\[task(?:_debug)?\] "
_COPROC = r"\[coproc(?:_debug)?\] "

# Each must match a whole message, and the first that does counts. A suspension and its end have a
# group of the same name, which says what holds the tasks back.
_PATTERNS = {
    r"Starting BOINC client version (?P<version>\S+).*": MessageKind.CLIENT_STARTED,
    rf"(?:Host|Computer) name: {_NAME}": MessageKind.HOST,
    r"Processor: (?P<cores>\d{1,4}) \S+ (?P<cpu>.+)": MessageKind.PROCESSOR,
    r"OS: (?P<os>.+)": MessageKind.SYSTEM,
    r"(?:(?P<api>CUDA|OpenCL|CAL): |(?=(?:NVIDIA|ATI) GPU \d))(?P<vendor>[^:]{1,60}?) "
    r"(?P<index>\d\d?)(?P<unused> \([a-z ]+\))?: (?P<spare>\(not used\) )?(?P<card>.+)": (
        MessageKind.CARD
    ),
    rf"Missing coprocessor for task {_NAME}; aborting": MessageKind.NO_GPU,
    r"No usable GPUs? found.*|.{0,80}\bGPU (?:is )?missing.*|Missing coprocessor.*": (
        MessageKind.NO_GPU
    ),
    r"GPU detection failed.*|(?:\[coproc\] )?Caught SIGSEGV in .{1,20} detection": (
        MessageKind.DETECTION_FAILED
    ),
    r"URL:? (?P<url>\S+); Computer ID:? (?:(?P<id>\d{1,12})|not assigned).*": MessageKind.PROJECT,
    rf"(?:\[file_xfer\] )?Finished download of (?:file )?{_NAME}(?: \(\d+ bytes\))?": (
        MessageKind.DOWNLOADED
    ),
    r"Resetting project": MessageKind.PROJECT_RESET,
    r"Detaching from project": MessageKind.PROJECT_DETACHED,
    # Several tasks at once
    r"Exiting|[Ee]xiting because .+|Exit requested by user|Time to exit"
    r"|Abort sequence done; exiting|No RPC from GUI .+ - exiting"
    r"|Can't write state file, exiting now": MessageKind.CLIENT_EXITING,
    r"Exit requested; starting abort sequence": MessageKind.ALL_ABORTED,
    r"(?P<everything>Suspending computation).*": MessageKind.SUSPENDED,
    r"(?P<everything>Resuming computation).*": MessageKind.RESUMED,
    r"(?P<gpus>Suspending GPU computation).*": MessageKind.SUSPENDED,
    r"(?P<gpus>Resuming GPU computation)": MessageKind.RESUMED,
    r"(?P<remote_desktop>Remote desktop in use); disabling GPU tasks": MessageKind.SUSPENDED,
    r"(?P<remote_desktop>Remote desktop not in use); enabling GPU tasks": MessageKind.RESUMED,
    r"(?:Critical battery alarm, )?(?P<sleep>Windows is suspending operations)": (
        MessageKind.SUSPENDED
    ),
    r"(?P<sleep>Windows is resuming operations|Resuming after OS suspension)": MessageKind.RESUMED,
    r"(?P<project>project) suspended by user": MessageKind.SUSPENDED,
    r"(?P<project>project) resumed by user": MessageKind.RESUMED,
    rf"task {_NAME} suspended by user": MessageKind.SUSPENDED,
    rf"task {_NAME} resumed by user": MessageKind.RESUMED,
    r"\[network_status\] woke up after (?P<seconds>\d{1,9})[.\d]* seconds": MessageKind.WOKE_UP,
    r"New system time \(\d+\) < old system time.*": MessageKind.CLOCK_SET_BACK,
    r"task postponed [\d.]+ sec:.*|Task postponed:.*": MessageKind.SOME_TASK_POSTPONED,
    # A task starts
    rf"{_COPROC}Assigning (?:[\d.]+ of )?(?P<vendor>.{{1,40}}?) (?:free |pending )?"
    rf"instance (?P<index>\d\d?) to {_NAME}": MessageKind.ASSIGNED,
    rf"{_COPROC}(?P<vendor>.{{1,40}}?) instance (?P<index>\d\d?): "
    rf"(?P<confirming>confirming) (?:[\d.]+ instance )?for {_NAME}": MessageKind.ASSIGNED,
    r"(?:\[cpu_sched\] )?(?P<verb>Starting|Restarting|Resuming) (?:task|result) +"
    r"(?P<name>\S(?:(?! using\b).)*?)"
    r"(?: using (?P<app>\S+) version (?P<version>\d+)(?: \((?P<plan_class>[^()]+)\))?"
    r"(?P<slot> in slot \d+)?)?": MessageKind.STARTED,
    rf"\[cpu_sched\] Resuming (?!- ){_NAME}": MessageKind.CONTINUED,
    rf"{_DEBUG}task_state=EXECUTING for {_NAME} from (?P<how>start|unsuspend)": (
        MessageKind.CONTINUED
    ),
    # It stops, and will go on
    rf"(?:\[cpu_sched\] Preempting|Pausing task|Pausing result) {_NAME} \([a-z ]+\)": (
        MessageKind.STOPPED
    ),
    rf"Task {_NAME} postponed for \d+ seconds:(?P<why>.*)": MessageKind.STOPPED,
    rf"{_DEBUG}task_state=(?:SUSPENDED|QUIT_PENDING|ABORT_PENDING|UNINITIALIZED) "
    rf"for {_NAME} from \S+": MessageKind.STOPPED,
    rf"(?:Task|Result) {_NAME} exited with "
    r"(?:zero status but no 'finished' file|a DLL initialization error\.)": MessageKind.DIED,
    rf"Restarting {_NAME} - message timeout": MessageKind.DIED,
    # It ends
    rf"Computation for (?:task|result) {_NAME} finished": MessageKind.FINISHED,
    rf"{_DEBUG}Process for {_NAME} exited, (?:status (?P<status>\d{{1,10}})"
    r"|exit code (?P<code>\d{1,10}))(?:, task state (?P<state>\d+))?": MessageKind.EXITED,
    rf"Found finish file for {_NAME}; exit code (?P<code>-?\d{{1,10}})": MessageKind.EXITED,
    # An upload is no sign of success: the client uploads whatever a crash has left.
    rf"{_DEBUG}result state=FILES_UPLOADING for {_NAME} from \S+": MessageKind.SUCCEEDED,
    rf"Output file \S+ for task {_NAME} (?:absent|exceeds size limit\.)": MessageKind.FAILED,
    rf"{_DEBUG}result state=COMPUTE_ERROR for {_NAME} from CS::app_finished": MessageKind.FAILED,
    r"(?:\[sched_op(?:_debug)?\] )?(?:Reason: )?"
    rf"Unrecoverable error for (?:task|result) {_NAME}(?: \((?P<reason>.*)\))?": MessageKind.FAILED,
    rf"Couldn't (?:restart|resume) task {_NAME}": MessageKind.FAILED,
    rf"{_DEBUG}task_state=COULDNT_START for {_NAME} from \S+": MessageKind.FAILED,
    rf"{_DEBUG}result state=ABORTED for {_NAME} from (?:CS::app_finished|\S*abort_inactive)": (
        MessageKind.CALLED_OFF
    ),
    rf"Aborting task {_NAME}[:;] (?P<reason>.+)": MessageKind.ABORTED,
    rf"task {_NAME} (?P<reason>aborted by user)": MessageKind.ABORTED,
    rf"Task {_NAME} is (?P<reason>[\d.]+ days overdue); aborting it\.": MessageKind.ABORTED,
}

Details = dict[str, str]


def classify(text: str) -> tuple[MessageKind, Details] | None:
    """A known message's kind, and those of its named groups that matched."""
    text = text[:_LONGEST_MESSAGE]
    if not (rule := _rule_for(text)):
        return None
    pattern, means = rule
    parts = pattern.fullmatch(text)
    assert parts
    return means, {key: value.strip() for key, value in parts.groupdict().items() if value}


@cached_ignoring_digits
def _rule_for(text: str) -> tuple[re.Pattern[str], MessageKind] | None:
    if not (found := _any_rule().fullmatch(text)):
        return None
    wording, means = list(_PATTERNS.items())[int(str(found.lastgroup)[1:])]
    return re.compile(wording), means


@cache
def _any_rule() -> re.Pattern[str]:
    """One pass picks the rule, since most lines of a log match none."""
    unnamed = (re.sub(r"[(][?]P<[a-z_]+>", "(?:", wording) for wording in _PATTERNS)
    return re.compile("|".join(f"(?:{wording})(?P<r{at}>)" for at, wording in enumerate(unnamed)))
