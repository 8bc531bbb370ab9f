"""`dgproofs constants`."""

from pathlib import Path
from typing import Annotated

import typer

from dgproofs.cli import game_options as options
from dgproofs.cli.output import JsonFlag, finish_command


def run_constants_command(
    source: options.Source,
    digits: Annotated[int, typer.Option("--digits", metavar="N", help="Significant digits of each enclosure.")] = 12,
    rounds: Annotated[int, typer.Option("--rounds", metavar="T", help="The horizon of the game's value.")] = 1000,
    alpha: Annotated[
        str | None,
        typer.Option(
            "--alpha", metavar="A", help="The extrapolated game's α; by default the instance's, or half the critical α."
        ),
    ] = None,
    radius: options.Radius = None,
    output: options.Output = None,
    certificate: Annotated[
        Path | None, typer.Option("--certificate", metavar="FILE", help="Save the certificate, for `dgproofs check`.")
    ] = None,
    group: options.Group = None,
    target: options.Target = None,
    features: options.Features = None,
    ridge: options.Ridge = None,
    loss: options.LossName = None,
    decimal: options.DecimalMark = None,
    as_json: JsonFlag = False,
) -> None:
    """Certify a game's σmin, σmax, g, critical α, one-shot solutions and value.

    Example: dgproofs constants bikes.csv --group season --target cnt --features temp,hum --ridge 1/10
    """
    from dgproofs.api import constants as api
    from dgproofs.render.terminal.games import show_constants

    result = api.constants(
        source,
        digits=digits,
        rounds=rounds,
        alpha=alpha,
        radius=radius,
        output=output,
        certificate=certificate,
        group=group,
        target=target,
        features=features,
        ridge=ridge,
        loss=loss,
        decimal=decimal,
    )
    finish_command(result, as_json, show_constants)
