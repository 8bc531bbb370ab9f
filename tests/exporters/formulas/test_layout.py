import re
from fractions import Fraction
from xml.etree import ElementTree

import pytest
from flint import fmpq
from hypothesis import given, settings
from hypothesis import strategies as st

from dgproofs.exporters.formulas.abbreviations import collect_abbreviations
from dgproofs.exporters.formulas.latex import to_latex
from dgproofs.exporters.formulas.layout import Notation
from dgproofs.exporters.formulas.mathml import to_mathml
from dgproofs.exporters.formulas.text import to_text
from dgproofs.kernel import terms as t
from dgproofs.kernel.syntax.statement import read_statement

TABLE = {
    "reals": ["a", "b", "c", "mu", "rate", "sigma_min", "w[e]", "w1"],
    "naturals": ["T", "n"],
    "vectors": ["x", "y"],
    "functions": {"f": {}},
    "sets": {"K": {}},
    "goal": "a == a",
}


def typeset_expression(expression, digits=30, **lets):
    term = read_statement(TABLE | {"let": lets}).parse_expression("expression", expression)
    goal = expression if term.sort == t.FORMULA else f"({expression}) == 0"
    statement = read_statement(TABLE | {"let": lets, "goal": goal})
    return Notation(statement, collect_abbreviations(statement), 400, digits)(term)


@pytest.mark.parametrize(
    ("expression", "text", "latex"),
    [
        ("mu*sqnorm(x - y)/2", "μ‖x − y‖²/2", r"\frac{\mu \,\|x - y\|^{2}}{2}"),
        ("a - (b - c)", "a − (b − c)", "a - (b - c)"),
        ("a/(b*c)", "a/(bc)", r"\frac{a}{b\,c}"),
        ("(-a)**2", "(−a)²", "({-}a)^{2}"),
        ("rate*a", "rate·a", r"\textrm{rate} \cdot a"),
        ("dot(grad(f, x), y)", "⟨∇f(x), y⟩", r"\langle \nabla f(x),y\rangle "),
        ("0 < a <= abs(b)", "0 < a ≤ |b|", r"0 < a \le |b|"),
        ("sigma_min + w1 + w[1]", "σ_min + w1 + w[1]", r"\sigma _{\textrm{min}} + \textrm{w1} + w_{1}"),
        ("sum(w[i] for i in range(1, T + 1))", "∑[i = 1..T] w[i]", r"\sum_{i=1}^{T}w_{i}"),
        ("x not in K", "x ∉ K", r"x \notin K"),
        ("a**(n + 1)", "a^(n + 1)", "a^{n + 1}"),
    ],
)
def test_layout_renders_in_each_format(expression, text, latex):
    box = typeset_expression(expression)
    assert (to_text(box), to_latex(box)) == (text, latex)
    assert ElementTree.fromstring(to_mathml(box)).tag == "math"


@pytest.mark.parametrize(
    ("expression", "text"),
    [
        ("sum(w[i] + a for i in range(0, T))*b", "(∑[i = 0..T − 1] (w[i] + a))b"),
        ("all(any(w[i] < w[j] for j in range(i)) for i in range(1, T + 1))",
         "for all 1 ≤ i ≤ T: for some 0 ≤ j < i: w[i] < w[j]"),
        ("all(w[i] > 0 for i in range(0, T)) and a > 0", "(for all 0 ≤ i < T: w[i] > 0) and a > 0"),
        ("(a > 0 or b > 0) and c > 0", "(a > 0 or b > 0) and c > 0"),
        ("w[(n + 1) - 1] + 0*b", "w[n]"),
        ("sqrt(a)*b + sqrt(a*b)", "(√a)b + √(ab)"),
        ("diff(a**3, a)", "∂/∂a(a³)"),
        ("a if b > 0 else c", "{a if b > 0, else c}"),
    ],
)  # fmt: skip
def test_layout_is_unambiguous(expression, text):
    assert to_text(typeset_expression(expression)) == text


