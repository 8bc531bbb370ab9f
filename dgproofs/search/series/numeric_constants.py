"""Prove comparisons of constants by interval arithmetic, at increasing precision."""

from contextlib import suppress

from dgproofs.kernel import terms as t
from dgproofs.kernel.proofs import rules as s
from dgproofs.kernel.proofs.checker import list_alternatives
from dgproofs.numerics.deadline import Deadline
from dgproofs.search.context import SearchContext
from dgproofs.search.failures import NotApplicable, ProofSearchFailed
from dgproofs.search.series.interval_proofs import IntervalProver, PrecisionTooLow
from dgproofs.search.strategy import Goal, GoalProof

PRECISIONS_IN_DIGITS = (16, 32, 64, 128, 256)


def prove_by_intervals(context: SearchContext, goal: Goal, deadline: Deadline) -> GoalProof:
    comparisons = t.list_conjuncts(goal.term)
    has_transcendental_call = any(part.op in ("exp", "log") for part in t.list_subterms(goal.term))
    if (
        goal.term.symbols
        or not has_transcendental_call
        or any(f.op not in ("<", "<=", ">", ">=", "!=") for f in comparisons)
    ):
        raise NotApplicable("the goal is not a comparison of constants with exp or log")
    for digits in PRECISIONS_IN_DIGITS:
        prover = IntervalProver(digits, deadline)
        with suppress(PrecisionTooLow):
            for comparison in comparisons:
                prover.prove_comparison(comparison)
            return GoalProof((*prover.steps, _refute_by_clashes(t.negate_formula(goal.term))))
    raise ProofSearchFailed(f"intervals of {PRECISIONS_IN_DIGITS[-1]} digits do not separate the constants")


def _refute_by_clashes(formula: t.Term) -> s.Step:
    """Refute `formula`, a disjunction of literals whose negations are proved."""
    if formula.op != "or":
        return s.Clash(formula)
    return s.Cases(formula, tuple((_refute_by_clashes(case),) for case in list_alternatives(formula)))
