"""Simplify terms for display: fold constants and remove identity elements, as in (n + 1) − 1 or 0·x."""

from functools import lru_cache
from math import prod

from flint import fmpq

from dgproofs.kernel import terms as t
from dgproofs.kernel.syntax.printer import is_derivative
from dgproofs.kernel.terms import Term


@lru_cache(maxsize=1 << 16)
def simplify_term(term: Term) -> Term:
    if term.op == "diff":
        return term if is_derivative(*term.args) else simplify_term(term.args[0])
    args = [simplify_term(arg) for arg in term.args]
    match term.op, args:
        case "-", [operand]:
            return negate_value(operand)
        case "+", _:
            return _simplify_sum(args, t.get_zero_like(term))
        case "*", _:
            return _simplify_product(args, t.get_zero_like(term))
        case "/", [t.ZERO | t.ZERO_VECTOR as numerator, denominator] if denominator is not t.ZERO:
            return numerator
        case "/", [numerator, denominator] if numerator.op == "-" and denominator is not t.ONE:
            return negate_value(t.make_node("/", numerator.args[0], denominator))
        case "/", [numerator, denominator] if denominator.op == "num" and denominator is not t.ZERO:
            if numerator.op == "num" or denominator is t.ONE:
                return t.make_number(numerator.data / denominator.data) if numerator.op == "num" else numerator
        case "**", [base, t.ONE]:
            return base
    return t.make_term(term.op, args, term.data)


def negate_value(term: Term) -> Term:
    if term.op == "num":
        return t.make_number(-term.data)
    return term.args[0] if term.op == "-" else term if term is t.ZERO_VECTOR else t.make_node("-", term)


def is_absolute_value(term: Term) -> bool:
    """Return whether the simplified `term` is max(a, −a). Simplification may have folded the negation into a."""
    return term.op == "max" and term.args[1:] == (negate_value(term.args[0]),)


def _simplify_sum(args: list[Term], zero: Term) -> Term:
    """Simplify a sum. Inner sums are flattened only if addends then cancel, since they may be abbreviations."""
    args = [arg for arg in args if arg is not zero]
    addends = [addend for arg in args for addend in _flatten_addends(arg)]
    numbers = [addend.data for addend in addends if addend.op == "num"]
    rest: list[Term] = []
    for addend in addends:
        if addend.op != "num" and addend.depth <= 2 and negate_value(addend) in rest:
            rest.remove(negate_value(addend))
        elif addend.op != "num":
            rest.append(addend)
    if len(rest) + min(len(numbers), 1) < len(addends):
        args = rest + ([t.make_number(total)] if (total := sum(numbers, fmpq(0))) else [])
    if len(args) == 2 and args[0].op == "num" and args[1].op == "var" and args[1].sort == t.INT:
        args.reverse()
    return t.make_sum(*args) if args else zero


def _flatten_addends(term: Term) -> list[Term]:
    inner = term.args[0] if term.op == "-" else term
    if inner.op != "+" or inner.depth > 3 or inner.sort == t.VECTOR:
        return [term]
    return [arg if inner is term else negate_value(arg) for arg in inner.args]


def _simplify_product(args: list[Term], zero: Term) -> Term:
    args = [*(args[0].args if args[0].op == "*" else args[:1]), *args[1:]]
    scale = prod([arg.data for arg in args if arg.op == "num"], start=fmpq(1))
    rest = [arg for arg in args if arg.op != "num"]
    if scale == 0 or t.ZERO_VECTOR in rest:
        return zero
    if rest and abs(scale) == 1:
        return t.make_product(*rest) if scale == 1 else negate_value(t.make_product(*rest))
    return t.make_product(t.make_number(scale), *rest)
