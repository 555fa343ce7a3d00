"""The style, drawing helpers and saving of all charts: legible on a forum, colour-blind safe."""

import io
import textwrap
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import matplotlib
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure, SubFigure
from matplotlib.ticker import EngFormatter, FuncFormatter, MaxNLocator, MultipleLocator

from ....advice.page import plain
from ....data.times import DAY
from ....errors import CrunchbenchError
from ....util.files import cannot_write, wait_until_free, write_atomically
from ....util.words import printable
from ..figures import clock

WIDTH_INCHES = 8
MOST_VECTOR_DOTS = 3000  # more would make an SVG or a PDF slow to open
# Okabe and Ito's palette. Shape and position say the same as colour wherever it is used.
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9")
MARKERS = ("o", "s", "D", "^", "v", "P")
INK, FAINT, PALE = "#222222", "#6b6b6b", "#a9cdea"
ALARM = "#B2182B"  # for failures, which also get a cross or words

_STYLE: dict[Any, Any] = {
    "text.parse_math": False,  # a name with two dollar signs is not a formula
    "text.usetex": False,
    "font.size": 10,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.edgecolor": FAINT,
    "axes.axisbelow": True,
    "axes.titlesize": 10,
    "axes.titlelocation": "left",
    "grid.color": "#e3e3e3",
    "legend.frameon": False,
    "savefig.dpi": 110,
    "svg.fonttype": "none",
    "svg.hashsalt": "crunchbench",
}
# Round lengths of time, for the ticks of an axis.
_SECONDS = (0.001, 0.002, 0.005, 0.01, 0.02, 0.05, 0.1, 0.2, 0.5, 1, 2, 5, 10, 15, 30)
_MINUTES = (1, 2, 5, 10, 15, 30, 60, 120, 240, 360, 720)
_TICK_STEPS = (*_SECONDS, *(60 * minutes for minutes in _MINUTES), DAY)

LABEL_BOX = {"facecolor": "white", "edgecolor": "none", "pad": 1}


class Chart(Figure):
    """A figure that Jupyter can show without pyplot."""

    def _repr_png_(self) -> bytes:
        return as_png(self)


@contextmanager
def styled() -> Iterator[None]:
    """Apply the chart style, leaving a notebook's own settings alone. Draw and save inside it."""
    with matplotlib.rc_context(_STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from")
        yield


def new_figure(title: str, height: float, caption: str = "") -> Figure:
    """Make a figure with a title and caption. `height` is in inches, without the title."""
    lines = wrap(plain(title), 84, 6)
    figure = Chart(
        figsize=(WIDTH_INCHES, height + 0.22 * (lines.count("\n") + 1)), layout="constrained"
    )
    figure.suptitle(lines, x=0.012, ha="left", fontweight="bold", fontsize=10.5, color=INK)
    if caption:
        figure.supxlabel(
            wrap(plain(caption), 115, 3), x=0.012, ha="left", fontsize=8.5, color=FAINT
        )
    return figure


def panel_title(panel: SubFigure, text: str) -> None:
    """Put a left-aligned title above one panel of a figure."""
    panel.suptitle(wrap(plain(text), 104, 4), x=0.012, ha="left", fontsize=9.5, color=INK)


def bars(
    axes: Axes,
    values: Sequence[float | None],
    labels: Sequence[str],
    colours: str | Sequence[str] = COLOURS[0],
) -> None:
    """Draw horizontal bars from the top down, each with a label at its end. None has no bar."""
    lengths = [value or 0 for value in values]
    drawn = axes.barh(range(len(values)), lengths, 0.7, color=colours)
    for text, value in zip(axes.bar_label(drawn, labels, padding=4, size=8.5), values, strict=True):
        text.set_color(FAINT if value is None else INK)
    room_for_labels = 1.1 + 0.03 * max(map(len, labels))
    axes.set(xlim=(0, room_for_labels * max(lengths) or 1), ylim=(len(values) - 0.4, -0.6))
    axes.xaxis.set_major_locator(MaxNLocator(4, steps=[1, 2, 5, 10]))
    axes.xaxis.set_major_formatter(EngFormatter(sep="") if max(lengths) >= 1000 else "{x:g}")
    axes.tick_params(labelsize=8.5)
    axes.tick_params(axis="y", length=0)


def wrap(text: str, width: int, lines: int = 2) -> str:
    """Wrap text to at most `lines` lines, keeping each % with its number."""
    glued = printable(text).replace(" %", "\N{NO-BREAK SPACE}%")
    return textwrap.fill(glued, width, max_lines=lines, placeholder="...")


def show_as_clock(axis: Axis, ticks: int = 5) -> None:
    """Label an axis of seconds as h:mm:ss, with about `ticks` round ticks."""
    low, high = axis.get_view_interval()
    wanted = (high - low) / ticks
    whole_days = DAY * (wanted // DAY + 1)
    step = next((each for each in _TICK_STEPS if each >= wanted), whole_days)
    axis.set_major_locator(MultipleLocator(step))
    axis.set_major_formatter(
        FuncFormatter(lambda seconds, _: clock(seconds) if seconds >= 0 else "")
    )


def as_png(figure: Figure) -> bytes:
    """Render a figure as PNG."""
    with styled():
        quickly = {"compress_level": 3}  # the default takes half as long again, to save 7 %
        figure.savefig(out := io.BytesIO(), format="png", dpi=140, pil_kwargs=quickly)
    return out.getvalue()


def saved(figure: Figure, path: Path | None) -> Figure:
    """Return the figure, after saving it as PNG, SVG or PDF if there is a path."""
    if path is None:
        return figure
    if path.suffix.lower() not in (".png", ".svg", ".pdf"):
        raise CrunchbenchError(
            f"Can't draw {path}: give the chart a name that ends in .png, .svg or .pdf."
        )
    wait_until_free(path)
    with styled():
        figure.savefig(picture := io.BytesIO(), format=path.suffix.lower().removeprefix("."))
    try:
        write_atomically(path, picture.getvalue())
    except OSError as error:
        raise cannot_write(path, error, "Name a file in a folder that exists.") from None
    return figure
