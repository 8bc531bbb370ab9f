from fractions import Fraction

import pytest
import sympy as sp
from hypothesis import given
from hypothesis import strategies as st

from dgproofs import BadInput, check, prove_claim, verify
from dgproofs.api.claim_table import build_claim_table
from dgproofs.claims.witness_view import WitnessView
from dgproofs.kernel.syntax.statement import read_statement
from tests.claim_project import PROVED_CLAIM

x, y = sp.symbols("x y", real=True)
p = sp.Symbol("p", positive=True)
n = sp.Symbol("n", integer=True, nonnegative=True)
t, a = sp.Symbol("t", integer=True), sp.IndexedBase("a")
SQUARE_HINTS = {"proof": [{"square": "x"}], "witness": {"x": 0}}


def test_prove_claim_decides_strings_and_sympy_expressions():
    assert prove_claim("2*dot(a, b) <= sqnorm(a) + sqnorm(b)", vectors="a b").verdict == "proved"
    assert prove_claim(p + 1 / p >= 2).verdict == "proved"
    refuted = prove_claim(x**2 >= x)
    assert refuted.verdict == "refuted" and 0 < refuted.value("x") < 1 and not refuted.ok
    assert prove_claim("x/x == 1", reals="x", timeout=2).verdict == "unknown"


def test_claim_table_declares_symbols_with_sorts_and_signs():
    k = sp.Symbol("k", integer=True, positive=True)
    table = build_claim_table({"goal": sp.Sum(a[t], (t, 1, n)) * k >= x / p, "assume": x < 3})
    assert (table["reals"], table["naturals"]) == (["a[a_0]", "p", "x"], ["k", "n"])
    assert table["assume"] == ["k > 0", "p > 0", "x < 3"]
    assert table["goal"] == "k*sum(a[t] for t in range(1, n + 1)) >= x/p"


def test_claim_table_does_not_redeclare_names():
    f, v, T = sp.Function("f"), sp.Symbol("v"), sp.Symbol("T")
    parts = {"vectors": [v], "naturals": "T, m[i, j]", "functions": {"f": {"L": p}}, "let": {"psi(y)": y**T}}
    table = build_claim_table(parts | {"goal": f(v) >= sp.Function("psi")(x)})
    assert (table["reals"], table["naturals"], table["let"]) == (["p", "x"], ["T", "m[i, j]"], {"psi(y)": "y**T"})
    assert read_statement(table).goal is not None


@pytest.mark.parametrize(
    ("goal", "cause"),
    [
        (x == y, r"Python has already reduced it to False; write sympy\.Eq"),
        (sp.Eq(x / x, 1), "SymPy has already reduced it to True"),
        (x / 3.0 > 0, "not exact"),
        (sp.sin(x) <= 1, "sin"),
        (x < sp.pi, "pi"),
        (sp.Symbol("x + y") > 0, "cannot be a name"),
        (sp.Symbol("lambda") > 0, "cannot be a name"),
        (sp.Symbol("x") > x, "two different symbols"),
        (sp.Sum(sp.Symbol("t") * t, (t, 0, n)) > 0, "two different symbols"),
        (t**2 >= t, "negative integer"),
        (sp.Symbol("k", even=True, positive=True) > x, "even"),
        (sp.Symbol("q", rational=True) > x, "cannot express"),
        (sp.IndexedBase("b", positive=True)[n] > x, "over a range"),
        (sp.Piecewise((x, x > 0)) > y, "last condition"),
        (object(), "neither a string"),
    ],
)
def test_prove_claim_rejects_inexact_translation(goal, cause):
    with pytest.raises(BadInput, match=f"claim claim: goal: .*{cause}"):
        prove_claim(goal)


