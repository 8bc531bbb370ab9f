"""Witnesses with maps, quantifiers, randomness and prox: each way in which one could be accepted wrongly."""

from copy import deepcopy

import pytest

from dgproofs.kernel.errors import BadInput, Rejected
from dgproofs.kernel.models.assignments import Assignment
from dgproofs.kernel.models.checker import Witness, list_residuals
from dgproofs.kernel.syntax.statement import read_statement
from dgproofs.kernel.terms import negate_formula
from tests.witness_search import find_counterexample

COIN = [{"probability": "1/4", "path": [0, 0]}, {"probability": "3/4", "path": [0, 1]}]
OPERATOR = {"F(vector)": "vector"}
MONOTONE = "all(dot(F(x) - F(y), x - y) >= 0 for x in Vectors for y in Vectors)"
LIPSCHITZ = "all(sqnorm(F(x) - F(y)) <= 4*sqnorm(x - y) for x in Vectors for y in Vectors)"


def check_witness(table, values, dimension=1, **options):
    statement = read_statement({"goal": "0 == 1", **table})
    return Witness(statement, {"dimension": dimension, "values": values, **options}, negate_formula(statement.goal))


def build_map(body, *parameters):
    return {"parameters": list(parameters), "body": body}


def build_samples(*pairs):
    return {"data": [{"point": [x], "value": [y]} for x, y in pairs]}


def test_quantified_hypothesis_needs_a_proof():
    table = {"maps": {"f(real)": "real"}, "assume": ["all(f(x) >= 0 for x in Reals)"]}
    with pytest.raises(Rejected, match='needs 1 "residuals" proofs, not 0'):
        check_witness(table, {"f": build_map("x**2", "x")})


def test_proof_of_one_residual_does_not_prove_another():
    table = {"maps": {"f(real)": "real"}, "assume": ["all(f(x) >= 0 for x in Reals)"], "goal": "f(1) <= f(0)"}
    witness = find_counterexample({"f(x)": "x**2"}, **table)
    assert len(check_witness(table, witness["values"], 0, proofs=witness["proofs"]).residuals) == 1
    with pytest.raises(Rejected, match="not known"):
        check_witness(table, {"f": build_map("x", "x")}, 0, proofs=witness["proofs"])
    without_steps = deepcopy(witness["proofs"])
    without_steps["residuals"][0].pop()
    with pytest.raises(Rejected, match="stops before"):
        check_witness(table, witness["values"], 0, proofs=without_steps)


def test_quantified_goal_needs_a_proof_of_its_negation():
    with pytest.raises(Rejected, match='needs 1 "target_residuals" proofs'):
        check_witness({"goal": "all(x**2 >= 0 for x in Reals)"}, {})


def test_quantifier_over_vectors_rejects_dimension_zero():
    with pytest.raises(Rejected, match="dimension >= 1"):
        check_witness({"assume": ["all(y == 0 for y in Vectors)"]}, {}, 0)


@pytest.mark.parametrize("assumption", ["all(f(x) == f(x) for x in Reals)", "all(g(1/x) == 1 for x in Reals)"])
def test_domain_conditions_under_a_quantifier_are_residuals(assumption):
    maps = {"f(real)": "real", "g(real)": "real"}
    statement = read_statement({"maps": maps, "assume": [assumption], "goal": "0 == 1"})
    values = {"f": build_map("1/x", "x"), "g": build_map("1", "x")}
    residuals = list_residuals(Assignment(statement, {"dimension": 0, "values": values}), None)["residuals"]
    assert any(" != 0 for " in statement.format_term(residual.formula) for residual in residuals)


@pytest.mark.parametrize(
    ("value", "message"),
    [
        (build_map("1/x", "x"), "divides by zero"),
        (build_map("a", "x"), "unknown name a"),
        (build_map("x", "x", "y"), "parameters of f"),
        (build_map("x", 1), "distinct names"),
        (build_map(["x"], "x"), "must be a string"),
        ({"data": []}, "lacks the key 'parameters'"),
    ],
)
def test_malformed_map_is_rejected(value, message):
    with pytest.raises((Rejected, BadInput), match=message):
        check_witness({"reals": ["a"], "maps": {"f(real)": "real"}, "goal": "f(a) > 9"}, {"a": "0", "f": value})


def test_integer_map_must_have_an_integer_body():
    with pytest.raises(BadInput, match="integer"):
        check_witness({"maps": {"n(real)": "integer"}}, {"n": build_map("1/2", "x")})


def test_sampled_function_has_no_value_at_a_quantified_vector():
    table = {"functions": {"f": {}}, "assume": ["all(f(y) >= 0 for y in Vectors)"]}
    with pytest.raises(Rejected, match="must be a quadratic"):
        check_witness(table, {"f": {"data": [{"point": [0], "gradient": [1], "value": 0}]}})


