"""Show the progress of `prove` on stderr."""

from collections.abc import Iterator
from contextlib import contextmanager

from rich.progress import BarColumn, MofNCompleteColumn, TimeElapsedColumn
from rich.progress import Progress as Bars

from dgproofs.api.prove import ProgressCallback
from dgproofs.claims.results import ClaimResult
from dgproofs.io.escaping import escape_control_characters
from dgproofs.render.terminal.console import create_console


@contextmanager
def show_search_progress() -> Iterator[ProgressCallback]:
    """Yield a progress callback: a bar in a terminal, and otherwise one line per completed search."""
    stderr_console = create_console(stderr=True)
    progress_display = Bars(
        "searching", BarColumn(), MofNCompleteColumn(), TimeElapsedColumn(), console=stderr_console, transient=True
    )
    task_id = progress_display.add_task("")

    def report_progress(completed_count: int, total_count: int, result: ClaimResult | None) -> None:
        progress_display.update(task_id, completed=completed_count, total=total_count)
        if stderr_console.is_terminal and total_count:
            progress_display.start()
        elif result is not None:
            line = f"[{completed_count}/{total_count}] {result.id}: {result.verdict} ({result.seconds:.1f} s)"
            stderr_console.print(escape_control_characters(line), soft_wrap=True)

    try:
        yield report_progress
    finally:
        if stderr_console.is_terminal:
            progress_display.stop()
