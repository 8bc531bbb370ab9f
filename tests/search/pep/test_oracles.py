import tomllib
from fractions import Fraction
from pathlib import Path

import pytest

CLAIMS = tomllib.loads(Path(__file__).with_name("oracles.toml").read_text())


@pytest.mark.parametrize("name", [name for name, table in CLAIMS.items() if "known" in table])
def test_bracket_contains_closed_form(bracket_checker, name):
    bracket_checker(CLAIMS[name], float(Fraction(CLAIMS[name]["known"])))


def test_user_class_gets_upper_bound_and_note_on_missing_instance(claim_runner):
    checked, note = claim_runner(CLAIMS["polyak-lojasiewicz"])
    assert 0.5 <= float(checked.upper) <= 0.5001
    assert checked.lower is None
    assert "data define a map only" in note


def test_bound_that_needs_equal_subgradients_is_withheld(claim_runner):
    checked, _ = claim_runner(
        {
            "vectors": ["x[t]", "best"],
            "functions": {"h": {"lipschitz": "1"}},
            "assume": ["grad(h, best) == 0", "x[1] == x[0] - grad(h, x[1])", "x[1] == best"],
            "maximize": "sqnorm(x[0] - best)",
        }
    )
    assert (checked.verdict, checked.upper) == ("unknown", None)
    assert "prox(h" in checked.note
