"""`dgproofs prove`."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

import dgproofs
from dgproofs.cli.claims import (
    CertificatesOption,
    SetOption,
    TargetsArgument,
    VerboseFlag,
    WitnessesOption,
    finish_verification,
    read_settings,
)
from dgproofs.cli.output import JsonFlag, finish_command
from dgproofs.io.escaping import escape_control_characters
from dgproofs.kernel.errors import BadInput

if TYPE_CHECKING:
    from dgproofs.api.tabulate import ResultTable


def run_prove_command(
    targets: TargetsArgument = None,
    certificates: CertificatesOption = None,
    assignments: SetOption = None,
    timeout: Annotated[float, typer.Option("--timeout", metavar="S", help="Seconds of search for each claim.")] = 60.0,
    jobs: Annotated[
        int | None, typer.Option("--jobs", help="How many claims to search at once; one a core by default.")
    ] = None,
    force: Annotated[bool, typer.Option("--force", help="Search even where a stored certificate is valid.")] = False,
    print_hints: Annotated[
        bool, typer.Option("--print-hints", help="Search again, and print each invariant that is found as hints.")
    ] = False,
    plot: Annotated[
        Path | None, typer.Option("--plot", metavar="FILE", help="Plot the brackets of a list or range in --set.")
    ] = None,
    witnesses: WitnessesOption = None,
    verbose: VerboseFlag = False,
    as_json: JsonFlag = False,
) -> None:
    """Search for a proof, a counterexample or a worst case of each claim; check it and store it.

    A range or list, as in --set N=1..30 or --set gamma=1/2,1,3/2, gives a table.

    Example: dgproofs prove lemmas.claims.toml --timeout 10
    """
    from dgproofs.api.tabulate import ResultTable, tabulate
    from dgproofs.claims.setting_grid import is_grid
    from dgproofs.render.plots.files import check_plot_path
    from dgproofs.render.terminal.search_progress import show_search_progress

    settings = read_settings(assignments)
    if plot:
        if not is_grid(settings):
            raise BadInput("--plot needs a range or a list in --set, as in --set N=1..10")
        check_plot_path(plot)
    decide = tabulate if is_grid(settings) else dgproofs.prove
    try:
        with show_search_progress() as report_progress:
            result = decide(
                *targets or [],
                certificates=certificates,
                settings=settings,
                timeout=timeout,
                jobs=jobs,
                force=force or print_hints,
                progress=report_progress,
            )
    except KeyboardInterrupt:
        print("interrupted: the finished certificates are kept; run again for the rest", file=sys.stderr)
        raise typer.Exit(130) from None
    if isinstance(result, ResultTable):
        _finish_table(result, plot, witnesses, as_json)
    else:
        finish_verification(result, witnesses, verbose, as_json, print_hints)


def _finish_table(table: "ResultTable", plot: Path | None, witnesses: Path | None, as_json: bool) -> None:
    from dgproofs.render.terminal.result_table import print_result_table

    paths = table.verification.save_witnesses(witnesses) if witnesses else []
    if plot:
        from dgproofs.render.plots.brackets import plot_brackets

        plot_brackets(table, plot)
        paths.append(plot)
    for path in paths:
        print(f"wrote {escape_control_characters(path)}", file=sys.stderr)
    finish_command(table, as_json, print_result_table)
