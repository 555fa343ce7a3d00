"""One name for one GPU model, however a tool or a person spells it."""

import re
from functools import lru_cache

from . import table

_VENDORS = {
    "nvidia": r"nvidia|geforce|cuda|quadro|tesla|titan|\b(?:gtx|gts|gt|rtx)(?![a-z])",
    "amd": r"\bamd|\bati\b|radeon|firepro|instinct|advanced micro|\bcal\b|\brx ?\d|\bgfx\d",
    "intel": r"intel|\barc\b|\biris\b|\buhd\b",
    "apple": r"apple",
}
_NOISE = (
    r"\((?:r|tm)\)|[®™]|\[0x\w+\]|\[amd/ati\]|\(.*|advanced micro devices,?(?: inc\.?)?"
    r"|\b(?:nvidia|geforce|amd|ati|intel|corporation|series|graphics|controller|integrated)\b"
)
_WORDS = "Ti Ada Pro Plus Xe FirePro Max-Q Max Arc Iris Vega Navi Apple Mali Data with"
_SPELLING = {word.lower(): word for word in _WORDS.split()} | {"super": "SUPER", "titan": "TITAN"}
_SPELLING |= {"grid": "GRID", "pcie": "PCIe"}
_CODE_NAME = (
    r"gfx\w+|Navi \d+.*|Vega \d0|Ellesmere|Baffin|Tahiti|Pitcairn|Capeverde|Verde|Bonaire|Hawaii"
    r"|Tonga|Fiji|Oland|Cayman|Cypress|Juniper|Caicos|Radeon|Intel U?HD"
)


def vendor_of(text: str) -> str | None:
    """nvidia, amd, intel or apple, from a model name, a plan class or BOINC's word for the vendor."""
    spaced = text.replace("_", " ").lower()
    stated = next((vendor for vendor, sign in _VENDORS.items() if re.search(sign, spaced)), None)
    return stated or _known(text).get("vendor")


@lru_cache(maxsize=4096)
def model_name(spelling: str) -> str:
    """'NVIDIA GeForce GTX 750 Ti' and 'gtx750ti' both give 'GTX 750 Ti'."""
    text = spelling[:200]
    # lspci gives the chip, then the models that were built on it.
    if (sold_as := re.search(r"\[((?:GeForce|Radeon|Tesla|Quadro|GRID|[A-Z])[^\]/]+)\]", text)) and (
        "AMD" not in sold_as[1]
    ):
        text = sold_as[1]
    vendor = vendor_of(spelling[:200])
    text = re.sub(r"(?i)^amdradeon", "Radeon ", text)
    text = re.sub(_NOISE, " ", text, flags=re.I)
    text = re.sub(r"(?i)\b(gtx|gts|gt|rtx|rx|u?hd)[-_ ]?(?=\d)", r"\1 ", text)
    text = re.sub(r"(?i)(?<=\d)[-_]?(ti|super|xtx|xt|gre)\b", r" \1", text)
    text = re.sub(r"(?i)(?<=\d) gb\b", "GB", text)
    name = " ".join(_spell(word) for word in text.split())
    if name.isdigit() and vendor == "nvidia":
        name = f"GeForce {name}"
    if re.match(r"HD (2500|4000|4[246]00)$", name) and vendor != "amd":
        vendor = "intel"
    if vendor == "intel":
        return f"Intel {name}".strip()
    if re.match(r"(RX|R[579]|HD [2-8]\d\d\d|VII)\b", name):
        return f"Radeon {name}"
    return name or " ".join(spelling[:200].split())


def is_code_name(name: str) -> bool:
    """True for a name that several models share, such as gfx1031."""
    return re.fullmatch(_CODE_NAME, name) is not None


def architecture(name: str) -> str | None:
    return _known(model_name(name)).get("architecture") or None


def _known(name: str) -> dict[str, str]:
    return next((row for row in table("gpu_architectures") if re.match(row["pattern"], name, re.I)), {})


def _spell(word: str) -> str:
    if word.lower() in _SPELLING:
        return _SPELLING[word.lower()]
    if word.lower().startswith("gfx"):
        return word.lower().partition(":")[0]
    return word.capitalize() if word.isalpha() and len(word) > 3 else word.upper()
