"""The strategy that applies a claim's hints, and then the tableau prover."""

from dgproofs.numerics.deadline import Deadline
from dgproofs.search.context import SearchContext
from dgproofs.search.hint_interpreter import HintInterpreter
from dgproofs.search.strategy import Goal, GoalProof
from dgproofs.search.tableau_prover import STAGES


def prove_by_tableau(
    context: SearchContext, goal: Goal, deadline: Deadline, hints_key: str = "", stage_count: int = len(STAGES)
) -> GoalProof:
    """Prove `goal` with the hints under `hints_key`, if any, and the first `stage_count` tableau stages."""
    interpreter = HintInterpreter(
        context.statement, deadline, stage_count=stage_count, create_watchdog=context.create_watchdog
    )
    refutation = interpreter.prove_formula(
        context.create_root_branch(goal.hypothesis_count),
        goal.term,
        goal.description,
        context.task.hints.get(hints_key),
        hints_key,
        goal.text,
    )
    return GoalProof(refutation.proof, refutation.uses_assumption)
