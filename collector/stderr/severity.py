"""Judge from its wording whether a line of any program's log reports an error."""

import re
from collections.abc import Iterable, Iterator
from enum import IntEnum

from .prefilter import Keywords

_MAX_LINE_CHARS = 500


class Severity(IntEnum):
    """The lowest is the best explanation of a failure."""

    ERROR = 0  # "CUDA error: ...", "clFinish failed", "SIGSEGV"
    COMPLAINT = 1  # "can't open ...": as often a detail as a cause
    CONSEQUENCE = 2  # "app exit status: 0x1", "Traceback": the cause is on another line
    TOLERATED = 3  # an error that the program says it got past


def _words(pattern: str) -> re.Pattern[str]:
    """As whole words, and not as part of a path, a file's name or an option."""
    return re.compile(rf"(?<![\w/\\.])(?<!\s-)(?<!--)(?:{pattern})(?![\w/\\]|\.[a-z])", re.I)


_ERROR = _words(
    r"error|fatal|fail(?:s|ed|ures?)?|fault|segfault|exception|panic(?:ked)?|assertion|crash(?:ed)?"
    r"|sig(?:segv|bus|ill|fpe)|(?:access|segmentation) violation|bus error|illegal (?:instr|mem)\w+"
    r"|out of (?:\w+ )?(?:memory|resources)|bad_alloc|no space left|stack (?:overflow|smashing)"
    r"|double free|corrupt(?:ed|ion)?|is nan|nans? (?:detected|found)|become unstable"
    r"|gpu (?:hang|reset)|device (?:was )?lost|what\(\):|forrtl: severe|fehler|erreur"
    # The names of exceptions and of error codes.
    r"|(?-i:(?:\w{1,40}\.){0,6}\w{1,60}(?:Error|Exception)(?=:|$)|(?:cuda|hip)Error[A-Z]\w+"
    r"|[A-Z_]{1,30}_ERROR_(?!CORRECTION)[A-Z_]+|[A-Z_]{1,40}_(?:FAILURE|FAILED)|\[CRITICAL\]"
    r"|CL_(?:INVALID|OUT_OF)_[A-Z_]+)"
)
_COMPLAINT = _words(
    r"can['’]?t|can ?not|could(?:n['’]?t| not)|unable to|errors|errno|denied|refused|not permitted"
    r"|not (?:found|installed|supported|enough)|no such|does(?:n't| not) (?:exist|match)|missing"
    r"|invalid|illegal|unsupported|insufficient|incompatible|undefined|unexpected(?:ly)?|mismatch"
    r"|timed out|abort(?:ing)?|giving up|too (?:many|old|large)|read-only file system"
)
_CONSEQUENCE = re.compile(
    r"(?i)\bexit(?:ed with)? (?:code|status):? (?!0x0+\b|0\b)-?\d|process got signal|\bsigabrt\b"
    r"|traceback \(most|unhandled exception (?:detected|record)|terminate called|core dumped"
    r"|\d +(?:killed|aborted)\b|^(?:killed|aborted)$|task \d+: (?:killed|aborted)"
)
_TOLERATED = _words(
    r"warn(?:ing)?|(?-i:\w+Warning)|retry(?:ing)?|(?:will )?try(?:ing)? again|ignor(?:ed|ing)"
    r"|continuing|skipping|fall(?:ing)? ?back|using (?:\w+ )?defaults?|non-?fatal|temporar(?:y|ily)"
    r"|transient|from (?:scratch|(?:the )?(?:beginning|start))"
)
_ROUTINE = re.compile(r"(?i)\[(?:info|debug|normal) ?\]|\b(?:info|debug|note):")

