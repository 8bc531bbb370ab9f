"""A proof branch without automatic rules, which proves side conditions from the few formulas that concern them."""

from collections.abc import Callable
from copy import copy
from dataclasses import dataclass, field, replace
from itertools import permutations

from flint import fmpq

from dgproofs.algebra.polynomials import convert_to_term, is_vector
from dgproofs.kernel import terms as t
from dgproofs.kernel.polynomials import Ring
from dgproofs.kernel.proofs import rules as s
from dgproofs.kernel.proofs.checker import build_conclusion
from dgproofs.kernel.proofs.positivstellensatz import normalize_comparison
from dgproofs.kernel.terms import Term, make_node
from dgproofs.numerics.deadline import Deadline, SearchTimeout
from dgproofs.search.tableau.branch import Branch
from dgproofs.search.tableau.side_conditions import refute_case
from dgproofs.search.tableau_prover import STAGES, refute_branch

MAX_RELATED_MONOMIALS = 4  # of a comparison that brings further atoms into a side condition
_TRANSPARENT_OPERATORS = ("/", "sqrt", "log", "exp")


@dataclass
class Scope:
    """The known formulas of `branch`, by kind. A failed proof adds nothing but true auxiliary formulas."""

    branch: Branch
    deadline: Deadline
    comparisons: list[Term] = field(default_factory=list)
    universals: list[Term] = field(default_factory=list)
    predicates: list[Term] = field(default_factory=list)
    clauses: list[Term] = field(default_factory=list)
    processed_keys: set[object] = field(default_factory=set)
    secondary_facts: set[Term] = field(default_factory=set)  # comparisons that a proof should avoid if it can
    atom_cache: dict[Term, frozenset[int]] = field(default_factory=dict)  # shared by all scopes of a branch

    @classmethod
    def from_branch(cls, branch: Branch, deadline: Deadline, negated_goal: Term = t.TRUE) -> "Scope":
        """Return a child of the new `branch`, with its queue registered and `negated_goal` known."""
        scope = cls(branch.assume_formula(negated_goal), deadline)
        scope.register_formula(t.make_term("and", branch.queue))
        return scope

    @property
    def ring(self) -> Ring:
        return self.branch.ring

    def assume_formula(self, formula: Term, *, register: bool = True) -> "Scope":
        child = replace(self, branch=self.branch.assume_formula(formula), processed_keys=set(self.processed_keys))
        child.comparisons, child.universals = list(self.comparisons), list(self.universals)
        child.predicates, child.clauses = list(self.predicates), list(self.clauses)
        if register:
            child.register_formula(formula)
        return child

    def mark_processed(self, *key: object) -> bool:
        """Record `key`, and return whether it is new."""
        is_new = key not in self.processed_keys
        self.processed_keys.add(key)
        return is_new

    def register_formula(self, formula: Term) -> None:
        """Make the conjuncts of the known `formula` available to the search."""
        for part in t.list_conjuncts(formula):
            if not self.mark_processed("registered", part):
                continue
            if part.op in ("<", ">") and all(side.sort == t.INT for side in part.args):
                clause = self.add_step(s.Fact("integrality", part.args[::-1] if part.op == "<" else part.args))
                step = s.Combine((s.Product((clause.args[0],), fmpq(1)), s.Product((part,), fmpq(1))))
                self.register_formula(self.branch.add_step(s.Cases(clause, ((step,), None)), [part], skip_queue=True))
            elif part.op in t.NEGATED_RELATIONS:
                self.comparisons.append(part)
            elif part.op in ("all", "forall"):
                self.universals.append(part)
            else:
                (self.predicates if part.op in t.PREDICATES else self.clauses).append(part)

    def add_step(self, step: s.Step) -> Term:
        return self.branch.add_step(step, skip_queue=True)

    def is_known(self, formula: Term) -> bool:
        return all(part in self.branch.known for part in t.list_conjuncts(formula))

    def prove_by_refutation(self, formula: Term, close_scope: Callable[["Scope"], object]) -> bool:
        """Make `formula` known if `close_scope` derives false from its negation, which is known but not registered."""
        child = self.assume_formula(t.negate_formula(formula), register=False)
        close_scope(child)
        if child.branch.is_closed:
            refutation = child.branch.extract_refutation()
            self.branch.add_step(s.Have(formula, refutation.proof), refutation.dependencies, skip_queue=True)
        return child.branch.is_closed

    def prove_by_steps(self, formula: Term, *steps: s.Step) -> bool:
        """Make `formula` known by `steps`, which must refute its negation."""
        return self.prove_by_refutation(formula, lambda child: [child.add_step(step) for step in steps])

    def resolve_clause(self, clause: Term, kept: Term | None) -> bool:
        """Make the alternative `kept` of the known `clause` known, or false if it is None, by refuting the others."""
        refutations = {}
        for case in dict.fromkeys(alternative for alternative in clause.args if alternative is not kept):
            refuted = case.args[0] if case.op == "and" and case.args else case  # in an unfolding, its condition
            if not self.prove_condition(t.negate_formula(refuted)):
                return False
            child = self.branch.assume_formula(case)
            child.add_step(s.Clash(refuted))
            refutations[case] = child.extract_refutation()
        self.branch.resolve_clause(clause, refutations)
        return True

    def apply_implication(self, step: s.Step) -> Term | None:
        """Return the conclusion of `step`, now known, if its premises are provable."""
        formula = self.add_step(step)
        while formula.op == "or" and formula.args:
            if not self.resolve_clause(formula, formula.args[-1]):
                return None
            formula = formula.args[-1]
            if formula.op == "or" and formula.args[:1] and formula.args[0].op != "not":
                break
        return formula

    def register_implication(self, step: s.Step) -> Term | None:
        if (formula := self.apply_implication(step)) is not None:
            self.register_formula(formula)
        return formula

    def register_strict_sign(self, disequality: Term) -> None:
        """Register the strict inequality that the known scalar `disequality` and a provable weak one imply."""
        for op in "<>":
            if self.prove_condition(t.negate_formula(excluded := make_node(op, *disequality.args))):
                child = self.branch.assume_formula(excluded)
                child.add_step(s.Clash(excluded))
                self.register_formula(self.branch.resolve_clause(disequality, {excluded: child.extract_refutation()}))
                return

    def prove_condition(self, formula: Term) -> bool:
        """Make `formula` known if a cheap method proves it."""
        self.deadline.raise_if_expired()
        if self.is_known(formula):
            return True
        if formula.op == "and":
            return all(map(self.prove_condition, formula.args))
        if formula.op == "or":
            return any(self.prove_condition(x) and self.prove_by_steps(formula, s.Clash(x)) for x in formula.args)
        if not self.mark_processed("attempt", formula, len(self.comparisons), len(self.predicates)):
            return False
        if formula.op in t.PREDICATES:
            return self._prove_predicate(formula)
        if formula.op not in t.NEGATED_RELATIONS:
            return False
        is_integral = all(side.sort == t.INT for side in formula.args) and formula.op != "!="
        return (
            self._prove_from_literals(formula, 0)
            or self._prove_sign_of_factors(formula)
            or (not (is_integral and self._is_linear(formula)) and self._prove_from_literals(formula, 2))
        )

    def prove_by_tableau(
        self, formula: Term, premises: list[Term], deadline: Deadline, stages: int = len(STAGES)
    ) -> bool:
        """Make `formula` known if the tableau prover derives it from `premises` alone by `deadline`."""
        child = self.branch.restrict_to_formulas(premises).assume_formula(t.negate_formula(formula), is_goal=True)
        try:
            if not refute_branch(child, deadline, stages):
                return False
        except SearchTimeout:
            self.deadline.raise_if_expired()
            return False
        refutation = child.extract_refutation()
        self.branch.add_step(s.Have(formula, refutation.proof), refutation.dependencies, skip_queue=True)
        return True

    def collect_atoms(self, formula: Term) -> frozenset[int]:
        """Return the atoms of the comparison `formula`, and those under its divisions, roots and logarithms."""
        if formula not in self.atom_cache:
            atoms, polys = set[int](), [normalize_comparison(self.ring, formula)]
            while polys:
                for atom in {atom for monomial in polys.pop() for atom in monomial} - atoms:
                    atoms.add(atom)
                    if (term := self.ring.get_atom_term(atom)).op in _TRANSPARENT_OPERATORS:
                        polys.append(self.ring.normalize_term(term.args[-1]))
            self.atom_cache[formula] = frozenset(atoms)
        return self.atom_cache[formula]

    def select_related_comparisons(self, formula: Term, rounds: int = 2) -> list[Term]:
        """Return the comparisons over the atoms of `formula`, which `rounds` of small comparisons extend."""
        atoms = set(self.collect_atoms(formula))
        for _ in range(rounds):
            polys = [(normalize_comparison(self.ring, f), self.collect_atoms(f)) for f in self.comparisons]
            has_real = any(self.ring.get_atom_term(atom).sort != t.INT for atom in atoms)
            for poly, others in polys if atoms else ():
                shared = [self.ring.get_atom_term(atom) for atom in atoms & others]
                is_integral = all(self.ring.get_atom_term(atom).sort == t.INT for atom in others)
                is_linked = is_integral or (has_real and any(term.sort != t.INT for term in shared))
                if shared and is_linked and (len(poly) <= MAX_RELATED_MONOMIALS or is_vector(poly)):
                    atoms |= others
        return [f for f in self.comparisons if self.collect_atoms(f) <= atoms]

    def _is_linear(self, formula: Term) -> bool:
        return all(len(monomial) <= 1 for monomial in normalize_comparison(self.ring, formula))

    def _prove_from_literals(self, formula: Term, level: int) -> bool:
        view = copy(self.branch)
        view.literals = self.select_related_comparisons(formula)
        if refutation := refute_case(view, t.negate_formula(formula), level, self.deadline):
            self.branch.add_step(s.Have(formula, refutation.proof), refutation.dependencies, skip_queue=True)
        return refutation is not None

    def _prove_sign_of_factors(self, formula: Term) -> bool:
        term, zero = formula.args
        if zero is not t.ZERO:
            return False
        negation = t.negate_formula(formula)
        parts: tuple[s.Part, ...]
        if formula.op == "!=":
            for op, weight in ((">", t.make_number(-1)), ("<", t.ONE)):
                if self.prove_condition(sign := make_node(op, term, t.ZERO)):
                    parts = s.Product((sign,), fmpq(1)), s.Multiple(negation, weight)
                    return self.prove_by_steps(formula, s.Combine(parts))
        if formula.op not in (">", ">="):
            return False
        is_square = (term.op == "dot" and term.args[0] is term.args[1]) or (term.op == "**" and term.args[1] is t.TWO)
        if is_square and formula.op == ">=":
            parts = s.Product((negation,), fmpq(1)), s.Product((), fmpq(1), term.args[0])
            return self.prove_by_steps(formula, s.Combine(parts))
        if is_square and self.prove_condition(nonzero := make_node("!=", term.args[0], t.get_zero_like(term.args[0]))):
            parts = s.Product((negation,), fmpq(1)), s.Product((nonzero,), fmpq(1))
            return self.prove_by_steps(formula, s.Combine(parts))
        signs = tuple(make_node(formula.op, arg, t.ZERO) for arg in term.args if arg.sort in t.SCALARS)
        if term.op in ("*", "+") and all(map(self.prove_condition, signs)):
            groups = [signs] if term.op == "*" else [(sign,) for sign in signs]
            return self.prove_by_steps(formula, s.Combine(tuple(s.Product(g, fmpq(1)) for g in [(negation,), *groups])))
        if term.op == "/":
            conditions = signs[0], make_node(">", term.args[1], t.ZERO), make_node("!=", term.args[1], t.ZERO)
            parts = s.Product((negation, conditions[1]), fmpq(1)), s.Product(signs[:1], fmpq(1))
            if all(map(self.prove_condition, conditions)):
                return self.prove_by_steps(formula, s.Combine(parts, term.args[1:]))
        return False

    def _prove_predicate(self, target: Term) -> bool:
        target_id = self.ring.get_canonical_id(target)
        for known in self.predicates:
            if known.op == target.op and self.ring.get_canonical_id(known) == target_id:
                return self.apply_implication(s.Fact("congruence", (known, target))) is not None
        if target.op != "in":
            return False
        point, region = target.args
        if point.op == "proj" and point.args[0] is region:
            return self.add_step(s.Fact("projection", (*point.args, point))) is not None
        point_id = self.ring.get_canonical_id(point)
        for equation in [f for f in self.comparisons if f.op == "==" and f.args[0].sort == t.VECTOR]:
            for left, right in (equation.args, equation.args[::-1]):
                if self.ring.get_canonical_id(left) == point_id and self.prove_condition(
                    make_node("in", right, region)
                ):
                    source = make_node("in", right, region)
                    return self.apply_implication(s.Fact("congruence", (source, target))) is not None
        return self._prove_convex_combination(target)

    def _prove_convex_combination(self, target: Term) -> bool:
        point, region = target.args
        poly = self.ring.normalize_term(point)
        atoms = {monomial[0] for monomial in poly}
        for first, second in list(permutations(atoms, 2))[:1] if len(atoms) == 2 else ():
            weight = convert_to_term(self.ring, {m[1:]: c for m, c in poly.items() if m[0] == second})
            fact = s.Fact(
                "convex-set", (region, self.ring.get_atom_term(first), self.ring.get_atom_term(second), weight)
            )
            source = build_conclusion(fact, {}).args[-1]
            steps = [fact] if source is target else [fact, s.Fact("congruence", (source, target))]
            return all(self.apply_implication(step) is not None for step in steps)
        return False
