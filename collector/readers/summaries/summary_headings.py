"""Identify the columns of a table of summary rows by their headings."""

import re
from collections.abc import Sequence

from ... import values
from ...text import cached_ignoring_digits
from ..tables import headings
from ..tables.headings import Column, plain_words

Columns = dict[str, Column]

# A time with no word for its statistic. It is a mean only if the other columns show that.
PLAIN_TIME = "time"
SETUP_COLUMNS = (
    "host", "project", "app", "version", "plan_class", "series", "resource", "gpu", "driver",
    "link", "pcie_gen", "pcie_width", "concurrency", "labels",
)  # fmt: skip
SPREAD_COLUMNS = ("sd", "variance", "se", "cv", "min", "max", "range")

# In order, since a standard error is "of the mean".
_STATISTICS = {
    "se": r"sem?|(?:std|standard) err(?:or)?(?: of the mean)?|standardfehler",
    "cv": r"cv|rsd|coefficient of variation",
    "sd": r"s ?d|st(?:an)?d(?:ard)? ?dev(?:iation|n| ?[sp])?|st ?dev(?: ?[sp])?|std|sigma|\u03c3"
    r"|stabw|standardabweichung|écart type",
    "variance": r"var|variance|varianz",
    "mean": r"mean|average|avg|ave?|mittel(?:wert)?|(?:durch)?schnitt|ø|moyenne",
    "median": r"median|med",
    "max": r"max|maximum|slowest|longest|worst",
    "min": r"min|minimum|fastest|shortest|best",
    "range": r"range",
}
_ELAPSED = r"elapsed|run ?times?|run|running|wall(?: ?clock| ?time)?|duration|et|laufzeit|dauer"
_TIME = r"times?|zeit|crunch(?:ing)?|completion"
_FILLER = {"of", "per", "in", "the", "task", "wu", "gpu", "hh", "mm", "ss", "statistics", "stats"}
_THINGS = r"(?:tasks|results|wus|work ?units|units|samples|runs|aufgaben)"
CURRENCIES = r"(?:usd|eur|euros?|gbp|chf|cad|aud|nzd|pln|czk|sek|nok|dkk|kr|jpy|dollars?)"
_OTHERS = {
    "tasks": rf"n|count|number|num|anzahl|sample(?: size)?|(?:task|wu|result|sample) count"
    rf"|(?:(?:n|no|nr|num|number|count)(?: of)? |valid |good |completed )?{_THINGS}"
    r"(?: (?:timed|done|completed|counted|n))?",
    "failed": rf"(?:n |{_THINGS} )?(?:failed|failures|fails|errors?|errored|fehler)(?: {_THINGS})?",
    "invalid": rf"(?:n )?invalids?(?: {_THINGS})?",
    "owner": r"user(?: ?name)?|member|volunteer|owner|poster|posted by|cruncher|who|author",
    "system": r"os|operating system|platform",
    "watts": r"(?:(?:gpu|card|mean|avg|average) )?(?:watts?|wattage|power(?: draw)?|draw|leistung)"
    r"(?: w| watts)?|w",
    "price": rf"(?:(?:gpu|card|street|purchase) )?(?:price|cost|preis|prix|msrp)(?: {CURRENCIES})?",
}


def columns_in(titles: Sequence[str], above: str = "") -> Columns:
    """The columns by name. `above` is the line over the headings, such as "Elapsed   CPU"."""
    columns: Columns = {}
    if not above and not any(map(_is_known, titles)):
        return columns
    texts = [title[:80].lower() for title in titles]
    has_max = any(re.search(r"\bmax", plain_words(text)) for text in texts)
    first, second = ("cpu_", "") if _names_cpu_first(above) else ("", "cpu_")
    for at, text in enumerate(texts):
        name, unit = _figure(text, has_max) or (_other(text, above), 0)
        if name in _STATISTICS and "cpu" in above.lower():
            name = (second if first + name in columns else first) + name
        if name:
            columns.setdefault(name, Column(at, titles[at], unit))

    taken = {column.at for column in columns.values()}
    others = ["" if at in taken else title for at, title in enumerate(titles)]
    return headings.columns_in(others) | _with_units(columns)


@cached_ignoring_digits
def _is_known(title: str) -> bool:
    text = title[:80].lower()
    is_figure = _figure(text, has_max=False) or _figure(text, has_max=True)
    return bool(is_figure or _other(text, "") or headings.columns_in([title]))


def _names_cpu_first(above: str) -> bool:
    return re.search(rf"\bcpu\b.*\b(?:{_ELAPSED})\b", above[:400].lower()) is not None


def _figure(text: str, has_max: bool) -> tuple[str, float] | None:
    """Its name and its unit, or 0 for none. Any other word, as in "mean load", rules it out."""
    text = re.sub(r"h+:mm(?::ss)?", "", text)
    if re.fullmatch(r"\W*(?:±|\+/?-)\W*", text):
        return "sd", 0
    rest = plain_words(re.sub(r"(?:±|\+/?-) ?\w*", "", text))
    statistic = None
    for name, spellings in _STATISTICS.items():
        # "Elapsed min" is in minutes, unless "Elapsed max" stands beside it.
        if name != "min" or has_max or not re.search(r".\bmin$", rest):
            rest, found = re.subn(rf"\b(?:{spellings})\b", "", rest, count=1)
            if found:
                statistic = name
                break
    rest, cpu = re.subn(r"\bcpu(?:time)?\b", "", rest)
    rest, time = re.subn(rf"\b(?:{_ELAPSED}|{_TIME})\b", "", rest)
    left = [word for word in rest.split() if word not in _FILLER]
    if not (statistic or time or cpu) or any(word not in values.SECONDS_IN for word in left):
        return None
    if "%" in text:
        return ("cv", 0) if statistic in ("sd", "cv") and not cpu else None
    unit = values.SECONDS_IN[left[0]] if left else 0
    return "cpu_" * bool(cpu) + (statistic or PLAIN_TIME), unit


def _other(text: str, above: str) -> str | None:
    words = plain_words(text.replace("#", " number "))
    if words == "size" and "sample" in above.lower():
        return "tasks"
    if "%" in text or text.strip() == "#":
        return None
    return next((name for name, form in _OTHERS.items() if re.fullmatch(form, words)), None)


def _with_units(columns: Columns) -> Columns:
    """A unit is often written only once, over the mean."""

    def unit(name: str) -> float:
        kind = "cpu_" if name.startswith("cpu_") else ""
        places = (name, kind + "mean", kind + PLAIN_TIME, kind + "median")
        return next((columns[at].unit for at in places if at in columns and columns[at].unit), 1)

    return {name: Column(each.at, each.heading, unit(name)) for name, each in columns.items()}


def mentions_time(columns: Columns) -> bool:
    """Whether the headings name a time. A bare "Mean" could be of credit, or anything."""
    figures = [columns[name] for name in (*_STATISTICS, PLAIN_TIME) if name in columns]
    words = plain_words(" ".join(column.heading.lower() for column in figures))
    units = "|".join(word for word in values.SECONDS_IN if word != "min")
    has_word = re.search(rf"\b(?:{_ELAPSED}|{_TIME}|{units})\b", words) is not None
    return has_word or any(column.unit != 1 for column in figures)
