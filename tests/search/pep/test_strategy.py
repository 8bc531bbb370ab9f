import re
import tomllib
from math import sqrt
from pathlib import Path

import pytest

from dgproofs.kernel.proofs.rules import Fact
from dgproofs.kernel.syntax.statement import read_statement
from dgproofs.numerics.deadline import NO_DEADLINE, Deadline
from dgproofs.search.pep import bracket_supremum

PEPIT = tomllib.loads(Path(__file__).with_name("pepit.toml").read_text())
SMOOTH = {"vectors": ["x[t]", "best"], "functions": {"f": {"L": "1"}}}
ONLINE = {"vectors": ["x[t]", "u"], "maximize": "sum(f[t](x[t]) - f[t](u) for t in range(3))"}
BALL = {"vectors": ["x", "y"], "assume": ["norm(x - y) <= 2"], "functions": {"f": {"lipschitz": "3"}}}


def build_descent_assumptions(step, T, start="norm(x[0] - best) <= 1"):
    return ["grad(f, best) == 0", start, f"all(x[t + 1] == x[t] - {step}*grad(f, x[t]) for t in range({T}))"]


def compute_harmonic_number(T):
    return sum(1 / t for t in range(1, T + 1))


@pytest.mark.parametrize(
    ("name", "settings", "expected"),
    [
        ("ogd-fixed", {"T": 25, "eta": "1/5"}, 5),
        ("ogd-fixed", {"T": 10}, sqrt(10)),
        ("ogd-fixed", {"T": 1}, 1),
        ("ogd-fixed", {"T": 4, "eta": 0}, 4),
        ("ogd-strongly-convex", {"T": 12}, compute_harmonic_number(12) / 2),
        ("follow-the-leader", {"T": 5, "mu": "1/2"}, compute_harmonic_number(5)),
        ("follow-the-leader", {"T": 4, "L": 1}, compute_harmonic_number(4) / 2),
        ("ftrl", {"T": 12}, sqrt(12)),
        ("ftrl-exact", {"T": 6}, sqrt(6)),
        ("optimistic-ogd", {}, 1),
        ("gradient-descent", {"T": 0}, 1 / 2),
        ("gradient-descent", {"T": 20}, 1 / 82),
    ],
)
def test_bracket_contains_known_value_of_example(bracket_checker, name, settings, expected):
    bracket_checker(name, expected, **settings)


def test_anytime_bracket_lies_between_fixed_step_and_textbook_bounds(claim_runner):
    checked, _ = claim_runner("ogd-anytime", T=8)
    assert sqrt(8) < float(checked.lower) <= float(checked.upper) < min(1.5 * sqrt(8), 1.0001 * float(checked.lower))


@pytest.mark.parametrize("name", PEPIT)
def test_bracket_contains_pepit_value(bracket_checker, name):
    bracket_checker(PEPIT[name], PEPIT[name]["known"], tolerance=1e-6)


@pytest.mark.parametrize("name", ["nesterov", "proximal-gradient", "online-gradient-descent"])
def test_recorded_value_matches_pepit(name):
    arguments = dict(PEPIT[name]["pepit"])
    module, function = arguments.pop("example").split(".")
    example = getattr(pytest.importorskip(f"PEPit.examples.{module}"), function)
    assert example(**arguments, solver="CLARABEL", verbose=-1)[0] == pytest.approx(PEPIT[name]["known"], abs=1e-6)


def test_long_horizon_proof_is_exact_with_linear_fact_count(bracket_checker):
    checked = bracket_checker("ogd-fixed", 10, T=100)
    assert checked.upper == 10
    assert sum(isinstance(step, Fact) for step in checked.proof) <= 4 * 100


