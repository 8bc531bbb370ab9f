"""The strategies of this package, for claims without `proof` hints."""

from collections.abc import Iterator
from contextlib import suppress
from itertools import islice

from dgproofs.kernel import terms as t
from dgproofs.kernel.errors import BadInput
from dgproofs.kernel.terms import Term
from dgproofs.numerics.deadline import Deadline
from dgproofs.search.context import SearchContext
from dgproofs.search.failures import NotApplicable, ProofSearchFailed
from dgproofs.search.series.convolutions import iter_convolution_hints
from dgproofs.search.series.discriminants import iter_discriminant_hints
from dgproofs.search.series.literal_powers import prove_by_power_monotonicity
from dgproofs.search.series.numeric_constants import prove_by_intervals
from dgproofs.search.series.partial_sums import Hints, HintWriter, list_open_sums
from dgproofs.search.strategy import Goal, GoalProof, ProofStrategy, Strategy, run_strategies
from dgproofs.search.synthesis.strategies import GOAL_STRATEGIES

MAX_CANDIDATES = 6


def iter_candidate_hints(context: SearchContext, goal: Term) -> Iterator[Hints]:
    """Yield lists of hints, each of which may prove `goal`."""
    writer, sums = HintWriter(context.statement), list_open_sums(goal)
    if not sums:
        return
    yield from iter_discriminant_hints(writer, goal, sums)
    if all(_is_explicit(series) for series in sums):
        from dgproofs.search.series.closed_forms import build_closed_form_hints  # SymPy is slow to import
        from dgproofs.search.series.integral_test import iter_integral_hints

        with suppress(NotApplicable, NotImplementedError):
            candidates = [
                [hint for series in sums for hint in build_closed_form_hints(writer, series, with_signs=with_signs)]
                for with_signs in ((False,) if goal.op == "==" else (True, False))
            ]
            yield from candidates[:1] if candidates[0] == candidates[-1] else candidates
        with suppress(NotApplicable, NotImplementedError):
            yield from islice(iter_integral_hints(writer, goal, sums[0]), 3)
    yield from iter_convolution_hints(writer, goal, sums)


def _is_explicit(series: Term) -> bool:
    return all(symbol.sort in t.SCALARS and not symbol.signature for symbol in series.symbols)


def _prove_without_sympy(context: SearchContext, goal: Goal, deadline: Deadline) -> GoalProof:
    """Try the general strategies briefly: they prove an easy series in less time than importing SymPy takes."""
    if not (sums := list_open_sums(goal.term)) or not all(map(_is_explicit, sums)):
        raise NotApplicable("the goal has no explicit series")
    return run_strategies(GOAL_STRATEGIES, context, goal, deadline)


def _prove_by_candidate_hints(context: SearchContext, goal: Goal, deadline: Deadline) -> GoalProof:
    failure: ProofSearchFailed = NotApplicable("the goal has no explicit series, convolution or product of sums")
    for hints in islice(iter_candidate_hints(context, goal.term), MAX_CANDIDATES):
        deadline.raise_if_expired()
        try:
            refutation = context.prove_formula(goal.term, deadline.take_fraction(0.8), hints)
        except (ProofSearchFailed, BadInput):  # BadInput: a printed term that the parser does not accept
            failure = ProofSearchFailed("no closed form, integral bound or recurrence gave a proof")
        else:
            return GoalProof(refutation.proof, refutation.uses_assumption, tuple(hints))
    raise failure


SERIES_STRATEGIES: tuple[ProofStrategy, ...] = (
    Strategy("interval arithmetic", prove_by_intervals, 0.6),
    Strategy("monotonicity of powers", prove_by_power_monotonicity, 0.2),
    Strategy("a short search for an invariant", _prove_without_sympy, 0.15, 3.0),
    Strategy("closed forms and comparisons", _prove_by_candidate_hints, 0.6),
)
