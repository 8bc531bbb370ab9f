"""An operator, fact or step with no table entry raises, and is never exported as something else."""

import pytest

from dgproofs.exporters.coq import statement_printer
from dgproofs.exporters.coq.file import CoqFile
from dgproofs.exporters.elaboration import axioms, translation
from dgproofs.exporters.errors import UnsupportedExport
from dgproofs.kernel.claim_checker import CheckedClaim
from dgproofs.kernel.proofs.axioms import AXIOMS
from dgproofs.kernel.proofs.logic import CORE_SCHEMAS
from dgproofs.kernel.proofs.rules import Clash, Fact
from dgproofs.kernel.syntax.statement import read_statement

STATEMENT = read_statement({"reals": ["x"], "assume": ["exp(x) > 0"], "goal": "exp(x) > 0"})
PROOF = Fact("exp-log", (STATEMENT.parse_expression("a test", "x"),)), Clash(STATEMENT.goal)


def test_fact_rules_cover_kernel_facts():
    assert axioms._FACT_RULES.keys() == {*AXIOMS, *CORE_SCHEMAS}


def test_translation_and_statement_printer_cover_same_operators():
    assert translation._RULES.keys() - statement_printer._RULES.keys() == {"diff"}  # the printer unwraps it first
    assert statement_printer._RULES.keys() <= translation._RULES.keys()


@pytest.mark.parametrize(
    ("table", "key"), [(translation._RULES, "exp"), (statement_printer._RULES, "exp"), (axioms._FACT_RULES, "exp-log")]
)
def test_add_claim_rejects_missing_table_entry(monkeypatch, table, key):
    monkeypatch.delitem(table, key)
    file = CoqFile()
    with pytest.raises(UnsupportedExport, match=f"is defined for '{key}'"):
        file.add_claim(CheckedClaim("test", STATEMENT, "proved", proof=PROOF))
    assert file.theorems == []


def test_add_claim_rejects_unknown_step():
    with pytest.raises(UnsupportedExport, match="no elaboration of the step"):
        CoqFile().add_claim(CheckedClaim("test", STATEMENT, "proved", proof=(object(), *PROOF)))
