"""Plot certified brackets against a setting."""

import math
from fractions import Fraction
from os import PathLike
from pathlib import Path

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator

from dgproofs.api.tabulate import ResultTable, TableRow
from dgproofs.io.numbers import parse_fraction
from dgproofs.kernel.errors import BadInput
from dgproofs.render.plots.files import save_plot

_MAX_LINEAR_RATIO = 20  # positive bounds that span a larger ratio get a logarithmic axis
_MAX_LEGEND_ENTRIES = 20


def plot_brackets(table: ResultTable, path: str | PathLike[str]) -> None:
    """Draw the bounds against the first varied setting, with a curve for each claim and each value of the others."""
    name = next(iter(table.names or table.rows[0].settings), "")
    curves = _group_curves(table, name)
    if not curves:
        raise BadInput(f"{path}: nothing to plot; no claim with `maximize` or `minimize` has a varied setting")
    figure = Figure(figsize=(7, 5), layout="constrained")
    axes = figure.subplots()
    positions = _compute_positions([row.settings[name] for rows in curves.values() for row in rows], axes)
    handles = []
    bounds: list[float] = []
    for index, (label, rows) in enumerate(curves.items()):
        rows.sort(key=lambda row: positions[row.settings[name]])
        xs, color = [positions[row.settings[name]] for row in rows], f"C{index}"
        lowers = [_convert_bound(row.result.lower) for row in rows]
        uppers = [_convert_bound(row.result.upper) for row in rows]
        handles += axes.plot(xs, uppers, marker="v", markersize=5, color=color, label=label)
        axes.plot(xs, lowers, "^", markersize=5, color=color, markerfacecolor="none")
        axes.vlines(xs, lowers, uppers, color=color)
        bounds += filter(math.isfinite, lowers + uppers)
    if bounds and 0 < _MAX_LINEAR_RATIO * min(bounds) < max(bounds):
        axes.set_yscale("log")
    axes.set(xlabel=name, ylabel="certified bounds")
    axes.grid(alpha=0.3)
    markers = [
        Line2D([], [], marker="v", color="black", linestyle="", label="upper bound"),
        Line2D([], [], marker="^", color="black", linestyle="", markerfacecolor="none", label="lower bound"),
    ]
    handles = [*handles[:_MAX_LEGEND_ENTRIES], *markers]
    legend = figure.legend(handles=handles, loc="outside lower center", ncols=2, frameon=False, fontsize=9)
    for text in legend.get_texts():
        text.set_parse_math(False)
    save_plot(figure, Path(path), dpi=130)


def _group_curves(table: ResultTable, name: str) -> dict[str, list[TableRow]]:
    groups = [rows for rows in table.group_rows() if rows[0].result.claim.has_bracket and name in rows[0].settings]
    ids = [rows[0].result.id for rows in groups]
    curves: dict[str, list[TableRow]] = {}
    for row in (row for rows in groups for row in rows):
        claim = row.result.claim
        others = [f"{key} = {row.settings[key]}" for key in table.names if key != name and key in row.settings]
        label = ", ".join([claim.id if ids.count(claim.id) == 1 else f"{claim.file}: {claim.id}", *others])
        curves.setdefault(label, []).append(row)
    return curves


def _compute_positions(values: list[str], axes: Axes) -> dict[str, float]:
    """Return the abscissa of each of `values`, and set the ticks. Expressions such as 1/L are evenly spaced."""
    try:
        positions = {value: float(parse_fraction(value, "a setting")) for value in values}
    except BadInput:
        positions = {value: float(index) for index, value in enumerate(dict.fromkeys(values))}
        axes.set_xticks(list(positions.values()), list(positions), parse_math=False)
        return positions
    if all(position.is_integer() for position in positions.values()):
        axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    return positions


def _convert_bound(bound: Fraction | None) -> float:
    return math.nan if bound is None or abs(bound) > 10**300 else float(bound)
