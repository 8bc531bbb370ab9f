"""Automatic selection of axiom instances, and the lemmas derived from them."""

from pathlib import Path

import pytest

from dgproofs.claims.reader import read_claim_file
from dgproofs.kernel import terms as t
from dgproofs.kernel.proofs.checker import ProofChecker
from dgproofs.kernel.syntax.statement import read_statement
from dgproofs.search.theories import derived_lemmas
from tests.proof_search import decide_claim

CLAIMS = {
    name: read_claim_file(Path(__file__).parents[2] / "claims" / f"{name}.toml")
    for name in ("lemmas", "tuning-lemmas", "held-out")
}
STATEMENT = read_statement({"reals": ["p", "q"], "naturals": ["n"], "vectors": ["a", "b"], "goal": "0 == 0"})


@pytest.mark.parametrize("id", CLAIMS["lemmas"])
def test_search_decides_optimization_lemma_without_hints(id):
    claim = CLAIMS["lemmas"][id]
    checked, _ = decide_claim(expect=claim.expect, **claim.table)
    assert (checked.verdict, checked.vacuous) == (claim.expect, False)


@pytest.mark.parametrize(
    "id",
    [
        "value-rate-closed", "line-search", "projected-contraction", "lipschitz-diameter", "cauchy-schwarz-norms",
        "gram-determinant", "prod-bound", "exp-quadratic", "exp-convex", "log-sqrt", "log-ratio", "fenchel-young",
        "log-two", "euler",
    ],
)  # fmt: skip
def test_axiom_selection_finds_required_instances(id):
    assert decide_claim(**CLAIMS["tuning-lemmas"][id].table)[0].verdict == "proved"


def test_search_proves_divisor_sign_by_sos():
    assert decide_claim(**CLAIMS["held-out"]["imo1969-6"].table)[0].verdict == "proved"


def test_search_proves_log_argument_sign_by_sos():
    assert decide_claim(reals=["x"], goal="log(x**2 - x + 1) <= x**2 - x")[0].verdict == "proved"


def test_proof_assumes_only_cited_facts():
    assert decide_claim(**CLAIMS["lemmas"]["gd-value-rate"].table)[0].assumes == ("cocoercivity",)


@pytest.mark.parametrize(
    ("lemma", "arguments"),
    [
        (derived_lemmas.derive_cauchy_schwarz, ["a", "a"]),
        (derived_lemmas.derive_cauchy_schwarz, ["a - a", "p*b + a"]),
        (derived_lemmas.derive_cauchy_schwarz_for_norms, ["a/p", "a - b", -1]),
        (derived_lemmas.derive_exp_tangent, ["0", "n"]),
        (derived_lemmas.derive_exp_of_sum, ["p", "-p", "0"]),
        (derived_lemmas.derive_exp_taylor_upper_bound, ["p*q", 5]),
        (derived_lemmas.derive_log_of_product, ["p/q", "q", "p"]),
        (derived_lemmas.derive_log_pade_bound, ["1", "1 + p/q"]),
        (derived_lemmas.derive_log_pade_bound, ["n", "n"]),
        (derived_lemmas.derive_numeric_log_lower_bound, ["2", "0.69", 5]),
        (derived_lemmas.derive_numeric_log_upper_bound, ["1/2", "-0.69", 5]),
    ],
)
def test_derived_lemma_instance_replays_in_kernel(lemma, arguments):
    step = lemma(*[STATEMENT.parse_expression("test", a) if isinstance(a, str) else a for a in arguments])
    ProofChecker(STATEMENT, {}).check_refutation([t.negate_formula(step.formula)], step.proof)


@pytest.mark.parametrize("goal", ["20.72 < log(10**9) < 20.73", "log(1.000001) > 0.000000999", "exp(40) > 10**17"])
def test_numeric_bounds_cover_large_and_near_one_arguments(goal):
    assert decide_claim(goal=goal)[0].verdict == "proved"