@pytest.mark.parametrize(
    ("table", "expected"),
    [
        (
            SMOOTH
            | {"assume": build_descent_assumptions(1, 4, "norm(x[0] - best) == 1"), "maximize": "norm(grad(f, x[4]))"},
            1 / 5,
        ),
        (
            SMOOTH
            | {"assume": build_descent_assumptions(1, 4), "maximize": "min(norm(grad(f, x[t])) for t in range(5))"},
            1 / 5,
        ),
        (
            SMOOTH
            | {"assume": build_descent_assumptions(2.5, 3), "maximize": "max(norm(x[t] - best) for t in range(4))"},
            1.5**3,
        ),
        (SMOOTH | {"assume": build_descent_assumptions("min(1, sqrt(2))", 2), "maximize": "f(x[2]) - f(best)"}, 1 / 10),
        (
            SMOOTH
            | {"assume": build_descent_assumptions(1, 1), "maximize": "sqnorm(x[1] - best) - sqnorm(x[0] - best)"},
            0,
        ),
        (BALL | {"maximize": "abs(f(x) - f(y)) + 1"}, 7),
        (BALL | {"assume": ["norm(x - y) <= 1 or norm(x - y) <= sqrt(2)"], "maximize": "f(x) - f(y)"}, 3 * sqrt(2)),
        (
            {"vectors": ["x", "y"], "assume": ["sqnorm(x) <= 2", "norm(y) <= 3"], "maximize": "dot(x, y)/sqrt(5)"},
            3 * sqrt(0.4),
        ),
    ],
)
def test_bracket_supports_norms_extrema_and_disjunctions(bracket_checker, table, expected):
    bracket_checker(table, expected)


def test_oracle_merges_equal_points(bracket_checker):
    table = {"vectors": ["x", "y", "z"], "functions": {"f": {"mu": "1", "L": "2"}}}
    table |= {"assume": ["y == x", "grad(f, z) == 0", "norm(y - z) <= 1"], "maximize": "f(x) + f(y) - 2*f(z)"}
    bracket_checker(table, 2)


def test_projection_fixes_set_member(bracket_checker):
    table = {"vectors": ["x", "y"], "sets": {"K": {"diameter": "2"}}, "assume": ["x in K"]}
    bracket_checker(table | {"maximize": "sqnorm(proj(K, x) - proj(K, y))"}, 4)


def test_grounding_unfolds_definitions_and_assumed_step_sizes(bracket_checker):
    table = ONLINE | {"reals": ["eta"], "vectors": ["start", "u"], "functions": {"f[t]": {"lipschitz": "1"}}}
    table["define"] = {"x[t]": "start - eta*sum(grad(f[s], x[s]) for s in range(t))"}
    bracket_checker(table | {"assume": ["eta == 1/3", "norm(start - u) <= 1"]}, 2)


@pytest.mark.parametrize(("L", "R"), [("1000", "100"), ("0.01", "0.01")])
def test_bracket_is_scale_invariant(bracket_checker, L, R):
    table = SMOOTH | {
        "functions": {"f": {"L": L}},
        "assume": build_descent_assumptions(f"1/{L}", 6, f"norm(x[0] - best) <= {R}"),
    }
    bracket_checker(table | {"maximize": "f(x[6]) - f(best)"}, float(L) * float(R) ** 2 / 26)


@pytest.mark.parametrize(
    "table",
    [
        SMOOTH | {"assume": build_descent_assumptions(1, 2, "0 <= 1"), "maximize": "f(x[2]) - f(best)"},
        ONLINE | {"functions": {"f[t]": {}}, "sets": {"K": {"diameter": "1"}}, "assume": ["x[0] in K", "u in K"]},
    ],
)
def test_unbounded_problem_has_note_and_no_upper_bound(claim_runner, table):
    checked, note = claim_runner(table)
    assert (checked.verdict, checked.upper) == ("unknown", None)
    assert "unbounded" in note


def test_bracket_proves_contradictory_assumptions_vacuous(claim_runner):
    checked, _ = claim_runner(BALL | {"assume": ["norm(x - y) <= 1", "f(x) >= f(y) + 4"], "maximize": "f(x) - f(y)"})
    assert checked.vacuous


def test_note_suggests_set_option_for_free_horizon(claim_builder):
    result = bracket_supremum(read_statement(claim_builder("ogd-anytime") | {"set": {}}), NO_DEADLINE)
    assert result.upper is None
    assert "--set T=" in result.note


def test_note_reports_timeout(claim_builder):
    result = bracket_supremum(read_statement(claim_builder("ogd-fixed")), Deadline(0))
    assert (result.lower, result.upper) == (None, None)
    assert "--timeout" in result.note


def test_manual_tables_contain_brackets(claim_runner):
    page = (Path(__file__).parents[3] / "docs/worst-cases.md").read_text()
    tables = page.split("## How tight")[1].split("Rosenfeld")
    for name, table in zip(("ogd-anytime", "follow-the-leader"), tables, strict=True):
        rows = re.findall(r"(?m)^\| (\d|10) \| (\S+) \| (\S+) \|", table)
        assert len(rows) == 4
        for T, lower, upper in rows:
            checked, _ = claim_runner(name, T=T)
            assert float(lower) <= float(checked.lower) <= float(checked.upper) <= float(upper)
