"""Each named fact and each rule of logic is true in exact random models, and the docs list them all."""

import operator
import re
from random import Random

import pytest
import sympy
from flint import fmpq

from dgproofs.kernel import terms as t
from dgproofs.kernel.proofs.axioms import AXIOMS, INTERPOLATION_THEOREM
from dgproofs.kernel.proofs.checker import SCHEMAS
from dgproofs.kernel.proofs.expectation import EXPECTATION_SCHEMAS
from dgproofs.kernel.proofs.logic import CORE_SCHEMAS
from dgproofs.kernel.registry import CLASSES, OPERATORS
from dgproofs.kernel.syntax.definedness import build_domain_conditions
from dgproofs.kernel.syntax.parser import COMPARISON_FUNCTIONS
from dgproofs.kernel.syntax.printer import format_term
from tests.certificates import CertificateBuilder, evaluate_or_none
from tests.random_claims import DECLARATIONS, SAMPLE_MULTIPLIER, Assignment, generate_expression
from tests.reference_model import Box, PiecewiseQuadratic, ReferenceModel

ANALYTIC = ["square-root", "log-tangent", "log-product", "exp-log", "exp-sum", "exp-taylor"]
EXPECTATION = [schema.name for schema in EXPECTATION_SCHEMAS]
GEOMETRIC = [name for name in AXIOMS if name not in ANALYTIC + EXPECTATION]
VARIABLES = CertificateBuilder(
    reals=["mu", "L", "G", "D", "theta", "step", "X", "Y"], naturals=["i", "j"], vectors=["x", "y", "u", "g", "v", "Z"],
    functions={"f": {}}, sets={"K": {}}, random=["X", "Y", "Z"], goal="0 > 1",
)  # fmt: skip
OUTCOMES = [t.make_variable(t.Symbol(name, t.OUTCOME)) for name in ("first", "second")]


def draw_model(random):
    function = PiecewiseQuadratic(
        *[fmpq(random.choice([0, 0, 0, 1, 2, -1])) for _ in range(2)], fmpq(random.random() < 0.3)
    )
    values = {name: fmpq(random.randint(-2, 5), 2) for name in ("mu", "L", "G", "D", "theta", "step")}
    values |= {name: tuple(fmpq(random.choice([0, 0, 1, 3, 4, -7]), 5) for _ in range(2)) for name in "xyuvg"}
    values |= {"g": function.compute_gradient(values["x"], random.choice([-1, 0, 1]))} if random.random() < 0.7 else {}
    values |= {name: fmpq(random.randint(-1, 2)) for name in "ij"} | {"f": function, "K": Box()}
    values |= {name: random.randrange(4) for name in ("first", "second")}
    values |= {name: [fmpq(random.randint(-1, 2)) for _ in range(4)].__getitem__ for name in "XY"}
    values["Z"] = [(fmpq(random.randint(-1, 2)), fmpq(random.randint(-1, 2))) for _ in range(4)].__getitem__
    points = [(values["x"][0] + step * a, values["x"][1] + step * b) for a, b in ((1, 0), (0, 1)) for step in STEPS]
    paths = [(random.randrange(2), random.randrange(2)) for _ in range(4)]
    return ReferenceModel(values, [random.randint(1, 4) for _ in paths], paths, {t.VECTOR: points})


STEPS = [fmpq(sign * size, 1000) for sign in (1, -1) for size in (1, 1000, 10**6)]  # refute any false subgradient


def list_instances(name):
    if name != "class-inclusion":
        return [AXIOMS[name](*map(VARIABLES, AXIOMS[name].parameters))]
    return [
        AXIOMS[name](*[
            t.make_node(c.name, VARIABLES(c.subject[0]), *map(VARIABLES, names[: len(c.parameters)]))
            for names in (("mu", "L"), ("D", "G"))
        ])
        for c in CLASSES.values()
    ]  # fmt: skip


@pytest.mark.parametrize("name", GEOMETRIC)
def test_geometric_axiom_holds_in_random_models(name):
    random = Random(name)
    for fact in list_instances(name):
        last_conjunct = t.list_conjuncts(fact)[-1]
        negated_premises = last_conjunct.args[:-1] if last_conjunct.op == "or" else ()
        models = [draw_model(random) for _ in range(600 * SAMPLE_MULTIPLIER)]
        assert all(model.evaluate_term(fact) is True for model in models)
        assert sum(not any(map(model.evaluate_term, negated_premises)) for model in models) >= 3, (
            "fewer than 3 models satisfy its premises"
        )


