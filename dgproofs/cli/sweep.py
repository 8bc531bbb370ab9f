"""`dgproofs sweep`."""

from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from dgproofs.cli.output import JsonFlag, finish_command


def sweep(
    spec: Annotated[Path, typer.Argument(help="A TOML file of problems, learners and seeds.")],
    learners: Annotated[
        list[str] | None,
        typer.Option("--learner", metavar="NAME", help="Add a learner: a name, or module:Name for your own."),
    ] = None,
    adversaries: Annotated[
        list[str] | None,
        typer.Option("--adversary", metavar="NAME", help="Add an adversary: a name, or module:Name for your own."),
    ] = None,
    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", help="The output directory; SPEC's stem + -results by default."),
    ] = None,
    data: Annotated[Path | None, typer.Option(help="The directory of the files that SPEC names.")] = None,
    plot: Annotated[Path | None, typer.Option(help="The plot; plot.png among the results by default.")] = None,
    jobs: Annotated[int | None, typer.Option(help="How many cores to use; all by default.")] = None,
    scheduler: Annotated[str | None, typer.Option(help="The address of a running Dask scheduler.")] = None,
    as_json: JsonFlag = False,
) -> None:
    """Run a grid of instances or data sets, learners and seeds. Run it again to resume.

    Example: dgproofs sweep docs/examples/rates.toml
    """
    from dgproofs.api.sweep import execute_sweep, prepare_sweep
    from dgproofs.io.output import check_outputs
    from dgproofs.render.plots.files import get_plot_kind
    from dgproofs.render.plots.sweep import plot_sweep_result
    from dgproofs.render.terminal.sweeps import display_progress, print_sweep_result

    plan = prepare_sweep(spec, output, data, learners or (), adversaries or ())
    plot = plot or plan.csv_path.with_name("plot.png")
    check_outputs(*plan.outputs, (plot, get_plot_kind(plot)))
    with display_progress() as report_progress:
        result = execute_sweep(plan, jobs, scheduler, report_progress)
    plot_sweep_result(result, plot)
    finish_command(result, as_json, partial(print_sweep_result, plot_path=plot))
