"""The standard library's definitions, and the expansion of a claim's `include` into `let`s."""

import tomllib
from dataclasses import dataclass
from difflib import get_close_matches
from functools import cache
from pathlib import Path
from typing import Any

from dgproofs.kernel.errors import BadInput
from dgproofs.kernel.syntax.source import read_pattern

LIBRARY_DIRECTORY = Path(__file__).resolve().parents[1] / "library"


@dataclass(frozen=True)
class Definition:
    name: str
    parameters: str
    body: str
    description: str

    @property
    def pattern(self) -> str:
        """The key of its `let`."""
        return f"{self.name}({self.parameters})"


@cache
def load_definitions() -> dict[str, Definition]:
    tables = tomllib.loads((LIBRARY_DIRECTORY / "definitions.toml").read_text(encoding="utf-8"))
    return {
        name: Definition(name, table["parameters"], table["body"], table["description"])
        for name, table in tables.items()
    }


def expand_includes(names: Any, user_lets: Any) -> dict[str, Any]:
    """Return the `let` table of a claim that includes the definitions `names` before its own `user_lets`."""
    if not isinstance(names, list) or not all(isinstance(name, str) for name in names):
        raise BadInput('include must be a list of names, as in include = ["is_smooth"]')
    if not isinstance(user_lets, dict):
        raise BadInput('let must be a table, as in let.gap = "f(x) - f(y)"')
    definitions, user_names = load_definitions(), {read_pattern("let", pattern)[0] for pattern in user_lets}
    for name in names:
        if name not in definitions:
            matches = get_close_matches(name[:80], definitions, 1) or get_close_matches(
                f"is_{name:.80}", definitions, 1
            )
            advice = f"did you mean {matches[0]}?" if matches else "`dgproofs explain --library` lists the definitions"
            raise BadInput(f"include: the library has no definition {name!r:.60}; {advice}")
        if name in user_names:
            raise BadInput(f"include: {name} is also a `let` of this claim; remove one of the two")
    return {definitions[name].pattern: definitions[name].body for name in names} | user_lets
