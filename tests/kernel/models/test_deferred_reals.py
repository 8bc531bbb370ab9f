import pytest

from dgproofs.kernel.errors import BadInput, Rejected
from dgproofs.kernel.models.checker import Witness
from dgproofs.kernel.syntax.statement import read_statement

HORIZON = 40
DEFINE = {"lam[t]": "1 if t == 0 else (1 + sqrt(4*lam[t - 1]**2 + 1))/2"}
RECURRENCE = f"all(x[t + 1] == (lam[t] + 1)/lam[t + 1]*x[t] for t in range({HORIZON}))"


def build_witness(**replaced_definitions):
    definitions = {"v0": ["1"]} | {f"v{i + 1}": f"(lam[{i}] + 1)/lam[{i + 1}]*v{i}" for i in range(HORIZON)}
    entries = {str(i): f"v{i}" for i in range(HORIZON + 1)}
    return {"dimension": 1, "let": definitions | replaced_definitions, "values": {"x": {"at": entries, "else": ["0"]}}}


def read_recurrence():
    return read_statement({"vectors": ["x[t]"], "define": DEFINE, "assume": [RECURRENCE], "goal": "1 > 0"})


def test_recurrence_with_nested_roots_is_checked_without_expansion():
    assert len(Witness(read_recurrence(), build_witness()).field.atoms) < 5 * HORIZON


@pytest.mark.parametrize("offset", ["1/10**30", "1/10**200"])
def test_tiny_error_in_named_vector_is_rejected(offset):
    with pytest.raises(Rejected):
        Witness(read_recurrence(), build_witness(v1=f"(lam[0] + 1)/lam[1]*v0 + {offset}*v0"))


@pytest.mark.parametrize("definitions", [{"v1": "v2"}, {"v1": "x[2]"}, {"v1": "lam[1]"}, {"lam": ["1"]}, {"v0": []}])
def test_malformed_definition_is_refused(definitions):
    with pytest.raises((BadInput, Rejected)):
        Witness(read_recurrence(), build_witness(**definitions))


@pytest.mark.parametrize(("value", "is_convex"), [("1/100", True), ("-1/100", False)])
def test_samples_with_named_points_are_tested_in_balls(value, is_convex):
    statement = read_statement({"functions": {"f": {}}, "define": DEFINE, "goal": "1 > 0"})
    rows = [{"point": ["0"], "gradient": ["0"], "value": "0"}, {"point": "p", "gradient": "u", "value": value}]
    witness = {"dimension": 1, "let": {"u": ["1"], "p": "lam[30]*u"}, "values": {"f": {"data": rows}}}
    if is_convex:
        assert Witness(statement, witness).uses_interpolation
    else:
        with pytest.raises(Rejected):
            Witness(statement, witness)
