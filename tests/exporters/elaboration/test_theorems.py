"""The side theorems of a claim (definedness, causality, derivatives and the example), and the bounds of `minimize`."""

import re

import pytest
from flint import fmpq

import dgproofs
from dgproofs.exporters.coq.file import CoqFile
from dgproofs.exporters.elaboration.models import numbers
from dgproofs.kernel import terms as t
from dgproofs.kernel.claim_checker import CheckedClaim
from dgproofs.kernel.proofs.rules import Clash
from dgproofs.kernel.syntax.statement import read_statement
from tests.coq import assert_compiles, needs_coq, run_coqc

CLAIMS = """
[growth]
reals = ["a"]
define."x[t]" = "1 if t == 0 else x[t - 1]/a"
assume = ["a > 0", "log(a) > 0.69314718056"]
goal = "x[0] == 1"

[descent]
reals = ["L"]
vectors = ["x"]
functions.f = { L = "L", convex = false }
goal = "f(x - grad(f, x)/L) <= f(x) - sqnorm(grad(f, x))/(2*L)"

[above]
reals = ["c", "x"]
goal = "x - x**2 <= c"
set = { c = "1/4" }

[below]
reals = ["c", "x"]
goal = "x - x**2 <= c"
set = { c = "1/5" }
expect = "refuted"
"""


@pytest.fixture(scope="module")
def claims(tmp_path_factory):
    path = tmp_path_factory.mktemp("side") / "claims.toml"
    path.write_text(CLAIMS)
    assert dgproofs.prove(path).ok
    return path


def export_derivatives(*texts):
    formula = " + ".join(texts) + " > 0"
    table = {
        "reals": ["x", "a", "r[t]"],
        "naturals": ["n"],
        "vectors": ["u", "v"],
        "assume": [formula],
        "goal": formula,
    }
    statement, file = read_statement({**table, "let": {"slope(w)": "diff(w**3*x, w)"}}), CoqFile()
    return statement, file, CheckedClaim("test", statement, "proved", proof=(Clash(statement.goal),))


@needs_coq
def test_side_theorems_compile(tmp_path, claims):
    export = dgproofs.export(claims, "growth", "descent")
    assert [theorem.kind for theorem in export.theorems] == ["proved", "proved"]
    kinds = {theorem.kind for theorem in export.side_theorems if theorem.claim == "growth"}
    assert (kinds, export.omissions) == ({"causal", "defined", "example"}, ())
    assert re.search(r"Theorem claim_descent_defined :[^.]*L <> 0", export.text)
    assert_compiles(export.text, tmp_path)


@needs_coq
def test_minimize_exports_the_statement_at_each_bound(tmp_path, claims):
    at_upper, at_lower = (dgproofs.verify(claims, name).claims[0].checked for name in ("above", "below"))
    statement, file = read_statement({"reals": ["c", "x"], "goal": "x - x**2 <= c", "minimize": "c"}), CoqFile()
    bounds = {"upper": fmpq(1, 4), "lower": fmpq(1, 5), "at_upper": at_upper, "at_lower": at_lower}
    file.add_claim(CheckedClaim("least", statement, "bounded", **bounds))
    assert [theorem.name for theorem in file.theorems] == ["claim_least_upper", "claim_least_lower"]
    assert "It is false with c = 1/5." in file.format_file()
    assert_compiles(file.format_file(), tmp_path)


def test_unsupported_example_is_reported_and_keeps_the_verdict(monkeypatch, claims):
    monkeypatch.setattr(numbers, "MAX_PRECISION_BITS", 4)
    export = dgproofs.export(claims, "growth")
    assert export.ok
    assert [omission.partition(" is omitted")[0] for omission in export.omissions] == [
        "growth: the side theorem `example`"
    ]
    assert "claim_growth_example" not in export.text


@needs_coq
def test_each_rule_of_differentiation_compiles(tmp_path):
    _, file, checked = export_derivatives(
        "diff(n*x*a*x - x**3/(1 + x**2) + x**0, x)",
        "diff(diff(exp(-x)*log(x + a) + sqrt(2*x), x), x)",
        "diff(sum(r[t]*log(t*x) for t in range(n)) + sum(sum(x*s for s in range(t)) for t in range(n)), x)",
        "diff(1/x if a > 0 else (n if a == 0 else log(x)), x)",
        "diff(sqnorm(x*u - v/x + sum(x**2*t*u for t in range(n)) + (x*v if n > 1 else u)), x)",
        "dot(diff(-(x*x*u), x), v)",
        "sum(slope(r[t] + x) + diff(t*x, x) for t in range(n))",
    )
    file.add_claim(checked)
    assert [theorem.kind for theorem in file.side_theorems] == ["derivative"] * 9
    assert_compiles(file.format_file(), tmp_path)


@needs_coq
def test_wrong_derivative_fails_to_compile(tmp_path):
    statement, file, checked = export_derivatives("diff(x**3, x)")
    (node,) = statement.parser.derivatives
    statement.parser.derivatives[t.make_node("diff", t.ZERO, *node.args[1:])] = None
    file.add_claim(checked)
    run = run_coqc(file.format_file(), tmp_path)
    assert (run.returncode, "Syntax error" in run.stderr) == (1, False)
