"""Run the witness search on a claim's table, and check each result again with the kernel."""

from dgproofs.kernel.models.checker import Witness
from dgproofs.kernel.models.residuals import list_quantified_sorts
from dgproofs.kernel.syntax.statement import read_statement
from dgproofs.kernel.terms import negate_formula
from dgproofs.numerics.deadline import Deadline
from dgproofs.search.models import find_witness

SEARCH_TIMEOUT_SECONDS = 120  # a successful search ends much earlier


def find_counterexample(hint=None, timeout_seconds=SEARCH_TIMEOUT_SECONDS, **table):
    statement = read_statement(table)
    witness = find_witness(statement, negate_formula(statement.goal), hint, Deadline.from_timeout(timeout_seconds))
    if witness is not None:
        Witness(statement, witness, negate_formula(statement.goal))
    return witness


def find_example(hint=None, timeout_seconds=SEARCH_TIMEOUT_SECONDS, **table):
    statement = read_statement({"goal": "0 == 0", **table})
    witness = find_witness(statement, None, hint, Deadline.from_timeout(timeout_seconds))
    if witness is not None:
        model = Witness(statement, witness).model
        assert list_quantified_sorts(statement.goal) or model.evaluate_term(statement.goal) in (True, False)
    return witness
