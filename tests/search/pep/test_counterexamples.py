from flint import fmpq

from dgproofs.kernel.models.checker import Witness
from dgproofs.kernel.syntax.statement import read_statement
from dgproofs.kernel.terms import negate_formula
from dgproofs.numerics.deadline import NO_DEADLINE
from dgproofs.search.pep import find_interpolation_witness

DESCENT = {
    "naturals": ["T"],
    "reals": ["slack"],
    "vectors": ["x[t]", "best"],
    "functions": {"f": {"L": "1"}},
    "assume": [
        "grad(f, best) == 0",
        "norm(x[0] - best) <= 1",
        "all(x[t + 1] == x[t] - grad(f, x[t]) for t in range(T))",
    ],
    "goal": "f(x[T]) - f(best) <= 1/(4*T + 2 + slack)",
}


def find_counterexample(table, **values):
    statement = read_statement(table)
    fixed = {name: fmpq(value) for name, value in values.items()}
    witness = find_interpolation_witness(statement, negate_formula(statement.goal), fixed, NO_DEADLINE)
    assert witness is None or Witness(statement, witness).model.evaluate_term(statement.goal) is False
    return witness


def test_interpolation_witness_refutes_false_rate_in_one_dimension():
    witness = find_counterexample(DESCENT, T=3, slack=1)
    assert witness["dimension"] == 1
    assert (witness["values"]["T"], witness["values"]["slack"]) == ("3", "1")


def test_interpolation_witness_is_none_for_tight_rate():
    assert find_counterexample(DESCENT, T=3, slack=0) is None


def test_interpolation_witness_uses_two_dimensions_when_required():
    table = {"vectors": ["x", "y"], "assume": ["sqnorm(x) >= 1", "sqnorm(y) >= 1"], "goal": "abs(dot(x, y)) >= 1/2"}
    assert find_counterexample(table)["dimension"] == 2


def test_interpolation_witness_satisfies_inner_product_equations():
    table = {"vectors": ["x", "y"], "functions": {"f": {"mu": "1", "L": "1"}}, "assume": ["sqnorm(x - y) == 3"]}
    assert find_counterexample(table | {"goal": "f(x) <= f(y)"}) is not None
