"""Candidate potentials that are read off the goal. A potential V, a term in INDEX, stands for the invariant V ≤ 0."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from dgproofs.kernel import terms as t
from dgproofs.kernel.polynomials import Ring
from dgproofs.kernel.terms import Term, make_node
from dgproofs.search.synthesis.horizon import HorizonProblem
from dgproofs.search.synthesis.induction_schema import INDEX, add_offset, evaluate_at
from dgproofs.search.synthesis.subterms import (
    Addend,
    build_sum,
    get_offset,
    is_accumulation,
    is_sequence_term,
    list_closed_subterms,
    replace_subterms,
    split_addends,
    split_factors,
)

MAX_SHIFT_CHOICES = 3
_MINUS_ONE = t.make_number(-1)


@dataclass(frozen=True)
class Excess:
    """A positive multiple of the goal's smaller side minus its larger side, with INDEX for the horizon."""

    addends: tuple[Addend, ...]
    rate: Term  # the factor by which the addend that should telescope changes in one step
    has_fixed_horizon: bool  # whether the horizon is still a parameter of the coefficients

    def build_term(self) -> Term:
        return build_sum([addend.build_term() for addend in self.addends])


def iter_excesses(problem: HorizonProblem) -> Iterator[Excess]:
    """Yield the generalizations of the goal to an earlier round, the most promising first."""
    goal, symbol = problem.goal, problem.horizon.data
    smaller, larger = goal.args if goal.op in ("<", "<=") else goal.args[::-1]
    difference = t.make_difference(smaller, larger)
    bodies = [u.args[-1] for u in problem.scope.universals]
    scalars = [f for f in problem.scope.comparisons if all(x.sort in t.SCALARS and not x.signature for x in f.symbols)]
    tuned = [f for f in scalars if any(x.sort == t.REAL for x in f.symbols)]
    is_parameter = any(symbol in x.symbols for x in [*tuned, *(b for b in bodies if b.op not in ("all", "forall"))])
    for has_fixed_horizon in (True, False) if is_parameter else (False,):
        addends = [_generalize_addend(problem, addend, has_fixed_horizon) for addend in split_addends(difference)]
        yield _clear_anchor_divisors(problem.ring, [a for parts in addends for a in parts], has_fixed_horizon)


def _generalize_addend(problem: HorizonProblem, addend: Addend, has_fixed_horizon: bool) -> list[Addend]:
    symbol = problem.horizon.data

    def replace_horizon(term: Term) -> Term:
        return t.substitute_symbols(term, {symbol: INDEX})

    def replace_indices(term: Term) -> Term | None:
        if term.op in ("maxof", "minof"):  # an extremum bounds each of its terms, so it is kept as a constant
            return term
        if is_sequence_term(term) or term is problem.horizon:
            return term if term is problem.horizon and has_fixed_horizon else replace_horizon(term)
        if is_accumulation(term):
            body = [replace_subterms(arg, replace_indices) for arg in term.args[2:]]
            return t.make_term(term.op, [term.args[0], replace_horizon(term.args[1]), *body])
        return None

    def generalize_terms(terms: tuple[Term, ...]) -> tuple[Term, ...]:
        return tuple(replace_subterms(term, replace_indices) for term in terms)

    factors, divisors, feature = generalize_terms(addend.factors), generalize_terms(addend.divisors), addend.feature
    averages = [x for x in list_closed_subterms(feature.args[1:]) if x.op == "sum" and symbol in x.args[1].symbols]
    if feature.op != "value" or not averages:
        return [Addend(replace_subterms(feature, replace_indices), factors, divisors)]
    # Jensen's inequality: the tangent at the final average equals the function there, and is linear in the sum.
    function, point = feature.args
    gradient = make_node("grad", function, point)
    tangent = [Addend(feature), Addend(make_node("dot", gradient, point), (_MINUS_ONE,))]
    tangent += [
        replace(a, feature=make_node("dot", gradient, a.feature)) for a in _split_vector(replace_horizon(point))
    ]
    return [Addend(a.feature, (*factors, *a.factors), (*divisors, *a.divisors)) for a in tangent]


def _split_vector(vector: Term) -> list[Addend]:
    if vector.op == "+":
        return [addend for arg in vector.args for addend in _split_vector(arg)]
    factors, divisors = split_factors(vector)
    scalars = tuple(x for x in factors if x.sort != t.VECTOR)
    return [Addend(next(x for x in factors if x.sort == t.VECTOR), scalars, tuple(divisors))]


