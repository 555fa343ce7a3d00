"""Find how a task ended, from boinc_finish and the tags that the client wraps its stderr in."""

import re
from dataclasses import dataclass

from .. import values
from ..client.outcomes import outcome_of_exit

# The client keeps the last 63 KiB of a longer log. One of about that length was cut.
_CAP = 63 * 1024
_NEAR_THE_CAP = range(_CAP - 512, _CAP + 4096 + 1)

# The client's words for a task that it stopped, and the exit code that goes with them.
_STOPPED = {
    ("exceeded elapsed time limit", "Maximum elapsed time exceeded"): 197,
    ("finish file present too long", "Process still present 5 min"): 194,
    ("disk usage limit exceeded", "Disk usage limit exceeded"): 196,
    ("disk usage exceeded", "Disk usage exceeded"): 196,
    ("working set size >", "Maximum memory exceeded"): 198,
    ("aborted by user",): 203,
}


@dataclass
class Envelope:
    """How a task ended, according to its log."""

    client_version: str | None = None
    truncated: bool = False
    outcome: str = "unfinished"
    exit_code: int | None = None
    signal: int | None = None
    message_at: int | None = None  # where the client's message starts in the text


def envelope_of(text: str) -> Envelope:
    """Parse the ending. The client's message takes precedence over the app's."""
    head = text.partition("<stderr_txt>")[0][:4000]
    envelope = Envelope(truncated=_is_truncated(text, head))
    if found := re.search(r"<core_client_version>\s*([\d.]{1,20})", head):
        envelope.client_version = found[1]

    _read_boinc_finish(envelope, text)
    message = re.search(r"<message>\s*+([^<]{1,1000})", head)
    if message:
        envelope.message_at = message.start(1)
        _read_client_message(envelope, message[1])
    elif "<stderr_txt>" not in text:  # a paste may have the client's words without its tags
        _read_client_message(envelope, head)

    if envelope.exit_code:
        envelope.outcome = outcome_of_exit(envelope.exit_code)
    elif message or envelope.signal:
        envelope.outcome = "error"
    return envelope


def _is_truncated(text: str, head: str) -> bool:
    tag_is_open = "<stderr_txt>" in text and "</stderr_txt>" not in text
    cdata_is_open = "<![CDATA[" in head and "]]>" not in text
    return tag_is_open or cdata_is_open or len(text) in _NEAR_THE_CAP


def _read_boinc_finish(envelope: Envelope, text: str) -> None:
    """The last call counts. It may be printed without a code."""
    codes = re.findall(r"called boinc_finish(?:\((-?\d{1,10})\))?", text)
    if not codes:
        return
    if codes[-1]:
        envelope.exit_code = values.exit_code(int(codes[-1]))
    envelope.outcome = outcome_of_exit(envelope.exit_code or 0)


def _read_client_message(envelope: Envelope, words: str) -> None:
    if found := re.search(r"process exited with code (\d{1,3}) ", words):
        # Unix keeps eight bits of the code, so the app's own number is better where the two agree.
        if (envelope.exit_code or 0) % 256 != int(found[1]):
            envelope.exit_code = int(found[1])
    elif found := re.search(r"exit code -?\d{1,12} \(0x([0-9a-fA-F]{1,8})\)", words):
        envelope.exit_code = values.exit_code(int(found[1], 16))
    elif found := re.search(r"process got signal (\d\d?)", words):
        envelope.signal = int(found[1])
        envelope.exit_code = None
    else:
        for signs, code in _STOPPED.items():
            if any(sign in words for sign in signs):
                envelope.exit_code = code
                break
