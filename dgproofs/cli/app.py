"""The `dgproofs` command: register the subcommands, and turn errors into one line and an exit code."""

import gc
import io
import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager

import typer

from dgproofs.cli.check import run_check_command
from dgproofs.cli.constants import run_constants_command
from dgproofs.cli.explain import run_explain_command
from dgproofs.cli.export import export
from dgproofs.cli.generate import generate
from dgproofs.cli.play import run_play_command
from dgproofs.cli.prove import run_prove_command
from dgproofs.cli.reduce import reduce
from dgproofs.cli.report import run_report_command
from dgproofs.cli.score import run_score_command
from dgproofs.cli.sweep import sweep
from dgproofs.cli.verify import run_verify_command
from dgproofs.io.escaping import escape_control_characters
from dgproofs.io.inputs import track_inputs
from dgproofs.kernel.errors import BadInput, Rejected

app = typer.Typer(add_completion=False, no_args_is_help=True, pretty_exceptions_enable=False)
app.command("verify")(run_verify_command)
app.command("prove")(run_prove_command)
app.command("check")(run_check_command)
app.command("explain")(run_explain_command)
app.command("report")(run_report_command)
app.command("export")(export)
app.command("reduce")(reduce)
app.command("score")(run_score_command)
app.command("generate")(generate)
app.command("constants")(run_constants_command)
app.command("play")(run_play_command)
app.command("sweep")(sweep)


@app.callback()
def describe_app() -> None:
    """Exact, replayable certificates for claims in online learning and optimisation.

    Example: dgproofs verify
    """


@contextmanager
def _exit_on_interrupt() -> Iterator[None]:
    """Exit with 130 after SIGINT, even if a library catches the KeyboardInterrupt or wraps it in another exception."""
    interrupted = False

    def handle_sigint(_signal_number: int, _frame: object) -> None:
        nonlocal interrupted
        interrupted = True
        raise KeyboardInterrupt

    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:  # a background job ignores the signal
        signal.signal(signal.SIGINT, handle_sigint)
    try:
        yield
    finally:
        if interrupted:
            sys.exit(130)


def main() -> None:
    gc.set_threshold(200_000)  # terms live long and form no cycles; scanning them often is a quarter of a replay
    if isinstance(sys.stdout, io.TextIOWrapper):  # a pipe on Windows cannot encode α
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        with _exit_on_interrupt(), track_inputs():
            app(prog_name="dgproofs")
    except (BadInput, Rejected) as error:
        print(f"error: {escape_control_characters(error)}", file=sys.stderr)
        sys.exit(2 if isinstance(error, BadInput) else 1)
