"""Plot a run's regret over time, with the bounds at its horizon."""

from os import PathLike
from pathlib import Path

from matplotlib.figure import Figure

from dgproofs.api.play import PlayResult
from dgproofs.render.plots.files import save_plot
from dgproofs.render.terminal.games import STATUS_LABELS, format_play_title

MAX_BOUND_RATIO = 5
"""A bound further above the regret would flatten the curve, so it appears only in the legend."""


def plot_regret(result: PlayResult, path: str | PathLike[str]) -> None:
    """Draw the regret after each number of rounds, against the best fixed β for those rounds."""
    rounds, lower_regrets, upper_regrets = zip(*result.compute_regret_curve(), strict=True)
    figure = Figure(figsize=(7, 5), layout="constrained")
    axes = figure.subplots()
    axes.plot(rounds, lower_regrets, marker="o", markevery=[-1], label="regret")
    if lower_regrets != upper_regrets:
        axes.fill_between(
            rounds, lower_regrets, upper_regrets, alpha=0.25, label="bracket, where the best fixed β is not exact"
        )
    max_regret = max(map(abs, [*lower_regrets, *upper_regrets]))
    for k, bound in enumerate(result.bounds):
        is_off_scale = abs(bound.value) > MAX_BOUND_RATIO * max_regret > 0
        remarks = ["on average"] * bound.in_expectation + [STATUS_LABELS[bound.status]] + ["off scale"] * is_off_scale
        label = f"{bound.side} bound at T: {bound.value:.3g}, {bound.name} ({', '.join(remarks)})"
        points = ([], []) if is_off_scale else ([result.rounds], [bound.value])
        marker = "v" if bound.side == "upper" else "^"
        axes.plot(*points, marker, color=f"C{k + 1}", markersize=8, label=label, clip_on=is_off_scale)
    axes.set(xscale="log", xlabel="rounds", ylabel="regret")
    if min(lower_regrets) >= -1e-9 * max_regret:
        axes.set_ylim(bottom=0)
    axes.grid(alpha=0.3)
    axes.set_title(format_play_title(result), parse_math=False, fontsize=11)
    for text in figure.legend(loc="outside lower center", frameon=False, fontsize=9).get_texts():
        text.set_parse_math(False)
    save_plot(figure, Path(path), dpi=130)
