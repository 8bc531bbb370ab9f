"""Choose the outcome that a formula leaves implicit, as papers do. It becomes `CURRENT_OUTCOME`."""

from dgproofs.kernel import terms as t
from dgproofs.kernel.terms import Symbol, Term

_CURRENT = t.CURRENT_OUTCOME.data


def hide_outcome(term: Term) -> Term:
    """Return `term` at the current outcome, if it has one free outcome or is stated for every outcome."""
    outcomes = [symbol for symbol in term.symbols if symbol.sort == t.OUTCOME]
    if len(outcomes) == 1:
        return t.substitute_symbols(term, {outcomes[0]: t.CURRENT_OUTCOME})
    return term if outcomes else _remove_outer_quantifier(term)


def enter_outcome_binder(body: Term, outer_name: str) -> Term:
    """Instantiate `body` at the current outcome. The outer current outcome, if `body` reads it, gets `outer_name`."""
    if _CURRENT in body.symbols:
        body = t.substitute_symbols(body, {_CURRENT: t.make_variable(Symbol(outer_name, t.OUTCOME))})
    return t.instantiate_body(body, t.CURRENT_OUTCOME)


def _remove_outer_quantifier(formula: Term) -> Term:
    if (formula.op, formula.data) == ("forall", t.OUTCOME):
        return formula if t.match_measurable(formula) else t.instantiate_body(formula.args[0], t.CURRENT_OUTCOME)
    if formula.op == "and":
        return t.make_term("and", map(_remove_outer_quantifier, formula.args))
    if formula.op in ("all", "forall"):
        return t.make_term(formula.op, (*formula.args[:-1], _remove_outer_quantifier(formula.args[-1])), formula.data)
    return formula
