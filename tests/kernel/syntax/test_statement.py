import pytest

from dgproofs.kernel import terms as t
from dgproofs.kernel.errors import BadInput
from dgproofs.kernel.syntax.printer import format_term
from dgproofs.kernel.syntax.statement import read_statement
from tests.certificates import CertificateBuilder

BASE_TABLE = {
    "reals": ["x", "y", "a[t]"],
    "naturals": ["n"],
    "vectors": ["u"],
    "functions": {"f": {}},
    "sets": {"K": {}},
    "goal": "x > 0",
}


@pytest.mark.parametrize(
    ("goal", "cause"),
    [
        (1, "expression in quotes"),
        ("x" * 100_001, "longer than the limit"),
        ("x = 1", "write =="),
        ("x > 0 # or 1 > 0", "comment"),
        ("2x > 0", "write products"),
        ("x > \ud800", "surrogates"),
        ("-" * 10_000 + "x > 0", "nested too deeply"),
        ("-" * 900 + "x > 0", "nested too deeply"),
        ("-" * 250 + "x > 0", "nested more than 200"),
        ("x.real > 0", "Attribute is not part"),
        ("x % 2 > 0", "Mod is not part"),
        ("max(x, **y) > 0", "keyword is not part"),
        ("(x, y) > 0", "not part of the claim language"),
        ("abs(t for t in range(n)) > 0", "not part of the claim language"),
        ("True", "only numbers"),
        ("x > 1e99999", "exponent exceeds"),
        ("x > 0." + "1" * 20_000, "decimal exceeds"),
        ("x > 9**9**9", "exponent 387420489 exceeds"),
        ("x > (9**9999)**99", "400,000 bits"),
        ("x > (9**9999)**9*(9**9999)**9", "400,000 bits"),
        ("x + 1", "expected a formula"),
        ("not x", "does not apply"),
        ("x(1) > 0", "only a declared function"),
        ("__import__(x) > 0", "unknown name"),
        ("a > 0", "takes 1 indices"),
        ("a[x] > 0", "index must be an integer"),
        ("x + u == u", "cannot be added"),
        ("u*u > 0", r"write dot\(a, b\)"),
        ("u < u", "compare reals with reals"),
        ("norm(x) > 0", "takes a vector"),
        ("abs(x, y) > 0", "does not take"),
        ("diff(x, n) > 0", "does not take"),
        ("diff(abs(x), x) > 0", "smooth"),
        ("diff(x if x > 0 else 0, x) > 0", "smooth"),
        ("diff(f(x*u), x) > 0", "smooth"),
        ("diff(f, x) > 0", "a real or a vector"),
        ("sum(t for t in range(0, n, 2)) > 0", r"range\(a, b\)"),
        ("sum(t for t in range(x)) > 0", "endpoints of a range"),
        ("max(t for t in range(n) if t > 0) > 0", "no `if` filter"),
        ("sum(exp(x) for exp in range(n)) > 0", "only a declared function"),
    ],
    ids=lambda part: ascii(part)[:30],
)
def test_read_statement_rejects_invalid_expression(goal, cause):
    with pytest.raises(BadInput, match=cause):
        read_statement(BASE_TABLE | {"goal": goal})


LET_CHAIN = {f"g{i}": f"g{i + 1}" for i in range(1500)} | {"g1500": "u"}


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"maximize": "x"}, "either `goal` or `maximize`"),
        ({"hint": "x"}, "unknown key"),
        ({"assume": "x > 0"}, "must be a list"),
        ({"let": []}, "must be a table"),
        ({"reals": ["x", "x"]}, "already taken"),
        ({"reals": ["x", "log"]}, "already taken"),
        ({"reals": ["x", "A[i, i]"]}, "is not a name"),
        ({"let": {"sum": "1"}}, "already taken"),
        ({"let": {"g(p)": "p", "g(q)": "q"}}, "given twice"),
        ({"let": {"g": "h", "h": "g"}}, "refers to itself"),
        ({"functions": {"f": {"mu": "1", "lipschitz": "1"}}}, "both mu and lipschitz"),
        ({"functions": {"f": {"diameter": "1"}}}, "unknown key"),
        ({"set": {"a": "1"}}, "not a declared"),
        ({"set": {"n": "-1"}}, "is a natural"),
        ({"set": {"n": "1/2"}}, "is a natural"),
        ({"set": {"x": "y", "y": "1"}}, "itself set"),
        ({"set": {"x": "a[3]"}, "define": {"a[t]": "t"}}, "or a defined sequence"),
        ({"define": {"f[t]": "t"}}, "already taken"),
        ({"define": {"w": "1"}}, "one index"),
        ({"define": {"y[t]": "t"}}, "needs no declaration"),
        ({"naturals": ["m[t]"], "define": {"m[t]": "t - 1"}}, "needs no declaration"),
        ({"define": {"w[t]": "w[t] + 1"}}, "not well-founded"),
        ({"define": {"w[t]": "z[t]", "z[t]": "w[t]"}}, "not well-founded"),
        ({"define": {"w[t]": "a[t + 1]"}}, "later index"),
        ({"define": {"w[t]": "x*t"}, "goal": "diff(w[1], x) == 0"}, "contains a defined sequence"),
        ({"let": LET_CHAIN, "define": {"w[t]": "g0"}}, "nested too deeply"),
    ],
    ids=lambda part: ascii(part)[:30],
)
def test_read_statement_rejects_invalid_table(change, cause):
    with pytest.raises(BadInput, match=cause):
        read_statement(BASE_TABLE | change)


