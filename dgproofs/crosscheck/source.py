"""Read a statement's source text with Python's own parser. Nothing here is shared with the kernel's parser."""

import ast
import re
import warnings
from collections.abc import Mapping
from dataclasses import dataclass
from fractions import Fraction
from functools import lru_cache
from typing import Any

_SYMBOLS = str.maketrans({"≤": "<=", "≥": ">=", "≠": "!=", "−": "-", "·": "*", "×": "*", "²": "**2", "^": "**"})
_LAMBDA_AS_NAME = re.compile(r"\blambda\b(?![\w\s,]*:)")
_PATTERN = re.compile(r"\s*([^\[(\s]+)\s*(?:\[(.*?)\])?\s*(?:\((.*)\))?\s*")


class Unsupported(Exception):
    """The cross-check cannot evaluate this. The message is the reason for skipping it."""


class Undefined(Exception):
    """A term has no value in this model."""


@dataclass(frozen=True)
class Pattern:
    """The left side of a declaration or a definition: name[indices](parameters)."""

    name: str
    indices: tuple[str, ...]
    parameters: tuple[str, ...]


def parse_pattern(text: str) -> Pattern:
    match = _PATTERN.fullmatch(text)
    if match is None:
        raise Unsupported(f"cannot read the pattern {text!r:.60}")
    indices, parameters = (tuple(filter(None, re.split(r"\s*,\s*", (g or "").strip()))) for g in match.groups()[1:])
    return Pattern(match[1], indices, parameters)


def index_by_name(table: Mapping[str, Any], key: str) -> dict[str, tuple[Pattern, Any]]:
    """Return the pattern and the value of each entry of `table[key]`. An entry of a list has the value None."""
    entries = table.get(key, {})
    pairs = entries.items() if isinstance(entries, dict) else [(text, None) for text in entries]
    return {(pattern := parse_pattern(text)).name: (pattern, value) for text, value in pairs}


@lru_cache(maxsize=4096)
def parse_text(text: str) -> ast.expr:
    """Return the syntax tree of `text`, with an exact Fraction for each decimal literal."""
    text = _LAMBDA_AS_NAME.sub("lambda_", " ".join(text.translate(_SYMBOLS).split()))
    try:
        with warnings.catch_warnings(action="ignore"):
            tree = ast.parse(text, mode="eval").body
    except (SyntaxError, RecursionError, MemoryError, ValueError):
        raise Unsupported(f"Python's parser does not accept `{text:.40}`") from None
    encoded = text.encode()
    for node in ast.walk(tree):
        if isinstance(node, ast.Constant) and isinstance(node.value, float):
            node.value = Fraction(encoded[node.col_offset : node.end_col_offset].decode())  # type: ignore[assignment]
        elif isinstance(node, ast.Name):  # Python has applied NFKC normalization
            name = encoded[node.col_offset : node.end_col_offset].decode()
            node.id = "lambda" if name == "lambda_" else name
    return tree
