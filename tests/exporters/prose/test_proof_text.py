import re

import pytest

import dgproofs
from dgproofs.exporters.prose.text import format_articles_text
from tests.readable_claims import claims, explain_papers  # noqa: F401


@pytest.fixture
def explainer(claims):  # noqa: F811
    return lambda id: " ".join(dgproofs.explain(claims, id).text().split())


def test_sum_of_squares_shows_square_and_multiplier(explainer):
    assert re.search(r"the square ‖(b − εa|εa − b)‖²\. This gives the claim, multiplied by ε > 0\.", explainer("young"))
    assert "contradiction" not in explainer("young")


def test_fact_instances_show_points_and_weights(explainer):
    proof = explainer("step").partition("Proof")[2].partition("Example")[0]
    assert "By convexity of f, from x to u, f(u) − (f(x) + ⟨∇f(x), u − x⟩) ≥ 0 (1)" in proof
    assert "(1) with weight η" in proof
    assert "⟨x − η∇f(x) − x₁, u − x₁⟩ ≤ 0" in proof
    assert "proj[K]" not in proof


def test_proof_shows_induction_cases_and_lemmas_but_no_side_conditions(explainer):
    text = explainer("harmonic")
    for words in ("Induction. Let 0 ≤ n ≤ T", "Case n = 0.", "By the lemma tangent with t = n,"):
        assert words in text
    assert "By the induction hypothesis at n − 1, H(n − 1) ≥ log(n)" in text
    assert "integrality" not in text


def test_absolute_value_is_split_into_cases(explainer):
    assert re.search(r"Case \|.*\| = .* Otherwise, \|.*\| = ", explainer("triangle"))


def test_contradictory_assumptions_are_not_shown_as_proof(explainer):
    text = explainer("vacuous")
    assert text.startswith("vacuous: vacuous")
    assert "Contradiction in the assumptions" in text
    assert "gives the claim" not in text


def test_bracket_shows_both_bounds(explainer):
    text = explainer("peak")
    assert "We show that 2x − x² ≤ 1" in text
    assert "Worst case found" in text


def test_bundled_proofs_show_lemmas_and_have_no_forward_references():
    explanation = explain_papers()
    for result, article in zip(explanation.run.claims, explanation.claims, strict=True):
        sections = {section.heading: section for section in article.sections}
        assert ("Proof" if result.verdict == "proved" else "Counterexample") in sections
        text = format_articles_text([article], width=100_000).partition("\nStatement\n")[2]
        shown = set()
        for line in text.splitlines():
            if label := re.search(r"  \((\d+)\)$", line):
                shown.add(label[1])
            else:
                assert set(re.findall(r"(?<= )\((\d+)\)", line)) <= shown, result.id
        assert all(f"By the lemma {id}" in text for id in result.checked.cites if result.verdict == "proved"), result.id
