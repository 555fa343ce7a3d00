"""Map the results of `bench` to their renderers."""

from typing import Any

from ..analysis.bench.results import Benchmark, BenchPlan, BenchSide
from ..analysis.compare.results import Comparisons
from ..analysis.render import benchmarks
from . import compare
from .view import View, frame_of

_AS_COMPARE = compare.VIEWS[Comparisons]

VIEWS: dict[type, View[Any]] = {
    BenchPlan: View[BenchPlan](benchmarks.plan_laid_out, lambda plan: frame_of(BenchSide, plan)),
    Benchmark: View[Benchmark](
        benchmarks.laid_out,
        _AS_COMPARE.frame,
        forum_document=lambda result: benchmarks.laid_out(result, forum=True),
        chart=_AS_COMPARE.chart,
    ),
}
