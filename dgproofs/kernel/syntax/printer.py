"""Print terms in the claim language, and recognize the derived forms that all printers share."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

from dgproofs.kernel import terms as t
from dgproofs.kernel.errors import BadInput
from dgproofs.kernel.registry import get_operator
from dgproofs.kernel.syntax.binder_names import BinderNames
from dgproofs.kernel.syntax.differentiation import differentiate_term
from dgproofs.kernel.terms import BINDERS, INFINITY, NEGATED_RELATIONS, REAL, Term

CURRENT_OUTCOME_NAME = "outcome"  # a random term that is read at another outcome w is written term@w
_DOMAIN_NAMES = {t.INT: "Integers", REAL: "Reals", t.VECTOR: "Vectors", t.OUTCOME: "Outcomes"}
_PRECEDENCE = {"if": 0, "or": 1, "and": 2, "not": 3, "in": 4, "subgradient": 4, **dict.fromkeys(NEGATED_RELATIONS, 4)}
_PRECEDENCE |= {"+": 5, "*": 6, "/": 6, "-": 6, "**": 8}
_ATOM_PRECEDENCE = 9


class _Context(NamedTuple):
    names: tuple[str, ...]  # of the loose bound variables
    choose_name: Callable[[Term, tuple[str, ...]], str]
    outcome: str = CURRENT_OUTCOME_NAME  # the name of the outcome that is not written
    is_outermost: bool = True  # whether a quantifier over outcomes is implied here


def format_term(
    term: Term, limit: int = 2000, binder_names: BinderNames | None = None, bound_names: tuple[str, ...] = ()
) -> str:
    """Return `term` as text, truncated after `limit` characters.

    `bound_names[i]` names the loose bound variable i; one without a name is written #i.
    """
    names = binder_names or BinderNames()
    symbol_names = [symbol.name for symbol in term.symbols]
    text = ""

    def choose_name(binder: Term, outer_names: tuple[str, ...]) -> str:
        return names.choose_name(binder, [*symbol_names, *outer_names])

    for token in _iter_tokens(term, 0, _Context(bound_names, choose_name)):
        text += token
        if len(text) > limit:
            return text[:limit] + "…"
    return text


def match_sqnorm(term: Term) -> Term | None:
    """Return v if `term` is dot(v, v)."""
    return term.args[0] if term.op == "dot" and term.args[0] is term.args[1] else None


def match_norm(term: Term) -> Term | None:
    """Return v if `term` is sqrt(dot(v, v))."""
    return match_sqnorm(term.args[0]) if term.op == "sqrt" else None


def match_abs(term: Term) -> Term | None:
    """Return x if `term` is max(x, -x)."""
    is_abs = (
        term.op == "max" and len(term.args) == 2 and term.args[1].op == "-" and term.args[1].args[0] is term.args[0]
    )
    return term.args[0] if is_abs else None


def _iter_tokens(term: Term, context_precedence: int, context: _Context) -> Iterator[str]:
    while term.op == "diff" and not is_derivative(*term.args):
        term = term.args[0]
    measurability = t.match_measurable(term)
    if (term.op, term.data) == ("forall", t.OUTCOME) and context.is_outermost and measurability is None:
        body_context = context._replace(names=(context.outcome, *context.names), is_outermost=False)
        yield from _iter_tokens(term.args[0], context_precedence, body_context)
        return
    precedence = _PRECEDENCE.get(term.op, _ATOM_PRECEDENCE)
    if term.op == "num" and (term.data < 0 or term.data.q != 1):
        precedence = _PRECEDENCE["/"]
    yield "(" * (precedence < context_precedence)
    if context.is_outermost and term.op not in ("and", "all", "forall"):
        context = context._replace(is_outermost=False)
    name, body_context = "", context
    if term.op in t.ALL_BINDERS:
        name = context.choose_name(term, context.names)
        outcome = name if term.op == "expectation" or measurability is not None else context.outcome
        body_context = context._replace(names=(name, *context.names), outcome=outcome)
    if measurability is None:
        layout = _build_layout(term, precedence, context, name)
    else:
        layout = ["measurable(", (measurability[1], 0), ", ", (measurability[0], 0), ")"]
    for i, part in enumerate(layout):
        if isinstance(part, str):
            yield part
        else:  # the body of a binder is the second part of its layout
            yield from _iter_tokens(*part, body_context if i == 1 else context)
    yield ")" * (precedence < context_precedence)


def is_derivative(expansion: Term, term: Term, variable: Term) -> bool:
    """Return whether diff(`term`, `variable`) expands to `expansion`. A substitution can make this false."""
    try:
        is_real_variable = variable.op == "var" and variable.sort == REAL and not variable.args
        return is_real_variable and differentiate_term(term, variable.data) is expansion
    except BadInput:
        return False


_Layout = list[str | tuple[Term, int]]


def _join_operands(args: tuple[Term, ...], separator: str, precedence: int) -> _Layout:
    return [part for arg in args for part in (separator, (arg, precedence))][1:]


def _mark_outcome(outcome: Term, context: _Context) -> _Layout:
    """Return the suffix of a term that is read at `outcome`."""
    name = "".join(_iter_tokens(outcome, 0, context))
    return [] if name == context.outcome else [f"@{name}"]


def _build_layout(term: Term, precedence: int, context: _Context, name: str) -> _Layout:
    op, args, names = term.op, term.args, context.names
    match op:
        case "num" | "zero":
            return [str(term.data or 0)]
        case _ if op in t.BOUND_VARIABLES:
            return [names[term.data] if term.data < len(names) else f"#{term.data - len(names)}"]
        case "var":
            symbol = term.data
            indices, arguments = args[: symbol.arity], args[symbol.arity : len(args) - symbol.is_random]
            return [
                CURRENT_OUTCOME_NAME if term is t.CURRENT_OUTCOME else symbol.name,
                *(["[", *_join_operands(indices, ", ", 0), "]"] if indices else []),
                *(["(", *_join_operands(arguments, ", ", 0), ")"] if arguments else []),
                *(_mark_outcome(args[-1], context) if symbol.is_random else []),
            ]
        case "forall" | "exists":
            return ["all(" if op == "forall" else "any(", (args[0], 0), f" for {name} in {_DOMAIN_NAMES[term.data]})"]
        case "expectation" if args[0] is t.ZERO and args[1] is t.ORIGIN:
            return ["E(", (args[2], 0), ")"]
        case "expectation":
            return ["E(", (args[2], 0), ", ", (args[0], 0), ")", *_mark_outcome(args[1], context)]
        case "subgradient":
            return [(args[0], precedence + 1), " in subdiff(", *_join_operands(args[1:], ", ", 0), ")"]
        case "dimension" | "origin":
            return [op]
        case "+":
            layout: _Layout = [(args[0], precedence + 1)]
            for arg in args[1:]:
                layout += [" - ", (arg.args[0], precedence + 1)] if arg.op == "-" else [" + ", (arg, precedence + 1)]
            return layout
        case "-" | "not":
            return ["-" if op == "-" else "not ", (args[0], precedence + 1)]
        case "*" | "/":
            return (
                [(args[0], precedence), op, *_join_operands(args[1:], op, precedence + 1)]
                if args[1:]
                else [(args[0], precedence)]
            )
        case "if":
            return [(args[1], 1), " if ", (args[0], 1), " else ", (args[2], 0)]
        case "and" | "or" if not args:
            return ["0 == 0" if op == "and" else "0 == 1"]
        case _ if op in _PRECEDENCE:
            return _join_operands(args, op if op == "**" else f" {op} ", precedence + 1)
        case _ if op in BINDERS:
            endpoints = _join_operands(args[:1] if args[1] is INFINITY else args[:2], ", ", 0)
            iterator_name = "count" if args[1] is INFINITY else "range"
            return [f"{op.removesuffix('of')}(", (args[2], 0), f" for {name} in {iterator_name}(", *endpoints, "))"]
        case "value":
            return [(args[0], precedence), "(", (args[1], 0), ")"]
        case "dot" if (operand := match_sqnorm(term)) is not None:
            op, args = "sqnorm", (operand,)
        case "sqrt" if (operand := match_norm(term)) is not None:
            op, args = "norm", (operand,)
        case "max" if (operand := match_abs(term)) is not None:
            op, args = "abs", (operand,)
        case "diff":
            args = args[1:]
        case _:
            op = get_operator(op).name
    return [f"{op}(", *_join_operands(args, ", ", 0), ")"]
