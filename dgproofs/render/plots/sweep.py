"""Plot a sweep: mean regret against each numeric parameter that the spec varies, and the regret ratios."""

import math
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from statistics import fmean

from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, NullFormatter

from dgproofs.api.sweep import SweepResult
from dgproofs.io.escaping import escape_control_characters
from dgproofs.render.plots.files import save_plot
from dgproofs.sweeps.summary import compute_regret_ratios

_MAX_PANELS = 12

RegretCurves = dict[str, dict[float, list[float]]]  # for each learner and value, the regrets over the seeds


def plot_sweep_result(result: SweepResult, path: Path) -> None:
    learners = [summary.learner for summary in result.summaries]
    trends = list(_group_regret_curves(result).items())[: _MAX_PANELS - 1]
    column_count = min(len(trends) + 1, 2 if len(trends) == 3 else 3)
    row_count = math.ceil((len(trends) + 1) / column_count)
    height = max(3.4, min(20.0, 1 + 0.3 * len(learners)))
    figure = Figure(figsize=(max(7.0, 4.8 * column_count), height * row_count), layout="constrained")
    panels = [figure.add_subplot(row_count, column_count, index + 1) for index in range(len(trends) + 1)]
    for axes, ((title, variable), curves) in zip(panels, trends, strict=False):
        _draw_trend(axes, title, variable, curves, learners)
    _draw_ratios(panels[-1], result)
    for axes in panels:
        axes.spines[["top", "right"]].set_visible(False)
    save_plot(figure, path, dpi=110)


def _group_regret_curves(result: SweepResult) -> dict[tuple[str, str], RegretCurves]:
    """Group the regrets by panel title and by the first numeric parameter that the problem varies."""
    trends: dict[tuple[str, str], RegretCurves] = defaultdict(lambda: defaultdict(lambda: defaultdict(list)))
    for run in result.runs:
        varied_parameters = run.case.varied_parameters
        variable = next((key for key, value in varied_parameters.items() if not isinstance(value, str)), None)
        if variable and run.outcome.regret is not None:
            other_parameters = [f"{key}={value}" for key, value in varied_parameters.items() if key != variable]
            title = " ".join(filter(None, [run.case.problem, run.case.setting, *other_parameters]))
            trends[title, variable][run.learner][varied_parameters[variable]].append(run.outcome.regret)
    return trends


def _draw_trend(axes: Axes, title: str, variable: str, curves: RegretCurves, learners: Sequence[str]) -> None:
    values = sorted({value for curve in curves.values() for value in curve})
    lines = []
    for learner, curve in curves.items():
        index, x = learners.index(learner), sorted(curve)
        style = {"color": _get_colour(index), "marker": "os^vD"[index % 5], "markersize": 4}
        lines += axes.plot(x, [fmean(curve[value]) for value in x], **style)  # type: ignore[arg-type]
    if values[0] > 0 and values[-1] >= 20 * values[0]:
        axes.set_xscale("log")
    axes.set(xlabel=variable, ylabel="mean regret")
    axes.set_title(escape_control_characters(title), parse_math=False)
    for text in axes.legend(lines, [*map(escape_control_characters, curves)], frameon=False, fontsize=9).get_texts():
        text.set_parse_math(False)


def _draw_ratios(axes: Axes, result: SweepResult) -> None:
    ratios_by_learner = defaultdict(list)
    for run, ratio in zip(result.runs, compute_regret_ratios(result.runs, result.baseline), strict=True):
        if ratio is not None:
            ratios_by_learner[run.learner].append(ratio)
    for index, summary in enumerate(result.summaries):
        learner_ratios = ratios_by_learner[summary.learner]
        y_positions = [index + 0.5 * ((k + 0.5) / len(learner_ratios) - 0.5) for k in range(len(learner_ratios))]
        axes.plot(learner_ratios, y_positions, ".", color=_get_colour(index), alpha=0.5)
        if summary.median_ratio is not None:
            axes.plot(summary.median_ratio, index, "|", color="black", markersize=16, markeredgewidth=2)
    axes.axvline(1, color="grey", linewidth=0.6)
    plotted_ratios = [1.0, *(ratio for learner_ratios in ratios_by_learner.values() for ratio in learner_ratios)]
    if min(plotted_ratios) > 0:
        axes.set_xscale("log")
        axes.xaxis.set_major_locator(
            LogLocator(subs=(1, 2, 5) if max(plotted_ratios) < 300 * min(plotted_ratios) else (1,))
        )
        axes.xaxis.set_minor_formatter(NullFormatter())
    else:
        axes.set_xscale("symlog", linthresh=1)
    axes.xaxis.set_major_formatter("{x:g}")
    labels = [escape_control_characters(summary.learner) for summary in result.summaries]
    axes.set_yticks(range(len(labels)), labels, parse_math=False)
    axes.set_ylim(len(labels) - 0.5, -0.5)
    axes.set_xlabel(f"regret / regret of {escape_control_characters(result.baseline)}", parse_math=False)
    axes.set_title("each run, and the median")


def _get_colour(index: int) -> tuple[float, ...]:
    return tuple(colormaps["tab10"](index % 10))
