"""Invariants that hold on their own and that a potential needs: membership in a set, and signs of recursions."""

from collections.abc import Callable

from dgproofs.kernel import terms as t
from dgproofs.kernel.terms import Term, make_node
from dgproofs.search.synthesis.horizon import HorizonProblem
from dgproofs.search.synthesis.induction_schema import INDEX, build_invariant, prove_by_induction
from dgproofs.search.synthesis.scope import Scope
from dgproofs.search.synthesis.signs import describe_terms
from dgproofs.search.synthesis.subterms import get_offset, is_sequence_term, list_closed_subterms
from dgproofs.search.synthesis.unfolding import unfold_definition


def add_membership_invariants(problem: HorizonProblem, state: list[Term]) -> None:
    """Register, for each vector sequence in `state`, that it stays in a set, where an induction proves that."""
    scope = problem.scope
    formulas = [*scope.universals, *scope.predicates]
    regions = sorted({x for f in formulas for x in f.symbols if x.sort == t.SET and not x.signature})
    for term in [x for x in state if is_sequence_term(x) and x.sort == t.VECTOR]:
        for region in map(t.make_variable, regions):
            formula = make_node("in", term, region)
            for first in (0, 1):
                if _prove_round_invariant(problem, formula, first):
                    break


def _prove_round_invariant(problem: HorizonProblem, formula: Term, first: int) -> bool:
    invariant = build_invariant(problem.ring, formula, t.make_number(first), problem.horizon)

    def prove_base(scope: Scope, target: Term) -> bool:
        if not scope.prove_condition(target):
            problem.collect_base_instances(scope, [target], first)
        return scope.prove_condition(target)

    def prove_step(scope: Scope, target: Term, n: Term) -> bool:
        problem.collect_step_instances(scope, [formula], n)
        return scope.prove_condition(target)

    if not prove_by_induction(problem.scope, invariant, prove_base, prove_step):
        return False
    problem.scope.register_formula(invariant)
    problem.invariants.append(invariant)
    return True


def add_recursion_signs(scope: Scope, symbol: t.Symbol, on_proved: Callable[[Term], object] = lambda _: None) -> None:
    """Register the provable ones of ≥ 1, > 0 and ≥ 0, at all indices, for the defined scalar sequence `symbol`."""
    arguments = [t.make_variable(t.Symbol(f"#argument{i}", sort)) for i, sort in enumerate(symbol.arguments)]
    term = t.make_variable(symbol, INDEX, *arguments)
    if arguments or not scope.mark_processed("recursion signs", symbol):
        return

    def prove_case(case: Scope, target: Term, _: Term | None = None) -> bool:
        pending, terms = [target.args[0]], [target]
        while pending and (equation := unfold_definition(case, pending.pop())) is not None:
            count = len(case.comparisons)
            describe_terms(case, [equation])
            describe_terms(case, added := case.comparisons[count:])
            terms += added
            reads = [x for x in list_closed_subterms(added) if is_sequence_term(x) and x.data == symbol]
            pending += [x for x in reads if get_offset(case.ring, x.args[0], t.ZERO) is not None]
        return case.prove_condition(target)

    for op, bound, first in [(">=", t.ONE, 0), (">", t.ZERO, 0), (">=", t.ZERO, 0), (">", t.ZERO, 1)]:
        invariant = make_node(
            "all", t.make_number(first), t.INFINITY, t.bind_symbols(make_node(op, term, bound), INDEX.data)
        )
        if prove_by_induction(scope, invariant, prove_case, prove_case):
            scope.register_formula(invariant)
            on_proved(invariant)
            if (op, bound) != (">=", t.ZERO):
                return
