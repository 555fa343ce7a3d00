"""Mask keys, passwords and personal data in a log before it is stored, keeping line numbers.

A secret is recognised by the name before it, the command that it is given to, or its format.
"""

import re
from functools import cache

import re2

from ..text import cached_ignoring_digits
from .prefilter import Keywords

_MASK = "MASKED"

# "pass" and "pwd" alone are a pass over the data and the working directory.
_PASSWORD = r"(?:(?<!/)passw(?:or)?d|pass[_-]?phrase|passwort|kennwort|[_.-](?:pass|pwd?))"
_KEY = (
    r"(?:authenticator|(?:account|api|access|secret|private|license|weak)[_ -]?key|weak[_ ]?auth"
    r"|secret|token|credentials?|session[_-]?id|(?<![a-z])(?:auth|ttok))"
)
_NAME = rf"(?:{_PASSWORD}|{_KEY})(?:[_-]?(?:key|hash|id|string|value))?"

# A value in quotes may hold anything. One whose quote is never closed runs to the end of its line.
_QUOTED = r"""(?<=\\")[^\n]+?(?=\\"|$)|(?<=")(?:\\.|[^"\n])++|(?<=')(?:\\.|[^'\n])++"""
_OPENING_QUOTE = r"""(?:\\?"|')?+"""
# A closing tag, the next parameter of an address, or what closes a quotation or a bracket.
_END = r"""</|&lt;/|&(?:amp;)?\w{1,40}=|["')]{0,3}(?:\s|$)"""
_NOT_EMPTY = r"""(?!["']|</|&lt;/)"""
_WORD = rf"{_QUOTED}|{_NOT_EMPTY}\S+?(?={_END})"
# As in a settings file, where spaces need no quotes. It ends before the next setting.
_WORDS = rf"{_QUOTED}|{_NOT_EMPTY}\S.*?(?=</|&lt;/| --\w| \w{{1,40}} ?[=:]|$)"
_REST_OF_LINE = r"\S.*"
_IN_TAGS = r"(?!</|&lt;/)\S.*?(?=\]\]>|</|&lt;/|$)"
_GAP = r"[ \t]{1,40}+"
_IS = r"""\\?["'\]]{0,2}[ \t]{0,40}+(?:=>|:=|=|:(?!:))[ \t]{0,40}+"""

# What stands before a secret, and how far the secret goes.
_CONTEXTS = (
    (rf"(?:authorization|cookie){_IS}", _REST_OF_LINE),
    (
        rf"(?:<|&lt;)[\w:.-]{{0,40}}?{_NAME}(?: [^<>\n]{{0,80}})?(?:>|&gt;)\s{{0,40}}+"
        r"(?:<!\[CDATA\[)?+(?!<[\w:]{1,40}>)",
        _IN_TAGS,
    ),
    (rf"(?:{_NAME}|(?<=[;?&])(?:pwd|pass|key))=(?![ \t>]){_OPENING_QUOTE}", _WORD),
    (rf"{_PASSWORD}{_IS}{_OPENING_QUOTE}", _WORDS),
    (rf"{_NAME}{_IS}(?:bearer )?+{_OPENING_QUOTE}", _WORD),
    (rf"(?<![\w/-])--?[\w-]{{0,40}}?{_NAME}{_GAP}(?!--){_OPENING_QUOTE}", _WORD),
    (rf"(?<![\w-])--(?:pass|pwd|key)[ =]{_OPENING_QUOTE}", _WORD),
    (rf"(?<![\w-])--?[\w-]{{0,40}}?{_NAME}[\"'], ?[\"']", _WORD),  # a list of arguments
    # Prose. Only quotes, or a digit in a long word, show that a value follows.
    (rf"{_NAME}(?: is)?{_GAP}(?:[\"']|(?=[\w+/.-]{{0,200}}\d)(?=[\w+/.-]{{6}}))", _WORD),
    (r"\bbearer |(?<![\w/<;])passw(?:or)?d>", _WORD),
    # boinccmd and other programs that take a secret by its position.
    (rf"(?:project_attach|attach_project){_GAP}\S{{1,200}}{_GAP}{_OPENING_QUOTE}", _WORD),
    (
        rf"--(?:lookup_account|create_account|join_acct_mgr|acct_mgr attach){_GAP}\S{{1,200}}{_GAP}"
        rf"|--set_proxy_settings{_GAP}",
        _REST_OF_LINE,
    ),
    (rf"\b(?:sshpass|(?:docker|podman) login|mysql)\b.{{0,200}}? -p ?{_OPENING_QUOTE}", _WORD),
    (
        rf"(?<!\S)(?:-u|--(?:proxy-)?user)[ =]{_OPENING_QUOTE}(?=\d*+[^\s:]{{1,80}}+:)",
        _WORD,
    ),
)
# The patterns are slow, so lines with none of these skip them.
_MARKER_WORDS = (
    "auth", "pass", "pw", "kennwort", "key", "tok", "secret", "credential", "session", "cookie",
    "bearer", "attach", "account", "acct_mgr", "proxy", "login", "mysql", "-u ", "-u=", "--user",
)  # fmt: skip
_MARKERS = Keywords(_MARKER_WORDS)
# A line, with the next if it ends in a tag, since a value can stand below its tag.
_LOGICAL_LINE = re.compile(r".++(?:(?:(?<=>)|(?<=&gt;))\n++.++)*+")

