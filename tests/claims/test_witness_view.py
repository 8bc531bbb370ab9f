import pytest

from dgproofs.claims.witness_view import WitnessView, format_value, serialize_value
from dgproofs.kernel.errors import BadInput
from dgproofs.kernel.syntax.statement import read_statement
from tests.witness_search import find_counterexample


def build_witness_view(table, dimension=0, **values):
    return WitnessView(read_statement(table), {"dimension": dimension, "values": values})


def get_failed_comparisons(view):
    return [(failure.left, failure.relation, failure.right) for failure in view.find_failures()]


@pytest.mark.parametrize(
    "expression", ["-7/400", "1/3 - sqrt(8)/5", "log(12)**2", "exp(-1)/(1 + log(2))", "sqrt(1 + sqrt(2))*-3"]
)
def test_formatted_number_round_trips(expression):
    view = build_witness_view({"goal": "0 > 1"})
    assert view.evaluate_expression(f"({format_value(view.evaluate_expression(expression))}) == ({expression})") is True


def test_view_shows_accessed_entries_and_first_failing_index():
    table = {"naturals": ["T"], "reals": ["a[t]"], "define": {"s[t]": "a[t] + (s[t - 1] if t > 0 else 0)"}}
    goal = "all(s[t] < 3/2 for t in range(0, T))"
    view = build_witness_view(table | {"goal": goal}, T=5, a={"at": {}, "else": "1/(t + 1)"})
    assert view.format_equations() == ["a[0] = 1", "a[1] = 1/2", "T = 5", "s[0] = 1", "s[1] = 3/2"]
    assert get_failed_comparisons(view) == [("3/2", "<", "3/2")]


def test_view_shows_every_operand_of_false_disjunction():
    view = build_witness_view({"reals": ["a"], "goal": "a > 0 and (a > 2 or a < 1/2)"}, a=1)
    assert get_failed_comparisons(view) == [("1", ">", "2"), ("1", "<", "1/2")]


def test_view_formats_functions_and_sets():
    table = {"vectors": ["x"], "functions": {"f": {}, "g": {}}, "sets": {"K": {}}, "goal": "x in K or grad(g, x) == 0"}
    view = build_witness_view(
        table,
        2,
        x=[2, 0],
        f={"hessian": [[1, -1], [-1, 2]], "linear": [0, "-2/3"], "constant": "1/2"},
        g={"data": [{"point": [2, 0], "gradient": [0, 1], "value": 3}]},
        K={"points": [[0, 0], [1, 0]]},
    )
    assert view.format_equations() == [
        "x = (2, 0)",
        "f(x1, x2) = x1**2/2 - x1*x2 + x2**2 - 2*x2/3 + 1/2",
        "g((2, 0)) = 3 with gradient (0, 1)",
        "K = the hull of {(0, 0), (1, 0)}",
    ]
    assert get_failed_comparisons(view) == [("(2, 0)", "in", "K"), ("(0, 1)", "==", "(0, 0)")]


def test_view_rejects_undefined_expression():
    with pytest.raises(BadInput, match="divides by zero"):
        build_witness_view({"reals": ["a"], "goal": "a > 0"}, a=0).evaluate_expression("1/a")


def test_serialized_functions_and_sets_keep_json_keys():
    values = {
        "f": {"hessian": [["1"]], "linear": ["0"], "constant": "1/2"},
        "g": {"data": [{"point": ["2"], "gradient": ["1"], "value": "3"}]},
        "K": {"points": [["0"], ["1"]]},
    }
    view = build_witness_view({"functions": {"f": {}, "g": {}}, "sets": {"K": {}}, "goal": "0 > 1"}, 1, **values)
    assert {name: serialize_value(value) for name, value in view.values.items()} == values


def test_view_shows_outcomes_and_the_outcome_at_which_the_goal_fails():
    statement = read_statement({"reals": ["X", "Y"], "random": ["X", "Y"], "goal": "X <= E(X) + Y"})
    outcomes = [{"probability": "1/2", "path": [0]}, {"probability": "1/2", "path": [1]}]
    values = {"X": {"by_outcome": ["0", "4"]}, "Y": "1"}
    view = WitnessView(statement, {"dimension": 0, "values": values, "outcomes": outcomes})
    assert view.format_equations()[1:] == [
        "outcome 1 has probability 1/2 and path [1]",
        "X = 0 at outcome 0",
        "X = 4 at outcome 1",
        "Y = 1",
    ]
    assert [(f.left, f.right, f.location) for f in view.find_failures()] == [("4", "3", "outcome 1")]
    assert serialize_value(view.evaluate_expression("X - E(X)")) == {"by_outcome": ["-2", "2"]}


def test_view_shows_a_map_and_the_real_at_which_the_goal_fails():
    table = {"maps": {"f(real)": "real"}, "goal": "all(f(y) <= 0 for y in Reals)"}
    view = WitnessView(read_statement(table), find_counterexample({"f(x)": "x - x**2"}, **table))
    assert view.format_equations() == ["f(x) = x - x**2"]
    assert [(f.left, f.right, f.location) for f in view.find_failures()] == [("1/4", "0", "y = 1/2")]
