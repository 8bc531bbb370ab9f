"""Maps, quantifiers, definitions with arguments, expectation and notation: their meaning, and their misuse."""

import re
from random import Random

import pytest
from flint import fmpq

from dgproofs.kernel import terms as t
from dgproofs.kernel.errors import BadInput
from dgproofs.kernel.syntax.statement import read_statement
from tests.certificates import CertificateBuilder
from tests.random_claims import SAMPLE_MULTIPLIER
from tests.reference_model import ReferenceModel

TABLE = {
    "reals": ["x", "p", "X", "Y", "a[t]"],
    "naturals": ["n"],
    "vectors": ["u", "g[t]"],
    "functions": {"h": {}, "k": {"L": "1", "convex": False}},
    "sets": {"K": {}},
    "maps": {"F(real)": "real", "loss[t](integer)": "real", "noise(real)": "real"},
    "random": ["X", "Y", "noise"],
    "let": {
        "twice(G, y)": "G(G(y))",
        "square(y)": "y*y",
        "total(b)": "sum(b[t] for t in range(n))",
        "variance(Z)": "E(Z()*Z()) - E(Z())**2",
        "risk(y)": "E(noise(y))",
        "mean(Z)": "E(Z)",
        "centered": "X - E(X)",
        "d(f, z)": "diff(f, z)",
        "slope(f, z)": "diff(f(z), z)",
    },
    "goal": "x > 0",
}
PARSE = CertificateBuilder(**TABLE)


@pytest.mark.parametrize(
    ("text", "expansion"),
    [
        ("twice(F, x)", "F(F(x))"),
        ("twice(square, x)", "square(square(x))"),
        ("twice(lambda y: twice(lambda z: max(z, y), p), x)", "max(max(p, Q), Q)".replace("Q", "max(max(p, x), x)")),
        ("slope[square](x)", "slope(square, x)"),
        ("total(a)", "sum(a[t] for t in range(n))"),
        ("slope(lambda y: y**2, x)", "diff(x**2, x)"),
        (
            "all(all(twice(lambda z: z*y, w) > 0 for w in Reals) for y in Reals)",
            "all(w*y*y > 0 for y in Reals for w in Reals)",
        ),
        ("all(h(y) > 0 for y in K)", "all(h(y) > 0 for y in Vectors if y in K)"),
        ("any(y != 0 for y in subdiff(h, u))", "any(y in subdiff(h, u) and y != 0 for y in Vectors)"),
        ("variance(lambda: X)", "E(X*X) - E(X)**2"),
        ("E(centered*centered)", "E((X - E(X))*(X - E(X)))"),
        ("E(X, 0)", "E(X)"),
        ("prod(a[t] for t in range(3))", "a[0]*a[1]*a[2]"),
        ("prod(a[t] for t in range(0))", "1"),
        ("prod(a[t] for t in range(n) if t > 1)", "prod(a[t] if t > 1 else 1 for t in range(n))"),
        ("x**(2/3)", "0 if x == 0 else exp(2/3*log(x))"),
        ("x**p", "0 if x == 0 and p > 0 else exp(p*log(x))"),
        ("x**(-1/3) + 2**p", "exp(-1/3*log(x)) + exp(p*log(2))"),
        ("x**0.5 + x**(-3/2)", "sqrt(x) + 1/sqrt(x)**3"),
        ("ln(e) + e**(-n)", "log(exp(1)) + exp(-n)"),
        ("sign(x)", "1 if x > 0 else (-1 if x < 0 else 0)"),
        ("−x² + 2·x^3 ≤ x⁻¹ ≠ 2^3^2 ≥ 2×x", "-x**2 + 2*x**3 <= x**-1 != 512 >= 2*x"),
    ],
)
def test_notation_expands(text, expansion):
    assert PARSE(text) is PARSE(expansion)


def test_hint_may_range_over_all_naturals():
    assert PARSE("all(a[t] > 0 for t in count(0))").args[:2] == (t.ZERO, t.INFINITY)


