"""Validate the keys and value types of one table of a sweep spec. Errors name the table's location."""

import difflib
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from typing import Any, NoReturn

from dgproofs.games.user_code import is_user_code
from dgproofs.kernel.errors import BadInput

_REQUIRED: Any = object()
_TYPE_DESCRIPTIONS = {str: "text", int: "an integer", float: "a number", bool: "true or false", dict: "a table"}


@dataclass(frozen=True)
class SpecTable:
    location: str
    entries: dict[str, Any]

    def raise_error(self, cause: str) -> NoReturn:
        raise BadInput(f"{self.location}: {cause}")

    def reject_unknown_keys(self, *allowed_keys: str) -> None:
        for key in self.entries:
            self.validate_choice("key", key, allowed_keys)

    def validate_choice(self, description: str, value: str, choices: Collection[str]) -> str:
        if value not in choices:
            close_matches = difflib.get_close_matches(value.lower(), choices, n=1)
            hint = f"did you mean {close_matches[0]!r}?" if close_matches else f"choose from {', '.join(choices)}"
            self.raise_error(f"unknown {description} {value!r:.40}; {hint}")
        return value

    def get_value(self, key: str, expected_type: type, default: Any = _REQUIRED) -> Any:
        if key in self.entries:
            return self._convert_value(key, self.entries[key], [expected_type])
        if default is _REQUIRED:
            self.raise_error(f"the key {key!r} is missing")
        return default

    def get_values(self, key: str, *expected_types: type, default: Any = _REQUIRED) -> list[Any]:
        """Return the distinct values of `key`, which is one value or a list."""
        if key not in self.entries:
            return list(self.get_value(key, list, default))
        raw_value = self.entries[key]
        values = [
            self._convert_value(key, value, expected_types)
            for value in (raw_value if isinstance(raw_value, list) else [raw_value])
        ]
        if not values:
            self.raise_error(f"{key} is an empty list")
        self.reject_duplicates(key, (value for value in values if isinstance(value, str | int | float)))
        return values

    def reject_duplicates(self, description: str, values: Iterable[object]) -> None:
        seen = set()
        for value in values:
            if value in seen:
                self.raise_error(f"{value!r:.60} occurs twice among the {description}")
            seen.add(value)

    def _convert_value(self, key: str, value: Any, expected_types: Collection[type]) -> Any:
        if isinstance(value, str) and "\0" in value:
            self.raise_error(f"{key} contains a null character")
        if type(value) in expected_types:
            return value
        if int in expected_types and type(value) is float and value.is_integer():  # such as 1e5
            return int(value)
        if float in expected_types and type(value) is int and abs(value) < 2**63:
            return float(value)
        if Code in expected_types and (is_user_code(value) or getattr(value, "ndim", 0) == 2):
            return value
        descriptions = " or ".join(_TYPE_DESCRIPTIONS[kind] for kind in expected_types if kind is not Code)
        return self.raise_error(f"{key} must be {descriptions}, not {value!r:.40}")


class Code:
    """The expected type of a learner or an adversary that a spec in Python gives as an object, class or array."""