POINT = {x: sp.Rational(-2, 3), y: sp.Rational(5, 7), p: sp.Rational(81, 16), n: sp.Integer(2)}
LEAVES = st.sampled_from(
    [
        x,
        y,
        p,
        n,
        sp.Integer(-2),
        sp.Rational(1, 3),
        sp.Rational(-5, 2),
        sp.sqrt(p),
        p ** sp.Rational(-3, 4),
        2**-n,
        x**n,
    ]
)
BUILDERS = [
    *(lambda u, v: u + v, lambda u, v: u - v, lambda u, v: u * v, lambda u, v: -u / (v**2 + 1)),
    *(lambda u, v: (u - v) ** 3, lambda u, v: abs(u) * v, lambda u, v: sp.Mul(u, v, evaluate=False)),
    *(lambda u, v: sp.Add(u, -v, evaluate=False), lambda u, v: sp.Piecewise((u, (x > y) | ~(y > 1)), (v, True))),
]
EXPRESSIONS = st.recursive(
    LEAVES, lambda e: st.builds(lambda f, u, v: f(u, v), st.sampled_from(BUILDERS), e, e), max_leaves=6
)


def evaluate_with_kernel(expression):
    table = build_claim_table({"goal": "0 < 1", "let": {"e": expression}, "reals": [x, y, p], "naturals": [n]})
    values = {str(symbol): str(value) for symbol, value in POINT.items()}
    return WitnessView(read_statement(table), {"dimension": 0, "values": values}).evaluate_expression("e")


@given(EXPRESSIONS)
def test_translation_preserves_value(expression):
    assert str(evaluate_with_kernel(expression)) == str(expression.subs(POINT).doit())


@pytest.mark.parametrize(
    "expression",
    [
        sp.Sum(t * x, (t, 5, n)),
        -2 * sp.Sum(t * x, (t, 5, n)),
        sp.Sum(t * sp.Symbol("s"), (sp.Symbol("s"), 0, t), (t, 1, n)),
        sp.Derivative(x**3 * y, x, 2),
        sp.Max(x, y) - sp.Min(x, 0.5),
        sp.Implies(x < 0, y > 1),
        sp.Equivalent(x < 0, y > 0, p > 9),
        sp.Xor(x < 0, y > 0),
        sp.Not(sp.And(x < 0, sp.Ne(y, 0))),
    ],
)
def test_translation_preserves_sums_derivatives_and_connectives(expression):
    assert str(evaluate_with_kernel(expression)) == str(expression.doit().subs(POINT))


def test_prove_claim_writes_nothing_before_save(project):
    result = prove_claim("x**2 >= 0", reals="x", id="square", **SQUARE_HINTS)
    assert (result.ok, result.certificate, project.read_certificates()) == (True, None, {})
    assert check(result.save("square.json")).ok


def test_save_appends_claims_that_verify(project):
    path = project.write_file("# mine" + PROVED_CLAIM)
    prove_claim("x**2 >= 0", reals="x", id='a "b"', title="\\", **SQUARE_HINTS).save(path)
    for _ in range(2):
        prove_claim(x**2 >= x, witness={"x": Fraction(1, 2)}).save(path)
    assert path.read_text().startswith("# mine" + PROVED_CLAIM)
    assert [(result.verdict, result.ok) for result in verify(path)][1:] == [("proved", True), ("refuted", True)]
    with pytest.raises(BadInput, match="taken by another statement"):
        prove_claim("x**2 >= 0", reals="x", **SQUARE_HINTS).save(path)
    with pytest.raises(BadInput, match="unknown"):
        prove_claim("x > 0", reals="x").save(path)


def test_prove_claim_uses_earlier_result_as_lemma(project):
    lemma = prove_claim("x**2 >= 0", reals="x", id="square", **SQUARE_HINTS)
    proof = [{"square": "x"}, {"use": "square"}]
    assert prove_claim("x**2 >= 0", reals="x", proof=proof, witness={"x": 0}, lemmas=[lemma]).ok
    assert [row[:2] for row in project.read_search_log()] == [["square", []], ["claim", ["square"]]]


def test_notebook_html_shows_counterexample_and_escapes_text(project):
    markup = "<img src=x onerror=alert(1)>"
    result = prove_claim("x < 0", reals="x", witness={"x": "1/2"}, id=markup, title=markup)
    result.save("my.toml")
    for html in (result._repr_html_(), verify("my.toml")._repr_html_()):
        assert "<img" not in html and "&lt;img" in html and "1/2 &lt; 0" in html
    assert "x = 1/2" in repr(result)
