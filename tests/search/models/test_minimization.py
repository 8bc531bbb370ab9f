from dgproofs.kernel.syntax.statement import read_statement
from dgproofs.kernel.terms import negate_formula
from dgproofs.numerics.deadline import NO_DEADLINE
from dgproofs.search.models.hints import WitnessHint
from dgproofs.search.models.minimization import minimize_dimension
from dgproofs.search.models.problem import WitnessQuery


def test_minimize_dimension_keeps_only_required_coordinate():
    statement = read_statement({"vectors": ["x"], "functions": {"f": {}}, "goal": "f(x) <= 10"})
    hessian = [["1", "0", "0"], ["0", "2", "0"], ["0", "0", "3"]]
    values = {"x": ["1", "4", "0"], "f": {"hessian": hessian, "linear": ["0", "1", "2"], "constant": "0"}}
    query = WitnessQuery(statement, negate_formula(statement.goal), (), WitnessHint())
    assert minimize_dimension(query, {"dimension": 3, "values": values}, NO_DEADLINE) == {
        "dimension": 1,
        "values": {"x": ["4"], "f": {"hessian": [["2"]], "linear": ["1"], "constant": "0"}},
    }
