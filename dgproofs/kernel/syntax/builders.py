"""Build the terms that the claim language's operators and built-in functions denote, and fold literals."""

import ast
import operator
from collections.abc import Callable
from functools import reduce
from typing import Any

from dgproofs.kernel import terms as t
from dgproofs.kernel.errors import BadInput
from dgproofs.kernel.registry import OPERATORS
from dgproofs.kernel.resource_limits import MAX_BITS, charge_rational
from dgproofs.kernel.signature import FixedSorts
from dgproofs.kernel.syntax.differentiation import differentiate_term
from dgproofs.kernel.syntax.source import MAX_EXPONENT
from dgproofs.kernel.terms import Term, make_node, make_number

BUILTIN_OPERATORS = {name: record for name, record in OPERATORS.items() if record.is_builtin}
COMPARISON_FUNCTIONS: dict[str, Callable[[Any, Any], bool]] = {
    "==": operator.eq, "!=": operator.ne, "<": operator.lt, "<=": operator.le, ">": operator.gt,
    ">=": operator.ge,
}  # fmt: skip
_RELATIONS = {ast.Eq: "==", ast.NotEq: "!=", ast.Lt: "<", ast.LtE: "<=", ast.Gt: ">", ast.GtE: ">="}
DIFF_USAGE = "diff does not take these arguments; expected a term, and the name of a declared real or a let parameter"
_SORT_ERROR_SUGGESTIONS = {
    "+": "a vector and a real cannot be added; take dot(a, b), norm(a) or sqnorm(a) of the vector",
    "*": "write dot(a, b) for the product of two vectors",
    "/": "a divisor must be a real",
    "**": "the base and the exponent must be reals; write sqnorm(x) or norm(x) for a vector",
    "max": "write norm(x) for the length of a vector",
    **dict.fromkeys(COMPARISON_FUNCTIONS, "compare reals with reals; vectors take only == and != with vectors"),
}


def coerce_to_vector(term: Term) -> Term:
    return t.ZERO_VECTOR if term is t.ZERO else term


def apply_operator(op: str, *args: Term) -> Term:
    """Apply `op`, reading 0 as the zero vector next to vectors. A sort error suggests a correction."""
    if isinstance(rule := OPERATORS[op].sort_rule, FixedSorts) and len(rule.arguments) == len(args):
        args = tuple(coerce_to_vector(a) if s == t.VECTOR else a for a, s in zip(args, rule.arguments, strict=True))
    elif op not in ("*", "/") and t.VECTOR in [a.sort for a in args]:
        args = tuple(map(coerce_to_vector, args))
    try:
        return make_node(op, *args)
    except t.SortError as error:
        has_suggestion = op in _SORT_ERROR_SUGGESTIONS and {arg.sort for arg in args} <= {t.INT, t.REAL, t.VECTOR}
        raise BadInput(_SORT_ERROR_SUGGESTIONS[op] if has_suggestion else str(error)) from None


def negate_value(term: Term) -> Term:
    return make_number(-term.data) if term.op == "num" else apply_operator("-", term)


def fold_literals(op: str, *args: Term) -> Term:
    """Apply the variadic `op`, and evaluate it if all `args` are literals."""
    values = [negate_value(arg.args[0]) if arg.op == "-" and arg.args[0].op == "num" else arg for arg in args]
    operation: Any = {"+": operator.add, "*": operator.mul, "max": max, "min": min}.get(op)
    if operation is not None and args and all(value.op == "num" for value in values):
        return make_number(
            reduce(lambda left, right: charge_rational(operation(left, right)), [value.data for value in values])
        )
    return apply_operator(op, *[t.ZERO if value is t.ZERO else arg for value, arg in zip(values, args, strict=True)])


def build_quotient(numerator: Term, denominator: Term) -> Term:
    is_literal = numerator.op == denominator.op == "num" and denominator is not t.ZERO
    return (
        make_number(charge_rational(numerator.data / denominator.data))
        if is_literal
        else apply_operator("/", numerator, denominator)
    )


