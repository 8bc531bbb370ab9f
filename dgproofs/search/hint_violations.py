"""Close the negation of a hint over its local variables, so that the model finder can look for a counterexample."""

from collections.abc import Sequence

from dgproofs.kernel import terms as t
from dgproofs.kernel.proofs import rules as s
from dgproofs.kernel.terms import Term, make_node
from dgproofs.search.tableau.branch import Branch


def build_violation(branch: Branch, formula: Term, cases: Sequence[Term]) -> Term:
    """Return the closed formula that `cases` hold and `formula` fails, at some values of the witnesses of `branch`.

    A witness of the negated goal keeps its range, its guards and its induction hypothesis. Any other keeps its formula.
    """
    violation = t.make_conjunction(*cases, t.negate_formula(formula))
    for witness in reversed(branch.witnesses):
        derivation = branch.known[witness]
        if witness.data in violation.symbols and derivation is not None and isinstance(derivation.step, s.Obtain):
            existential = derivation.step.premise
            body = t.instantiate_body(existential.args[-1], witness)
            conditions = [body]
            if existential in branch.goal_formulas:
                conditions = list(body.args[:-1]) if body.op == "and" else []
            if existential.op == "any":
                conditions.append(make_node("all", existential.args[0], witness, t.negate_formula(existential.args[2])))
            closed_body = t.bind_symbols(t.make_conjunction(*conditions, violation), witness.data)
            violation = t.make_term(existential.op, [*existential.args[:-1], closed_body], existential.data)
    return violation
