"""`minimize` gets a proof at a simple value and a counterexample just below it."""

from flint import fmpq

from dgproofs.claims.reader import read_claim_file
from tests.proof_search import decide_claim
from tests.search.synthesis.test_potential_search import CLAIMS


def test_linear_rate_is_exact_for_every_horizon():
    checked, _ = decide_claim(**read_claim_file(CLAIMS / "best-constants.toml")["descent-linear-rate"].table)
    assert (checked.verdict, checked.upper) == ("bounded", fmpq(81, 100))
    assert fmpq(809, 1000) <= checked.lower < checked.upper


def test_constant_without_a_horizon():
    checked, _ = decide_claim(
        reals=["c"], vectors=["a", "b"], goal="dot(a, b) <= c*sqnorm(a) + sqnorm(b)", minimize="c"
    )
    assert (checked.verdict, checked.upper) == ("bounded", fmpq(1, 4))
