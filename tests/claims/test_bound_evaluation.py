from fractions import Fraction

import pytest

import dgproofs
from dgproofs import BadInput, Rejected
from dgproofs.claims.bound_evaluation import evaluate_proved_bound, load_proved_statement
from dgproofs.claims.reader import load_bundled_entries, read_claim_file
from tests.claim_project import REFUTED_CLAIM

CLAIM = """
[bound]
reals = ["G", "x"]
naturals = ["T"]
let.bound = "G*sqrt(T)"
assume = ["G > 0", "x > G"]
goal = "x**2 >= 0"
proof = [{ square = "x" }]
witness = { G = 1, x = 2, T = 0 }
"""


@pytest.fixture(autouse=True)
def bundled_claims(project, monkeypatch):
    path = project.write_file(CLAIM, REFUTED_CLAIM, CLAIM.replace("[bound]", "[lost]"))
    dgproofs.prove(path)["lost"].certificate.unlink()
    monkeypatch.setitem(evaluate_proved_bound.__globals__, load_bundled_entries.__name__, lambda: read_claim_file(path))
    yield
    load_proved_statement.cache_clear()


def test_proved_bound_is_enclosed_and_exact_if_rational():
    assert evaluate_proved_bound("bound", G=Fraction(1, 3), T=4) == (Fraction(2, 3), Fraction(2, 3))
    lower_bound, upper_bound = evaluate_proved_bound("bound", G=1, T=2)
    assert lower_bound**2 < 2 < upper_bound**2 and upper_bound - lower_bound < Fraction(1, 10**30)


def test_proved_bound_rejects_invalid_values():
    for values, cause in [
        ({"G": 0, "T": 1}, "G > 0"),
        ({"G": 1, "T": -1}, "T >= 0"),
        ({"G": 2, "T": 1, "x": 1}, "x > G"),
        ({"G": 1, "T": Fraction(1, 2)}, "natural"),
        ({"G": 1}, "needs a value for T"),
        ({"G": 1, "T": 1, "D": 1}, "D is not one of"),
    ]:
        with pytest.raises(BadInput, match=cause):
            evaluate_proved_bound("bound", **values)


def test_proved_bound_requires_proved_claim():
    with pytest.raises(Rejected, match="proves no bound"):
        evaluate_proved_bound("wrong", a=1)
    with pytest.raises(Rejected, match="missing"):
        evaluate_proved_bound("lost", G=1, T=1)
    with pytest.raises(BadInput, match="no bundled claim"):
        evaluate_proved_bound("other")