def test_declared_names_hide_new_builtins():
    names = ["E", "e", "pi", "lambda", "dimension", "basis", "prox", "sign", "prod", "ln", "measurable", "Reals"]
    statement = read_statement({"reals": names, "goal": " + ".join(names) + " > e**2*lambda"})
    assert {symbol.name for symbol in statement.goal.symbols} == set(names)
    assert not any(part.op in ("exp", "dimension") for part in t.list_subterms(statement.goal))


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"goal": "pi > 3"}, "pi is unsupported"),
        ({"goal": "argmin(h) == u"}, "0 in subdiff"),
        ({"goal": "G(x) > 0"}, 'maps."G(vector)"'),
        ({"goal": "F(u) > 0"}, "the map F takes (real), not (vector)"),
        ({"goal": "twice(loss[n], 0) > 0"}, "the map loss takes (integer), not (real)"),
        ({"goal": "F > 0"}, "the map F takes (real), not ()"),
        ({"goal": "d(x**2, x) > 0"}, "lambda y: y**2"),
        ({"goal": "diff(F(x), x) > 0"}, "argument of F"),
        ({"goal": "all(diff(y*y, y) > 0 for y in Reals)"}, "diff does not take"),
        ({"goal": "sum(y for y in Reals) > 0"}, "all and any also take"),
        ({"goal": "all(y > 0 for y in Naturals)"}, "Reals, Vectors, Integers"),
        ({"goal": "all(a[y] > 0 for y in Reals)"}, "an index must be an integer"),
        ({"goal": "prox(k, 1, u) == u"}, "convex function"),
        ({"goal": "prox(h, u) == u"}, "prox(h, step, x)"),
        ({"goal": "0 in subdiff(k, u)"}, "convex function"),
        ({"goal": "subdiff(h, u) == 0"}, "g in subdiff(f, x)"),
        ({"goal": "(lambda y: y)(x) > 0"}, "argument of a `let`"),
        ({"goal": "twice(lambda y, y: y, x) > 0"}, "distinct plain parameters"),
        ({"goal": "twice(twice, x) > 0"}, "takes 2 indices or arguments"),
        ({"goal": "x²3 > 0"}, "column"),
        ({"goal": "x²^3 > 0"}, "parentheses"),
        ({"goal": "x··2 > 0"}, "column"),
        ({"goal": "mean(X) > 0"}, "lambda: X"),
        ({"goal": "E(x) > 0"}, "is not random"),
        ({"goal": "E(X > 0) > 0"}, "E(1 if p else 0)"),
        ({"goal": "E(X, x) > 0"}, "expected an integer"),
        ({"goal": "a[E(1 if X > 0 else 0)] > 0"}, "an index must be an integer"),
        ({"define": {"w[t]": "X"}}, 'add "w" to random'),
        ({"define": {"w[0]": "X", "w[t + 1]": "w[t]"}}, 'add "w" to random'),
        ({"define": {"w[t](i)": "i"}}, 'maps."w[t](integer)"'),
        ({"define": {"w[0]": "0", "w[3]": "7", "w[t + 1]": "w[t] + 1"}}, 'add define."w[1]"'),
        ({"goal": "all(a[t] > 0 for t in count(0))"}, "range(a, b)"),
        ({"define": {"w[0]": "1"}}, "only base cases"),
        ({"define": {"w[t]": "1", "w[t + 1]": "1"}}, "given twice"),
        ({"define": {"w[t - 1]": "1"}}, '"w[0]" with "w[t + 1]"'),
        ({"define": {"w[t + 1]": "a[t + 2]"}}, "later index"),
        ({"functions": {"h": {"L": "X"}}}, 'add "h" to random'),
        ({"functions": {"h": {"mu": "-1", "L": "1"}}}, "convex = false"),
        ({"functions": {"h": {"mu": "1", "L": "1", "convex": False}}}, "with convex = false"),
        ({"maps": {"F(real)": "real", "F(vector)": "real"}, "random": []}, "F is already taken"),
        ({"maps": {"F(matrix)": "real"}}, "integer, real or vector"),
        ({"maps": {"F(real)": "outcome"}}, "integer, real or vector"),
        ({"reals": ["w[t](i)"]}, "maps."),
        ({"random": ["X", "W"]}, "W is not declared"),
        ({"set": {"X": "1"}}, "that is not random"),
        ({"set": {"x": "X"}}, "may not depend on the outcome"),
        ({"minimize": "X"}, "declared real"),
        ({"minimize": "x", "set": {"x": "1"}}, "declared real"),
        ({"goal": None, "maximize": "X"}, "such as E"),
    ],
)
def test_misuse_names_its_cause(change, cause):
    with pytest.raises(BadInput, match=re.escape(cause)):
        read_statement({key: value for key, value in (TABLE | change).items() if value is not None})


def test_let_argument_is_not_captured_by_expectation():
    values = {"X": lambda w: fmpq(2 * w - 1), "noise": lambda y, w: (2 * w - 1) * y}
    model = ReferenceModel(values, [1, 1], [(0,), (1,)])
    assert [model.evaluate_term(PARSE(text)) for text in ("E(risk(X))", "E(noise(X))")] == [0, 1]


def test_outcome_quantifier_is_inside_universals_and_outside_existentials():
    formula = PARSE("all(X > t and x > 0 for t in range(n)) and any(X <= c for c in Reals)")
    universal, existential = formula.args
    assert [(part.op, part.data) for part in universal.args[2].args] == [("forall", t.OUTCOME), (">", None)]
    assert (existential.data, existential.args[0].op) == (t.OUTCOME, "exists")
    assert PARSE("all(t < 5 for t in range(1 if X > 0 else 2))").data == t.OUTCOME


def list_obligations(key, **table):
    statement = read_statement(table)
    return [statement.format_term(obligation.formula) for obligation in getattr(statement, key)]


def test_conditions_hold_at_every_outcome_and_bound_value():
    statement = read_statement(TABLE | {"goal": "X == 0 or E(1/X, 1) > 0"})
    model = ReferenceModel({"X": lambda w: fmpq(w)}, [1, 1], [(0,), (1,)])
    assert [model.evaluate_term(obligation.formula) for obligation in statement.definedness] == [False]
    assert list_obligations("definedness", goal="any(1/y > 0 for y in Reals)") == ["all(y != 0 for y in Reals)"]


