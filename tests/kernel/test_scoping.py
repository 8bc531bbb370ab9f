"""Scoping among `let`, `diff`, binders, `define`, `set` and hints."""

from fractions import Fraction
from pathlib import Path
from random import Random

import pytest
import sympy

from dgproofs.kernel import terms as t
from dgproofs.kernel.claim_checker import check_claim
from dgproofs.kernel.errors import BadInput, Rejected
from dgproofs.kernel.json_reader import read_document
from dgproofs.kernel.models.checker import Witness
from tests.certificates import CertificateBuilder, build_counterexample, build_sequence, get_verdict
from tests.random_claims import SAMPLE_MULTIPLIER

RELEASED_CERTIFICATES = Path(__file__).parent / "fixtures" / "diff-0.1.0"  # written by dgproofs 0.1.0
LETS = {
    "slope(a, b)": "diff((a - b)**2, a)",
    "product_slope(a, b)": "diff(a*b, a)",
    "shadowing(x)": "diff(x*outer, x)",
    "outer": "x",
    "free(a)": "diff(a*x, a)",
    "mixed(a, b)": "diff(diff(a**2*b**3, a), b)",
    "second(a, b)": "diff(diff(a**3*b, a), a)",
    "diagonal(a)": "diff(product_slope(a, a), a)",
    "series(a, b)": "diff(sum(a**2*b*t for t in range(n)), a)",
    "curvature(f)": "diff(diff(f, x), x)",
    "ambiguous(a)": "diff(a*x, x)",
    "nested_ambiguous(a)": "diff(diff(a*x, x), a)",
    "identity(a)": "a",
    "indirect(a, b)": "diff(a*b, identity(a))",
    "hidden(a)": "sum(diff(a*a, a) for a in range(n))",
}
DECLARATIONS = {"reals": ["x", "y"], "naturals": ["n"], "vectors": ["u"], "let": LETS, "goal": "x > 0"}


def evaluate_text(draft, text, **values):
    values = {name: value for name, value in values.items() if name in draft.statement.symbols}
    return Witness(draft.statement, {"dimension": 1, "values": values}).model.evaluate_term(draft(text))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("slope(x, 2*x)", -10),
        ("product_slope(x, y)", 7),
        ("product_slope(x, x)", 5),
        ("slope(3, x)", -4),
        ("slope(abs(x), y)", -4),
        ("shadowing(x)", 5),
        ("free(x)", 5),
        ("mixed(x, x)", 6 * 5**3),
        ("second(x, x)", 6 * 5**2),
        ("diagonal(x)", 1),
        ("diff(product_slope(x, x), x)", 1),
        ("series(x, x)", 2 * 5**2 * 3),
        ("sum(series(t, t) for t in range(n))", 2 * (1 + 4) * 3),
        ("slope(w[2], x)", 10),
        ("curvature(x**3)", 30),
        ("ambiguous(y)", 7),
    ],
)
def test_diff_has_value_of_partial_derivative(text, expected):
    draft = CertificateBuilder(**DECLARATIONS, define={"w[t]": "t*x"})
    assert evaluate_text(draft, text, x=5, y=7, n=3, u=[0]) == expected


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("ambiguous(x)", "ambiguous.*make x a parameter"),
        ("ambiguous(2*x + y)", "ambiguous"),
        ("nested_ambiguous(x)", "ambiguous"),
        ("indirect(x, x)", "the name of a declared real or a let parameter"),
        ("hidden(x)", "the name of a declared real or a let parameter"),
        ("sum(diff(x*x, x) for x in range(n))", "the name of a declared real or a let parameter"),
        ("product_slope(u, x)", "has sort vector; expected a real"),
    ],
)
def test_diff_rejects_variable_without_single_meaning(text, message):
    with pytest.raises(BadInput, match=message):
        CertificateBuilder(**DECLARATIONS)(text)


@pytest.mark.parametrize(("settings", "expected"), [({"y": "x"}, 5), ({"x": "y"}, 7), ({"x": "3", "y": "4"}, 4)])
@pytest.mark.parametrize("text", ["product_slope(x, y)", "diff(x*y, x)"])
def test_set_substitutes_after_differentiation(text, settings, expected):
    assert evaluate_text(CertificateBuilder(**DECLARATIONS, set=settings), text, x=5, y=7, n=3, u=[0]) == expected


