"""Symbolic differentiation by the sum, product and chain rules."""

from dgproofs.kernel.errors import BadInput
from dgproofs.kernel.registry import get_operator
from dgproofs.kernel.resource_limits import charge_steps
from dgproofs.kernel.terms import (
    ONE,
    Symbol,
    Term,
    get_zero_like,
    make_difference,
    make_node,
    make_number,
    make_product,
    make_sum,
)


def differentiate_term(term: Term, symbol: Symbol) -> Term:
    """Return the derivative of `term` with respect to `symbol`, valid wherever both are defined."""
    cache: dict[Term, Term] = {}

    def differentiate_subterm(subterm: Term) -> Term:
        if subterm not in cache:
            cache[subterm] = apply_rule(subterm) if symbol in subterm.symbols else get_zero_like(subterm)
        return cache[subterm]

    def apply_rule(subterm: Term) -> Term:
        op, args = subterm.op, subterm.args
        dependent_indices = [i for i, arg in enumerate(args) if symbol in arg.symbols]
        match op:
            case "var" if not args:
                return ONE
            case "+" | "-":
                return make_node(op, *[differentiate_subterm(args[i]) for i in dependent_indices])
            case "*" | "dot":
                return make_sum(
                    *[
                        make_node(op, *args[:i], differentiate_subterm(args[i]), *args[i + 1 :])
                        for i in dependent_indices
                    ]
                )
            case "/":
                return make_node(
                    "/",
                    make_difference(
                        differentiate_subterm(args[0]), make_product(differentiate_subterm(args[1]), subterm)
                    ),
                    args[1],
                )
            case "**" if args[1].op == "num" and args[1].data >= 0:
                reduced_power = make_node("**", args[0], make_number(max(args[1].data - 1, 0)))
                return make_product(args[1], reduced_power, differentiate_subterm(args[0]))
            case "diff":
                return differentiate_subterm(args[0])
            case "sum" if dependent_indices == [2]:
                return make_node(op, args[0], args[1], differentiate_subterm(args[2]))
            case "if" if 0 not in dependent_indices:
                return make_node(op, args[0], differentiate_subterm(args[1]), differentiate_subterm(args[2]))
        if op == "var":
            raise BadInput(f"diff: the variable occurs in an argument of {subterm.data.name}, which has no derivative")
        if (differentiate := get_operator(op).differentiate) is not None:
            derivative: Term = differentiate(_build_node, args[0], differentiate_subterm(args[0]))
            return derivative
        raise BadInput(f"diff: expected a smooth term, but the variable occurs under the operator {op!r}")

    return differentiate_subterm(term)


def _build_node(op: str, *args: Term | int) -> Term:
    return make_node(op, *[make_number(arg) if isinstance(arg, int) else arg for arg in args])


def is_dependent_on(term: Term, symbol: Symbol) -> bool:
    """Return whether `symbol` occurs in `term`, other than as the variable of a `diff`."""
    visited, pending = set(), [term]
    while pending:
        subterm = pending.pop()
        if subterm.op == "var" and subterm.data == symbol:
            return True
        if symbol in subterm.symbols and subterm not in visited:
            charge_steps(1 + len(subterm.args))
            visited.add(subterm)
            pending += subterm.args[:2] if subterm.op == "diff" else subterm.args
    return False