@pytest.mark.parametrize(
    ("name", "texts"),
    [
        ("expectation-linear", ["E(X*Y, i)", "E(Y, i)", "X"]),
        ("expectation-linear", ["E(Z, i)", "E(X*Z, i)", "Y"]),
        ("expectation-monotone", ["E(X, i)", "Y"]),
        ("expectation-dot", ["E(X*Z, i)", "Z"]),
        ("expectation-tower", ["j", "E(X*E(Y, 1), i)"]),
        ("expectation-tower", ["j + 1", "E(Z, i + max(1 if X > 0 else 0, 0))"]),
        ("expectation-measurable", ["E(X, i)", None]),
        ("filtration", ["j", "i", "", None]),
        ("congruence", ["E(X, i)", "E(max(X, Y), j)"]),
    ],
)
def test_expectation_fact_holds_in_random_filtered_spaces(name, texts):
    terms = [
        VARIABLES.statement.parse_expression("a test", text, outcome=OUTCOMES[0]) if text else OUTCOMES[text is None]
        for text in texts
    ]
    fact, random = SCHEMAS[name](*terms), Random(name)
    assert all(draw_model(random).evaluate_term(fact) is True for _ in range(200 * SAMPLE_MULTIPLIER))


OPERATOR_EXAMPLES = {  # each operator that a claim can write, with a term that contains it and its domain conditions
    "num": ("1/2", []), "var": ("a[n - 1]", ["n - 1 >= 0"]), "zero": ("u == 0", []),
    "+": ("x + 1", []), "-": ("-x", []),
    "*": ("x*u", []), "/": ("1/x", ["x != 0"]), "**": ("x**n", ["n >= 0"]), "dot": ("dot(u, 2*u)", []),
    "max": ("max(x, 1)", []), "min": ("min(x, 1)", []), "if": ("1 if x > 0 else x", []), "diff": ("diff(x*x, x)", []),
    **{op: (f"x {op} 1", []) for op in COMPARISON_FUNCTIONS}, **{op: (f"x > 0 {op} x < 1", []) for op in ("and", "or")},
    "not": ("u not in K", []), "in": ("u in K", []), "proj": ("proj(K, u)", []), "value": ("f(u)", []),
    "grad": ("grad(f, u)", []), "sqrt": ("sqrt(x)", ["x >= 0"]), "log": ("log(x)", ["x > 0"]), "exp": ("exp(x)", []),
    **{op: (f"{op}(t > x for t in range(n))", []) for op in ("all", "any")}, "bound": ("sum(t for t in range(n))", []),
    **{op: (f"{op}(t*x for t in range(n))", []) for op in ("sum", "prod")},
    **{f"{op}of": (f"{op}(t for t in range(n))", ["0 < n"]) for op in ("max", "min")},
    "forall": ("all(k*k >= k for k in Integers)", []), "exists": ("any(y in K for y in Vectors)", []),
    "bound-real": ("any(y > x for y in Reals)", []), "bound-vector": ("all(F(y, x) == y for y in K)", []),
    "subgradient": ("0 in subdiff(f, u)", []), "prox": ("prox(f, x, u)", ["x > 0"]), "dimension": ("dimension", []),
    "basis": ("basis(n)", ["n >= 0", "n < dimension"]), "origin": ("E(X)", []),
    "bound-outcome": ("X > E(X*E(X, 1))", []),
    "expectation": ("E(X, n) > 0", ["n >= 0"]), "history": ("measurable(X, n)", ["n >= 0"]),
}  # fmt: skip


@pytest.mark.parametrize("name", sorted(OPERATORS.keys() - CLASSES.keys() - {"infinity"}))
def test_operator_prints_parses_back_and_has_its_conditions(name):
    parse = CertificateBuilder(
        reals=["x", "a[t]", "X"], naturals=["n"], vectors=["u"], functions={"f": {}}, sets={"K": {}},
        maps={"F(vector, real)": "vector"}, random=["X"], goal="0 > 1",
    )  # fmt: skip
    text, conditions = OPERATOR_EXAMPLES[name]
    assert parse(format_term(parse(text))) is parse(text)
    node = next(part for part in t.list_subterms(parse(text)) if part.op == name)
    assert build_domain_conditions(node) == list(map(parse, conditions))


