import pytest

from dgproofs.kernel.errors import BadInput
from dgproofs.kernel.syntax.statement import read_statement
from dgproofs.search.models.hints import read_hint
from tests.witness_search import find_counterexample, find_example

COIN = [{"probability": "1/3", "path": [0, 0]}, {"probability": "2/3", "path": [0, 1]}]
TABLE = {
    "reals": ["L", "X"],
    "maps": {"F(vector)": "vector", "G(vector)": "vector", "loss[t](integer)": "real"},
    "random": ["X"],
    "goal": "0 == 1",
}


def test_hinted_rotation_is_the_witness():
    rotation = "dot(v, basis(0))*basis(1) - dot(v, basis(1))*basis(0)"
    witness = find_counterexample(
        {"F(v)": rotation, "x": [1, 0], "y": [0, 0]},
        vectors=["x", "y"],
        maps={"F(vector)": "vector"},
        assume=["all(dot(F(a) - F(b), a - b) >= 0 for a in Vectors for b in Vectors)"],
        goal="dot(F(x) - F(y), x - y) > 0 or F(x) == F(y)",
    )
    assert witness["values"] == {"x": ["1", "0"], "y": ["0", "0"], "F": {"parameters": ["v"], "body": rotation}}


def test_hinted_map_may_use_its_index_and_other_names():
    values = find_example(
        {"loss[t](k)": "L*t + k", "L": 7},
        reals=["L"],
        maps={"loss[t](integer)": "real"},
        assume=["loss[1](0) < loss[2](5)"],
    )["values"]
    assert {key: entry["body"] for key, entry in values["loss"]["at"].items()} == {"1": "7 + i", "2": "14 + i"}


def test_hinted_outcomes_and_values_are_the_witness():
    witness = find_counterexample(
        {"outcomes": COIN, "X": {"by_outcome": [-2, 1]}, "Y": "5*X"},
        reals=["X", "Y"],
        random=["X", "Y"],
        assume=["E(Y, 1) == 0"],
        goal="E(X*Y) == 0",
    )
    assert (witness["outcomes"], witness["values"]["Y"]) == (COIN, {"by_outcome": ["-10", "5"]})


def test_hinted_dimension_is_used():
    assert find_example({"dimension": 20}, assume=["dimension >= 15"])["dimension"] == 20


@pytest.mark.parametrize(
    ("hint", "message"),
    [
        ({"F": "0"}, r'write this key as "F\(v\)"'),
        ({"loss(i)": "0"}, r'write this key as "loss\[t\]\(i\)"'),
        ({"F(1)": "0"}, "a key is a name"),
        ({"F(v)": "G(v)"}, "write out G"),
        ({"F(v)": "sqnorm(v)"}, "expected a vector"),
        ({"L": {"by_outcome": [0, 1]}, "outcomes": COIN}, "listed under `random`"),
        ({"L": "X"}, "listed under `random`"),
        ({"X": {"by_outcome": [0, 1]}}, "needs `outcomes`"),
        ({"X": {"by_outcome": [0]}, "outcomes": COIN}, "by_outcome"),
        ({"outcomes": COIN[:1]}, "with sum 1"),
        ({"dimension": 0}, "expected an integer from 1"),
    ],
)
def test_malformed_hint_names_its_cause(hint, message):
    with pytest.raises(BadInput, match=message):
        read_hint(read_statement(TABLE), hint)