# It has no fixed start for `re` to skip to, and RE2 is ten times as fast on such a pattern.
_TOKEN_FORMATS = re2.compile(
    rb"\b(?:\d{1,10}_[0-9a-f]{32}\b"  # BOINC's weak account key
    rb"|(?:gh[pousr]_|github_pat_|glpat-|hf_|sk-|xox[abp]-)[\w-]{20,}"
    rb"|AKIA[A-Z0-9]{16}\b|eyJ[\w-]{8,}\.[\w-]+\.[\w-]*)"
)
_PRIVATE_KEY = re.compile(r"(?<=PRIVATE KEY-----)(?:\s{1,40}+[A-Za-z0-9+/=]++(?=\s|$))++")

# The password may hold any sign, so the login runs to the last @. A port and a path are no login.
_LOGIN_IN_ADDRESS = re.compile(r"://(?:[^\s/:]{0,200}+:(?!\d{1,5}/)\S{0,200}|[^\s/]{1,200})@")
# bob:word@proxy, but not image:tag@sha256, name::space@plt or Project:Einstein@Home.
_BARE_LOGIN = re.compile(
    r"(?<![\w.%+\\:/-])[\w.%+\\-]{1,64}+:(?![:/\\])\S{1,200}@"
    r"(?!sha256:|(?i:home)(?![\w-]|[.:]\w))(?=[\w\[])"
)


# The folder of home folders, and the name after it. Spaces count only where the name's end shows.
_HOME = re.compile(
    r"([/\\](?:home/|(?:[Uu]sers|USERS|Documents and Settings)[/\\]{1,2}))"
    r"([^/\\\n\"'<>:]{1,64}(?=[/\\])|(?<=\\)[^/\\\n\"'<>:]{1,64}(?=[\"']|$)|[\w.-]{1,64})",
    re.M,
)
_MAIL = re.compile(
    r"(?<![\w.+-])[\w.+-]{1,64}+@[\w-]{1,63}+(?:\.[\w-]{1,63}){0,4}\.[A-Za-z]{2,10}\b"
)
_SIGN_OF_ADDRESS = re.compile(r"\.\d{1,3}\.\d{1,3}\.\d{1,3}(?![\w.])")
# Any IPv4 address but a loopback one.
_ADDRESS = re.compile(r"(?<![\w.])(?!127\.)(?:(?:1?\d?\d|2[0-4]\d|25[0-5])\.){3}\d{1,3}(?![\w.])")
_SIGN_OF_IPV6 = re2.compile(r"::|(?::[0-9a-f]{1,4}){7}")
# A public or local one. Its first group tells it from a time, a PCI address or a name in C++.
_IPV6_ADDRESS = re.compile(
    r"(?:2[0-9a-f]|f[cde])[0-9a-f]{2}(?<![\w:.].{4})"
    r"(?:(?::[0-9a-f]{1,4}){7}|(?::[0-9a-f]{1,4}){0,5}:(?::[0-9a-f]{1,4}){1,6})\b"
)


def _without_secrets(text: str) -> str:
    """The text with every key and password masked."""
    if "PRIVATE KEY" in text:
        text = _PRIVATE_KEY.sub(lambda key: re.sub(r"\S+", _MASK, key[0]), text)
    text = _TOKEN_FORMATS.sub(_MASK.encode(), text.encode(errors="replace")).decode()
    if "@" in text:
        lines = without_logins(text).split("\n")
        text = "\n".join(_BARE_LOGIN.sub("", line) if "@" in line else line for line in lines)
    if _MARKERS.found_in(text.lower()):
        return _LOGICAL_LINE.sub(_masked_passage, text)
    return text


def _masked_passage(found: re.Match[str]) -> str:
    passage = found[0]
    if _holds_secret(passage):
        for pattern in _patterns():
            passage = pattern.sub(rf"\1{_MASK}", passage)
    return passage


@cached_ignoring_digits
def _holds_secret(passage: str) -> bool:
    lower = passage.lower()
    has_marker = any(word in lower for word in _MARKER_WORDS)
    return has_marker and any(pattern.search(passage) for pattern in _patterns())


@cache
def _patterns() -> list[re.Pattern[str]]:
    return [re.compile(rf"({before})(?:{secret})", re.I | re.M) for before, secret in _CONTEXTS]


def without_logins(text: str) -> str:
    """The text without the user name and password in any web address."""
    return _LOGIN_IN_ADDRESS.sub("://", text)


def masked(text: str) -> str:
    """The text without user names, secrets, and mail or IP addresses."""
    text = _HOME.sub(r"\1USER", _without_secrets(text))
    # Each slow pattern runs only if a quick search finds a candidate.
    if re.search(r"@[\w-]{1,63}\.", text):
        text = _MAIL.sub("EMAIL", text)
    if _SIGN_OF_ADDRESS.search(text):
        text = "\n".join(map(_without_addresses, text.split("\n")))
    return _IPV6_ADDRESS.sub("ADDRESS", text) if _SIGN_OF_IPV6.search(text) else text


def _without_addresses(line: str) -> str:
    # Version numbers can have four parts too.
    if re.search(r"(?i)version|driver|revision", line):
        return line
    return _ADDRESS.sub("ADDRESS", line)