def build_power(base: Term, exponent: Term) -> Term:
    if exponent.sort == t.REAL and base.sort in t.SCALARS:
        return _build_real_power(base, exponent)
    term = apply_operator("**", base, exponent)
    if exponent.op != "num":
        return term
    if abs(exponent.data) > MAX_EXPONENT:
        raise BadInput(f"the exponent {exponent.data!s:.20} exceeds the limit of {MAX_EXPONENT:,}")
    if exponent.data < 0:
        return build_quotient(t.ONE, build_power(base, make_number(-exponent.data)))
    if base.op == "num" and base.data.height_bits() * exponent.data > MAX_BITS:
        raise BadInput(f"a number exceeds the limit of {MAX_BITS:,} bits")
    return make_number(base.data ** int(exponent.data)) if base.op == "num" else term


def _build_real_power(base: Term, exponent: Term) -> Term:
    """Return `base` to a power that need not be an integer. It is defined if base > 0, or base == 0 < exponent."""
    is_literal = exponent.op == "num"
    if is_literal and exponent.data.q == 2:
        root = make_node("sqrt", base)
        return root if exponent.data.p == 1 else build_power(root, make_number(exponent.data.p))
    power = make_node("exp", t.make_product(exponent, base.args[0] if base.op == "exp" else make_node("log", base)))
    if base.op == "exp" or (base.op == "num" and base.data > 0) or (is_literal and exponent.data < 0):
        return power
    is_zero = [make_node("==", base, t.ZERO), *([] if is_literal else [make_node(">", exponent, t.ZERO)])]
    return make_node("if", t.make_conjunction(*is_zero), t.ZERO, power)


def build_comparison(op: ast.cmpop, left: Term, right: Term) -> Term:
    if type(op) in _RELATIONS:
        return apply_operator(_RELATIONS[type(op)], left, right)
    membership = apply_operator("in", left, right)
    return membership if isinstance(op, ast.In) else t.negate_formula(membership)


def build_conditional(condition: Term, then_value: Term, else_value: Term) -> Term:
    term = apply_operator("if", condition, then_value, else_value)
    if condition.op in COMPARISON_FUNCTIONS and all(side.op == "num" for side in condition.args):
        return term.args[1 if COMPARISON_FUNCTIONS[condition.op](*[side.data for side in condition.args]) else 2]
    return term


def apply_filter(op: str, condition: Term, body: Term) -> Term:
    if op in ("max", "min"):
        raise BadInput("max and min take no `if` filter")
    if op in ("sum", "prod"):
        return build_conditional(condition, body, t.ZERO if op == "sum" else t.ONE)
    return make_node("and", condition, body) if op == "any" else t.make_implication([condition], body)


def build_derivative(body: Term, variable: Term) -> Term:
    if body.sort not in (*t.SCALARS, t.VECTOR):
        raise BadInput(f"diff takes a real or a vector, not a {body.sort}")
    return make_node("diff", differentiate_term(body, variable.data), body, variable)


def apply_builtin(name: str, args: list[Term]) -> Term:
    match name, args:
        case "sqnorm" | "norm", [vector]:
            if coerce_to_vector(vector).sort != t.VECTOR:
                raise BadInput(f"{name} takes a vector; for a real write x**2 or abs(x)")
            square = t.make_sqnorm(coerce_to_vector(vector))
            return square if name == "sqnorm" else make_node("sqrt", square)
        case "abs", [real]:
            return fold_literals("max", real, negate_value(real))
        case "max" | "min", [_, _, *_]:
            return fold_literals(name, *args)
        case "ln", _:
            return apply_operator("log", *args)
        case "sign", [real]:
            otherwise = make_node("if", apply_operator("<", real, t.ZERO), make_number(-1), t.ZERO)
            return make_node("if", make_node(">", real, t.ZERO), t.ONE, otherwise)
        case "subdiff", _:
            raise BadInput("a subdifferential is a set; write `g in subdiff(f, x)`")
        case "diff", _:
            raise BadInput(DIFF_USAGE)
        case _ if name in BUILTIN_OPERATORS:
            return apply_operator(name, *args)
    raise BadInput(f"{name} does not take these arguments")