def test_only_brackets_are_time():
    maps = {"loss[t](integer)": "real", "w[t](integer)": "real"}
    table = {"maps": maps, "define": {"w[t](i)": "loss[t](i + t + 1) + loss[t](-1)"}, "goal": "0 < 1"}
    assert list_obligations("foundation", **table) == []
    table["define"] = {"w[t](i)": "w[i](t)"}
    assert list_obligations("foundation", **table)[0] == "all(all(s < t for s in Integers) for t in count(0))"


def test_integer_map_is_not_assumed_non_negative():
    assert read_statement({"maps": {"F(integer)": "integer"}, "goal": "F(0) >= 0"}).hypotheses == ()


@pytest.mark.parametrize(
    ("define", "values"),
    [
        ({"w[0]": "1", "w[t + 1]": "2*w[t] + t"}, [1, 2, 5, 12]),
        ({"w[t + 1]": "2*w[t]"}, [fmpq(1, 3), fmpq(2, 3), fmpq(4, 3), fmpq(8, 3)]),
        ({"w[1]": "5", "w[t + 1]": "w[t] + t"}, [fmpq(1, 3), 5, 6, 8]),
        ({"w[0]": "1", "w[1]": "w[0] + 1", "w[t + 2]": "w[t] + w[t + 1]"}, [1, 2, 3, 5]),
        ({"w[0]": "7", "w[t]": "w[t - 1] + t"}, [7, 8, 10, 13]),
    ],
)
def test_base_cases_define_one_sequence(define, values):
    statement = read_statement({"define": define, "goal": "w[0] > 0"})
    (equation,) = statement.hypotheses
    assert ("w_0" in statement.symbols) == ("w[0]" not in define)
    assert statement.symbols["w"].sort == (t.INT if "w[0]" in define else t.REAL)
    for changed_index in (None, 0, 1, 2, 3):
        model = ReferenceModel({"w": lambda i, j=changed_index: fmpq(values[int(i)]) + (i == j), "w_0": fmpq(1, 3)})
        assert model.evaluate_term(equation) is (changed_index is None)


def test_base_case_may_read_a_sequence_that_follows_it():
    define = {"x[0]": "start", "y[0]": "x[0]", "y[t + 1]": "x[t]/2", "x[t + 1]": "y[t + 1] - y[t]"}
    statement = read_statement({"vectors": ["start"], "define": define, "goal": "x[1] == 0"})
    assert [(symbol.name, symbol.sort) for symbol in statement.definitions] == [("y", t.VECTOR), ("x", t.VECTOR)]
    assert all(ReferenceModel({}).evaluate_term(obligation.formula) for obligation in statement.foundation)


RANDOM_FORMS = ["R + R", "(R)*(R)", "E(R + X, I)", "E(R + Y)", "risk(R)", "twice(lambda y: y + R, R)", "noise(R)",
                "variance(lambda: R + X)", "sum(t*(R) for t in range(n))", "centered"]  # fmt: skip


def generate_random_term(random, depth):
    if depth == 0:
        return random.choice(["X", "Y", "x", "2"])
    form = random.choice(RANDOM_FORMS).replace("I", random.choice(["0", "1", "n"]))
    return re.sub(r"\bR\b", lambda _: generate_random_term(random, random.randrange(depth)), form)


def evaluate_in_python(text, model, outcome):
    """Evaluate `text` with call-by-value arguments. E and a lambda's body see the outcome at the top of `stack`."""
    stack = [outcome]

    def compute_mean(thunk, time=0):
        cell, total = model.list_cell(time, stack[-1]), fmpq(0)
        for other in cell:
            stack.append(other)
            total += model.weights[other] * thunk()
            stack.pop()
        return total / sum(model.weights[other] for other in cell)

    names = {name: lambda *args, name=name: model.values[name](*args, stack[-1]) for name in ("X", "Y", "noise")}
    names |= {"x": model.values["x"], "n": 2, "E": compute_mean, "twice": lambda G, y: G(G(y))}
    names["risk"] = lambda y: compute_mean(lambda: names["noise"](y))
    names["variance"] = lambda Z: compute_mean(lambda: Z() * Z()) - compute_mean(Z) ** 2
    return eval(
        re.sub(r"\b[XY]\b", r"\g<0>()", text.replace("centered", "(X - E(X))")).replace("E(", "E(lambda: "), names
    )


def test_random_term_has_the_value_that_python_gives_it():
    random = Random(5)
    for _ in range(150 * SAMPLE_MULTIPLIER):
        paths = [(random.randrange(2), random.randrange(2)) for _ in range(3)]
        values = {name: [fmpq(random.randint(-2, 2)) for _ in paths].__getitem__ for name in "XY"}
        values |= {"x": fmpq(1, 2), "n": fmpq(2), "noise": lambda y, w: y * w + 1, t.CURRENT_OUTCOME.data.name: 1}
        model, text = ReferenceModel(values, [1, 2, 3], paths), generate_random_term(random, 3)
        assert model.evaluate_term(PARSE(text)) == evaluate_in_python(text, model, 1), text
