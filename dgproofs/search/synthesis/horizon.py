"""An inequality goal as a function of its horizon, and the scopes of the base case, the step and the conclusion."""

from dataclasses import dataclass, field, replace
from functools import cached_property

from dgproofs.kernel import terms as t
from dgproofs.kernel.polynomials import Ring
from dgproofs.kernel.terms import Symbol, Term, make_node
from dgproofs.search.synthesis.induction_schema import INDEX, add_offset, evaluate_at
from dgproofs.search.synthesis.instances import Window, collect_instances
from dgproofs.search.synthesis.scope import Scope
from dgproofs.search.synthesis.subterms import (
    deduplicate_terms,
    get_offset,
    is_sequence_term,
    list_closed_subterms,
    replace_subterms,
)
from dgproofs.search.synthesis.unfolding import get_defined_symbol, is_definition

MAX_LEAST_HORIZON = 4


@dataclass
class HorizonProblem:
    """Prove the inequality `goal` in `scope` by an induction up to the variable `horizon`."""

    scope: Scope
    goal: Term
    horizon: Term
    horizons: frozenset[Symbol]  # also those that bound `horizon`, if the goal was under a quantifier
    invariants: list[Term] = field(default_factory=list)  # those proved so far

    @property
    def ring(self) -> Ring:
        return self.scope.ring

    @cached_property
    def least_horizon(self) -> int:
        """The least value of the horizon that the hypotheses allow, as far as a linear argument shows."""
        bounds = (make_node(">", self.horizon, t.make_number(k)) for k in range(MAX_LEAST_HORIZON))
        return next((k for k, bound in enumerate(bounds) if not self.scope.prove_condition(bound)), MAX_LEAST_HORIZON)

    @cached_property
    def initial_terms(self) -> frozenset[Term]:
        """The sequence terms at literal indices, and the vector variables that equations identify with them."""
        formulas = [self.goal, *self.scope.comparisons, *self.scope.predicates]
        literal = {
            x for x in list_closed_subterms(formulas) if is_sequence_term(x) and not any(i.symbols for i in x.args)
        }
        pairs = [f.args for f in self.scope.comparisons if f.op == "==" and not literal.isdisjoint(f.args)]
        bodies = [x for u in filter(is_definition, self.scope.universals) for x in t.list_subterms(u) if x.op == "if"]
        values = [*(side for pair in pairs for side in pair), *(arg for x in bodies for arg in x.args[1:])]
        return frozenset(literal | {x for x in values if x.op == "var" and not x.args and x.sort == t.VECTOR})

    def collect_base_instances(self, scope: Scope, targets: list[Term], index: int) -> list[Term]:
        rounds = tuple(map(t.make_number, range(index + 1)))
        return collect_instances(scope, targets, Window(self.horizons, rounds))

    def collect_step_instances(self, scope: Scope, templates: list[Term], n: Term, depth: int = 1) -> list[Term]:
        """Register the facts of the step to `n` for `templates`, which mention INDEX, over `depth` rounds."""
        rounds = tuple(add_offset(self.ring, n, -k) for k in range(depth))
        previous = tuple(evaluate_at(x, add_offset(self.ring, n, -depth)) for x in templates)
        used = list_closed_subterms([u.args[-1] for u in scope.universals if u.op == "all" and not is_definition(u)])
        window = Window(self.horizons, rounds, n, previous, self.initial_terms.difference(used))
        return collect_instances(scope, [evaluate_at(x, n) for x in templates], window)

    def collect_final_instances(self, scope: Scope, targets: list[Term]) -> list[Term]:
        return collect_instances(scope, targets, Window(self.horizons, (), self.horizon))

    def assume_round(self, least_index: int) -> Scope:
        """Return a scope for numerical screening only, in which INDEX is a round from `least_index` to the horizon."""
        bounds = make_node(">=", INDEX, t.make_number(least_index)), make_node("<=", INDEX, self.horizon)
        return self.scope.assume_formula(t.make_conjunction(*bounds))

    def assume_horizon(self, least_value: int) -> "HorizonProblem":
        return replace(self, scope=self.scope.assume_formula(make_node(">=", self.horizon, t.make_number(least_value))))

    def list_state_terms(self, step_terms: list[Term]) -> list[Term]:
        """Return the terms in INDEX that `step_terms` carry from one round to the next."""
        ring, following = self.ring, add_offset(self.ring, INDEX, 1)
        defined = {get_defined_symbol(u) for u in self.scope.universals if is_definition(u)}
        atoms = [
            x
            for x in list_closed_subterms(step_terms)
            if x.op in ("var", "value", "grad", "proj", "prox", "sum") and x.args and INDEX.data in x.symbols
        ]
        atoms = deduplicate_terms(ring, [x for x in atoms if x.sort in (t.VECTOR, *t.SCALARS)])
        by_id = {ring.get_canonical_id(x): x for x in atoms}
        state = []
        for atom in atoms:
            successor = evaluate_at(atom, following)
            is_past = atom.op == "var" and atom.data in defined and (get_offset(ring, atom.args[0], INDEX) or 0) < 0
            parts = [x for x in list_closed_subterms([atom]) if x.op in ("var", "sum") and INDEX.data in x.symbols]
            is_derived = atom.op in ("proj", "prox") and all(x.op == "sum" or x is INDEX for x in parts)
            if (known := by_id.get(ring.get_canonical_id(successor))) is not None:
                state.append(known)
            elif is_past or is_derived or (atom.op == "sum" and atom.sort == t.VECTOR and atom.args[1] is not INDEX):
                state.append(successor)
        return [simplify_indices(ring, term) for term in deduplicate_terms(ring, state)]


def simplify_indices(ring: Ring, term: Term) -> Term:
    """Return `term` with its closed integer sums, such as n − 1 + 1, in normal form."""

    def simplify_sum(part: Term) -> Term | None:
        return add_offset(ring, part, 0) if part.op == "+" and part.sort == t.INT and not part.loose else None

    return replace_subterms(term, simplify_sum)
