"""Parse sums and products of any length into Python syntax trees.

`ast.parse` recurses once for each operator of `a + b + c + …`, up to a limit that differs between Python versions. It
keeps a chained comparison flat. So each binary +, -, * and / is parsed as `<`, and its precedence is then restored.
"""

import ast
import re
from itertools import pairwise
from types import UnionType
from typing import Any, NamedTuple

_ARITHMETIC_OPERATORS = {b"+": ast.Add, b"-": ast.Sub, b"*": ast.Mult, b"/": ast.Div}
_LEAF_TYPES = frozenset({ast.Name, ast.Constant})
_KEYWORDS = frozenset({"and", "else", "for", "if", "in", "is", "not", "or"})
_TOKEN = re.compile(
    r"(?P<operand>0[xX]\w*|(?:[0-9][0-9_]*\.?|\.[0-9])[0-9_]*(?:[eE][+-]?[0-9][0-9_]*)?"
    r"|(?:\w|[^\0-\x7f])+|[)\]])|\*\*|//|\S"
)


class _Operand(NamedTuple):
    """A syntax tree, with offsets that include the parentheses around it."""

    tree: ast.expr
    start: int
    end: int | None


def list_children(node: ast.AST) -> list[ast.AST]:
    """Return what `ast.iter_child_nodes` yields, without its two levels of generators."""
    children = []
    for name in node._fields:
        if type(value := getattr(node, name, None)) is list:
            children += [entry for entry in value if isinstance(entry, ast.AST)]
        elif isinstance(value, ast.AST):
            children.append(value)
    return children


def list_inner_nodes(root: ast.AST) -> list[ast.AST]:
    """Return `root` and its descendants other than names, constants and operators, in breadth-first order."""
    nodes = [root]
    for node in nodes:
        nodes += [child for child in list_children(node) if child._fields and type(child) not in _LEAF_TYPES]
    return nodes


def parse_expression(text: str) -> ast.expr:
    """Return the syntax tree that Python's grammar gives `text`, which is one line."""
    root = ast.parse(_mask_operators(text), mode="eval")
    source_bytes = text.encode()  # column offsets count UTF-8 bytes
    for parent in reversed(list_inner_nodes(root)):  # children before their parents
        if isinstance(parent, ast.BinOp) and type(parent.op) in _ARITHMETIC_OPERATORS.values():
            # An operator that was not masked would bind more tightly than the masked ones.
            raise SyntaxError("expected a number, a name or a closing bracket before the operator")
        for field_name, child in [(name, getattr(parent, name, None)) for name in parent._fields]:
            if isinstance(child, ast.Compare):
                setattr(parent, field_name, _restore_operators(child, source_bytes))
            elif isinstance(child, list):
                child[:] = [_restore_operators(c, source_bytes) if isinstance(c, ast.Compare) else c for c in child]
    return root.body


def split_chain(
    tree: ast.expr, operator_types: type | UnionType
) -> tuple[ast.expr, list[tuple[ast.operator, ast.expr]]]:
    """Return the first operand of a left-associative chain of `operator_types`, and each later operator and operand."""
    operations = []
    while isinstance(tree, ast.BinOp) and isinstance(tree.op, operator_types):
        operations.append((tree.op, tree.right))
        tree = tree.left
    return tree, operations[::-1]


def _mask_operators(text: str) -> str:
    """Return `text` with `<` for each binary arithmetic operator other than **. Offsets do not change."""
    characters, follows_operand = list(text), False
    for token in _TOKEN.finditer(text):
        # Before =, < or >, the mask would merge into another token. Such text is a syntax error as it stands.
        if follows_operand and token[0] in ("+", "-", "*", "/") and not text.startswith(("=", "<", ">"), token.end()):
            characters[token.start()] = "<"
        follows_operand = token["operand"] is not None and token[0] not in _KEYWORDS
    return "".join(characters)


def _restore_operators(chain: ast.Compare, source_bytes: bytes) -> ast.expr:
    """Rebuild `chain` as comparisons of sums of products, reading each masked operator from `source_bytes`."""
    operands = [chain.left, *chain.comparators]
    starts = [chain.col_offset]
    ends: list[int | None] = []
    operators: list[Any] = []
    for (left, right), comparison in zip(pairwise(operands), chain.ops, strict=True):
        separator = source_bytes[left.end_col_offset : right.col_offset]
        operator_type = _ARITHMETIC_OPERATORS.get(separator.strip(b"() "))
        operators.append(comparison if operator_type is None else operator_type())
        ends.append(right.col_offset - len(separator) + separator.rfind(b")") + 1)
        starts.append(right.col_offset - len(separator) + (separator + b"(").find(b"("))
    spans = list(map(_Operand, operands, starts, [*ends, chain.end_col_offset]))
    for operator_types in (ast.Mult | ast.Div, ast.Add | ast.Sub):
        spans, operators = _reduce_operators(spans, operators, operator_types)
    first, *others = [span.tree for span in spans]
    return ast.copy_location(ast.Compare(first, operators, others), chain) if others else first


def _reduce_operators(
    operands: list[_Operand], operators: list[Any], operator_types: type | UnionType
) -> tuple[list[_Operand], list[Any]]:
    """Apply those of `operators` that have `operator_types`, from the left. Return what remains of both lists."""
    remaining_operands, remaining_operators = operands[:1], []
    for operator, right in zip(operators, operands[1:], strict=True):
        if isinstance(operator, ast.operator) and isinstance(operator, operator_types):
            left = remaining_operands.pop()
            tree = ast.BinOp(left.tree, operator, right.tree, lineno=1, col_offset=left.start, end_col_offset=right.end)
            remaining_operands.append(_Operand(tree, left.start, right.end))
        else:
            remaining_operands.append(right)
            remaining_operators.append(operator)
    return remaining_operands, remaining_operators
