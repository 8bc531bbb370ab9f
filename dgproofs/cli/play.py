"""`dgproofs play`."""

from pathlib import Path
from typing import Annotated

import typer

from dgproofs.cli import game_options as options
from dgproofs.cli.output import JsonFlag, finish_command
from dgproofs.games.learners.registry import LEARNER_NAMES

_ADVERSARY_HELP = (
    "strongest (the one with the greatest proved bound), greedy, sharp, theorem1, urn, theorem2, theorem3, theorem4,"
    " iid, drift, a CSV of weights, or module:Name."
)
_LEARNER_HELP = f"{', '.join(LEARNER_NAMES)}, or module:Name for your own."


def run_play_command(
    source: options.Source,
    learner: Annotated[str, typer.Option("--learner", metavar="NAME", help=_LEARNER_HELP)] = "ftl",
    adversary: Annotated[str, typer.Option("--adversary", metavar="NAME|FILE", help=_ADVERSARY_HELP)] = "strongest",
    rounds: Annotated[
        int | None, typer.Option("--rounds", metavar="T", help="By default 1,000, or all of a file of weights.")
    ] = None,
    seed: Annotated[int, typer.Option("--seed", metavar="S", help="For the random learners and adversaries.")] = 0,
    alpha: Annotated[
        str | None, typer.Option("--alpha", metavar="A", help="Allow weights down to −A; by default the instance's α.")
    ] = None,
    radius: options.Radius = None,
    plot: Annotated[
        Path | None, typer.Option("--plot", metavar="FILE", help="Plot the regret: PNG, SVG or PDF.")
    ] = None,
    save: Annotated[Path | None, typer.Option("--save", metavar="CSV", help="Save the weights played.")] = None,
    output: options.Output = None,
    group: options.Group = None,
    target: options.Target = None,
    features: options.Features = None,
    ridge: options.Ridge = None,
    loss: options.LossName = None,
    decimal: options.DecimalMark = None,
    as_json: JsonFlag = False,
) -> None:
    """Play the domain generalization game, and check the regret against its bounds.

    Example: dgproofs play game.json --learner ftl --adversary theorem1 --rounds 10000 --plot regret.png
    """
    from dgproofs.api import play as api
    from dgproofs.games.instance_files import INSTANCE_FILE
    from dgproofs.games.loaders.weight_files import WEIGHTS_FILE
    from dgproofs.io.output import check_outputs
    from dgproofs.render.plots.files import get_plot_kind
    from dgproofs.render.terminal.games import show_play

    if plot:  # report an unusable path before the run
        check_outputs((plot, get_plot_kind(plot)), (save, WEIGHTS_FILE), (output, INSTANCE_FILE))
    result = api.play(
        source,
        learner,
        adversary,
        rounds,
        seed=seed,
        alpha=alpha,
        radius=radius,
        save=save,
        output=output,
        group=group,
        target=target,
        features=features,
        ridge=ridge,
        loss=loss,
        decimal=decimal,
    )
    if plot:
        from dgproofs.render.plots.regret import plot_regret  # matplotlib is slow to import

        plot_regret(result, plot)
    finish_command(result, as_json, show_play)
