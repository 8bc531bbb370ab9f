"""The cross-check passes correct results, and catches faults that are injected into the kernel's parser."""

import json
from fractions import Fraction

import networkx as nx
import pytest

import dgproofs
from dgproofs.crosscheck import reduction
from dgproofs.crosscheck.evaluation import Disagreement
from dgproofs.crosscheck.runner import cross_check_claim, find_evaluation_disagreement
from dgproofs.kernel import terms as t
from dgproofs.kernel.claim_checker import CheckedClaim
from dgproofs.kernel.syntax import builders, parser
from dgproofs.kernel.syntax.statement import read_statement

SEQUENCE = {"reals": ["a[t]"], "naturals": ["T"]}
FILTERED_SUM = SEQUENCE | {"goal": "sum(a[t] for t in range(T) if t >= 1) <= 100"}
FILTERED_ALL = SEQUENCE | {"goal": "all(a[t] <= 100 for t in range(T) if a[t] > 1/2)"}
NESTED_SUM = SEQUENCE | {
    "let": {"row(k)": "sum(a[t]*k for t in range(T))"},
    "goal": "sum(row(t) for t in range(T)) <= 99",
}
DERIVATIVE = {"reals": ["x"], "let": {"slope(a, b)": "diff(a**2*b, a)"}, "goal": "slope(x, 3*x) >= -1"}


def capture_variables(monkeypatch):
    bind_symbols = t.bind_symbols

    def bind_every_loop_variable(term, *symbols):
        loop_symbols = [symbol for symbol in term.symbols if symbol.name.startswith("#")] if symbols else []
        merged = t.substitute_symbols(term, {symbol: t.make_variable(symbols[0]) for symbol in loop_symbols})
        return bind_symbols(merged, *symbols)

    monkeypatch.setattr(t, "bind_symbols", bind_every_loop_variable)


def drop_filters(monkeypatch):
    monkeypatch.setattr(parser, "apply_filter", lambda op, condition, body: body)


def zero_derivatives(monkeypatch):
    monkeypatch.setattr(builders, "differentiate_term", lambda term, symbol: t.ZERO)


@pytest.mark.parametrize(
    ("table", "inject_fault"),
    [
        (FILTERED_SUM, drop_filters),
        (FILTERED_ALL, drop_filters),
        (DERIVATIVE, zero_derivatives),
        (NESTED_SUM, capture_variables),
    ],
)
def test_cross_check_fails_only_with_parser_fault(table, inject_fault, monkeypatch):
    assert cross_check_claim(CheckedClaim("c", read_statement(table))).status == "passed"
    inject_fault(monkeypatch)
    faulty = CheckedClaim("c", read_statement(table))
    result = cross_check_claim(faulty)
    assert (result.status, result.reason[:5]) == ("failed", "goal:")
    assert find_evaluation_disagreement(faulty)


@pytest.mark.parametrize(
    ("verdict", "value", "reason"),
    [("refuted", "3", "is True at the counterexample"), ("refuted", "-1", "assumption 1"), ("proved", "1", "is False")],
)
def test_cross_check_fails_for_wrong_witness(verdict, value, reason):
    statement = read_statement({"reals": ["x"], "assume": ["x > 0"], "goal": "x**2 > 4"})
    checked = CheckedClaim("c", statement, verdict, witness={"dimension": 0, "values": {"x": value}})
    assert reason in cross_check_claim(checked).reason


def test_cross_check_accepts_margin_below_its_first_precision():
    statement = read_statement({"reals": ["x"], "assume": ["0 < x < 1e-70"], "goal": "x < 1"})
    checked = CheckedClaim("c", statement, "proved", witness={"dimension": 0, "values": {"x": f"1/{10**80}"}})
    assert cross_check_claim(checked).status == "passed"


def test_verify_reports_methods_of_bundled_claims(cli_runner):
    process = cli_runner(
        "verify", "dg.theorem2.losses", "dg.theorem2.regression", "dg.lemma4", "--cross-check", "--json"
    )
    checks = {claim["id"]: claim["cross_check"] for claim in json.loads(process.stdout)["claims"]}
    assert process.returncode == 0
    assert {check["status"] for check in checks.values()} == {"passed"}
    assert checks["dg.theorem2.losses"]["methods"] == ["mpmath", "sympy"]
    assert checks["dg.theorem2.regression.risks"]["methods"] == ["mpmath", "sympy"]


def test_prove_stores_nothing_after_disagreement(tmp_path, monkeypatch):
    (tmp_path / "a.toml").write_text('[square]\nreals = ["x"]\ngoal = "x**2 >= 0"\n', encoding="utf-8")
    monkeypatch.setattr("dgproofs.crosscheck.runner.find_evaluation_disagreement", lambda checked: "goal: differs")
    result = dgproofs.prove(tmp_path / "a.toml", jobs=1)["square"]
    assert (result.verdict, "goal: differs" in result.note) == ("unknown", True)
    assert not (tmp_path / "certificates").exists()


def test_check_tests_reduction_on_graph_certificate(tmp_path):
    dgproofs.reduce(nx.petersen_graph(), output=tmp_path / "petersen.json")
    (entry,) = dgproofs.check(tmp_path / "petersen.certificate.json", cross_check=True).claims
    assert entry.to_json()["cross_check"] == {"status": "passed", "methods": ["networkx", "cvxpy"], "reason": ""}


def test_reduction_check_fails_for_wrong_bounds_or_losses(monkeypatch):
    with pytest.raises(Disagreement, match="networkx finds γ = 2"):
        reduction.check_reduction(nx.cycle_graph(5), Fraction(1), "cycle", (3, 3))
    build_game = reduction.build_game_statement
    monkeypatch.setattr(reduction, "build_game_statement", lambda graph, alpha: build_game(graph, 2 * alpha))
    with pytest.raises(Disagreement, match="extrapolated loss"):
        reduction.check_reduction(nx.cycle_graph(5), Fraction(1), "cycle")


def test_sequence_as_argument_of_let_is_evaluated():
    table = SEQUENCE | {
        "let": {"total(b)": "sum(b[t] for t in range(T))"},
        "goal": "total(a) + total(lambda t: t) <= 3",
    }
    assert cross_check_claim(CheckedClaim("c", read_statement(table))).status == "passed"
