"""Print a command's result as JSON or text, and exit with its status code."""

import json
from collections.abc import Callable
from typing import Annotated, Any, Protocol, TypeVar

import typer

JsonFlag = Annotated[bool, typer.Option("--json", help="Print one JSON object.")]


class CommandResult(Protocol):
    @property
    def ok(self) -> bool: ...

    def to_json(self) -> dict[str, Any]: ...


ResultT = TypeVar("ResultT", bound=CommandResult)


def finish_command(result: ResultT, as_json: bool, print_result: Callable[[ResultT], None]) -> None:
    """Print `result`, and exit with 0 if it is `ok` and with 1 otherwise."""
    if as_json:
        print(json.dumps(result.to_json(), indent=2, allow_nan=False))
    else:
        print_result(result)
    raise typer.Exit(0 if result.ok else 1)
