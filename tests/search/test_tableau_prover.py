import tomllib
from pathlib import Path

import pytest

from tests.proof_search import decide_claim

CLAIMS = tomllib.loads((Path(__file__).parents[1] / "claims" / "induction.toml").read_text(encoding="utf-8"))


@pytest.mark.parametrize("name", CLAIMS)
def test_tableau_decides_sums_sequences_and_cases_without_hints(name):
    checked, note = decide_claim(**CLAIMS[name])
    assert checked is not None, note
    assert (checked.verdict, checked.vacuous) == (CLAIMS[name].get("expect", "proved"), False)


@pytest.mark.parametrize(
    ("goal", "source_term"),
    [
        ("a[T - 1] == a[T - 1]", "a[T - 1]"),
        ("max(a[t] for t in range(T)) >= max(a[t] for t in range(T))", "max("),
        ("sum(1/t for t in range(T)) >= 0", "1/t"),
        ("sqrt(a[0])**2 >= 0", "sqrt(a[0])"),
        ("log(T) == log(T)", "log(T)"),
    ],
)
def test_definedness_failure_names_source_term(goal, source_term):
    checked, note = decide_claim(seconds=1, reals=["a[t]"], naturals=["T"], goal=goal)
    assert checked is None
    assert note.startswith(f"`{source_term}")


def test_noncausal_definition_yields_no_certificate():
    checked, note = decide_claim(
        seconds=1, reals=["x[t]"], naturals=["T"], define={"w[t]": "x[T]"}, goal="w[0] == x[T]"
    )
    assert checked is None
    assert "too early" in note


def test_definedness_uses_only_earlier_assumptions():
    assert decide_claim(reals=["x"], assume=["x > 0", "1/x > 2"], goal="x < 1/2")[0].verdict == "proved"
    assert decide_claim(seconds=1, reals=["x"], assume=["1/x > 2", "x > 0"], goal="x < 1/2")[0] is None
