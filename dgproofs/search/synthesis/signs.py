"""The signs of roots, exponentials, powers, sums and products."""

from collections.abc import Iterator

from dgproofs.kernel import terms as t
from dgproofs.kernel.proofs import rules as s
from dgproofs.kernel.terms import Term, make_node
from dgproofs.search.synthesis.induction_schema import INDEX, add_offset, build_invariant, prove_by_induction
from dgproofs.search.synthesis.scope import Scope
from dgproofs.search.synthesis.subterms import get_offset, is_accumulation, list_closed_subterms
from dgproofs.search.synthesis.unfolding import add_matching_instances, instantiate_universal, unfold_term

MAX_NESTED_INDUCTIONS = 2


def add_sign_facts(scope: Scope, terms: list[Term], *, only_nonlinear: bool = False, depth: int = 0) -> None:
    """Register the provable signs of the atoms in `terms`; with `only_nonlinear`, not of sums that occur linearly."""
    subterms = list_closed_subterms(terms)
    operands = [x.args[-1] for x in subterms if x.op in ("/", "sqrt", "log")]
    nonlinear = set(list_closed_subterms(operands))
    for term in sorted(subterms, key=lambda term: term.depth):
        is_relevant = term.op in ("sqrt", "exp") or (is_accumulation(term) and term.sort != t.VECTOR)
        if term.op == "dot" and term.args[0] is term.args[1] and (term in nonlinear or not only_nonlinear):
            _register_first(scope, [make_node(">=", term, t.ZERO)])
        elif term.op in ("max", "min") and term in nonlinear:
            unfold_term(scope, term)
        if not is_relevant or (only_nonlinear and term.op == "sum" and term not in nonlinear):
            continue
        if not scope.mark_processed("signs", scope.ring.get_canonical_id(term)):
            continue
        if term.op == "exp":
            scope.register_formula(scope.add_step(s.Fact("exp-log", term.args)).args[0])
        elif term.op == "sqrt":
            if scope.register_implication(s.Fact("square-root", term.args)) is not None:
                is_positive = scope.prove_condition(make_node(">", term.args[0], t.ZERO))
                _register_first(scope, [make_node(">", term, t.ZERO)] if is_positive else [])
        elif depth < MAX_NESTED_INDUCTIONS:
            for alternatives in _iter_sign_candidates(scope, term):
                any(_prove_accumulation_sign(scope, term, *candidate, depth) for candidate in alternatives)


def _register_first(scope: Scope, formulas: list[Term]) -> None:
    if (formula := next(filter(scope.prove_condition, formulas), None)) is not None:
        scope.register_formula(formula)


def _iter_sign_candidates(scope: Scope, term: Term) -> Iterator[list[tuple[str, Term, int]]]:
    """Yield alternatives, the strongest first: a relation, a bound, and the number of terms from which it holds."""
    if term.op != "**":
        yield [(">", t.ZERO, int(term.op == "sum")), (">=", t.ZERO, 0)]
        return
    for alternatives in ([(">=", t.ONE, 0), (">", t.ZERO, 0), (">=", t.ZERO, 0)], [("<", t.ONE, 1), ("<=", t.ONE, 0)]):
        yield [entry for entry in alternatives if scope.prove_condition(make_node(entry[0], term.args[0], entry[1]))]


def _prove_accumulation_sign(scope: Scope, term: Term, op: str, bound: Term, length: int, depth: int) -> bool:
    """Register `term` `op` `bound` for a sum, product or power, by an induction that starts at `length` terms."""
    ring = scope.ring
    first, last = add_offset(ring, t.ZERO if term.op == "**" else term.args[0], length), term.args[1]
    if not scope.prove_condition(make_node(">=", last, first)):
        return False
    partial = t.make_term(term.op, [term.args[0], INDEX, *term.args[2:]])
    invariant = build_invariant(ring, make_node(op, partial, bound), first, last)

    def prove_case(case: Scope, formula: Term, unfolding_count: int) -> bool:
        current, equations = formula.args[0], []
        for _ in range(unfolding_count):
            equations += [x for x in [unfold_term(case, current)] if x is not None]
            current = t.make_term(term.op, [term.args[0], add_offset(ring, current.args[1], -1), *term.args[2:]])
        for equation in equations if term.op != "**" else ():
            for last_term in equation.args[1].args[1:2]:
                describe_terms(case, [last_term], depth + 1)
                _register_first(case, [make_node(relation, last_term, t.ZERO) for relation in (">", ">=")])
        return case.prove_condition(formula)

    if not prove_by_induction(
        scope, invariant, lambda case, f: prove_case(case, f, length + 1), lambda case, f, _: prove_case(case, f, 1)
    ):
        return False
    if (instance := instantiate_universal(scope, invariant, last)) is not None:
        scope.register_formula(instance)
    return instance is not None


def describe_terms(scope: Scope, terms: list[Term], depth: int = 0) -> None:
    """Register the hypotheses about the sequence terms in `terms`, and the signs of their atoms."""
    for term in list_closed_subterms(terms):
        if term.op in ("if", "max", "min") and (formula := unfold_term(scope, term)) is not None:
            terms = [*terms, formula]
    add_sign_facts(scope, [*terms, *add_matching_instances(scope, terms)], depth=depth)


def add_monotonicity_facts(scope: Scope, terms: list[Term]) -> None:
    """Register that each sum under a root, a logarithm or a division in `terms` exceeds the one before, if provable."""
    operands = [x.args[-1] for x in list_closed_subterms(terms) if x.op in ("/", "sqrt", "log")]
    for term in [x for x in list_closed_subterms(operands) if x.op == "sum" and x.sort != t.VECTOR]:
        if get_offset(scope.ring, term.args[1], term.args[0]) is None:
            last = add_offset(scope.ring, term.args[1], -1)
            previous = make_node("sum", term.args[0], last, term.args[2])
            if ("unfolded", "sum", *map(scope.ring.get_canonical_id, term.args)) in scope.processed_keys:
                summand = t.instantiate_body(term.args[2], last)
                add_sign_facts(scope, [summand])
                _register_first(scope, [make_node(">=", summand, t.ZERO)])
                _register_first(scope, [make_node(">=", term, previous)])
