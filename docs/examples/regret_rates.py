"""Draw the three regret rates of the domain generalization game, beside their proved bounds.

python docs/examples/regret_rates.py OUTPUT.png [LARGEST_T]
"""

import sys

import numpy as np
from matplotlib.figure import Figure

import dgproofs
from dgproofs.games import families

LEARNERS = {"ftl": ("ERM", "C0"), "minimax": ("minimax", "C2"), "ogd": ("OGD", "C1"), "ftpl": ("FTPL", "C4")}
# Title, instance, adversary, learners, and each bound's label by the claim that proves it.
PANELS = [
    (
        "Interpolation: log T",
        families.instance_q(),
        "theorem1",
        ["ftl", "minimax"],
        {"dg.erm-value-bound": "ERM's upper bound", "dg.theorem1.long": "Theorem 1: (log T)/16"},
    ),
    (
        "Extrapolation, convex losses: √T",
        families.theorem4(),
        "theorem4",
        ["ogd"],
        {"oco.ogd.regret": "OGD's upper bound", "dg.theorem4.regret": "Theorem 4: √(T/3)"},
    ),
    (
        "Extrapolation, non-convex losses: T",
        families.theorem2(),
        "theorem2",
        ["ftl", "ftpl"],
        {"dg.theorem2.regret": "Theorem 2: T/2"},
    ),
]


def draw_panel(axes, horizons, title, instance, adversary, learners, labels):
    bounds = {}
    for learner in learners:
        runs = [dgproofs.play(instance, learner, adversary, rounds) for rounds in horizons]
        if not all(run.ok for run in runs):
            sys.exit(f"{learner} against {adversary} violated a bound")
        name, colour = LEARNERS[learner]
        axes.plot(horizons, [run.regret for run in runs], "o-", color=colour, markersize=3.5, label=name)
        for run in runs:
            for bound in run.bounds:
                if bound.status == "proved" and bound.source in labels:
                    bounds.setdefault((labels[bound.source], bound.side), {})[run.rounds] = bound.value
    for (label, side), values in bounds.items():
        axes.plot(values.keys(), values.values(), "--" if side == "lower" else ":", color="black", label=label)
    axes.set(title=title, xlabel="rounds T", xscale="log", yscale="linear" if adversary == "theorem1" else "log")
    axes.set_ylim(top=1.25 * axes.get_ylim()[1])  # space for the legend
    axes.grid(alpha=0.25)
    axes.legend(frameon=False, fontsize=9, loc="upper left")


def main(output, max_rounds=100_000):
    horizons = sorted({round(t) for t in np.geomspace(100, int(max_rounds), 10)})
    figure = Figure(figsize=(11, 3.7), layout="constrained")
    for axes, panel in zip(figure.subplots(1, 3), PANELS, strict=True):
        draw_panel(axes, horizons, *panel)
    figure.supylabel("regret", fontsize=10)
    figure.savefig(output, dpi=130)


if __name__ == "__main__":
    main(*sys.argv[1:])
