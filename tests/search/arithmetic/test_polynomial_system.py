import pytest
from flint import fmpq
from hypothesis import given
from hypothesis import strategies as st

from dgproofs.kernel import terms as t
from dgproofs.kernel.polynomials import Ring, combine_linearly
from dgproofs.kernel.proofs.positivstellensatz import expand_part, require_contradiction
from dgproofs.kernel.syntax.statement import read_statement
from dgproofs.numerics.deadline import NO_DEADLINE
from dgproofs.search.arithmetic.equality_elimination import EqualityElimination
from dgproofs.search.arithmetic.farkas import find_farkas_multipliers
from dgproofs.search.arithmetic.ideal_membership import refute_disequality
from dgproofs.search.arithmetic.polynomial_system import PolynomialSystem

NAMES = {"reals": ["p", "q", "r"], "vectors": ["a", "b", "c"]}
EQUATIONS = ["a == b - p*c", "r == q + sqnorm(a)", "2*b == c + q*c"]
FACTORS = st.sampled_from(["p", "q", "r", "3", "dot(a, b)", "sqnorm(a)", "dot(a, c)", "sqnorm(b)"])
POLYNOMIALS = st.lists(st.lists(FACTORS, min_size=1, max_size=3).map("*".join), min_size=1, max_size=3).map(" - ".join)


@given(POLYNOMIALS, st.permutations(EQUATIONS))
def test_equation_multiples_sum_to_reduction_difference(text, equations):
    statement, ring = read_statement({**NAMES, "assume": equations, "maximize": text}), Ring()
    elimination, poly = EqualityElimination(ring, statement.hypotheses), ring.normalize_term(statement.objective)
    parts = [(1, expand_part(ring, part)) for part in elimination.compute_equation_multiples(poly)]
    assert combine_linearly([(1, poly), *parts]) == elimination.reduce_polynomial(poly)


def test_combine_step_lifts_to_original_comparisons():
    table = {**NAMES, "assume": ["p > 0", "p != 0", "c == a - b/p", "q == sqnorm(c)"], "goal": "q*p >= 0"}
    statement, ring = read_statement(table), Ring()
    negated_goal = t.negate_formula(statement.goal)
    system = PolynomialSystem(ring, [*statement.hypotheses, negated_goal])
    square = system.build_product_part([], fmpq(1), ring.normalize_term(statement.parse_expression("root", "p*a - b")))
    step = system.build_combine_step(
        [system.build_product_part([system.build_constraint(negated_goal)], fmpq(1)), square]
    )
    require_contradiction(ring, step)
    assert step.divisors == (statement.parse_expression("divisor", "p"),)


@pytest.mark.parametrize(("goal", "is_implied"), [("p**4*q**2 == p**2", True), ("p**4*q**2 == p", False)])
def test_refute_disequality_requires_ideal_membership(goal, is_implied):
    statement = read_statement({**NAMES, "assume": ["p*q == 1"], "goal": goal})
    assert (
        refute_disequality(PolynomialSystem(Ring(), statement.hypotheses), t.negate_formula(statement.goal)) is not None
    ) == is_implied


def test_farkas_rejects_inexact_cancellation():
    almost_one = fmpq(10**30 + 1, 10**30)
    columns = [({(1,): fmpq(1), (2,): fmpq(-1)}, ">"), ({(1,): fmpq(-1), (2,): almost_one}, ">=")]
    assert find_farkas_multipliers(columns, NO_DEADLINE) is None
    columns[1][0][2,] = fmpq(1)
    assert find_farkas_multipliers(columns, NO_DEADLINE) == {0: 1, 1: 1}
