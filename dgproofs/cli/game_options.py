"""The options with which `constants` and `play` select a game."""

from pathlib import Path
from typing import Annotated

import typer

_CSV_HELP_PANEL = "For a CSV"

Source = Annotated[Path, typer.Argument(metavar="INSTANCE|CSV", help="An instance file, or a grouped CSV.")]
Group = Annotated[
    str | None,
    typer.Option(
        "--group", metavar="A,B", help="The columns that name each row's environment.", rich_help_panel=_CSV_HELP_PANEL
    ),
]
Target = Annotated[
    str | None, typer.Option("--target", metavar="COLUMN", help="What is predicted.", rich_help_panel=_CSV_HELP_PANEL)
]
Features = Annotated[
    str | None,
    typer.Option(
        "--features",
        metavar="A,B",
        help="Numbers, or text to one-hot encode; a constant 1 is added.",
        rich_help_panel=_CSV_HELP_PANEL,
    ),
]
Ridge = Annotated[
    str | None,
    typer.Option(
        "--ridge", metavar="R", help="Adds R·‖β‖²/2 to each risk; 0 by default.", rich_help_panel=_CSV_HELP_PANEL
    ),
]
DecimalMark = Annotated[
    str | None,
    typer.Option(
        "--decimal", metavar=".|,", help="The decimal mark, if it is ambiguous.", rich_help_panel=_CSV_HELP_PANEL
    ),
]
LossName = Annotated[
    str | None,
    typer.Option("--loss", metavar="NAME", help="squared (default) or logistic.", rich_help_panel=_CSV_HELP_PANEL),
]
Radius = Annotated[str | None, typer.Option("--radius", metavar="R", help="Take as B the ball of this radius about 0.")]
Output = Annotated[Path | None, typer.Option("--output", "-o", metavar="INSTANCE", help="Save the instance.")]
