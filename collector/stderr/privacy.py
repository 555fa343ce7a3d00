"""Masking what would lead back to a person, before a log is stored."""

import re

_HOME = re.compile(
    r"(/home/|/Users/|\\(?:Users|USERS|users|Documents and Settings)\\{1,2})"
    r"([^/\\\n\"'<>:]{1,64}(?=[/\\])|[\w.-]{1,64})"
)
_SECRET = re.compile(
    r"(?i)((?:authenticator|passw(?:or)?d|account[_ ]?key|weak[_ ]?auth|token|\bauth)"
    r"[\"']?(?: ?[=:] ?|>| (?=[0-9a-f_]{16}))[\"']?)[^\s<&\"']+"
)
_MAIL = re.compile(r"(?<![\w.+-])[\w.+-]{1,64}+@[\w-]{1,63}+(?:\.[\w-]{1,63}){0,4}\.[A-Za-z]{2,10}\b")
_ADDRESS = re.compile(r"\.\d{1,3}\.\d{1,3}\.\d{1,3}(?![\w.])")


def masked(text: str) -> str:
    text = _HOME.sub(r"\1USER", text)
    lower = text.lower()
    if "auth" in lower or "passw" in lower or "key" in lower or "token" in lower:
        text = _SECRET.sub(r"\1MASKED", text)
    if re.search(r"@[\w-]{1,63}\.", text):
        text = _MAIL.sub("EMAIL", text)
    if _ADDRESS.search(text):
        text = "\n".join(map(_without_addresses, text.split("\n")))
    return text


def _without_addresses(line: str) -> str:
    # Version numbers can have four parts too.
    if re.search(r"(?i)version|driver|revision", line):
        return line
    return re.sub(r"(?<![\w.])(?!127\.)(?:(?:1?\d?\d|2[0-4]\d|25[0-5])\.){3}\d{1,3}(?![\w.])", "ADDRESS", line)
