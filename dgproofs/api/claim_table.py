"""Convert Python strings, numbers and SymPy objects to the table that a claim file would hold."""

import re
from collections.abc import Iterable, Mapping
from functools import cached_property
from numbers import Real
from typing import TYPE_CHECKING, Any

from dgproofs.claims.claims import MAX_NESTING, add_error_location
from dgproofs.kernel.errors import BadInput

if TYPE_CHECKING:
    from dgproofs.api.sympy_translation import SympyTranslator

_DECLARATION_KEYS = ("naturals", "reals", "vectors")


def build_claim_table(parts: Mapping[str, Any]) -> dict[str, Any]:
    """Build the table from `parts`. Undeclared SymPy symbols are declared, and their signs are assumed first."""
    converter, table = _ValueConverter(), {}
    for key in _DECLARATION_KEYS:
        with add_error_location(key):
            table[key] = [converter.convert_expression(name) for name in _convert_to_list(parts.get(key), split=True)]
        converter.naturals[:] = table["naturals"]
    for key, value in parts.items():
        if key not in _DECLARATION_KEYS and value is not None:
            with add_error_location(key):
                is_name_list = key in ("random", "include")
                items = _convert_to_list(value, split=is_name_list) if is_name_list or key == "assume" else value
                table[key] = converter.convert_value(items, key in ("let", "define"))
    if "translator" in vars(converter):
        keys = (*_DECLARATION_KEYS, "functions", "sets", "maps", "include", "let", "define")
        declared_names = {re.split(r"[\[(]", pattern)[0].strip() for key in keys for pattern in table.get(key, ())}
        for name, (key, pattern) in sorted(converter.translator.sorts.items()):
            if key == "naturals" and name in table["reals"]:
                raise BadInput(f"{name} is an integer symbol, but is listed under reals")
            table[key] += [pattern] * (name not in declared_names)
        table["assume"] = [*sorted(converter.translator.assumptions), *table.get("assume", [])]
    return table


def _convert_to_list(value: Any, split: bool = False) -> list[Any]:
    if isinstance(value, str):
        return re.findall(r"[^\s,\[]+(?:\[[^\]]*\])?", value) if split else [value]
    return [] if value is None else list(value) if isinstance(value, Iterable) and not _is_sympy(value) else [value]


def _list_parameters(pattern: str) -> tuple[str, ...]:
    """Return the names that a key of `let` or `define` binds, as t and i in `w[t + 1](i)`."""
    return tuple(re.findall(r"[^\W\d]\w*", pattern)[1:])


def _is_sympy(value: object) -> bool:
    return any(base.__module__.startswith("sympy.") for base in type(value).__mro__)


class _ValueConverter:
    def __init__(self) -> None:
        self.naturals: list[str] = []

    @cached_property
    def translator(self) -> "SympyTranslator":
        from dgproofs.api.sympy_translation import SympyTranslator

        return SympyTranslator(self.naturals)

    def convert_value(self, value: Any, binds_parameters: bool = False, depth: int = 0) -> Any:
        if depth > MAX_NESTING:
            raise BadInput(f"the value is nested more than {MAX_NESTING} deep")
        if isinstance(value, Mapping) and binds_parameters:
            return {str(key): self.convert_expression(body, _list_parameters(str(key))) for key, body in value.items()}
        if isinstance(value, Mapping):
            return {str(key): self.convert_value(element, depth=depth + 1) for key, element in value.items()}
        if isinstance(value, list | tuple):
            return [self.convert_value(element, depth=depth + 1) for element in value]
        is_flag = isinstance(value, bool) and depth > 1  # of a hint or a function's class
        return value if is_flag else self.convert_expression(value)

    def convert_expression(self, value: Any, parameters: tuple[str, ...] = ()) -> str:
        if isinstance(value, bool):
            raise BadInput(
                f"Python has already reduced it to {value}; write sympy.Eq(x, y), sympy.Ne(x, y) or a string"
            )
        if _is_sympy(value):
            return self.translator.translate_expression(value, parameters)
        if isinstance(value, str | Real):
            return str(value)
        raise BadInput(f"a {type(value).__name__} is neither a string, a number nor a SymPy expression")
