"""Discharge a statement's proof obligations: the causality of its definitions, and the definedness of its terms."""

from collections.abc import Sequence
from functools import partial

from dgproofs.kernel import terms as t
from dgproofs.kernel.syntax.definedness import Obligation
from dgproofs.numerics.deadline import Deadline
from dgproofs.search.context import SearchContext
from dgproofs.search.failures import NotApplicable, ProofSearchFailed
from dgproofs.search.sign_analysis import prove_by_signs
from dgproofs.search.strategy import Goal, GoalProof, ProofStrategy, Strategy, run_strategies
from dgproofs.search.synthesis.strategies import DEFINEDNESS_STRATEGIES
from dgproofs.search.tableau_prover import SHORT_SCHEDULE_LENGTH
from dgproofs.search.tableau_strategy import prove_by_tableau

SHORT_SCHEDULE_SECONDS = 2.0


def discharge_obligations(
    context: SearchContext, key: str, obligations: Sequence[Obligation], failure_description: str
) -> None:
    """Prove `obligations` and store the proofs under the certificate key `key`, or raise ProofSearchFailed."""
    statement, strategies = context.statement, _list_strategies(context)
    context.obligation_proofs[key] = []
    for obligation in obligations:
        goal = Goal(obligation.formula, obligation.hypothesis_count, f"`{statement.format_term(obligation.formula)}`")
        try:
            context.obligation_proofs[key].append(run_strategies(strategies, context, goal, context.deadline).proof)
        except ProofSearchFailed as error:
            source_term = statement.format_source_term(obligation, 80)
            error.args = (f"`{source_term}` {failure_description}: {error}",)
            raise


def _list_strategies(context: SearchContext) -> list[ProofStrategy]:
    strategies: list[ProofStrategy] = [
        Strategy("sign analysis", _prove_by_signs),
        Strategy("interval arithmetic", _prove_ground_formula),
    ]
    if "defined" in context.task.hints:
        with_hints = partial(prove_by_tableau, hints_key="defined")
        return [*strategies, Strategy("the tableau", prove_by_tableau, 0.25), Strategy("the hints", with_hints, 0.9)]
    if DEFINEDNESS_STRATEGIES:
        short_schedule = partial(prove_by_tableau, stage_count=SHORT_SCHEDULE_LENGTH)
        strategies.append(Strategy("the short tableau schedule", short_schedule, 0.2, SHORT_SCHEDULE_SECONDS))
    return [*strategies, *DEFINEDNESS_STRATEGIES, Strategy("the tableau", prove_by_tableau, 0.7)]


def _prove_by_signs(context: SearchContext, goal: Goal, _deadline: Deadline) -> GoalProof:
    hypothesis_count = len(context.statement.hypotheses[: goal.hypothesis_count])
    if (proof := prove_by_signs(context.statement, hypothesis_count, goal.term)) is None:
        raise NotApplicable("the signs of its parts do not decide the formula")
    return GoalProof(proof)


def _prove_ground_formula(context: SearchContext, goal: Goal, _deadline: Deadline) -> GoalProof:
    """Prove a formula of constants with square roots, such as sqrt(3) != 0, without the slower tableau prover."""
    statement = context.statement
    known = statement.hypotheses[: goal.hypothesis_count]
    definitions = known[statement.recursion.start : statement.recursion.stop] if goal.term.symbols else ()
    parts = t.list_subterms(t.make_conjunction(goal.term, *definitions))
    if not goal.term.symbols <= statement.definitions.keys() or not any(part.op == "sqrt" for part in parts):
        raise NotApplicable("the formula does not compare constants with square roots")
    from dgproofs.search.pep import prove_constant_comparison

    if (proof := prove_constant_comparison(goal.term, definitions)) is None:
        raise ProofSearchFailed("the intervals of the two sides overlap")
    return GoalProof(proof)
