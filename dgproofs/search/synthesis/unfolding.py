"""Single unfoldings of terms and definitions, and the instances of universals that match given terms."""

from dgproofs.kernel import terms as t
from dgproofs.kernel.proofs import rules as s
from dgproofs.kernel.terms import Term
from dgproofs.search.synthesis.induction_schema import add_offset
from dgproofs.search.synthesis.scope import Scope
from dgproofs.search.synthesis.subterms import list_closed_subterms


def unfold_term(scope: Scope, term: Term) -> Term | None:
    """Register and return the equation of the case of `term` that holds in `scope`, if one is provable."""
    key = ("unfolded", term.op, *map(scope.ring.get_canonical_id, term.args))
    if key in scope.processed_keys:
        return None
    clause = scope.add_step(s.Fact("unfold", (term,)))
    if clause.op == "and":  # an extremum
        scope.mark_processed(*key)
        scope.register_formula(clause)
        return clause
    for case in reversed(clause.args):
        if case.op == "and" and scope.resolve_clause(clause, case):
            scope.mark_processed(*key)
            scope.register_formula(equation := case.args[-1])
            return equation
    return None


def instantiate_universal(scope: Scope, universal: Term, value: Term) -> Term | None:
    """Return the body of `universal` at `value`, known but not registered, if `value` is provably in its range."""
    step = s.Instance(universal, value)
    if universal.op == "forall":
        return scope.add_step(step)
    if not all(map(scope.prove_condition, t.build_range_conditions(value, *universal.args[:2]))):
        return None
    clause = scope.add_step(step)
    return clause.args[-1] if scope.resolve_clause(clause, clause.args[-1]) else None


def add_matching_instances(scope: Scope, terms: list[Term]) -> list[Term]:
    """Register and return the instances of universals that are about the sequence terms and sums in `terms` only."""
    ring, added = scope.ring, []
    indexed = [x for x in list_closed_subterms(terms) if (x.op == "var" and x.args) or x.op in ("sum", "prod")]
    known = {ring.get_canonical_id(term) for term in indexed}
    arguments = [a for x in indexed for a in (x.args if x.op == "var" else x.args[1:2]) if a.sort == t.INT]
    indices = {ring.get_canonical_id(i): i for a in arguments for i in (add_offset(ring, a, c) for c in (0, -1, 1))}
    symbols = frozenset().union(*[term.symbols for term in indexed])
    worklist = list(scope.universals)
    while worklist:
        universal = worklist.pop()
        is_integral = t.get_bound_sort(universal) == t.INT
        if not is_integral or is_definition(universal) or symbols.isdisjoint(universal.args[-1].symbols):
            continue
        for key, index in indices.items():
            selected = []
            for part in t.list_conjuncts(t.instantiate_body(universal.args[-1], index)):
                used = [x for x in list_closed_subterms([part]) if (x.op == "var" and x.args) or x.op == "sum"]
                used = [x for x in used if x.op != "var" or x.data.arity]
                if (used or part.op == "all") and all(ring.get_canonical_id(x) in known for x in used):
                    selected += [part] if ("instance", ring.get_canonical_id(part)) not in scope.processed_keys else []
            if selected and scope.mark_processed(universal, key, len(known), len(scope.comparisons)):
                if instantiate_universal(scope, universal, index) is None:
                    continue
                for part in selected:
                    if part.op == "all" or (part.op == "forall" and part.data == t.INT):
                        worklist.append(part)
                    else:
                        scope.mark_processed("instance", ring.get_canonical_id(part))
                        scope.register_formula(part)
                        added.append(part)
    return added


def is_definition(universal: Term) -> bool:
    """Return whether `universal` is the equation of a `define`."""
    body = universal.args[-1]
    while body.op == "forall":
        body = body.args[0]
    return universal.op == "all" and universal.args[1] is t.INFINITY and body.op == "==" and body.args[0].op == "var"


def unfold_definition(scope: Scope, term: Term) -> Term | None:
    """Register and return the equation of the defined sequence `term`."""
    for universal in filter(is_definition, scope.universals):
        if get_defined_symbol(universal) == term.data and scope.mark_processed(
            "def", scope.ring.get_canonical_id(term)
        ):
            equation: Term | None = universal
            for argument in term.args:
                equation = None if equation is None else instantiate_universal(scope, equation, argument)
            if equation is not None:
                scope.register_formula(equation)
            return equation
    return None


def get_defined_symbol(definition: Term) -> t.Symbol:
    while definition.op != "==":
        definition = definition.args[-1]
    symbol: t.Symbol = definition.args[0].data
    return symbol
