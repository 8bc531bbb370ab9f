"""The SymPy cross-check: expand the identities of a proved goal, and differentiate each `diff`."""

import ast
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import pairwise
from typing import Any

import sympy

from dgproofs.crosscheck.arithmetic import FloatArithmetic
from dgproofs.crosscheck.evaluation import DIGITS, Disagreement, compare_parsed_form, create_satisfying_interpreter
from dgproofs.crosscheck.interpreter import Environment, Indices, Interpreter
from dgproofs.crosscheck.models import RandomModel
from dgproofs.crosscheck.source import Undefined, Unsupported, parse_text
from dgproofs.crosscheck.symbolic_arithmetic import SymbolicArithmetic
from dgproofs.kernel.claim_checker import CheckedClaim

_WORK_LIMIT = 3000
_MODEL_COUNT = 12
_MAX_OPERATIONS = 1500  # in an expression that SymPy is asked to expand


class _SymbolicModel(RandomModel):
    """Random naturals, functions and sets, with a symbol for each real and for each coordinate of a vector."""

    def get_value(self, name: str, indices: Indices, outcome: int, interpreter: Interpreter) -> Any:
        key = self.declarations.get(name, ("",))[0]
        if key not in ("reals", "vectors"):
            return super().get_value(name, indices, outcome, interpreter)
        symbols = tuple(sympy.Symbol(f"{name}{indices}{i}", real=True) for i in range(self.dimension))
        return symbols[0] if key == "reals" else symbols


def check_symbolically(checked: CheckedClaim) -> bool:
    """Raise Disagreement, or return whether SymPy has confirmed a derivative or an identity of `checked`."""
    has_confirmed = False
    if re.search(r"\bdiff\s*\(", str(checked.statement.table)):
        for seed in range(2):
            with suppress(Unsupported):
                has_confirmed |= compare_parsed_form(checked.statement, seed, SymbolicArithmetic(DIGITS), _WORK_LIMIT)
    if checked.verdict == "proved":
        with suppress(Unsupported):
            has_confirmed |= _check_identities(checked)
    return has_confirmed


def _iter_equations(tree: ast.expr) -> Iterator[ast.expr]:
    """Yield left − right for each equation that is a conjunct of `tree`."""
    if isinstance(tree, ast.BoolOp) and isinstance(tree.op, ast.And):
        for member in tree.values:
            yield from _iter_equations(member)
    elif isinstance(tree, ast.Compare):
        pairs = zip(tree.ops, pairwise([tree.left, *tree.comparators]), strict=True)
        yield from (ast.BinOp(left, ast.Sub(), right) for op, (left, right) in pairs if isinstance(op, ast.Eq))


def _check_identities(checked: CheckedClaim) -> bool:
    """Expand the goal's equations at naturals for which a random model satisfies the assumptions.

    Such a model is generic, so a rational function that vanishes wherever the assumptions hold vanishes identically.
    """
    statement = checked.statement
    equations = list(_iter_equations(parse_text(statement.table["goal"])))
    seeds = range(_MODEL_COUNT if equations and not statement.table.get("functions") else 0)
    arithmetic = FloatArithmetic(DIGITS)
    for seed in (s for s in seeds if create_satisfying_interpreter(statement, s, arithmetic, _WORK_LIMIT)):
        model = _SymbolicModel(statement.table, seed, respects_classes=False)
        interpreter, has_confirmed = Interpreter(statement.table, model, SymbolicArithmetic(DIGITS), _WORK_LIMIT), False
        has_generic_model = "==" not in str(statement.table.get("assume", []))
        for equation in equations:
            with suppress(Unsupported, Undefined):
                difference = interpreter.evaluate_tree(equation, Environment())
                for entry in map(sympy.S, difference if isinstance(difference, tuple) else [difference]):
                    if sympy.count_ops(entry) > _MAX_OPERATIONS:
                        continue
                    remainder = sympy.cancel(sympy.expand(entry))
                    if (
                        remainder != 0
                        and has_generic_model
                        and remainder.free_symbols
                        and not remainder.atoms(sympy.Function)
                        and remainder.is_rational_function()
                    ):
                        raise Disagreement(f"SymPy leaves {remainder!s:.80} of `{ast.unparse(equation):.80}`")
                    has_confirmed |= remainder == 0
        return has_confirmed
    return False
