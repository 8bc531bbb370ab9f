"""Create consoles that print users' text without interpreting it as markup."""

from rich.console import Console


def create_console(*, stderr: bool = False) -> Console:
    """Create a console that interprets no markup or emoji codes."""
    return Console(stderr=stderr, markup=False, emoji=False, highlight=False)
