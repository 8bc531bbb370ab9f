import pytest

from dgproofs.kernel import terms as t
from dgproofs.kernel.proofs.checker import ProofChecker
from dgproofs.kernel.syntax.statement import read_statement
from dgproofs.search.sign_analysis import prove_by_signs

NESTEROV = "1 if t == 0 else (1 + sqrt(4*a[t - 1]**2 + 1))/2"
ITEM = "0 if t == 0 else 2*a[t - 1] + 2*(1 + sqrt((1 + a[t - 1])*(1 + a[t - 1]/1000)))"


@pytest.mark.parametrize(
    ("definition", "goal", "is_proved"),
    [
        (NESTEROV, "all(a[t + 1] != 0 for t in range(N))", True),
        (NESTEROV, "1/a[N] + 1/sqrt(N + 1) > 0", True),
        (ITEM, "all(a[t + 1] != 0 for t in range(N))", True),
        (ITEM, "all(t == 0 or a[t] != 0 for t in range(N))", True),
        (ITEM, "all(a[t] != 0 for t in range(N))", False),
        ("1 if t == 0 else a[t - 1] - 1", "a[N] >= 0", False),
        ("-1 if t == 0 else a[t - 1]**2", "a[N] >= 0", False),
        (NESTEROV, "all(t - 1 >= 0 for t in range(N))", False),
    ],
)
def test_sign_proof_is_accepted_by_kernel(definition, goal, is_proved):
    statement = read_statement({"naturals": ["N"], "define": {"a[t]": definition}, "goal": goal})
    proof = prove_by_signs(statement, len(statement.hypotheses), statement.goal)
    assert (proof is not None) == is_proved
    if is_proved:
        ProofChecker(statement, {}).check_refutation([*statement.hypotheses, t.negate_formula(statement.goal)], proof)
