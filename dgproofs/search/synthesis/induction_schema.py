"""The kernel steps of an induction from n − 1 to n, around provers for the base case and the step."""

from collections.abc import Callable

from dgproofs.algebra.polynomials import convert_to_term
from dgproofs.kernel import terms as t
from dgproofs.kernel.polynomials import Ring
from dgproofs.kernel.proofs import rules as s
from dgproofs.kernel.terms import Symbol, Term, make_node
from dgproofs.search.synthesis.scope import Scope

INDEX = t.make_variable(Symbol("#n", t.INT))  # stands for the induction variable in candidate invariants
BaseProver = Callable[[Scope, Term], bool]  # makes the formula known
StepProver = Callable[[Scope, Term, Term], bool]  # the same, given also the induction variable


def add_offset(ring: Ring, index: Term, offset: int) -> Term:
    """Return `index` + `offset` in normal form."""
    return convert_to_term(ring, ring.normalize_term(t.make_sum(index, t.make_number(offset))))


def evaluate_at(term: Term, index: Term) -> Term:
    return t.substitute_symbols(term, {INDEX.data: index})


def build_invariant(ring: Ring, formula: Term, first: Term, last: Term) -> Term:
    """Return the statement that `formula`, which mentions INDEX, holds from `first` to `last`."""
    return make_node("all", first, add_offset(ring, last, 1), t.bind_symbols(formula, INDEX.data))


def prove_by_induction(scope: Scope, invariant: Term, prove_base: BaseProver, prove_step: StepProver) -> bool:
    """Make the `all` formula `invariant` known. The step's scope has the hypothesis at n − 1 registered."""
    first, _, body = invariant.args

    def refute_least_counterexample(child: Scope) -> None:
        name = child.branch.generate_fresh_name("n")
        child.add_step(s.Obtain(t.negate_formula(invariant), name))
        n = t.make_variable(Symbol(name, t.INT))
        child.register_formula(t.make_term("and", t.build_range_conditions(n, *invariant.args[:2])))
        target, cases = t.instantiate_body(body, n), child.add_step(s.Fact("integrality", (n, first)))
        base, step = map(child.assume_formula, cases.args)
        base_target, equation = t.instantiate_body(body, first), make_node("==", n, first)
        if not base.prove_condition(equation) or not prove_base(base, base_target):
            return
        base.add_step(s.Rewrite(equation, t.negate_formula(target)))
        base.add_step(s.Clash(base_target))
        clause = step.add_step(s.Instance(make_node("all", first, n, body), add_offset(scope.ring, n, -1)))
        if not step.resolve_clause(clause, clause.args[-1]):
            return
        step.register_formula(clause.args[-1])
        if prove_step(step, target, n):
            step.add_step(s.Clash(target))
            refutations = [case.branch.extract_refutation() for case in (base, step)]
            child.branch.resolve_clause(cases, dict(zip(cases.args, refutations, strict=True)))

    return scope.is_known(invariant) or scope.prove_by_refutation(invariant, refute_least_counterexample)
