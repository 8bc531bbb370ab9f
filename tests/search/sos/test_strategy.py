from pathlib import Path

import pytest

from dgproofs.claims.reader import read_claim_file
from dgproofs.kernel.proofs import rules as s
from dgproofs.search import sos
from tests.proof_search import build_negated_system, prove_by_sos

CLAIMS = Path(__file__).parents[2] / "claims"
TABLES = {
    id: claim.table
    for name in ("inequalities", "tuning-inequalities")
    for id, claim in read_claim_file(CLAIMS / f"{name}.toml").items()
}


@pytest.mark.parametrize(
    "id",
    [
        pytest.param("hol-degree12", id="a matrix of rank one"),
        pytest.param("vasile-31095", id="irrational zeros"),
        pytest.param("scheiderer", id="no rational squares without a multiplier"),
        pytest.param("awkward-quartic", id="a zero with large denominators"),
        pytest.param("motzkin", id="a positive multiplier"),
        pytest.param("lax-lax", id="a multiplier with zeros, and a shift"),
        pytest.param("schur", id="a multiplier made of weak inequalities"),
        pytest.param("apmo2004-5", id="positive reals"),
        pytest.param("means-four", id="an equation"),
        pytest.param("cubic-discriminant", id="several equations"),
        pytest.param("strict-no-bound", id="a strict goal whose infimum is zero"),
        pytest.param("stengle-interval", id="a power of the goal"),
        pytest.param("far-away", id="poor scaling"),
        pytest.param("vsdp-heart", id="two groups of unknowns"),
    ],
)
def test_sos_proves_inequality(id):
    assert prove_by_sos(**TABLES[id]) is not None


def test_sos_proves_cauchy_schwarz_with_boundary_case():
    proof = prove_by_sos(vectors=["a", "b"], goal="dot(a, b)**2 <= sqnorm(a)*sqnorm(b)")
    assert [type(step) for step in proof] == [s.Have, s.Have, s.Combine]


def test_sos_finds_rational_function_multiplier():
    assume = ["0 <= mu", "mu < L", "(mu + L)*dot(e, d) >= sqnorm(e) + mu*L*sqnorm(d)"]
    assert prove_by_sos(reals=["mu", "L"], vectors=["d", "e"], assume=assume, goal="dot(e, d) >= mu*sqnorm(d)")


def test_sos_uses_vector_equation_without_constant_pivot():
    assume = ["p*a == q*b", "p > q", "q > 0"]
    assert prove_by_sos(reals=["p", "q"], vectors=["a", "b"], assume=assume, goal="sqnorm(a) <= sqnorm(b)")


def test_elimination_skips_vector_occurring_in_own_coefficient():
    assume = ["sqnorm(a) == 1", "b == dot(a, b)*a"]
    assert prove_by_sos(vectors=["a", "b"], assume=assume, goal="sqnorm(b) <= dot(a, b)**2")


def test_sos_certificate_is_sparse_with_small_coefficients():
    assume = ["x >= 0", "y >= 0", "x <= 7", "y <= 9", "x + y <= 11"]
    (step,) = prove_by_sos(reals=["x", "y"], assume=assume, goal="x**2 + y**2 + 2 >= 2*x + 2*y")
    assert sum(len(part.premises) for part in step.parts) == 1
    assert all(part.weight.height_bits() < 4 for part in step.parts)


@pytest.mark.parametrize("gap", ["1/10", "1/10**6", "1/10**12"])
def test_sos_fails_on_nearly_true_inequality(gap):
    assert (
        prove_by_sos(work_limit=3000, reals=["x", "y"], goal=f"x**4*y**2 + x**2*y**4 + 1 - {gap} >= 3*x**2*y**2")
        is None
    )


def test_feasibility_check_searches_beyond_dimension_two():
    assume = ["sqnorm(a) == 1", "sqnorm(b) == 1", "sqnorm(c) == 1"]
    goal = "dot(a, b)**2 + dot(b, c)**2 + dot(a, c)**2 >= 3/4"
    assert sos.is_numerically_feasible(build_negated_system(vectors=["a", "b", "c"], assume=assume, goal=goal)[1])


@pytest.mark.parametrize("id", ["motzkin", "cusp", "stengle-interval", "strict-no-bound", "vasile-12005"])
def test_feasibility_check_rejects_negated_tight_inequality(id):
    assert not sos.is_numerically_feasible(build_negated_system(**TABLES[id])[1])


def test_sos_respects_deadline_and_work_limit():
    assert prove_by_sos(seconds=-1, **TABLES["motzkin"]) is None
    assert prove_by_sos(work_limit=0, **TABLES["motzkin"]) is None


@pytest.mark.parametrize(
    "goal",
    [" + ".join(f"x[{i}]**2" for i in range(200)) + " >= x[0]*x[1]", "10**400*x[0]**2 + 1 >= x[0]"],
    ids=["unknowns", "digits"],
)
def test_sos_declines_oversized_system(goal):
    assert prove_by_sos(reals=["x[i]"], goal=goal) is None
