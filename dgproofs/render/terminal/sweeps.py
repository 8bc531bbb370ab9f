"""Print a sweep's progress and its table of median regret ratios."""

from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from rich import box
from rich.progress import BarColumn, MofNCompleteColumn, TaskID, TimeElapsedColumn
from rich.progress import Progress as Bars
from rich.table import Table

from dgproofs.api.sweep import SweepResult
from dgproofs.io.csv_reader import format_line_numbers
from dgproofs.io.escaping import escape_control_characters
from dgproofs.render.terminal.console import create_console
from dgproofs.sweeps.grid import ProgressCallback

_MAX_LISTED_NOTES = 10
_BOUND_STATUS_LABELS = {"proved": "proved here", "unproved": "not proved"}


@contextmanager
def display_progress() -> Iterator[ProgressCallback]:
    """Yield a callback that shows progress on stderr: a bar in a terminal, and otherwise a line for each 10%."""
    error_console, task_ids = create_console(stderr=True), dict[str, TaskID]()
    columns = "{task.description}", BarColumn(), MofNCompleteColumn(), TimeElapsedColumn()
    progress_bars = Bars(*columns, console=error_console, transient=True)

    def report_progress(stage: str, completed_count: int, task_count: int) -> None:
        if not error_console.is_terminal and (
            stage not in task_ids or 10 * completed_count // task_count > 10 * (completed_count - 1) // task_count
        ):
            error_console.print(f"{stage}: {completed_count}/{task_count}")
        if stage not in task_ids:
            task_ids[stage] = progress_bars.add_task(stage, total=task_count)
        progress_bars.update(task_ids[stage], completed=completed_count)

    if error_console.is_terminal:
        with progress_bars:
            yield report_progress
    else:
        yield report_progress


def print_sweep_result(result: SweepResult, plot_path: Path) -> None:
    output_console, reference_count = create_console(), sum(summary.reference_count for summary in result.summaries)
    table = Table("learner", box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for title in ["runs", "median ratio", *(["published", "agreeing"] if reference_count else [])]:
        table.add_column(title, justify="right")
    table.add_column("bounds")
    for learner_summary in result.summaries:
        verdict = f"{learner_summary.violation_count} BROKEN" if learner_summary.violation_count else "held"
        bounds = ", ".join(_BOUND_STATUS_LABELS.get(status, status) for status in learner_summary.bound_statuses)
        status = f"{verdict} ({bounds})" if bounds else verdict if learner_summary.violation_count else "none"
        table.add_row(
            escape_control_characters(learner_summary.learner),
            str(learner_summary.run_count),
            _format_ratio(learner_summary.median_ratio),
            *(
                [
                    _format_ratio(learner_summary.published_ratio),
                    f"{learner_summary.agreement_count}/{learner_summary.reference_count}",
                ]
                if reference_count
                else []
            ),
            f"{status}; {learner_summary.failed_count} FAILED" if learner_summary.failed_count else status,
        )
    output_console.print(table)
    output_console.print(
        f"\nA ratio is a run's regret over that of {escape_control_characters(result.baseline)} in the same case."
    )
    if reference_count:
        agreement_count = sum(summary.agreement_count for summary in result.summaries)
        output_console.print(f"{agreement_count} of {reference_count} regrets are within max(1, 1%) of the reference.")
    for line in _iter_notes(result):
        output_console.print(escape_control_characters(line))
    output_console.print(escape_control_characters(f"Wrote {result.csv} and {plot_path}"), soft_wrap=True)


def _iter_notes(result: SweepResult) -> Iterator[str]:
    if missing_ratio_count := sum(summary.run_count - summary.ratio_count for summary in result.summaries):
        yield f"{missing_ratio_count} runs have no ratio, as the baseline was skipped or had no positive regret."
    for name, line_numbers in result.dropped_lines.items():
        yield f"{name}: dropped {len(line_numbers)} rows with a missing value ({format_line_numbers(line_numbers)})."
    failure_notes = Counter(run.outcome.note for run in result.runs if run.outcome.status == "failed")
    for note, run_count in failure_notes.most_common(_MAX_LISTED_NOTES):
        yield f"FAILED {run_count}: {note}"
    skip_notes = Counter(run.outcome.note for run in result.runs if run.outcome.status == "skipped")
    for note, run_count in skip_notes.most_common(_MAX_LISTED_NOTES):
        yield f"Skipped {run_count}: {note}"
    for run in [run for run in result.runs if run.outcome.status == "broken"][:_MAX_LISTED_NOTES]:
        seed = "" if run.seed is None else f", seed {run.seed}"
        description = f"regret {run.outcome.regret:g} against {run.outcome.bound:g}, {run.outcome.note}"
        yield f"BROKEN: {run.learner} on {run.case.label}{seed}: {description}"
    if result.resumed:
        yield f"{result.resumed} of {len(result.runs)} results came from the checkpoint."
    if result.previous_csv:
        yield f"The earlier results, from other dgproofs code, are kept in {result.previous_csv}"


def _format_ratio(value: float | None) -> str:
    return "–" if value is None else f"{value:.3f}"