@pytest.mark.parametrize(
    ("expression", "lets", "text"),
    [
        ("sum(1/s for s in range(1, n))", {"H(k)": "sum(1/s for s in range(1, k + 1))"}, "H(n − 1)"),
        ("a*b*c", {"area": "a*b"}, "area·c"),
        ("(a + b)*(1 - (a + b))", {"v(p)": "p*(1 - p)"}, "v(a + b)"),
        ("a*(1 - b)", {"v(p)": "p*(1 - p)"}, "a(1 − b)"),
        ("sum(a*w[i] for i in range(0, T))", {"g[k]": "a*w[k]"}, "∑[i = 0..T − 1] g[i]"),
        ("sum(w[i]*i for i in range(0, T))", {"S(p)": "sum(w[i]*p for i in range(0, T))"}, "∑[i = 0..T − 1] w[i]i"),
        ("a + 1", {"one": "1", "same": "a"}, "a + 1"),
    ],
)
def test_abbreviation_replaces_only_equal_terms(expression, lets, text):
    assert to_text(typeset_expression(expression, **lets)) == text


def test_bound_variable_does_not_capture_argument_of_let():
    table = {"reals": ["w[t]"], "naturals": ["T"], "let": {"S(n)": "sum(w[k]*n for k in range(n))"}}
    statement = read_statement(table | {"goal": "all(S(k) >= 0 for k in range(T))"})
    text = to_text(Notation(statement, (), 400, 30)(statement.goal))
    assert text == "for all 0 ≤ k < T: ∑[k₁ = 0..k − 1] w[k₁]k ≥ 0"


def test_number_is_exact_or_has_ellipsis():
    numbers = ["7/400", "0.1234567", "123456789/987654323", "10**40 + 1"]
    assert [to_text(typeset_expression(number, digits=14)) for number in numbers] == [
        "7/400", "0.1234567", "0.12499999…", "1.0000000…·10⁴⁰",
    ]  # fmt: skip


def test_substituted_derivative_is_expanded():
    statement = read_statement(TABLE | {"set": {"a": "2"}})
    assert "∂" not in to_text(Notation(statement, (), 400, 30)(statement.parse_expression("it", "diff(a*b, a)")))


def test_exponential_term_is_truncated():
    statement = read_statement(TABLE)
    term = statement.parse_expression("it", "a")
    for _ in range(90):
        term = t.make_node("log", t.make_sum(term, t.make_node("exp", term))) if term.depth < 190 else term
    text = to_text(Notation(statement, (), 400, 30)(term))
    assert "⋯" in text
    assert len(text) < 5000


STATEMENT = read_statement(TABLE)
POINT = {"a": Fraction(7, 3), "b": Fraction(-11, 5), "c": Fraction(13, 17)}
LEAVES = [STATEMENT.parse_expression("it", name) for name in POINT] + [
    t.make_number(n) for n in (0, 1, -1, 2, fmpq(1, 2), fmpq(-3, 4))
]
TERMS = st.recursive(
    st.sampled_from(LEAVES),
    lambda inner: (
        st.builds(t.make_term, st.sampled_from("+*"), st.lists(inner, min_size=2, max_size=3))
        | st.builds(t.make_node, st.just("-"), inner)
        | st.builds(t.make_node, st.just("/"), inner, inner)
        | st.builds(t.make_node, st.just("**"), inner, st.sampled_from([t.ONE, t.TWO]))
    ),
    max_leaves=10,
)


def evaluate_term(term):
    args = [evaluate_term(arg) for arg in term.args]
    match term.op:
        case "num":
            return Fraction(str(term.data))
        case "var":
            return POINT[term.data.name]
        case "*":
            return args[0] * args[1] * (args[2] if args[2:] else 1)
        case "+" | "-":
            return sum(args) * (1 if term.op == "+" else -1)
    return args[0] / args[1] if term.op == "/" else args[0] ** args[1]


def evaluate_text(text):
    """As Python, with the usual precedence, in which factors side by side bind as * does."""
    text = text.replace("−", "-").replace("·", "*")
    text = re.sub(r"(?<=[abc)²0-9])(?=[abc(])", "*", text)
    return eval(re.sub("[0-9]+", r"F(\g<0>)", text).replace("²", "**2"), {"F": Fraction, **POINT})


@given(TERMS)
@settings(max_examples=600)
def test_text_round_trips_to_same_value(term):
    try:
        expected = evaluate_term(term)
    except ZeroDivisionError:
        return
    assert evaluate_text(to_text(Notation(STATEMENT, (), 4000, 1000)(term))) == expected
