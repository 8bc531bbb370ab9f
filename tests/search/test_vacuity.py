import pytest

from dgproofs.kernel import terms as t
from dgproofs.kernel.proofs.checker import ProofChecker
from dgproofs.kernel.syntax.statement import read_statement
from dgproofs.numerics.deadline import NO_DEADLINE
from dgproofs.search import context
from dgproofs.search.vacuity import find_contradiction
from dgproofs.search.workers.messages import SearchTask
from tests.proof_search import decide_claim

INCREASING = "all(x[t + 1] >= x[t] + 1 for t in range(T))"
DOUBLING = "all(x[t + 1] >= 2*x[t] for t in range(T))"
CONTRADICTORY = {
    "declaration at index 0": {"functions": {"F[t]": {"mu": "t*c", "L": "t*c"}}},
    "declaration at index 2": {"functions": {"F[t]": {"mu": "t*c", "L": "c"}}},
    "declaration with two indices": {"functions": {"F[s, t]": {"L": "(s - 1)**2 + (t - 2)**2"}}},
    "declaration at a large index": {"functions": {"F[t]": {"mu": "t", "L": "c"}}, "assume": ["c <= 500"]},
    "negative diameter": {"sets": {"K[t]": {"diameter": "5 - t"}}},
    "universal at its first index": {"assume": ["T >= 1", "all(t*x[t] > 0 for t in range(T))"]},
    "universal at an inner index": {"assume": ["T >= 9", "all((t - 4)*x[t] == 1 for t in range(T))"]},
    "universal at its last index": {"assume": ["T >= 1", "all((T - t - 1)*x[t] == 1 for t in range(T))"]},
    "induction": {"assume": ["T >= 1", "x[0] == 0", INCREASING, "x[T] <= 0"]},
    "telescoping sum": {"assume": ["T >= 50", "x[0] == c", INCREASING, "x[T] <= c + 49"]},
    "induction beside an unrelated hypothesis": {"assume": ["x[0] == 1", DOUBLING, "x[T] <= 0", "y[T] == 3"]},
    "induction against an equation": {"assume": ["x[0] == 1", DOUBLING, "x[T] == 0"]},
    "induction to a numeric index": {"assume": ["T >= 90", "x[0] == 1", DOUBLING, "x[90] <= 0"]},
    "induction on a definition": {"define": {"z[t]": "1 if t == 0 else 2*z[t - 1] + t"}, "assume": ["z[T] < 1"]},
    "induction on a sum": {"assume": ["all(x[t] >= 1 for t in range(T))", "sum(x[t] for t in range(T)) < T"]},
}
CONSISTENT = {
    "declaration": {"functions": {"F[t]": {"mu": "t*c", "L": "(t + 1)*c"}}},
    "empty range": {"assume": ["x[0] == 0", INCREASING, "x[T] <= 0"]},
}


def find_checked_contradiction(table):
    table = {"reals": ["c", "x[t]", "y[t]"], "naturals": ["T"], "goal": "c == c", **table}
    statement = read_statement(table)
    root = context.SearchContext(SearchTask("claim", table), statement, NO_DEADLINE, {}).create_root_branch()
    proof = find_contradiction(statement, root, NO_DEADLINE)
    if proof is not None:
        ProofChecker(statement, {}).check_refutation([*statement.hypotheses, t.TRUE], proof)
    return proof


@pytest.mark.parametrize("name", CONTRADICTORY)
def test_find_contradiction_refutes_contradictory_hypotheses(name):
    assert find_checked_contradiction(CONTRADICTORY[name]) is not None


@pytest.mark.parametrize("name", CONSISTENT)
def test_find_contradiction_returns_none_for_consistent_hypotheses(name):
    assert find_checked_contradiction(CONSISTENT[name]) is None


@pytest.mark.parametrize("require_example", [True, False])
def test_search_reports_contradictory_declaration_as_vacuous(require_example):
    checked, _ = decide_claim(
        require_example=require_example,
        reals=["mu", "L"],
        naturals=["T"],
        vectors=["x", "y"],
        functions={"F[t]": {"mu": "t*mu", "L": "t*L"}},
        assume=["mu > 0"],
        goal="grad(F[T], x) != grad(F[T], y) or x == y",
    )
    assert checked.vacuous is True


@pytest.mark.parametrize(("require_example", "min_seconds", "max_seconds"), [(True, 700, 1000), (False, 0, 1)])
def test_search_allots_example_time_by_require_example(monkeypatch, require_example, min_seconds, max_seconds):
    allotted_seconds = []

    def record_example_search(_statement, target, _hint, deadline, _progress):
        if target is None:
            allotted_seconds.append(deadline.remaining_seconds)

    monkeypatch.setattr(context, context.find_witness.__name__, record_example_search)
    checked, note = decide_claim(1000, require_example=require_example, reals=["x"], assume=["x > 1"], goal="x > 0")
    assert (checked.verdict, checked.vacuous) == ("proved", None)
    assert "no example" in note
    assert min_seconds < max(allotted_seconds) <= max_seconds