@pytest.mark.parametrize(
    ("formula", "is_true"),
    [
        ("E(X) == 3 and E(X, 1) == 3 and E(X, 2) == X and E(X, 7) == X", True),
        ("measurable(X, 2) and not measurable(X, 1)", True),
        ("X == 0 or X == 4", True),
        ("X == 0", False),
        ("E(X) == 2", False),
    ],
)
def test_expectation_follows_the_paths(formula, is_true):
    statement = read_statement({"reals": ["X"], "random": ["X"], "goal": formula})
    witness = Witness(statement, {"dimension": 0, "values": {"X": {"by_outcome": [0, 4]}}, "outcomes": COIN})
    assert witness.model.evaluate_term(statement.goal) is is_true


@pytest.mark.parametrize("probabilities", [["1", "0"], ["3/2", "-1/2"], ["1/2", "1/4"], []])
def test_probabilities_are_positive_with_sum_one(probabilities):
    with pytest.raises(Rejected, match="positive, with sum 1"):
        check_witness({}, {}, outcomes=[{"probability": p, "path": []} for p in probabilities])


def test_only_a_random_symbol_has_values_by_outcome():
    with pytest.raises(BadInput):
        check_witness({"reals": ["X"]}, {"X": {"by_outcome": [0, 1]}}, outcomes=COIN)
    with pytest.raises(BadInput, match="by_outcome"):
        check_witness({"reals": ["X"], "random": ["X"]}, {"X": {"by_outcome": [0]}}, outcomes=COIN)


def test_declaration_holds_at_every_outcome():
    with pytest.raises(Rejected, match="does not satisfy"):
        check_witness({"naturals": ["n"], "random": ["n"]}, {"n": {"by_outcome": [0, -1]}}, outcomes=COIN)


def test_prox_of_a_quadratic_solves_its_optimality_condition():
    assumption = "x - prox(f, 1/2, x) == grad(f, prox(f, 1/2, x))/2 and prox(f, 1/2, x) != x"
    quadratic = {"hessian": [[2, 1], [1, 3]], "linear": [1, -1], "constant": 0}
    check_witness({"vectors": ["x"], "functions": {"f": {}}, "assume": [assumption]}, {"x": [3, 5], "f": quadratic}, 2)


@pytest.mark.parametrize(
    ("options", "second_value", "assumption", "message"),
    [
        ({}, 0, "g in subdiff(f, 0) and grad(f, 0) != g", None),
        ({}, 1, "g in subdiff(f, 0)", "does not satisfy"),
        ({"L": "1"}, 0, "g in subdiff(f, 0)", "does not satisfy"),
        ({}, 0, "g/2 not in subdiff(f, 0)", "do not decide"),
        ({}, 0, "prox(f, 1, 3*g) == 0", "no sample at the proximal point"),
    ],
)
def test_repeated_point_has_one_value_and_listed_subgradients(options, second_value, assumption, message):
    table = {"vectors": ["g"], "functions": {"f": options}, "assume": [assumption]}
    data = [{"point": [0], "gradient": [0], "value": 0}, {"point": [0], "gradient": [1], "value": second_value}]
    if message is None:
        assert check_witness(table, {"g": [1], "f": {"data": data}}).uses_interpolation
    else:
        with pytest.raises(Rejected, match=message):
            check_witness(table, {"g": [1], "f": {"data": data}})


@pytest.mark.parametrize("assumption", [MONOTONE, LIPSCHITZ])
def test_sampled_map_extends_under_one_inequality(assumption):
    table = {"maps": OPERATOR, "assume": [assumption, "F(basis(0)) == 2*basis(0)"]}
    assert check_witness(table, {"F": build_samples((0, 0), (1, 2))}).uses_interpolation
    with pytest.raises(Rejected, match="does not satisfy"):
        check_witness(table, {"F": build_samples((0, 5), (1, 2))})


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ({"assume": [MONOTONE, LIPSCHITZ]}, "given as data"),
        ({"assume": [MONOTONE], "goal": "any(F(x) != 0 for x in Vectors)"}, "given as data"),
        ({"goal": f"not {MONOTONE}"}, "given as data"),
        ({"assume": [LIPSCHITZ.replace("<= 4*", ">= 0*")]}, "no interpolation theorem"),
        ({"assume": [MONOTONE.replace("F(x) - F(y)", "F(x) + F(y)")]}, "no interpolation theorem"),
        ({"assume": [MONOTONE.replace(">= 0", ">= -1")]}, "no interpolation theorem"),
    ],
)
def test_sampled_map_is_rejected_without_a_theorem(table, message):
    with pytest.raises(Rejected, match=message):
        check_witness({"maps": OPERATOR, **table}, {"F": build_samples((0, 0), (1, 2))})
