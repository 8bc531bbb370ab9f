"""Diagnose a `witness` hint whose own values violate a hypothesis or satisfy the goal."""

from contextlib import suppress
from typing import Any

from dgproofs.kernel.models.probability_spaces import ONE_OUTCOME
from dgproofs.kernel.syntax.statement import Statement
from dgproofs.kernel.terms import Term, list_subterms
from dgproofs.numerics.deadline import Deadline
from dgproofs.search.models.autodiff import Tape
from dgproofs.search.models.expression_graph import UnsupportedConfiguration, get_conjuncts
from dgproofs.search.models.grounding import ModelConfiguration, TermGrounder
from dgproofs.search.models.hints import read_hint


def diagnose_hint(statement: Statement, target: Term | None, hint: dict[str, Any] | None, deadline: Deadline) -> str:
    """Return the cause for the note of a failed search, or "" if constant folding finds no fault in `hint`."""
    if hint is None:
        return ""
    parsed_hint = read_hint(statement, hint)
    grounder = TermGrounder(
        statement,
        parsed_hint,
        ModelConfiguration((), parsed_hint.dimension or 1, space=parsed_hint.space or ONE_OUTCOME),
        deadline,
    )
    causes = {h: f"the `witness` hint does not satisfy `{statement.format_term(h, 80)}`" for h in statement.hypotheses}
    causes |= {} if target is None else {target: "the goal holds at the `witness` hint"}
    for formula, cause in causes.items():
        operators = {part.op for part in list_subterms(formula)}
        is_random = any(symbol.is_random for symbol in formula.symbols)
        if (is_random and not parsed_hint.space) or (operators & {"basis", "dimension"} and not parsed_hint.dimension):
            continue  # its truth depends on a choice that the hint leaves open
        with suppress(UnsupportedConfiguration, RecursionError):
            constant_conjuncts = [part for part in get_conjuncts(grounder.ground_term(formula)) if not part.support]
            values = Tape(constant_conjuncts).evaluate_nodes([])
            if any(values[part] for part in constant_conjuncts):
                return cause
    return ""
