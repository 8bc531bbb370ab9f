import pytest

from dgproofs.kernel.claim_checker import build_negated_goal
from dgproofs.kernel.proofs.checker import ProofChecker
from dgproofs.kernel.syntax.statement import read_statement
from dgproofs.numerics.deadline import NO_DEADLINE
from dgproofs.search.failures import ProofSearchFailed
from dgproofs.search.pep import prove_by_gram_relaxation, prove_constant_comparison

REGRET = "sum(f[t](x[t]) - f[t](u) for t in range(1, T + 1))"


def build_goal_statement(table, goal):
    return read_statement({key: value for key, value in table.items() if key != "maximize"} | {"goal": goal})


@pytest.mark.parametrize(
    ("name", "goal"),
    [
        ("ogd-fixed", f"{REGRET} <= 4"),
        ("ogd-anytime", f"3/2*sqrt(T) > {REGRET}"),
        ("gradient-descent", "f(x[T]) - f(best) <= 1/(4*T + 1) and norm(grad(f, x[T])) <= 1/T"),
    ],
)
def test_gram_relaxation_proves_true_unrolled_goal(claim_builder, name, goal):
    statement = build_goal_statement(claim_builder(name, T=16), goal)
    replay = ProofChecker(statement, {})
    replay.check_refutation(
        [*statement.hypotheses, build_negated_goal(statement)],
        prove_by_gram_relaxation(statement, statement.goal, NO_DEADLINE),
    )
    assert replay.facts


@pytest.mark.parametrize("goal", [f"{REGRET} <= 3 - 1e-9", f"{REGRET} < 3", f"{REGRET} == 3"])
def test_gram_relaxation_does_not_prove_nearly_true_goal(claim_builder, goal):
    statement = build_goal_statement(claim_builder("ogd-fixed", T=9), goal)
    with pytest.raises(ProofSearchFailed, match=r"does not imply the goal|not an inequality"):
        prove_by_gram_relaxation(statement, statement.goal, NO_DEADLINE)


@pytest.mark.parametrize(
    ("goal", "holds"),
    [
        ("sqrt(7) != 0", True),
        ("sqrt(2)*sqrt(3) < 2.4495", True),
        ("sqrt(2)*sqrt(3) < 2.4494", False),
        ("1/(1 - sqrt(2)) < -2.41", True),
        ("sqrt(1 + sqrt(5)) > 1.798", True),
        ("sqrt(9/4) == 1.5", True),
        ("sqrt(0) != 0", False),
    ],
)
def test_constant_comparison_is_proved_only_if_true(goal, holds):
    statement = read_statement({"goal": goal})
    proof = prove_constant_comparison(statement.goal)
    assert (proof is not None) == holds
    if holds:
        ProofChecker(statement, {}).check_refutation([build_negated_goal(statement)], proof)
