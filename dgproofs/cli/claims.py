"""The options and the result output that the claim commands share."""

import sys
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from dgproofs.cli.output import finish_command
from dgproofs.io.escaping import escape_control_characters
from dgproofs.kernel.errors import BadInput

if TYPE_CHECKING:
    from dgproofs.claims.results import Verification

TargetsArgument = Annotated[
    list[str] | None,
    typer.Argument(
        metavar="FILE or ID",
        help="Claim files, directories of *.claims.toml, and ids of claims or findings. "
        "By default, the bundled papers and ./*.claims.toml.",
        show_default=False,
    ),
]
CertificatesOption = Annotated[
    Path | None,
    typer.Option("--certificates", metavar="DIR", help="Use DIR in place of `certificates` beside each claim file."),
]
SetOption = Annotated[
    list[str] | None, typer.Option("--set", metavar="NAME=VALUE", help="A value for a declared name; may be repeated.")
]
WitnessesOption = Annotated[
    Path | None,
    typer.Option("--witnesses", metavar="DIR", help="Write counterexamples and worst-case instances there, as JSON."),
]
CrossCheckFlag = Annotated[
    bool, typer.Option("--cross-check", help="Also re-derive each result with SymPy, mpmath, networkx and cvxpy.")
]
VerboseFlag = Annotated[
    bool, typer.Option("--verbose", "-v", help="List every claim, with the facts that it rests on.")
]


def read_settings(assignments: list[str] | None) -> dict[str, str]:
    settings: dict[str, str] = {}
    for assignment in assignments or []:
        name, _, value = map(str.strip, assignment.partition("="))
        if not name.isidentifier() or not value:
            raise BadInput(f"--set takes NAME=VALUE, as in --set T=10, not {assignment!r:.60}")
        if settings.setdefault(name, value) != value:
            raise BadInput(f"--set gives {name} two values")
    return settings


def finish_verification(
    run: "Verification", witnesses: Path | None, verbose: bool, as_json: bool, shows_hints: bool = False
) -> None:
    from dgproofs.render.terminal.claims import print_verification

    for path in run.save_witnesses(witnesses) if witnesses else []:
        print(f"wrote {escape_control_characters(path)}", file=sys.stderr)
    finish_command(run, as_json, partial(print_verification, verbose=verbose, shows_hints=shows_hints))
