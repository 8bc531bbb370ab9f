"""Split a quantifier over a literal range into its members, so that hints can name its variable.

The parser expands such a quantifier, as in `range(3)` or in `range(T)` with T set, and so leaves no witness to bind.
"""

import ast
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import replace

from dgproofs.kernel import terms as t
from dgproofs.kernel.errors import BadInput
from dgproofs.kernel.syntax.parser import MAX_UNROLLED
from dgproofs.kernel.syntax.source import read_source
from dgproofs.kernel.syntax.statement import Statement
from dgproofs.kernel.terms import Symbol, Term


def split_literal_range(
    quantifier: str, text: str, hints: object, statement: Statement, scope: Mapping[str, Term | Symbol]
) -> list[tuple[str, dict[str, Term | Symbol]]]:
    """Return the text and the scope of each member of the first literal range of `text`, by increasing index.

    The list is empty unless `text` is a call of `quantifier` and `hints` name one of its variables.
    """
    source = read_source("a hint", text or "0")
    match source.tree:
        case ast.Call(ast.Name(name), [ast.GeneratorExp(_, loops) | ast.ListComp(_, loops)]) if name == quantifier:
            bound_names = {*scope, *statement.indices, *statement.parser.lets}
            ranges = {name: loop.iter for loop in loops if (name := ast.unparse(loop.target)) not in bound_names}
        case _:
            return []
    if ranges.keys().isdisjoint(_iter_free_names(hints)):
        return []
    for name, call in ranges.items():
        if not isinstance(call, ast.Call):  # Reals, Vectors or a set
            continue
        with suppress(BadInput):  # an inner range can mention a variable that is not in `scope`
            limits = [
                statement.parser.parse_source(replace(source, tree=argument), t.INT, scope) for argument in call.args
            ]
            start, end = [t.ZERO, *limits][-2:]
            if start.op == end.op == "num" and end.data - start.data <= MAX_UNROLLED:
                prefix, suffix = source.text[: call.col_offset].decode(), source.text[call.end_col_offset :].decode()
                return [
                    (f"{prefix}range({index}, {index + 1}){suffix}", {**scope, name: t.make_number(index)})
                    for index in range(int(start.data), int(end.data))
                ]
    return []


def _iter_free_names(hints: object) -> Iterator[str]:
    """Yield the identifiers in the strings of `hints`, except loop variables and the indices of `with` patterns."""
    if isinstance(hints, str):
        yield from set(re.findall(r"\w+", hints)) - set(re.findall(r"\bfor\s+(\w+)", hints))
    elif isinstance(hints, list):
        for hint in hints:
            yield from _iter_free_names(hint)
    elif isinstance(hints, dict):
        for key, value in hints.items():
            yield from set(_iter_free_names(value)) - set(
                _iter_free_names("".join(re.split(r"[(\[]", key, maxsplit=1)[1:]))
            )
