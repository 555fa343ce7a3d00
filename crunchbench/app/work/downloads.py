"""Make the app's chart images, report and CSV exports."""

from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory

from ...results.public import Experiment
from ..messages import Params
from .verdicts import chosen


def comparison_picture(params: Params) -> bytes:
    """The chart of the requested comparison, as a PNG."""
    caption = "Simulated data" if params.is_example else ""
    return _png(lambda file: chosen(params).chart(file, params.get("kind"), caption))


def costs_picture(params: Params) -> bytes:
    """The chart of costs, as a PNG."""
    return _png(params.db.costs(**params.filters).chart)


def experiment_picture(experiment: Experiment) -> bytes:
    """The chart of a `tune` result, as a PNG."""
    return _png(experiment.chart)


def _png(draw: Callable[[Path], object]) -> bytes:
    with TemporaryDirectory(prefix="crunchbench-") as folder:
        draw(file := Path(folder, "chart.png"))
        return file.read_bytes()


def report(params: Params, file: Path) -> Path:
    """Write the HTML report to `file`."""
    params.db.report(file, **params.selection.question)
    return file


def tasks(params: Params, file: Path) -> Path:
    """Export the tasks to `file`."""
    params.db.export(file, **params.filters)
    return file


def shared_tasks(params: Params, file: Path) -> Path:
    """Export the tasks to `file` in the form that is meant for sharing."""
    params.db.export(file, share=True, **params.filters)
    return file
