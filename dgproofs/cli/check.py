"""`dgproofs check`."""

from pathlib import Path
from typing import Annotated

import typer

import dgproofs
from dgproofs.cli.claims import CrossCheckFlag
from dgproofs.cli.output import JsonFlag, finish_command


def run_check_command(
    certificates: Annotated[list[Path], typer.Argument(metavar="CERTIFICATE", help="Files, or directories of them.")],
    against: Annotated[
        Path | None,
        typer.Option(
            "--against", metavar="FILE", help="A claim file, graph or instance that each certificate must be about."
        ),
    ] = None,
    format: Annotated[
        str | None, typer.Option("--format", metavar="F", help="The format of the graph file of --against.")
    ] = None,
    read: Annotated[
        list[str] | None,
        typer.Option("--read", metavar="OPTION", help="How to read the graph file of --against, as for reduce."),
    ] = None,
    cross_check: CrossCheckFlag = False,
    as_json: JsonFlag = False,
) -> None:
    """Check self-contained certificates, and print what each proves.

    Example: dgproofs check certificates/lemmas/young.json --against lemmas.toml
    """
    from dgproofs.render.terminal.certificates import print_check_result

    finish_command(
        dgproofs.check(*certificates, against=against, format=format, read=read or (), cross_check=cross_check),
        as_json,
        print_check_result,
    )
