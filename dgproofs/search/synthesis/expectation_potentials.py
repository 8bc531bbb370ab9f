"""Candidate invariants for a goal under an expectation, whose step the tableau prover proves."""

from collections.abc import Iterator
from dataclasses import replace

from dgproofs.kernel import terms as t
from dgproofs.kernel.terms import Symbol, Term, make_node
from dgproofs.search.synthesis.horizon import HorizonProblem
from dgproofs.search.synthesis.induction_schema import INDEX, add_offset, build_invariant
from dgproofs.search.synthesis.potential_search import build_inequality, list_horizons
from dgproofs.search.synthesis.potentials import iter_excesses, iter_shifted_terms
from dgproofs.search.synthesis.scope import Scope
from dgproofs.search.synthesis.subterms import (
    Addend,
    get_offset,
    is_sequence_term,
    replace_subterms,
    split_addends,
    split_factors,
)
from dgproofs.search.synthesis.unfolding import is_definition

_OUTCOME = Symbol("#outcome", t.OUTCOME)


def iter_expectation_lemmas(scope: Scope, goal: Term) -> Iterator[list[Term]]:
    """Yield lists of lemmas for `goal`: Jensen's inequality for each average, and then an invariant.

    The invariant is the goal at each round, with the mean of the bound's initial term at the current state added.
    """
    lemmas: list[Term] = []
    bound = replace_subterms(goal, lambda term: _apply_jensen(scope, term, lemmas))
    for horizon in list_horizons(goal)[:1] if goal.op in ("<", "<=", ">", ">=") else ():
        problem = HorizonProblem(scope, bound, horizon, frozenset([horizon.data]))
        state = list(_iter_iterates(problem))
        for excess in iter_excesses(problem):
            for shifted in dict.fromkeys(iter_shifted_terms(problem, excess, state)) or [t.ZERO] * bool(lemmas):
                addends = [] if shifted is t.ZERO else split_addends(shifted)
                means = [replace(a, feature=_build_mean(a.feature)).build_term() for a in addends]
                formula = build_inequality(problem, t.make_sum(excess.build_term(), *means))
                yield [*lemmas, build_invariant(problem.ring, formula, t.ZERO, horizon)]


def _apply_jensen(scope: Scope, term: Term, lemmas: list[Term]) -> Term | None:
    """For E(f(Σ x/n) + c), return E(Σ f(x))/n + E(c), and append the pathwise inequality to `lemmas`."""
    if term.op != "expectation" or term.loose or term.args[1] is not t.ORIGIN or term.sort == t.VECTOR:
        return None
    parts, lemma_count = [], len(lemmas)
    for addend in split_addends(t.instantiate_body(term.args[2], t.make_variable(_OUTCOME))):
        feature, divisors = addend.feature, addend.divisors
        factors, lengths = split_factors(feature.args[1]) if feature.op == "value" else ([], [])
        totals = [factor for factor in factors if factor is not t.ONE]
        if len(totals) == len(lengths) == 1 and totals[0].op == "sum":
            start, end, point = totals[0].args
            if get_offset(scope.ring, t.make_difference(end, start), lengths[0]) == 0:
                total = make_node("sum", start, end, make_node("value", feature.args[0], point))
                jensen = make_node("<=", t.make_product(lengths[0], feature), total)
                lemmas.append(t.quantify_symbol("forall", _OUTCOME, jensen))
                feature, divisors = total, (*divisors, *lengths)
        parts.append(Addend(_build_mean(feature), addend.factors, divisors).build_term())
    return t.make_sum(*parts) if len(lemmas) > lemma_count else None


def _build_mean(term: Term) -> Term:
    is_random = _OUTCOME in term.symbols
    return make_node("expectation", t.ZERO, t.ORIGIN, t.bind_symbols(term, _OUTCOME)) if is_random else term


def _iter_iterates(problem: HorizonProblem) -> Iterator[Term]:
    """Yield the left side of each vector recursion in the round that ends at INDEX."""
    for universal in [u for u in problem.scope.universals if u.op == "all"]:
        end = t.substitute_symbols(universal.args[1], {problem.horizon.data: INDEX})
        index = INDEX if is_definition(universal) or end is t.INFINITY else add_offset(problem.ring, end, -1)
        for part in t.list_conjuncts(t.instantiate_body(universal.args[2], index)):
            if part.op == "forall" and part.data == t.OUTCOME:
                part = t.instantiate_body(part.args[0], t.make_variable(_OUTCOME))
            if part.op == "==" and is_sequence_term(part.args[0]) and part.args[0].sort == t.VECTOR:
                yield part.args[0]
