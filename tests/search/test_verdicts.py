"""Verdicts on random claims agree with z3 and exact evaluation; undefined and vacuous claims are reported."""

import re
from fractions import Fraction
from itertools import product
from random import Random

import pytest

from dgproofs.kernel.syntax.statement import read_statement
from tests import z3_peer
from tests.proof_search import decide_claim

GRID = [Fraction(n, 2) for n in range(-4, 5)]


def generate_polynomial(generator, monomials=("1", "x", "y", "x*y", "x*x", "y*y")):
    return "(" + " + ".join(f"{generator.randint(-3, 3)}*{m}" for m in generator.sample(monomials, 3)) + ")"


def generate_real_claim(seed):
    """Return a random claim whose goal is true and tight, slightly perturbed, or unconstrained."""
    generator = Random(seed)
    bounds = [generate_polynomial(generator) for _ in range(generator.randint(0, 2))]
    relations = [generator.choice([">=", ">=", ">", "=="]) for _ in bounds]
    squares = [f"{generate_polynomial(generator, ('1', 'x', 'y', 'x*y'))}**2" for _ in range(generator.randint(1, 2))]
    side = " + ".join(squares + [f"{bound}*{generate_polynomial(generator, ('1', 'x', 'y'))}**2" for bound in bounds])
    goal = generator.choice(
        [
            f"{side} >= 0",
            f"{side} >= 0",
            f"{side} > 0",
            f"{side} >= 1/1000",
            f"{side} >= {generate_polynomial(generator)}/8",
        ]
    )
    return {"reals": ["x", "y"], "assume": [f"{b} {r} 0" for b, r in zip(bounds, relations, strict=True)], "goal": goal}


def evaluate_formula(formula, **point):
    return eval(re.sub(r"/(\d+)", r"/Fraction(\1)", formula), {"Fraction": Fraction, **point})


def is_violated(table, **point):
    return all(evaluate_formula(formula, **point) for formula in table["assume"]) and not evaluate_formula(
        table["goal"], **point
    )


@pytest.mark.parametrize("seed", range(50))
def test_random_real_claim_agrees_with_z3_and_exact_evaluation(seed):
    table = generate_real_claim(seed)
    checked, _ = decide_claim(**table)
    assert z3_peer.compute_verdict(read_statement(table), 0.5) in (checked.verdict, "unknown")
    if checked.verdict == "proved":
        assert not any(is_violated(table, x=x, y=y) for x, y in product(GRID, GRID))
    elif "sqrt" not in str(values := checked.witness["values"]):
        assert is_violated(table, **{name: Fraction(values[name]) for name in "xy"})


@pytest.mark.parametrize("seed", range(16))
def test_random_contraction_rate_is_proved_iff_valid(seed):
    generator = Random(seed)
    mu, L = sorted(generator.choices(range(1, 6), k=2))
    step = Fraction(generator.randint(1, 9), 4 * L)
    slack = generator.choice([0, 0, Fraction(1, 100), Fraction(-1, 1000)])
    rate = max((1 - step * mu) ** 2, (1 - step * L) ** 2) + slack
    table = {
        "vectors": ["x", "y"],
        "functions": {"f": {"mu": str(mu), "L": str(L)}},
        "goal": f"sqnorm(x - y - {step}*(grad(f, x) - grad(f, y))) <= {rate}*sqnorm(x - y)",
    }
    expected = "proved" if slack >= 0 else "refuted"
    assert (
        decide_claim(**table)[0].verdict == expected == z3_peer.compute_verdict(read_statement(table), 60, dimension=1)
    )


@pytest.mark.parametrize("goal", ["x/x == 1", "0*log(x) == 0", "sqrt(x)**2 == x", "1/x**2 >= 0"])
def test_possibly_undefined_goal_is_not_proved(goal):
    checked, note = decide_claim(reals=["x"], goal=goal)
    assert checked is None
    assert "may be undefined" in note


def test_self_quotient_equals_one_for_nonzero_divisor():
    checked, _ = decide_claim(reals=["x"], assume=["x != 0"], goal="x/x == 1")
    assert (checked.verdict, checked.vacuous) == ("proved", False)


@pytest.mark.parametrize(
    "table",
    [
        {"reals": ["x"], "assume": ["x > 1", "x < 0"], "goal": "x == 7"},
        {"reals": ["x", "y"], "assume": ["x**2 + y**2 < 1", "x*y > 1"], "goal": "x**2 >= 0"},
        {"vectors": ["a", "b"], "assume": ["norm(a) <= 1", "norm(b) <= 1", "dot(a, b) > 1"], "goal": "a == b"},
        {"reals": ["x"], "assume": ["exp(x) < x"], "goal": "x == x"},
    ],
)
def test_contradictory_assumptions_are_vacuous(table):
    assert decide_claim(**table)[0].vacuous is True
