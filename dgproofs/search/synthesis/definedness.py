"""Conditions of definedness that follow from the signs of sums, powers, products and recursions."""

from dgproofs.kernel import terms as t
from dgproofs.kernel.proofs import rules as s
from dgproofs.kernel.terms import Symbol, Term
from dgproofs.search.synthesis.auxiliary_invariants import add_recursion_signs
from dgproofs.search.synthesis.scope import Scope
from dgproofs.search.synthesis.signs import describe_terms
from dgproofs.search.synthesis.subterms import list_closed_subterms
from dgproofs.search.synthesis.unfolding import get_defined_symbol, is_definition, unfold_definition


def add_defined_signs(scope: Scope, symbols: frozenset[Symbol]) -> None:
    """Register the signs of the defined scalar sequences among `symbols`, and of those that they read."""
    definitions = {get_defined_symbol(u): u for u in scope.universals if is_definition(u)}
    needed = set(symbols)
    for symbol in reversed(definitions):
        needed |= definitions[symbol].symbols if symbol in needed else set()
    for symbol in definitions:
        if symbol in needed and symbol.sort in t.SCALARS:
            add_recursion_signs(scope, symbol)


def refute_violation(scope: Scope, violation: Term) -> bool:
    """Close `scope`, where `violation` is known: the negation of a comparison under quantifiers and guards."""
    if violation.op in ("any", "exists"):
        step = s.Obtain(violation, scope.branch.generate_fresh_name("k"))
        parts = t.list_conjuncts(scope.add_step(step))
        return refute_violation(scope, t.make_conjunction(*(parts[:-1] if violation.op == "any" else parts)))
    if violation.op == "and" and violation.args:
        scope.register_formula(t.make_term("and", violation.args[:-1]))
        return refute_violation(scope, violation.args[-1])
    if violation.op not in t.NEGATED_RELATIONS:
        return False
    for guard in [f for f in scope.comparisons if f.op == "!=" and all(side.sort == t.INT for side in f.args)]:
        scope.register_strict_sign(guard)
    condition = t.negate_formula(violation)
    describe_terms(scope, [condition])
    if not scope.prove_condition(condition):
        equations = [unfold_definition(scope, x) for x in list_closed_subterms([condition]) if x.op == "var" and x.args]
        describe_terms(scope, [equation for equation in equations if equation is not None])
    if scope.prove_condition(condition):
        scope.add_step(s.Clash(violation))
    return scope.branch.is_closed
