import pytest

from dgproofs.exporters.coq.statement_printer import format_proposition
from dgproofs.exporters.ir import Proposition
from dgproofs.kernel.syntax.statement import read_statement


@pytest.mark.parametrize(("source_name", "coq_name"), [("round", "round"), ("fun", "fun_1"), ("u03c3", "u03c3_1")])
def test_bound_variable_keeps_source_name_without_capture(source_name, coq_name):
    goal = f"sum(σ*{source_name} for {source_name} in range(n)) >= 0"
    statement = read_statement({"reals": ["σ"], "naturals": ["n"], "goal": goal})
    text = format_proposition(Proposition(statement, (), statement.goal, has_space=False))
    assert f"sum 0 n (fun {coq_name} => u03c3 * IZR {coq_name}) >= 0" in text
