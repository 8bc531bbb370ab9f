"""`dgproofs explain`."""

import shutil
import sys
from typing import Annotated

import typer

import dgproofs
from dgproofs.cli.claims import CertificatesOption, SetOption, read_settings
from dgproofs.cli.output import JsonFlag, finish_command

MAX_WIDTH = 100


def run_explain_command(
    targets: Annotated[
        list[str] | None,
        typer.Argument(metavar="ID or FILE", help="Ids of claims or findings, and claim files.", show_default=False),
    ] = None,
    library: Annotated[
        bool, typer.Option("--library", help="List the standard library, or search it for the given words.")
    ] = False,
    latex: Annotated[bool, typer.Option("--latex", help="Print a LaTeX fragment that needs no package.")] = False,
    certificates: CertificatesOption = None,
    assignments: SetOption = None,
    as_json: JsonFlag = False,
) -> None:
    """Say in words what a claim states and how it is proved or refuted.

    With no argument, list the standard library's definitions and lemmas.

    Example: dgproofs explain dg.lemma4.in-q
    """
    width = min(shutil.get_terminal_size().columns, MAX_WIDTH)
    if library or not targets:
        finish_command(
            dgproofs.search_library(*targets or []), as_json, lambda listing: _print_utf8(listing.text(width))
        )
        return
    result = dgproofs.explain(*targets, certificates=certificates, settings=read_settings(assignments))
    finish_command(
        result, as_json, lambda explanation: _print_utf8(explanation.latex() if latex else explanation.text(width))
    )


def _print_utf8(text: str) -> None:
    """Write `text` as UTF-8 in every locale, since the formulas have no ASCII form."""
    sys.stdout.buffer.write(text.encode())
