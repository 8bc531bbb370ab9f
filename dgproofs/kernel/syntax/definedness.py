"""Generate a statement's proof obligations: domain conditions of partial operators, and causality of definitions."""

from collections.abc import Callable
from dataclasses import dataclass

from dgproofs.kernel import terms as t
from dgproofs.kernel.registry import get_operator
from dgproofs.kernel.resource_limits import charge_steps
from dgproofs.kernel.syntax.builders import COMPARISON_FUNCTIONS
from dgproofs.kernel.syntax.printer import match_sqnorm
from dgproofs.kernel.terms import Symbol, Term, make_node


@dataclass(frozen=True)
class Obligation:
    """`formula` must follow from the first `hypothesis_count` hypotheses, for `source_term` to be defined."""

    hypothesis_count: int
    formula: Term
    source_term: Term  # its loose bound variables are those of `list_guard_binders(formula)`


Conditions = dict[Term, Term]  # each condition, with the term that caused it


class ConditionCollector:
    """Collects the conditions of each subterm, guarded by the ranges and branch conditions that enclose it."""

    def __init__(self, build_local_conditions: Callable[[Term], list[Term]]) -> None:
        self._build_local_conditions = build_local_conditions
        self._cache: dict[Term, Conditions] = {}

    def collect_conditions(self, term: Term) -> Conditions:
        if term not in self._cache:
            charge_steps(3 + len(term.args))
            argument_conditions: Conditions = {}
            for i, arg in enumerate(term.args):
                for formula, source_term in self.collect_conditions(arg).items():
                    argument_conditions.setdefault(_add_guard(term, i, formula), source_term)
                    charge_steps(1)
            self._cache[term] = dict.fromkeys(self._build_local_conditions(term), term) | argument_conditions
        return self._cache[term]


def _add_guard(parent: Term, i: int, formula: Term) -> Term:
    """Guard `formula`, a condition of argument `i` of `parent`, by its range, branch or left operands."""
    op, args = parent.op, parent.args
    if op in t.BINDERS and i == 2:
        return make_node("all", args[0], args[1], formula)
    if (bound_sort := t.get_bound_sort(parent)) and i == len(args) - 1:
        return t.make_quantifier("forall", bound_sort, formula)
    if op == "if" and i > 0:
        return t.make_implication([args[0] if i == 1 else t.negate_formula(args[0])], formula)
    if op == "and":  # measurability makes no term defined, and would only complicate the proof
        return t.make_implication([p for p in args[:i] if p.op != "forall" or not t.match_measurable(p)], formula)
    return t.make_disjunction(*args[:i], formula) if op == "or" else formula


def build_domain_conditions(term: Term) -> list[Term]:
    """Return the domain conditions of the outermost operator of `term`."""
    args, conditions = term.args, []
    for condition in get_operator(term.op).domain:
        for operand in args[: term.data.arity] if condition.index is None else [args[condition.index]]:
            if (other := condition.other) is not None:
                bound = make_node(other) if isinstance(other, str) else args[other]
                conditions.append(make_node(condition.relation, operand, bound))
            elif not _is_evident_sign(operand, condition.relation):
                conditions.append(make_node(condition.relation, operand, t.ZERO))
    return conditions


def _is_evident_sign(term: Term, relation: str) -> bool:
    """Return whether `term` has `relation` to 0 by its syntax: as a literal, or as a squared norm."""
    if term.op == "num":
        return COMPARISON_FUNCTIONS[relation](term.data, 0)
    return relation == ">=" and match_sqnorm(term) is not None


def build_causality_conditions(symbol: Symbol, body: Term, pending_symbols: frozenset[Symbol]) -> Conditions:
    """Return the conditions that, at each t, `body` reads `pending_symbols` before t and other sequences up to t."""
    time_index, *arguments = t.create_placeholders(symbol.signature)

    def build_index_conditions(term: Term) -> list[Term]:
        if term.op != "var":
            return []
        if term.data in pending_symbols:
            return [make_node("<", term.args[0], time_index), make_node(">=", term.args[0], t.ZERO)]
        return [make_node("<=", index, time_index) for index in term.args[: term.data.arity] if index is not time_index]

    conditions = {}
    collector = ConditionCollector(build_index_conditions)
    for formula, source_term in collector.collect_conditions(t.instantiate_body(body, time_index, *arguments)).items():
        # The index and the arguments are bound outside the guards, so they take the later de Bruijn indices.
        guards = reversed(list_guard_binders(formula))
        bound_symbols = [Symbol(f"#{i}", t.get_bound_sort(guard) or t.INT) for i, guard in enumerate(guards)]
        closed_term = t.instantiate_body(source_term, *map(t.make_variable, bound_symbols))
        for argument in reversed(arguments):
            if argument.data in formula.symbols | closed_term.symbols:
                formula = t.quantify_symbol("forall", argument.data, formula)
                bound_symbols.append(argument.data)
        quantified = make_node("all", t.ZERO, t.INFINITY, t.bind_symbols(formula, time_index.data))
        conditions[quantified] = t.bind_symbols(closed_term, *bound_symbols, time_index.data)
    return conditions


def list_guard_binders(condition: Term) -> list[Term]:
    """Return the quantifiers that guard `condition`, outermost first."""
    binders = []
    while condition.op in ("all", "forall", "or"):
        if condition.op != "or":
            binders.append(condition)
        condition = condition.args[-1]
    return binders
