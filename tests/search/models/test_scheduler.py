import json
import re
from fractions import Fraction
from pathlib import Path
from random import Random

import pytest
import z3

from dgproofs.claims.reader import read_claim_file
from dgproofs.kernel.syntax.statement import read_statement
from dgproofs.kernel.terms import negate_formula
from dgproofs.numerics.deadline import NO_DEADLINE
from dgproofs.search.models import find_witness
from dgproofs.search.models.grounding import ModelConfiguration
from dgproofs.search.models.hints import WitnessHint
from dgproofs.search.models.multistart import run_attempt
from dgproofs.search.models.problem import WitnessQuery, build_problem
from tests.witness_search import find_counterexample, find_example

CLAIMS_DIRECTORY = Path(__file__).parents[2] / "claims"
CLAIMS = {
    f"{name}:{claim_id}": claim
    for name in ("assumptions", "inequalities", "lemmas", "maps-and-randomness", "near-misses")
    for claim_id, claim in read_claim_file(CLAIMS_DIRECTORY / f"{name}.toml").items()
}
REFUTED_IDS = [claim_id for claim_id, claim in CLAIMS.items() if claim.expect == "refuted"]


@pytest.mark.parametrize("claim_id", REFUTED_IDS)
def test_find_witness_refutes_false_claim(claim_id):
    assert find_counterexample(**CLAIMS[claim_id].table) is not None


@pytest.mark.parametrize("claim_id", [claim_id for claim_id in CLAIMS if claim_id not in REFUTED_IDS])
def test_find_witness_finds_example_of_true_claim(claim_id):
    assert find_example(**CLAIMS[claim_id].table) is not None


def count_counterexamples(table):
    """Count the successes of 12 seeded attempts in dimension 1, with no deadline."""
    statement = read_statement(table)
    query = WitnessQuery(statement, negate_formula(statement.goal), (statement.goal,), WitnessHint())
    problem = build_problem(query, ModelConfiguration(()), NO_DEADLINE)
    return sum(run_attempt(problem, seed, NO_DEADLINE) is not None for seed in range(12))


@pytest.mark.parametrize("claim_id", ["inequalities:motzkin", "lemmas:gd-one-step", "lemmas:projected-step"])
def test_attempts_refute_tight_claim_only_after_perturbation(claim_id):
    table = CLAIMS[claim_id].table
    perturbed_goal = table["goal"].replace(" <= ", " + 1/1000 <= ").replace(" >= ", " - 1/1000 >= ")
    assert count_counterexamples(table) == 0
    assert count_counterexamples(table | {"goal": perturbed_goal}) > 0


@pytest.mark.parametrize(
    ("claim_id", "dimension", "layout"),
    [("gd-contraction-long-step", 1, "hessian"), ("gd-one-step-too-good", 1, "data"), ("three-directions", 3, None)],
)
def test_counterexample_minimizes_dimension_template_and_digits(claim_id, dimension, layout):
    witness = find_counterexample(**CLAIMS[f"lemmas:{claim_id}"].table)
    assert witness["dimension"] == dimension
    assert layout is None or layout in witness["values"]["f"]
    assert not re.search(r"sqrt|\d{3}", json.dumps(witness))


def test_find_witness_is_deterministic():
    table = CLAIMS["near-misses:product-on-a-circle"].table
    assert find_counterexample(**table) == find_counterexample(**table)


def test_example_defines_goal_and_has_two_rounds():
    values = find_example(
        reals=["x", "a[t]"], naturals=["T"], assume=["x <= 0"], goal="log(-x - 5) <= sum(1/a[t] for t in range(T))"
    )["values"]
    assert Fraction(values["x"]) < -5
    assert values["T"] == "2"


def test_counterexample_excludes_points_with_undefined_goal():
    assert find_counterexample(reals=["x"], goal="x*(x - 3) != 0")["values"] == {"x": "0"}
    assert find_counterexample(reals=["x"], goal="x/x == 1 and x*(x - 3) != 0")["values"] == {"x": "3"}
    assert count_counterexamples({"reals": ["x"], "goal": "x/x == 1"}) == 0


def test_find_witness_returns_none_for_contradictory_assumptions():
    assert find_example(naturals=["T"], reals=["a[t]"], assume=["T < 2", "T > 1", "a[T] > 0"]) is None


def test_example_uses_minimal_admissible_horizon():
    witness = find_example(naturals=["T"], assume=["T > 777"], goal="sum(t for t in range(T)) >= 0")
    assert witness["values"]["T"] == "778"


def test_example_ignores_goal_that_is_too_long_to_unroll():
    statement = read_statement({"naturals": ["T"], "assume": ["T >= 10**6"], "goal": "sum(t for t in range(T)) >= 0"})
    assert int(find_witness(statement, None, None, NO_DEADLINE)["values"]["T"]) >= 10**6


def sample_polynomial(generator):
    monomials = generator.sample(["1", "x", "y", "x*x", "x*y", "y*y", "x*x*y", "x*x*x*x"], 3)
    return " + ".join(f"{generator.randint(-5, 5)}*{monomial}" for monomial in monomials)


@pytest.mark.parametrize("seed", range(40))
def test_find_witness_agrees_with_z3_on_random_claims(seed):
    generator = Random(seed)
    *assume, goal = (f"{sample_polynomial(generator)} {generator.choice(['>', '>=', '<'])} 0" for _ in range(4))
    solver, names = z3.Solver(), {"x": z3.Real("x"), "y": z3.Real("y")}
    solver.add(*[eval(text, names) for text in assume], z3.Not(eval(goal, names)))
    is_refutable = solver.check() == z3.sat
    witness = find_counterexample(
        timeout_seconds=120 if is_refutable else 0.05, reals=["x", "y"], assume=assume, goal=goal
    )
    assert (witness is not None) == is_refutable


def test_example_solves_long_branching_recurrence_without_hint():
    table = CLAIMS["near-misses:regret-bound-sixteen-times-too-large"].table
    witness = find_example(**table | {"assume": [*table["assume"], "T >= (N + 1)**2"]})
    assert int(witness["values"]["T"]) >= 16


def test_counterexample_in_four_dimensions_has_short_samples():
    witness = find_counterexample(
        vectors=["x[t]", "best"],
        functions={"f": {"lipschitz": "1"}},
        assume=[
            "grad(f, best) == 0",
            "sqnorm(x[0] - best) <= 1",
            "all(x[t + 1] == x[t] - grad(f, x[t])/2 for t in range(3))",
        ],
        goal="min(f(x[t]) for t in range(4)) - f(best) <= 0.499",
    )
    assert witness["dimension"] == 4
    assert not re.search(r"\d{4}", json.dumps(witness))