def test_set_does_not_replace_loop_variable_or_parameter():
    draft = CertificateBuilder(**DECLARATIONS, set={"n": "3", "x": "100"})
    assert evaluate_text(draft, "sum(n for n in range(n)) + identity(y) + shadowing(y)", y=7, u=[0]) == 3 + 7 + 100


def test_define_infers_sort_from_loop_variable_that_hides_vector():
    draft = CertificateBuilder(**DECLARATIONS, define={"w[t]": "sum(u for u in range(t))"})
    assert draft.statement.symbols["w"].sort == t.INT
    assert evaluate_text(draft, "w[4]", x=0, y=0, n=0, u=[0]) == 6


def test_define_index_is_not_visible_in_let():
    draft = CertificateBuilder(naturals=["t"], let={"outer": "t"}, define={"w[t]": "10*t + outer"}, goal="0 > 1")
    assert evaluate_text(draft, "w[2]", t=7) == 27


def test_hint_variable_is_not_visible_in_let_and_is_no_variable_of_diff():
    draft = CertificateBuilder(reals=["k"], let={"outer": "k"}, goal="0 > 1")
    assert (draft("outer").sort, draft("k").sort) == (t.REAL, t.INT)
    with pytest.raises(BadInput, match="the name of a declared real"):
        draft("diff(k*k, k)")


def test_parameter_named_range_hides_builtin():
    with pytest.raises(BadInput, match="range"):
        CertificateBuilder(**DECLARATIONS | {"let": {"total(range)": "sum(t for t in range(3))"}})("total(1)")


def read_released_certificate(name):
    return read_document((RELEASED_CERTIFICATES / f"{name}.json").read_bytes())


def test_check_claim_accepts_released_certificate_with_unchanged_meaning():
    assert get_verdict(read_released_certificate("general-claim")) == "proved"


@pytest.mark.parametrize(
    "name",
    ["false-claim", "true-claim", "equal-arguments", "instance-of-general-claim", "false-bound", "uses-false-bound"],
)
def test_check_claim_rejects_released_certificate_with_captured_variable(name):
    with pytest.raises(Rejected, match=r"the `diff` in let\.slope .* 0\.1\.0 expanded incorrectly") as error:
        check_claim(read_released_certificate(name))
    assert str(error.value).count("0.1.0") == 1


def test_rejection_does_not_blame_unchanged_derivative():
    table = {"reals": ["x", "y"], "let": LETS, "goal": "product_slope(x, y) == y"}
    with pytest.raises(Rejected) as error:
        check_claim(build_counterexample(table, x=1, y=2))
    assert "0.1.0" not in str(error.value)


def test_definition_is_independent_of_later_plays():
    draft = CertificateBuilder(reals=["x[t]"], define={"w[t]": "sum(x[s] for s in range(t + 1))"}, goal="0 > 1")
    assert {evaluate_text(draft, "w[2]", x=build_sequence(1, {"3": later})) for later in (0, 9)} == {3}


def test_assumption_can_restrict_sequence_that_definition_alone_leaves_free():
    table = {"reals": ["x[t]", "m[t]"], "define": {"w[t]": "x[t]"}, "goal": "w[1]*x[1] >= 1"}
    values = {"x": build_sequence(0), "m": build_sequence(0)}
    assert get_verdict(build_counterexample(table, **values)) == "refuted"
    with pytest.raises(Rejected, match=r"m\[1\]\*\*2 == w\[1\] - 1"):
        check_claim(build_counterexample(table | {"assume": ["m[1]**2 == w[1] - 1"]}, **values))


X, Y = sympy.symbols("x y")
NAMES = ["x", "y", "n", "a"]  # all but `a` also name a declared symbol


