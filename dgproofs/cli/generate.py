"""Define the `generate` command."""

from typing import Annotated

from typer import Argument, Option

from dgproofs.cli.output import JsonFlag, finish_command
from dgproofs.cli.reduce import Alpha, Certificates, Exports, Output, Timeout, choose_certificate_directory

_FAMILIES = (
    "Graphs: planted, camouflaged, hamming, johnson, paley, code, random. "
    "Other games: quadratic, logistic, theorem2, theorem4."
)


def generate(
    family: Annotated[str, Argument(help=_FAMILIES)],
    size: Annotated[
        int | None, Option(help="Vertices (200), or the nearest that the family has; or the dimension (5).")
    ] = None,
    seed: Annotated[int, Option(help="The same seed gives the same instance.")] = 0,
    preset: Annotated[str | None, Option(help="planted, in place of --size: easy, medium, hard or extreme.")] = None,
    output: Output = None,
    timeout: Timeout = 60,
    alpha: Alpha = None,
    export: Exports = None,
    certificates: Certificates = None,
    density: Annotated[float | None, Option(help="random, camouflaged: an edge's probability (0.5).")] = None,
    distance: Annotated[int | None, Option(help="hamming, johnson: the code's distance (4).")] = None,
    weight: Annotated[int | None, Option(help="johnson: the ones in a word (4).")] = None,
    channel: Annotated[str | None, Option(help="code: 1dc (the default), 2dc, 1tc, 1et or 1zc.")] = None,
    environments: Annotated[int | None, Option(help="quadratic, logistic: how many, E (3).")] = None,
    kappa: Annotated[str | None, Option(help="quadratic: the condition number κ (4).")] = None,
    radius: Annotated[str | None, Option(help="quadratic, logistic: make B a ball of this radius.")] = None,
    as_json: JsonFlag = False,
) -> None:
    """Generate a hard instance with a certified answer.

    Example: dgproofs generate planted --size 1000 --seed 1 -o planted.json
    """
    from dgproofs.api import generate as api
    from dgproofs.render.terminal.graphs import print_generate_result

    options = {"density": density, "distance": distance, "weight": weight, "channel": channel}
    options |= {"environments": environments, "kappa": kappa, "radius": radius}
    result = api.generate(
        family,
        size,
        seed,
        preset=preset,
        alpha=alpha,
        timeout=timeout,
        output=output,
        certificates=choose_certificate_directory(certificates, output, family),
        export=export or (),
        **{key: value for key, value in options.items() if value is not None},
    )
    finish_command(result, as_json, print_generate_result)
