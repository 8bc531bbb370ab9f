"""Maps, quantifiers, expectation and prox are typeset as in a paper, in statements, proofs and witnesses."""

import pytest

import dgproofs
from dgproofs.exporters.formulas.latex import to_latex
from dgproofs.exporters.formulas.layout import Notation
from dgproofs.exporters.formulas.text import to_text
from dgproofs.kernel.syntax.statement import read_statement

TABLE = {
    "reals": ["X", "eta"],
    "naturals": ["n"],
    "vectors": ["g", "p"],
    "functions": {"h": {}},
    "sets": {"K": {}},
    "maps": {"loss[t](integer)": "real"},
    "random": ["X"],
}


def typeset_goal(goal):
    statement = read_statement(TABLE | {"goal": goal})
    return Notation(statement, (), 400, 40)(statement.goal)


@pytest.mark.parametrize(
    ("goal", "expected"),
    [
        ("E(X, n) <= E(X**2)", "𝔼[X ∣ ℱ[n]] ≤ 𝔼[X²]"),
        ("measurable(X, n)", "X is ℱ[n]-measurable"),
        ("g in subdiff(h, p)", "g ∈ ∂h(p)"),
        ("p == prox(h, eta, g)", "p = prox[ηh](g)"),
        ("all(dot(g, y) >= 0 for y in K)", "for every y ∈ K: ⟨g, y⟩ ≥ 0"),
        ("any(a > eta for a in Reals)", "for some real a: a > η"),
        ("prod(loss[n](i) for i in range(dimension)) >= 0", "∏[i = 0..dim − 1] loss[n](i) ≥ 0"),
    ],
)
def test_formula_has_paper_notation(goal, expected):
    box = typeset_goal(goal)
    assert to_text(box) == expected
    assert to_latex(box).isascii() and "U+" not in to_latex(box)


def test_counterexample_lists_outcomes():
    result = dgproofs.prove_claim("E(X**2) == E(X)**2", reals="X", random="X", expect="refuted")
    text = " ".join(dgproofs.explain(result).text().split())
    assert "Outcome 1 has probability" in text and "at outcome 1" in text


def test_proof_with_expectation_names_its_rules():
    result = dgproofs.prove_claim("E(X) <= 1", reals="X", random="X", assume="X <= 1")
    proof = dgproofs.explain(result).text().partition("\nProof\n")[2]
    assert "𝔼[X]" in proof and "#" not in proof
