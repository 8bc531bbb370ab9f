"""`dgproofs report`."""

from pathlib import Path
from typing import Annotated

import typer

import dgproofs
from dgproofs.cli.claims import CertificatesOption, SetOption, TargetsArgument, read_settings
from dgproofs.cli.output import JsonFlag, finish_command
from dgproofs.io.escaping import escape_control_characters


def run_report_command(
    output: Annotated[Path, typer.Option("--output", "-o", metavar="FILE.html", help="Where to write the page.")],
    targets: TargetsArgument = None,
    certificates: CertificatesOption = None,
    assignments: SetOption = None,
    as_json: JsonFlag = False,
) -> None:
    """Write findings, statements, proofs and counterexamples as one offline HTML page.

    Example: dgproofs report -o papers.html
    """
    result = dgproofs.report(
        *targets or [], output=output, certificates=certificates, settings=read_settings(assignments)
    )
    lines = [result.run.format_summary(), result.run.describe_scope(), f"wrote {output}"]
    finish_command(result, as_json, lambda _: print(*map(escape_control_characters, lines), sep="\n"))
