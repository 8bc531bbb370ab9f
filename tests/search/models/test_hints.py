from pathlib import Path

import pytest

from dgproofs.claims.reader import read_claim_file
from dgproofs.kernel.errors import BadInput
from dgproofs.kernel.syntax.statement import read_statement
from dgproofs.kernel.terms import negate_formula
from dgproofs.numerics.deadline import Deadline
from dgproofs.search.models import diagnose_hint
from tests.witness_search import find_counterexample, find_example

CLAIM = {
    "naturals": ["T"],
    "reals": ["c", "a[t]"],
    "vectors": ["u", "x[t]"],
    "functions": {"f": {"L": "c"}},
    "sets": {"K": {}},
    "let": {"half": "c/2"},
    "define": {"s[t]": "a[0] if t == 0 else s[t - 1] + a[t]"},
    "assume": ["T >= 2", "u in K"],
    "goal": "f(proj(K, x[T])) <= s[T]",
}


def test_hint_keeps_values_and_prefers_literal_index():
    hint = {"T": 3, "c": "2*T", "a[t]": "half/(t + 1)", "a[2]": "-s[1]", "u": ["1/3", "T"], "x[t]": "t*u"}
    values = find_counterexample(hint, **CLAIM)["values"]
    assert (values["T"], values["c"], values["x"]["else"]) == ("3", "6", ["1", "9"])
    assert values["a"]["at"] == {"0": "3", "1": "3/2", "2": "-9/2", "3": "3/4"}


def test_hint_accepts_partial_function_and_set():
    hessian, vertices = [["2", "1"], ["1", "2"]], [["0", "0"], ["2", "0"], ["0", "2"]]
    values = find_counterexample({"f": {"hessian": hessian}, "K": {"points": vertices}, "x[t]": [3, 2]}, **CLAIM)[
        "values"
    ]
    assert values["f"]["hessian"] == hessian
    assert values["K"]["points"][:3] == vertices
    assert ["3/2", "1/2"] in values["K"]["points"]


def test_hint_accepts_function_samples():
    data = [{"point": ["1"], "gradient": ["5"], "value": "7"}]
    values = find_example({"f": {"data": data}, "K": {"points": [[1]]}, "x[t]": [4]}, **CLAIM)["values"]
    assert values["f"] == {"data": data}


def test_hint_accepts_mutual_recursion_with_definition():
    claim = read_claim_file(Path(__file__).parents[2] / "claims" / "near-misses.toml")
    table = claim["regret-bound-sixteen-times-too-large"].table
    hint = {"T": 64, "N": 3, "mu": 1, "L": 1, "g": 1, "m[t]": ["1 - 2*p[t]"]}
    hint |= {f"f{e}": {"hessian": [[1]], "linear": [2 * e - 1]} for e in (0, 1)}
    leaders = find_example(hint, **table)["values"]["m"]["at"]
    assert leaders["3"] == ["0"]
    assert leaders["4"] in (["1/4"], ["-1/4"])
    assert "64" in leaders


def test_hint_is_overridden_by_settings_and_assumptions():
    assert "T" not in find_example({"T": 9}, **CLAIM, set={"T": "2"})["values"]
    assert find_example({"T": 1}, **CLAIM)["values"]["T"] == "2"


@pytest.mark.parametrize(
    ("hint", "cause"),
    [
        ({"T": 1}, "the `witness` hint does not satisfy `T >= 2`"),
        ({"c": 1, "f": {"hessian": [[2]]}}, "the `witness` hint does not satisfy `smooth(f, 0, c)`"),
        (
            {"T": 2, "a[t]": 1, "K": {"points": [[0]]}, "x[t]": [0], "f": {"constant": 0}},
            "the goal holds at the `witness` hint",
        ),
        ({"T": 2}, ""),
        (None, ""),
    ],
)
def test_diagnose_hint_names_violated_formula(hint, cause):
    statement = read_statement(CLAIM)
    assert diagnose_hint(statement, negate_formula(statement.goal), hint, Deadline.from_timeout(120)) == cause


@pytest.mark.parametrize(
    ("hint", "cause"),
    [
        (["T"], "must be a table"),
        ({"TT": 1}, "declares no TT; did you mean T?"),
        ({"a": 1}, 'write this key as "a[t]"'),
        ({"a[t + 1]": 1}, "a key is a name"),
        ({"a[t]": 1, "a[i]": 2}, "given twice"),
        ({"s[t]": 1}, "the claim defines s"),
        ({"half": 1}, "the claim defines half"),
        ({"T": "1/2"}, "witness.T"),
        ({"c": True}, "witness.c must be an expression"),
        ({"u": 1}, "list of coordinates"),
        ({"u": []}, "at least one coordinate"),
        ({"u": [1], "x[t]": [1, 2]}, "has dimension 2"),
        ({"f": {"curvature": 1}}, "unknown key 'curvature'"),
        ({"f": {"hessian": [1]}}, "must be a list"),
        ({"f": {"hessian": [[1, 2], [0, 1]]}}, "symmetric"),
        ({"K": {"points": []}}, "at least one point"),
        ({"a[t]": "s[t]"}, "depends on itself"),
    ],
)
def test_read_hint_rejects_malformed_input_with_cause(hint, cause):
    with pytest.raises(BadInput) as raised:
        find_example(hint, **CLAIM)
    assert cause in str(raised.value)