# Where the same words name a quantity, a feature or a count of none.
_ERROR_NOUN = r"(?:err(?:ors?|no)|fail(?:ures?|ed)|faults?|exceptions?|invalid|missing|mismatch)"
_DECIMAL = r"[-+]?\d+(?:\.\d+(?![.\d])|e[-+]\d)"
_NO_ERROR = re.compile(
    rf"(?i)\b(?:no|zero|without|(?<![\w.:#=-])(?<![a-z] )0) (?:\w+ )?{_ERROR_NOUN}\b(?!:)"
    rf"|\b{_ERROR_NOUN}(?: \w+)? ?[:=] *(?:0|none|no|false|n/a|(?:cl_)?success)\b"
    r"(?![.:]\d| [a-z]+\b(?![:=]))"
    rf"|\berror(?:[\w ()]{{0,30}}[:=])? *{_DECIMAL}"
    r"|\b(?:error|exception|fault|crash|failure)[ -]"
    r"(?:rate|handl|check(?:s|ing)?\b|correct|bound|toleran|estimat|threshold|level|report|free)"
    r"|\b(?:max(?:imum|\.)?|mean|average|rms|relative|absolute|standard|timing) +errors?\b"
    r"|\bpage faults\b|\bchecking for errors\b"
)

# Every line that the patterns above accept has one of these. Most lines have none.
_KEYWORDS = (
    "err", "fatal", "fail", "fault", "exce", "panic", "assert", "crash", "sigs", "sigb", "sigi",
    "sigf", "siga", "got signal", "violat", "illegal", "out of", "out_of", "bad_", "no s", "stack ",
    "double f", "corrupt", "nan", "unst", "unsu", "gpu h", "gpu r", "lost", "what(", "severe",
    "fehler", "critical", "n't", "n’t", "cant", "couldnt", "not ", "unable", "denied", "refused",
    "missing", "inval", "insuff", "incomp", "undef", "unexp", "mismatch", "timed", "abort",
    "giving", "too ", "read-only", "exit", "traceback", "terminate", "dumped", "killed",
)  # fmt: skip
_KEYWORD_FILTER = Keywords(_KEYWORDS)
# Source code and the names of functions, which may hold any word.
_STACK_TRACE = re.compile(
    r"(?:Traceback \(most recent call last\):|Stack trace \(\d+ frames\):)"
    r"(?:\n(?:[ \t].*|.*\[0x[0-9a-f]+\]$))+",
    re.M,
)


def severity_of(line: str) -> Severity | None:
    """A line's severity, or None if it reports nothing wrong."""
    line = line[:_MAX_LINE_CHARS].strip()
    lower = line.lower()
    if not any(sign in lower for sign in _KEYWORDS):
        return None
    line = _NO_ERROR.sub(" ", line)
    if _CONSEQUENCE.search(line) and "fault" not in line:
        return Severity.CONSEQUENCE
    is_tolerated = _TOLERATED.search(line) is not None
    if _ERROR.search(line):
        if is_tolerated:
            return Severity.TOLERATED
        # A line that ends in a colon only introduces the next.
        return Severity.COMPLAINT if line.endswith(":") else Severity.ERROR
    if _COMPLAINT.search(line) and not is_tolerated and not _ROUTINE.search(line):
        return Severity.COMPLAINT
    return None


def error_lines(text: str, skipped: Iterable[int]) -> Iterator[tuple[int, Severity]]:
    """Yield the offset and severity of each line that reports a problem, except those skipped."""
    if "Traceback (" in text or "Stack trace (" in text:
        text = _STACK_TRACE.sub(_without_frames, text)
    for start in sorted(_lines_with_a_keyword(text).difference(skipped)):
        severity = severity_of(text[start : start + _MAX_LINE_CHARS].partition("\n")[0])
        if severity is not None:
            yield start, severity


def _lines_with_a_keyword(text: str) -> set[int]:
    """Where they start. A plain search for each sign is ten times as fast as one pattern."""
    lower = text.replace("İ", "I").lower() + "\n"  # that letter's lower case is two characters
    starts = set()
    for sign in _KEYWORD_FILTER.found_in(lower):
        at = lower.find(sign)
        while at >= 0:
            starts.add(lower.rfind("\n", 0, at) + 1)
            at = lower.find(sign, lower.index("\n", at))
    return starts


def _without_frames(trace: re.Match[str]) -> str:
    heading, _, frames = trace[0].partition("\n")
    return f"{heading}\n{' ' * len(frames)}"
