import json
from fractions import Fraction

from tests.witness_search import find_counterexample, find_example


def test_elimination_solves_mixture_stationarity_rationally():
    function_class = {"mu": "2", "L": "7"}
    assume = ["1/7 < p < 1/6", "(1 - p)*grad(f0, m) + p*grad(f1, m) == 0", "sqnorm(grad(f0, m)) > 11"]
    witness = find_example(
        reals=["p"], vectors=["m"], functions={"f0": function_class, "f1": function_class}, assume=assume
    )
    assert "sqrt" not in json.dumps(witness)


def test_elimination_returns_square_root_without_rational_solution():
    assert find_counterexample(reals=["x"], assume=["x**2 == 12"], goal="x < 0")["values"] == {"x": "2*sqrt(3)"}


def test_rounding_finds_rational_point_on_circle():
    values = find_example(reals=["x", "y"], assume=["x**2 + y**2 == 1", "0.1 < x < 0.4"])["values"]
    assert Fraction(values["x"]) ** 2 + Fraction(values["y"]) ** 2 == 1


def test_elimination_solves_equation_under_square_root():
    witness = find_example(reals=["x", "y"], assume=["sqrt(x + y) == 317/101", "y == 2*x + 1/7"])
    assert Fraction(witness["values"]["x"]) == (Fraction(317, 101) ** 2 - Fraction(1, 7)) / 3


def test_rounding_satisfies_implicit_equation():
    values = find_example(reals=["x", "y"], assume=["100003*x >= 7*y + 1", "100003*x <= 7*y + 1", "1 < y < 2"])[
        "values"
    ]
    assert 100003 * Fraction(values["x"]) == 7 * Fraction(values["y"]) + 1


def test_elimination_accepts_redundant_equation():
    assert find_example(reals=["x", "y"], assume=["3*x + 7*y == 11/13", "6*x + 14*y == 22/13", "x > 5"]) is not None
