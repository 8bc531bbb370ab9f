from pathlib import Path

import pytest

import dgproofs
from dgproofs.kernel import terms as t
from dgproofs.kernel.proofs.checker import ProofChecker
from dgproofs.kernel.syntax.statement import read_statement
from dgproofs.search.pep import prove_constant_comparison

NESTEROV = {"lam[t]": "1 if t == 0 else (1 + sqrt(4*lam[t - 1]**2 + 1))/2"}


@pytest.mark.parametrize(("T", "pepit_value"), [(10, 0.012335112), (20, 0.0037928)])
def test_nesterov_bracket_contains_pepit_value(bracket_checker, T, pepit_value):
    checked = bracket_checker("nesterov", pepit_value, tolerance=1e-7, T=T)
    assert "let" in checked.witness


def test_fista_bracket_is_narrow_and_below_textbook_bound(claim_runner):
    checked, note = claim_runner("fista", T=8)
    assert (checked.verdict, note) == ("bounded", "")
    assert float(checked.upper) < 2 / 9**2


def test_rational_momentum_bracket_contains_closed_form(bracket_checker, claim_builder):
    table = claim_builder("nesterov", T=14)
    del table["define"]
    table["assume"] = [text.replace("(lam[t] - 1)/lam[t + 1]", "t/(t + 3)") for text in table["assume"]]
    bracket_checker(table, 2 / (14**2 + 5 * 14 + 6))


def test_gradient_descent_instance_is_one_dimensional(claim_runner):
    assert claim_runner("gradient-descent", T=4)[0].witness["dimension"] == 1


@pytest.mark.parametrize(
    ("goal", "holds"),
    [
        ("all(lam[t + 1] - lam[t] > 1/2 for t in range(N))", True),
        ("all(lam[t] < 7 for t in range(N))", False),
        ("all(t == 3 or lam[t] < 2.5 for t in range(4))", True),
        ("all(lam[t] < 2.5 for t in range(4))", False),
        ("lam[9] - 5.9 != 0", True),
    ],
)
def test_schedule_is_unrolled_over_fixed_range(goal, holds):
    statement = read_statement({"naturals": ["N"], "set": {"N": "14"}, "define": NESTEROV, "goal": goal})
    proof = prove_constant_comparison(statement.goal, statement.hypotheses)
    assert (proof is not None) == holds
    if holds:
        ProofChecker(statement, {}).check_refutation([*statement.hypotheses, t.negate_formula(statement.goal)], proof)


def test_line_search_instance_fits_work_limit(bracket_checker):
    orthogonality = "dot(grad(f, x[t + 1]), grad(f, x[t])) == 0 and dot(grad(f, x[t + 1]), x[t + 1] - x[t]) == 0"
    table = {"vectors": ["x[t]", "best"], "functions": {"f": {"mu": "0.1", "L": "1"}}, "maximize": "f(x[10]) - f(best)"}
    table["assume"] = ["grad(f, best) == 0", "f(x[0]) - f(best) <= 1", f"all({orthogonality} for t in range(10))"]
    bracket_checker(table, (9 / 11) ** 20)


def test_unattained_supremum_gets_both_bounds_and_is_not_called_unbounded(claim_runner):
    checked, note = claim_runner(
        {
            "vectors": ["x[t]", "image[t]", "best", "v"],
            "assume": [
                "all(sqnorm(image[i] - image[j]) <= sqnorm(x[i] - x[j]) for i in range(11) for j in range(i))",
                "all(sqnorm(image[t] - best + v) <= sqnorm(x[t] - best) for t in range(11))",
                "all(sqnorm(v) <= dot(x[t] - image[t], v) for t in range(11))",
                "sqnorm(x[0] - best) <= 1",
                "all(x[t + 1] == (x[0] + (t + 1)*image[t])/(t + 2) for t in range(10))",
            ],
            "maximize": "sqnorm(x[10] - image[10] - v)",
        }
    )
    assert checked.verdict == "bounded"
    assert float(checked.lower) > 0.9 * float(checked.upper)
    assert "looks unbounded" not in note


def test_instance_with_named_vectors_is_explained(tmp_path):
    arguments = Path(__file__).parents[3] / "docs/examples/worst-cases.toml", "nesterov"
    result = dgproofs.prove(*arguments, certificates=tmp_path, jobs=1)["nesterov"]
    assert result.verdict == "bounded"
    assert "…" in str(dgproofs.explain(*arguments, certificates=tmp_path))