def evaluate_with_sympy(term):
    """Evaluate the closed `term` with SymPy, which can compare equal logarithms or exponentials."""
    if term.op in ("and", "or"):
        return (all if term.op == "and" else any)(map(evaluate_with_sympy, term.args))
    values = list(map(evaluate_with_sympy, term.args))
    if term.op in COMPARISON_FUNCTIONS:
        return bool(
            COMPARISON_FUNCTIONS[term.op](sympy.sign(sympy.expand_log(values[0] - values[1], factor=True).expand()), 0)
        )
    operations = {"+": sympy.Add, "*": sympy.Mul, "**": sympy.Pow, "-": operator.neg}
    operations["num"] = lambda: sympy.Rational(str(term.data))
    return (operations.get(term.op) or getattr(sympy, term.op))(*values)


@pytest.mark.parametrize("name", ANALYTIC)
def test_analytic_axiom_holds_at_random_rationals(name):
    random = Random(name)
    for _ in range(60 * SAMPLE_MULTIPLIER):
        terms = [
            t.make_number(random.choice([1, 3, 5, 9]) if parameter == "degree" else fmpq(random.randint(-9, 9), 3))
            for parameter in AXIOMS[name].parameters
        ]
        assert evaluate_with_sympy(AXIOMS[name](*terms)) is True, format_term(AXIOMS[name](*terms))


BUILDER = CertificateBuilder(**DECLARATIONS, goal="x > 0")
TERM_TEMPLATES = {
    "unfold": ["(R) if P else (R)", "(V) if P else (V)", "max(x, R, R)", "min(x, R)", "(x + R)**(n + I)",
               "max(R for t in range(I, n + I))", "min(R for t in range(I, n + I))",
               "prod(R for t in range(I, n + I))",
               "sum(R for t in range(I, n + I))", "sum(V for t in range(I, n + I))"],
    "integrality": ["I; I"],
    "congruence": ["a[I]; a[I]", "A[I, I]; A[I, I]", "f(V); f(V)", "grad(f, V); grad(f, V)", "max(x, R); max(x, R)",
                   "sum(R for t in range(I, n)); sum(R for t in range(I, n))",
                   "max(R for t in range(n + I)); max(R for t in range(n + I))"],
}  # fmt: skip


@pytest.mark.parametrize(("name", "shape"), [(name, shape) for name in CORE_SCHEMAS for shape in TERM_TEMPLATES[name]])
def test_core_schema_holds_where_defined(name, shape):
    random, values = Random(shape), []
    while len(values) < 80 * SAMPLE_MULTIPLIER:
        text = re.sub(r"\b[IRVP]\b", lambda part: generate_expression(random, part[0], random.randint(0, 1)), shape)
        terms = list(map(BUILDER, text.split(";")))
        if name != "unfold" or terms[0].op in ("if", "max", "min", "**", *t.BINDERS):
            values.append(
                evaluate_or_none(
                    Assignment.draw_assignment(random).build_model(BUILDER.statement), CORE_SCHEMAS[name](*terms)
                )
            )
            assert values[-1] is not False, text
    assert values.count(True) > len(values) / 3


def test_congruence_requires_equal_predicate_arguments():
    family = CertificateBuilder(naturals=["i", "j"], vectors=["x", "y"], sets={"K[t]": {}}, goal="0 > 1")
    formula = CORE_SCHEMAS["congruence"](family("x in K[i]"), family("y in K[j]"))
    assert format_term(formula) == "x != y or i != j or not x in K[i] or y in K[j]"


def test_manual_lists_exactly_the_schemas(pytestconfig):
    page = (pytestconfig.rootpath / "docs" / "certificates.md").read_text(encoding="utf-8")

    def read_listed_schemas(heading):
        section = page.partition(f"\n## {heading}\n")[2].partition("\n## ")[0]
        return {
            name: len(terms.split(",")) for name, terms in re.findall(r"^\| `([a-z-]+)` \| ([^|]*)\|", section, re.M)
        }

    for heading, schemas in [("Named facts", AXIOMS), ("Rules of logic", CORE_SCHEMAS)]:
        assert read_listed_schemas(heading) == {name: len(schema.parameters) for name, schema in schemas.items()}
    assert f"`{INTERPOLATION_THEOREM}`" in page
