"""The search for potentials proves theorems for every horizon without hints, and reports why it fails."""

from pathlib import Path

import pytest

from dgproofs.claims.reader import read_claim_file
from dgproofs.kernel import terms as t
from dgproofs.kernel.proofs.checker import ProofChecker
from dgproofs.kernel.syntax.statement import read_statement
from dgproofs.numerics.deadline import Deadline
from dgproofs.search.context import SearchContext
from dgproofs.search.failures import ProofSearchFailed
from dgproofs.search.strategy import Goal, run_strategies
from dgproofs.search.synthesis import strategies
from dgproofs.search.workers.messages import SearchTask
from tests.proof_search import SEARCH_TIMEOUT_SECONDS

CLAIMS = Path(__file__).parent / "claims"
POTENTIAL_STRATEGIES = [s for s in strategies.GOAL_STRATEGIES if s.name == "the search for a potential"]


def read_table(file_name, claim_id):
    return read_claim_file(CLAIMS / f"{file_name}.toml")[claim_id].table


def create_context(table, hints=None):
    task = SearchTask("claim", table, hints or {})
    return SearchContext(task, read_statement(table), Deadline.from_timeout(SEARCH_TIMEOUT_SECONDS), {})


def prove_and_check(context, selected_strategies, goal=None):
    """Return the result of `selected_strategies`, after the kernel has replayed its proof."""
    statement = context.statement
    goal = goal or Goal(statement.goal)
    result = run_strategies(selected_strategies, context, goal, context.deadline)
    premises = [*statement.hypotheses[: goal.hypothesis_count], t.negate_formula(goal.term)]
    ProofChecker(statement, {}).check_refutation(premises, result.proof)
    return result


@pytest.mark.parametrize(
    ("file_name", "claim_id"),
    [
        ("textbook", "gd-convex"),
        ("textbook", "jensen-average"),
        ("textbook", "frank-wolfe"),
        ("textbook", "ftrl-linear"),
        ("textbook", "group-dro-worst-group"),
        ("every-horizon", "descent-tight"),
        ("language", "mirror-descent"),
        ("variants", "strongly-convex-online-descent"),
        ("variants", "proximal-point"),
        ("variants", "bounded-iterates"),
    ],
)
def test_theorem_is_proved_without_hints(file_name, claim_id):
    assert prove_and_check(create_context(read_table(file_name, claim_id)), POTENTIAL_STRATEGIES).uses_goal


def test_found_hints_prove_the_claim_again():
    table = read_table("every-horizon", "ogd-anytime")
    hints = prove_and_check(create_context(table), POTENTIAL_STRATEGIES).hints
    assert "sqrt(t)*sqnorm(x[t] - u)/2" in hints[-1]["induct"]
    replayed = prove_and_check(create_context(table, {"proof": list(hints)}), strategies.HINTED_STRATEGIES)
    assert len(replayed.hints) == len(hints)


def test_false_rate_reports_the_candidate():
    table = read_table("every-horizon", "descent") | {"goal": "5*T*(f(x[T]) - f(best)) <= 1"}
    with pytest.raises(ProofSearchFailed, match=r"fails for the candidate `5\*n\*f\(x\[n\]\)"):
        prove_and_check(create_context(table), POTENTIAL_STRATEGIES)


@pytest.mark.parametrize("claim_id", ["hedge", "adagrad-norm"])
def test_signs_discharge_definedness(claim_id):
    context = create_context(read_table("textbook", claim_id))
    obligations = [o for o in context.statement.definedness if o.source_term.op in ("/", "sqrt")]
    assert obligations
    for obligation in obligations:
        goal = Goal(obligation.formula, obligation.hypothesis_count)
        prove_and_check(context, strategies.DEFINEDNESS_STRATEGIES, goal)


def test_sum_of_unsigned_terms_is_not_shown_non_zero():
    context = create_context(
        {"reals": ["a[i]"], "naturals": ["N"], "assume": ["N >= 1"], "goal": "sum(a[i] for i in range(N)) != 0"}
    )
    with pytest.raises(ProofSearchFailed):
        prove_and_check(context, strategies.DEFINEDNESS_STRATEGIES)


def test_strict_bound_on_the_horizon_is_part_of_the_proof():
    table = read_table("textbook", "jensen-average") | {"assume": ["T > 0"]}
    assert prove_and_check(create_context(table), POTENTIAL_STRATEGIES).uses_goal