def generate_expression(random, local_kinds, lets, depth):
    """Return random text, and a function from the values of `local_kinds` and of n to its SymPy expression."""
    visible = {"x": "declared", "y": "declared", "n": "natural"} | local_kinds

    def generate_operand(kinds=local_kinds):
        return generate_expression(random, kinds, lets, depth - 1)

    def lookup_name(name, values, n):
        return values[name] if name in values else {"x": X, "y": Y, "n": sympy.Integer(n)}[name]

    form = random.choice(["+", "*", "*", "sum", "diff", "diff", *["call"] * 3 * bool(lets)]) if depth else "name"
    variables = [name for name, kind in visible.items() if kind == "parameter"] * 3
    variables += [name for name, kind in visible.items() if kind == "declared"]
    if form in ("+", "*"):
        (left_text, left), (right_text, right) = generate_operand(), generate_operand()
        operation = sympy.Add if form == "+" else sympy.Mul
        return f"({left_text} {form} {right_text})", lambda values, n: operation(left(values, n), right(values, n))
    if form == "sum":
        index, end = random.choice(NAMES), "2" if visible["n"] == "parameter" else random.choice(["n", "n + 1", "2"])
        text, body = generate_operand(local_kinds | {index: "loop"})

        def compute_sum(values, n):
            count = 2 if end == "2" else lookup_name("n", values, n) + int(end != "n")
            return sympy.Add(*[body(values | {index: sympy.Integer(i)}, n) for i in range(count)])

        return f"sum({text} for {index} in range({end}))", compute_sum
    if form == "diff" and variables:
        variable, (text, factor) = random.choice(variables), generate_operand()
        exponent = random.choice([0, 1, 2]) if variable in local_kinds or not local_kinds else 0

        def compute_body(values, n):
            return factor(values, n) * lookup_name(variable, values, n) ** exponent

        def compute_derivative(values, n):
            if variable not in values:
                return sympy.diff(compute_body(values, n), lookup_name(variable, values, n))
            dummy = sympy.Dummy()
            return sympy.diff(compute_body(values | {variable: dummy}, n), dummy).subs(dummy, values[variable])

        return f"diff({text}{f'*{variable}' * exponent}, {variable})", compute_derivative
    if form == "call":
        name, parameters, body = random.choice(lets)
        texts, arguments = zip(*[generate_expression(random, local_kinds, lets, random.randint(0, 1) * (depth - 1))
                                 for _ in parameters], strict=True)  # fmt: skip
        return f"{name}({', '.join(texts)})", lambda values, n: body(
            {parameter: argument(values, n) for parameter, argument in zip(parameters, arguments, strict=True)}, n
        )
    name = random.choice(list(visible))
    return name, lambda values, n: lookup_name(name, values, n)


def test_let_diff_and_binders_agree_with_sympy():
    random, nonzero_count, shared_variable_count, ambiguous_count = Random(1), 0, 0, 0
    sample_count = 250 * SAMPLE_MULTIPLIER
    for _ in range(sample_count):
        lets, table = [], {}
        for name in "fg":
            parameters = random.sample(NAMES, 2)
            text, body = generate_expression(random, dict.fromkeys(parameters, "parameter"), lets, 3)
            table[f"{name}({', '.join(parameters)})"] = text
            lets = [*lets, (name, parameters, body)]
        text, compute_expected = generate_expression(random, {}, lets, 2)
        try:
            draft = CertificateBuilder(reals=["x", "y"], naturals=["n"], let=table, goal=f"{text} > 0")
        except BadInput as error:
            assert "diff is ambiguous" in str(error) or "does not contain the parameter" in str(error), (table, text)
            ambiguous_count += "ambiguous" in str(error)
            continue
        expected = Fraction(str(compute_expected({}, 2).subs({X: 3, Y: sympy.Rational(-5, 7)})))
        for spelling in (text, draft.statement.format_term(draft(text), 10**6)):
            actual = evaluate_text(draft, spelling, x=3, y="-5/7", n=2)
            assert Fraction(str(actual)) == expected, (table, text, spelling)
        nonzero_count += expected != 0
        shared_variable_count += bool(draft.statement.parser.changed_derivatives)
    assert nonzero_count > sample_count / 2
    assert shared_variable_count > sample_count / 20
    assert ambiguous_count < sample_count / 10
