"""Define the `score` command."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from dgproofs.cli.output import JsonFlag, finish_command


def run_score_command(
    instance: Annotated[Path, Argument(help="An instance file of any kind.")],
    point: Annotated[Path, Argument(help="The point: text, CSV, JSON, .npy, or a solver's solution file.")],
    alpha: Annotated[str | None, Option(help="Quadratic games: weights are at least −α (0).")] = None,
    certificate: Annotated[
        Path | None, Option(help="Graphs: the certificate, if it is not beside the instance file.")
    ] = None,
    timeout: Annotated[float, Option(help="Graphs: seconds of search if there is no certificate.")] = 60,
    as_json: JsonFlag = False,
) -> None:
    """Evaluate a solver's point exactly, and compare it with the certified optimum and with baselines.

    Example: dgproofs score planted.json point.txt
    """
    from dgproofs.api.score import score
    from dgproofs.render.terminal.score import print_score_result

    result = score(instance, point, alpha=alpha, certificate=certificate, timeout=timeout)
    finish_command(result, as_json, print_score_result)