def test_parameter_shadows_builtin():
    d = CertificateBuilder(**BASE_TABLE, let={"at(norm)": "norm(u)"})
    assert d("at(f)") is d("f(u)")


def test_defined_sequence_gets_narrowest_sort():
    define = {"p[t]": "q[t]", "q[t]": "step(u)", "half[t]": "whole[t]/2", "whole[t]": "t - 1", "r[t]": "half[t]"}
    symbols = CertificateBuilder(
        **BASE_TABLE, define=define, let={"step(z)": "-sum(z for s in range(n))"}
    ).statement.symbols
    assert [symbols[name[:-3]].sort for name in define] == [t.VECTOR, t.VECTOR, t.REAL, t.INT, t.REAL]


def test_hypotheses_have_documented_order():
    statement = read_statement(
        {
            "reals": ["mu", "c"],
            "naturals": ["n"],
            "functions": {"f": {"mu": "mu", "L": "2"}},
            "sets": {"K": {"diameter": "1/c"}},
            "define": {"w[t]": "t"},
            "assume": ["0 < c < 1", "w[n] > 0", "n >= 0"],
            "goal": "n > 0",
        }
    )
    assert list(map(format_term, statement.hypotheses)) == [
        *["n >= 0", "mu >= 0", "2 > 0", "mu <= 2", "convex(f, mu)", "smooth(f, mu, 2)", "0 < c", "c < 1"],
        *["1/c >= 0", "diameter(K, 1/c)", "all(w[t] == t for t in count(0))", "w[n] > 0"],
    ]


@pytest.mark.parametrize(
    ("goal", "needs"),
    [
        ("x/x == 1", ["x != 0"]),
        ("0*(1/0) == 0", ["0 != 0"]),
        ("(1/x)**0 == 1", ["x != 0"]),
        ("x**-2 > 0", ["x**2 != 0"]),
        ("0**-1 > 0", ["0 != 0"]),
        ("2**(n - 1) > 0", ["n - 1 >= 0"]),
        ("sqrt(-1) > log(0)", ["-1 >= 0", "0 > 0"]),
        ("sqrt(2) > log(2)/3 + norm(u) + a[0]", []),
        ("a[-1] > a[n - 1]", ["-1 >= 0", "n - 1 >= 0"]),
        ("max(x for t in range(3, 3)) > 0", ["3 < 3"]),
        ("diff(1/y, x) == 0", ["y != 0"]),
        ("diff(sqrt(x), x) > 0", ["2*sqrt(x) != 0", "x >= 0"]),
        ("x > 0 and log(x) > 0", ["x <= 0 or x > 0"]),
        ("log(x) > 0 and x > 0", ["x > 0"]),
        ("x == 0 or 1/x > 0", ["x == 0 or x != 0"]),
        ("(1 if y > 0 else 1/x) > 0", ["y > 0 or x != 0"]),
        ("sum(1/t for t in range(n)) > 0", ["all(t != 0 for t in range(0, n))"]),
    ],
)
def test_partial_operator_generates_obligation(goal, needs):
    assert [format_term(need.formula) for need in read_statement(BASE_TABLE | {"goal": goal}).definedness] == needs


def test_assumption_obligation_uses_only_earlier_assumptions():
    statement = read_statement({"reals": ["x"], "assume": ["x < 1", "1/x > 0", "x > 0"], "goal": "1/x > 1"})
    assert [(need.hypothesis_count, format_term(need.formula)) for need in statement.definedness] == [(1, "x != 0")]


@pytest.mark.parametrize(
    ("body", "settings", "needs"),
    [
        ("a[t]", {}, []),
        ("a[n]", {}, ["n <= t"]),
        ("a[2*t]", {}, ["2*t <= t"]),
        ("x", {"x": "a[5]"}, ["5 <= t"]),
        ("w[t - 1]", {}, ["t - 1 < t", "t - 1 >= 0"]),
        ("sum(a[s] for s in range(n))", {}, ["all(s <= t for s in range(0, n))"]),
    ],
)
def test_definition_generates_causality_obligations(body, settings, needs):
    statement = read_statement(
        BASE_TABLE | {"define": {"w[t]": body}, "set": settings, "assume": ["y > 0", "w[0] > 0"]}
    )
    assert [format_term(need.formula) for need in statement.foundation] == [
        f"all({need} for t in count(0))" for need in needs
    ]
    for need in statement.foundation:
        assert all(
            symbol.name != "w" for known in statement.hypotheses[: need.hypothesis_count] for symbol in known.symbols
        )
