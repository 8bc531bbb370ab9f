"""Invariants that move a finite sum through an expectation."""

from collections.abc import Iterator

from dgproofs.kernel import terms as t
from dgproofs.kernel.terms import Symbol, Term, make_node
from dgproofs.search.tableau.branch import Branch

_OUTCOME, _INDEX, _END = Symbol("#outcome", t.OUTCOME), Symbol("#summand", t.INT), Symbol("#end", t.INT)


def iter_exchange_invariants(branch: Branch) -> Iterator[Term]:
    """Yield Σ E(X) == E(Σ X) at every length, for each sum of means, if `branch` also has a pathwise sum."""
    sums = [term for term, depth in branch.term_depths.items() if term.op == "sum" and depth == 0]
    outcome = branch.generic_outcome
    if outcome is None or branch.is_pathwise or not any(outcome.data in term.symbols for term in sums):
        return
    for start, end, body in [term.args for term in sums if outcome.data not in term.symbols]:
        summand = t.instantiate_body(body, t.make_variable(_INDEX))
        if (pathwise_summand := _remove_means(summand)) is not summand:
            partial_sum, pathwise_sum = (
                make_node("sum", start, t.make_variable(_END), t.bind_symbols(term, _INDEX))
                for term in (summand, pathwise_summand)
            )
            mean = make_node("expectation", t.ZERO, t.ORIGIN, t.bind_symbols(pathwise_sum, _OUTCOME))
            yield make_node(
                "all", start, t.make_sum(end, t.ONE), t.bind_symbols(make_node("==", partial_sum, mean), _END)
            )


def _remove_means(term: Term) -> Term:
    """Return `term` with each unconditional mean under its arithmetic operators replaced by its body."""
    if term.op == "expectation" and term.args[1] is t.ORIGIN:
        return t.instantiate_body(term.args[2], t.make_variable(_OUTCOME))
    return t.make_term(term.op, map(_remove_means, term.args)) if term.op in ("+", "-", "*", "/", "dot") else term