def _clear_anchor_divisors(ring: Ring, addends: list[Addend], has_fixed_horizon: bool) -> Excess:
    """Scale `addends` so that a running sum, or else an initial term or a constant, has a constant divisor."""

    def get_rank(addend: Addend) -> tuple[bool, bool, bool]:
        is_running_sum = any(x.op == "sum" and INDEX.data in x.symbols for x in t.list_subterms(addend.feature))
        is_static = INDEX.data not in addend.feature.symbols
        varies = any(INDEX.data in x.symbols for x in (*addend.factors, *addend.divisors))
        return is_running_sum, is_static and varies, is_static and addend.feature is not t.ONE

    anchor = max(addends, key=get_rank)
    for weight in [x for x in anchor.divisors if INDEX.data in x.symbols]:
        scaled = []
        for addend in addends:
            ids = [ring.get_canonical_id(x) for x in addend.divisors]
            if (weight_id := ring.get_canonical_id(weight)) in ids:
                i = ids.index(weight_id)
                scaled.append(replace(addend, divisors=addend.divisors[:i] + addend.divisors[i + 1 :]))
            else:
                scaled.append(replace(addend, factors=(weight, *addend.factors)))
        addends = scaled
    rates = []
    for power in [x for x in anchor.factors if x.op == "**" and INDEX.data in x.args[1].symbols]:
        slope = get_offset(ring, evaluate_at(power.args[1], add_offset(ring, INDEX, 1)), power.args[1])
        rates += [power.args[0]] * max(slope or 0, 0)
    return Excess(tuple(addends), t.make_product(*rates) if rates else t.ONE, has_fixed_horizon)


def iter_shifted_terms(problem: HorizonProblem, excess: Excess, state: list[Term]) -> Iterator[Term]:
    """Yield the part of the bound that is about the initial state, with the current state in its place."""
    ring, initial = problem.ring, problem.initial_terms

    def is_varying(term: Term) -> bool:
        return INDEX.data in term.symbols

    static = [a for a in excess.addends if not is_varying(a.feature)]
    leading = [a for a in static if not initial.isdisjoint(list_closed_subterms([a.feature]))]
    schedules = {frozenset(filter(is_varying, a.factors + a.divisors)) for a in leading}
    related = [a for a in static if frozenset(filter(is_varying, a.factors + a.divisors)) in schedules]
    latest: dict[t.Symbol, Term] = {}
    for term in [x for x in state if is_sequence_term(x)]:
        if term.data not in latest or (get_offset(ring, term.args[0], latest[term.data].args[0]) or 0) > 0:
            latest[term.data] = term
    vectors = [x for x in latest.values() if x.sort == t.VECTOR][:MAX_SHIFT_CHOICES]
    for vector in [None, *vectors] if leading else []:

        def shift_term(term: Term, vector: Term | None = vector) -> Term | None:
            if term not in initial:
                return None
            if term.sort == t.VECTOR and vector is not None:
                return vector
            if term.data not in latest:
                return None
            later = [i for x in initial if x.data == term.data and (i := get_offset(ring, x.args[0], term.args[0]))]
            index = add_offset(ring, latest[term.data].args[0], -max([0, *later]))
            return t.make_variable(term.data, index, *term.args[1:])

        for addends in ([a for a in related if a.feature is not t.ONE], related):
            constant = [
                Addend(a.feature, (_MINUS_ONE, *(x for x in a.factors if not is_varying(x))), a.divisors)
                for a in addends
            ]
            shifted = replace_subterms(build_sum([a.build_term() for a in constant]), shift_term)
            if is_varying(shifted):
                yield shifted


def iter_simple_potentials(problem: HorizonProblem, excess: Excess, state: list[Term]) -> Iterator[Term]:
    """Yield the excess; then with the shifted initial term added; then with that in place of its varying part."""
    yield excess.build_term()
    shifted_terms = list(dict.fromkeys(iter_shifted_terms(problem, excess, state)))
    yield from (t.make_sum(excess.build_term(), shifted) for shifted in shifted_terms)
    if excess.rate is not t.ONE:
        for shifted in shifted_terms:
            bound = [a for a in excess.addends if any(is_accumulation(x) for x in a.factors)]
            yield t.make_sum(shifted, *(a.build_term() for a in bound))
    yield from _iter_homogenized_potentials(problem, excess)


def _iter_homogenized_potentials(problem: HorizonProblem, excess: Excess) -> Iterator[Term]:
    """For a hypothesis such as sum(q[i]) == 1, yield the excess with its constants times the partial sum."""
    for formula in problem.scope.comparisons:
        for total, value in (formula.args, formula.args[::-1]):
            if total.op == "sum" and total.sort != t.VECTOR and problem.horizon.data in total.args[1].symbols:
                weight = t.substitute_symbols(total, {problem.horizon.data: INDEX})
                divisors = () if value is t.ONE else (value,)
                addends = [
                    a
                    if INDEX.data in a.feature.symbols
                    else Addend(a.feature, (weight, *a.factors), a.divisors + divisors)
                    for a in excess.addends
                ]
                yield build_sum([addend.build_term() for addend in addends])
