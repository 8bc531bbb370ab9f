"""`dgproofs export`."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from dgproofs.cli.claims import CertificatesOption, SetOption, TargetsArgument, read_settings
from dgproofs.cli.output import JsonFlag, finish_command
from dgproofs.io.escaping import escape_control_characters

if TYPE_CHECKING:
    from dgproofs.api.export import Export


def export(
    targets: TargetsArgument = None,
    to: Annotated[str, typer.Option("--to", metavar="coq", help="The format.")] = "coq",
    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", metavar="FILE.v", help="Write the file here instead of printing it."),
    ] = None,
    certificates: CertificatesOption = None,
    assignments: SetOption = None,
    as_json: JsonFlag = False,
) -> None:
    """Write claims and their certificates as one self-contained file for Coq 8.16.

    Example: dgproofs export dg.lemma4 --to coq -o lemma4.v
    """
    from dgproofs.api.export import export as run_export

    settings = read_settings(assignments)
    result = run_export(*targets or [], to=to, output=output, certificates=certificates, settings=settings)
    for problem in result.problems:
        print(f"error: {escape_control_characters(problem)}", file=sys.stderr)
    for omission in result.omissions:
        print(f"warning: {escape_control_characters(omission)}", file=sys.stderr)
    finish_command(result, as_json, _print_export)


def _print_export(result: "Export") -> None:
    if result.output is None:
        print(result.text, end="")
        return
    for theorem in result.theorems:
        print(theorem.name + " (the finite statement about interpolation data)" * theorem.finite)
    print(f"wrote {escape_control_characters(result.output)}; check it with coqc")
    if result.output.suffix != ".v" or not result.output.stem.isidentifier():
        print("warning: coqc requires a file name of letters, digits and _ that ends in .v", file=sys.stderr)
