"""Masking what would lead back to a person, before a log is stored."""

import re

# The folder of home folders, and the name after it. Spaces count only where the name's end shows.
_HOME = re.compile(
    r"([/\\](?:home/|(?:[Uu]sers|USERS|Documents and Settings)[/\\]{1,2}))"
    r"([^/\\\n\"'<>:]{1,64}(?=[/\\])|(?<=\\)[^/\\\n\"'<>:]{1,64}(?=[\"']|$)|[\w.-]{1,64})",
    re.M,
)
_WORD = (
    r"(?:authenticator|passw(?:or)?d|(?:account|api)[_ -]?key|weak[_ ]?auth|secret|token|\bauth)"
)
_BEFORE_A_SECRET = (
    rf"{_WORD}[\"']?(?:[ \t]{{0,8}}[=:][ \t]{{0,8}}|>| (?=[0-9a-f_]{{16}}))",
    rf"(?:<|&lt;)\w{{0,30}}{_WORD}(?:>|&gt;)\s{{0,8}}",
    r"--passw(?:or)?d |\bbearer |(?:project_attach|attach_project) \S{1,200} ",
)
_SECRET = re.compile(rf"(?i)((?:{'|'.join(_BEFORE_A_SECRET)})[\"']?)[^\s<&\"']+")
_SIGNS_OF_SECRETS = ("auth", "passw", "key", "token", "secret", "bearer", "attach")
_LOGIN = re.compile(r"://[^\s/@]{1,200}@")
_MAIL = re.compile(
    r"(?<![\w.+-])[\w.+-]{1,64}+@[\w-]{1,63}+(?:\.[\w-]{1,63}){0,4}\.[A-Za-z]{2,10}\b"
)
_SIGN_OF_ADDRESS = re.compile(r"\.\d{1,3}\.\d{1,3}\.\d{1,3}(?![\w.])")
# Any IPv4 address but a loopback one.
_ADDRESS = re.compile(r"(?<![\w.])(?!127\.)(?:(?:1?\d?\d|2[0-4]\d|25[0-5])\.){3}\d{1,3}(?![\w.])")


def masked(text: str) -> str:
    """Without user names, secrets, and mail or IP addresses. Quick looks spare slow patterns."""
    text = _HOME.sub(r"\1USER", without_logins(text))
    lower = text.lower()
    if any(sign in lower for sign in _SIGNS_OF_SECRETS):
        text = _SECRET.sub(r"\1MASKED", text)
    if re.search(r"@[\w-]{1,63}\.", text):
        text = _MAIL.sub("EMAIL", text)
    if _SIGN_OF_ADDRESS.search(text):
        text = "\n".join(map(_without_addresses, text.split("\n")))
    return text


def without_logins(text: str) -> str:
    """A web address can hold a user's name and password."""
    return _LOGIN.sub("://", text)


def _without_addresses(line: str) -> str:
    # Version numbers can have four parts too.
    if re.search(r"(?i)version|driver|revision", line):
        return line
    return _ADDRESS.sub("ADDRESS", line)
