import pytest

from dgproofs.kernel.proofs.checker import ProofChecker
from dgproofs.kernel.syntax.statement import read_statement
from dgproofs.kernel.terms import negate_formula
from dgproofs.numerics.deadline import NO_DEADLINE
from dgproofs.search.models.residual_proofs import prove_residual


@pytest.mark.parametrize(
    "formula",
    [
        "all(x**2 + y**2 >= 2*x*y for x in Reals for y in Reals)",
        "any(x*(1 - x) > 0 and y > x for x in Reals for y in Reals)",
        "all(x <= 0 or any(0 < y < x for y in Reals) for x in Reals)",
        "any(all(y**2 >= x for y in Reals) for x in Reals)",
    ],
)
def test_true_residual_gets_a_proof_that_the_kernel_accepts(formula):
    statement = read_statement({"reals": ["r1"], "goal": formula})
    proof = prove_residual(statement.goal, statement.symbols, NO_DEADLINE)
    ProofChecker(statement, {}).check_refutation([negate_formula(statement.goal)], proof)


@pytest.mark.parametrize("formula", ["all(x**2 >= x for x in Reals)", "any(x**2 < 0 for x in Reals)"])
def test_false_residual_gets_no_proof(formula):
    assert prove_residual(read_statement({"goal": formula}).goal, (), NO_DEADLINE) is None
