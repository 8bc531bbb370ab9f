"""A proof that needs one subgradient at two differently written points gives no verdict."""

import json
from itertools import pairwise
from pathlib import Path

import pytest

from dgproofs.kernel import terms as t
from dgproofs.kernel.claim_checker import check_claim
from dgproofs.kernel.proofs import rules as s
from dgproofs.kernel.proofs.checker import build_conclusion
from tests.certificates import CertificateBuilder

RELEASED_CERTIFICATES = sorted((Path(__file__).parent / "data" / "proximal-steps").glob("*.json"))


@pytest.mark.parametrize("path", RELEASED_CERTIFICATES, ids=lambda path: path.stem)
def test_released_certificate_about_a_proximal_step_is_unknown(path):
    checked = check_claim(json.loads(path.read_bytes()))
    assert (checked.verdict, checked.upper) == ("unknown", None)
    assert "prox(h, step, a)" in checked.note and "0 in subdiff(h, x)" in checked.note


def create_builder(assume, goal, function=None):
    """Return a builder whose proofs end with a clash on z < z, so that the earlier steps may be any."""
    return CertificateBuilder(
        vectors=["p", "q", "r", "x[t]"], naturals=["n"], reals=["c", "z"], functions={"h": function or {}},
        assume=["z < z", *assume], goal=goal,
    )  # fmt: skip


def check_steps(d, *steps, **parts):
    final_step = d.build_combination("z < z")
    defined = [(final_step,)] * len(d.statement.definedness)
    return check_claim(d.build_certificate(*steps, final_step, defined=defined, **parts)).verdict


def build_congruence(d, left, right):
    return s.Fact("congruence", (d(f"grad(h, {left})"), d(f"grad(h, {right})")))


@pytest.mark.parametrize(
    ("assume", "points", "chain", "verdict"),
    [
        (["p == q"], ("p", "q"), ["p", "q"], "unknown"),
        (["p == q"], ("p", "q"), ["p", "r", "q"], "unknown"),
        (["p == q"], ("p", "q"), ["p + r - r", "2*r", "r", "q*1"], "unknown"),
        (["p == r"], ("p", "q"), ["p", "r"], "proved"),
        ([], ("p + q", "q + p"), ["p + q", "q + p"], "proved"),
        (["x[1] == x[2]"], ("x[1]", "x[2]"), ["x[1]", "x[2]"], "unknown"),
        (["x[n] == x[0]"], ("x[n]", "x[0]"), ["x[n]", "x[0]"], "unknown"),
        (["n <= 1"], ("x[n]", "x[0]"), ["x[n]", "x[0]"], "unknown"),
        (["n == 0"], ("x[n]", "x[0]"), ["x[n]", "x[0]"], "proved"),
        (["n < 1"], ("x[n]", "x[0]"), ["x[n]", "x[0]"], "proved"),
        (["n == 0"], ("p", "x[n]"), ["p", "x[0]", "x[n]"], "unknown"),
        (["all(grad(h, y) == y for y in Vectors)"], ("p", "p"), ["q", "r"], "unknown"),
    ],
)
def test_congruence_may_not_join_two_points_of_the_statement(assume, points, chain, verdict):
    goal = "grad(h, {}) == grad(h, {})".format(*points)
    for function, expected in [({}, verdict), ({"L": "1"}, "proved"), ({"L": "1", "convex": False}, "proved")]:
        d = create_builder(assume, goal, function)
        assert check_steps(d, *[build_congruence(d, a, b) for a, b in pairwise(chain)]) == expected


@pytest.mark.parametrize(
    ("equation", "points", "verdict"),
    [
        ("p == q", ("p", "q"), "unknown"),
        ("c == 0", ("p + c*q", "p"), "unknown"),
        ("p == x[0]", ("p", "x[n]"), "unknown"),
        ("p == r", ("p", "q"), "proved"),
        ("n == 0", ("x[n]", "x[0]"), "proved"),
    ],
)
def test_rewrite_may_not_join_two_points_of_the_statement(equation, points, verdict):
    d = create_builder([equation], "grad(h, {}) == grad(h, {})".format(*points))
    assert check_steps(d, s.Rewrite(d(equation), t.negate_formula(d.statement.goal))) == verdict


@pytest.mark.parametrize(
    ("declaration", "call", "value", "verdict"),
    [
        ({"functions": {"F": {}}}, "grad(F, {})", "h", "unknown"),
        ({"maps": {"F(vector)": "vector"}}, "F({})", "y - grad(h, y)", "unknown"),
        ({"maps": {"F(vector)": "vector"}}, "F({})", "prox(h, 1, y) + grad(h, p)", "proved"),
    ],
)
def test_lemma_passes_its_dependence_on(declaration, call, value, verdict):
    left, right = call.format("a"), call.format("b")
    lemma = CertificateBuilder(vectors=["a", "b"], assume=["a == b"], goal=f"{left} == {right}", **declaration)
    fact = s.Fact("congruence", (lemma(left), lemma(right)))
    clause = build_conclusion(fact, {})
    row = lemma.build_lemma("equal", fact, s.Cases(clause, tuple((s.Clash(case),) for case in clause.args)))
    for function, expected in [({}, verdict), ({"L": "1"}, "proved")]:
        d = create_builder([], "grad(h, p) == grad(h, q)", function)
        body = d.statement.parse_expression("a test", value, indices=("y",), signature=(t.VECTOR,))
        assert check_steps(d, s.Lemma("equal", (("a", d("p")), ("b", d("q")), ("F", body))), lemmas=[row]) == expected


def test_define_step_may_not_wrap_a_gradient():
    d, symbol = create_builder([], "grad(h, p) == grad(h, q)"), t.Symbol("w", t.VECTOR, 1, (t.VECTOR,))
    body = d.statement.parse_expression("a test", "grad(h, y)", indices=("t", "y"), signature=symbol.signature)
    assert check_steps(d, s.Define(symbol, body, body)) == "unknown"
