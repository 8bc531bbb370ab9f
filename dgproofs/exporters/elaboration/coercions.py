"""Represent integer-to-real casts and reciprocals as kernel terms.

The kernel coerces integers implicitly and has no reciprocal operator; proof assistants have both as explicit terms.
Each is encoded as a quotient with a marked 1, so that the kernel's normal forms and evaluator still apply.
"""

from dgproofs.kernel import terms as t
from dgproofs.kernel.terms import Term, make_node

MARKED_ONE = make_node("*", t.ONE)  # the parser never builds a product of one factor
_INTEGER_ARGUMENTS = {("**", 1), ("basis", 0), ("history", 0), ("expectation", 0)}


def cast_to_real(term: Term) -> Term:
    """Cast `term` if it is an integer, so that substituting it for a real variable changes no enclosing sort."""
    return make_node("/", term, MARKED_ONE) if term.sort == t.INT else term


def cast_to_sort(term: Term, sort: str) -> Term:
    """Cast `term` if it is an integer that stands for a value of the real `sort`."""
    return cast_to_real(term) if sort == t.REAL else term


def cast_map_arguments(term: Term) -> Term:
    """Cast each integer that a map in `term` takes as a real, so that substituting for the map changes no sort."""
    return t.map_variables(
        term,
        lambda subterm, _: any(t.REAL in symbol.arguments for symbol in subterm.symbols),
        lambda subterm, _: lift_to_reals(subterm),
    )


def is_cast(term: Term) -> bool:
    return term.op == "/" and term.args[1] is MARKED_ONE and term.args[0].sort == t.INT


def make_inverse(term: Term) -> Term:
    return make_node("/", MARKED_ONE, term)


def is_inverse(term: Term) -> bool:
    return term.op == "/" and term.args[0] is MARKED_ONE


def is_integer_argument(term: Term, index: int) -> bool:
    """Return whether argument `index` of `term` must be an integer, as an index must, and so is never cast."""
    if term.op == "var":
        return bool(term.data.signature[index] == t.INT)
    return (term.op, index) in _INTEGER_ARGUMENTS or (term.op in t.BINDERS and index < 2)


def is_body_argument(term: Term, index: int) -> bool:
    """Return whether argument `index` of `term` is the body of a binder."""
    return term.op in t.ALL_BINDERS and index == len(term.args) - 1


def lift_to_reals(term: Term) -> Term:
    """Apply the operator of `term` to its cast arguments: the integer max(a, b) becomes max(cast a, cast b)."""
    if is_cast(term):
        return term
    args = [
        arg if is_integer_argument(term, index) or arg is MARKED_ONE else cast_to_real(arg)
        for index, arg in enumerate(term.args)
    ]
    return t.make_term(term.op, args, term.data)
