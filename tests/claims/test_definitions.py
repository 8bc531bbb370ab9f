import pytest

import dgproofs
from dgproofs.claims.claims import read_claim
from dgproofs.claims.definitions import load_definitions


def test_include_copies_definition_into_statement():
    claim = read_claim("c", {"include": ["is_monotone"], "let": {"two": "2"}, "goal": "two == 2"})
    assert claim.table["let"] == {"is_monotone(F)": load_definitions()["is_monotone"].body, "two": "2"}
    assert "include" not in claim.table


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ({"include": ["smooth"]}, "did you mean is_smooth"),
        ({"include": ["qqqq"]}, "explain --library"),
        ({"include": "is_smooth"}, "must be a list"),
        ({"include": ["is_monotone"], "let": {"is_monotone(G)": "1"}}, "also a `let`"),
    ],
)
def test_invalid_include_names_cause(table, message):
    with pytest.raises(dgproofs.BadInput, match=message):
        read_claim("c", table | {"goal": "1 == 1"})


def test_library_search_requires_every_word():
    names = [entry.name for entry in dgproofs.search_library("Strongly", "monotone").entries]
    assert "is_strongly_monotone" in names
    assert "is_monotone" not in names
    assert not dgproofs.search_library("no-such-word").ok


def test_explain_without_arguments_lists_library(cli_runner):
    process = cli_runner("explain")
    assert process.returncode == 0
    assert all(f"  {name}: " in process.stdout for name in load_definitions())


def test_explain_accepts_result_and_renders_notebook_html():
    result = dgproofs.prove_claim("2*a*b <= a**2 + b**2", reals="a b", title="<b>Young</b>")
    explanation = dgproofs.explain(result)
    assert "the square" in explanation.text()
    assert "<math" in explanation._repr_html_()
    assert "&lt;b&gt;Young" in explanation._repr_html_()
