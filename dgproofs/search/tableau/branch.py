"""The state of one tableau branch: known formulas, their derivations, and proof extraction."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from copy import copy
from dataclasses import dataclass, field
from itertools import count

from dgproofs.kernel import terms as t
from dgproofs.kernel.polynomials import Ring
from dgproofs.kernel.proofs import rules as s
from dgproofs.kernel.proofs.checker import build_conclusion, iter_introduced_terms, list_alternatives, list_premises
from dgproofs.kernel.registry import CLASSES
from dgproofs.kernel.syntax.statement import Statement
from dgproofs.kernel.terms import Term

_sequence_numbers = count()


@dataclass(frozen=True, eq=False)
class Derivation:
    step: s.Step
    dependencies: frozenset[Term]  # the formulas that it cites, and the witnesses that it mentions
    sequence_number: int = field(default_factory=_sequence_numbers.__next__)


@dataclass(frozen=True)
class Refutation:
    """A derivation of false, its dependencies outside the branch, and whether it uses the branch's assumption."""

    derivations: tuple[Derivation, ...]
    dependencies: frozenset[Term]
    uses_assumption: bool

    @property
    def proof(self) -> s.Proof:
        return tuple(derivation.step for derivation in self.derivations)


@dataclass
class Branch:
    """A tableau branch. New formulas stay in `queue` until `process_formula_queue` classifies them.

    The instantiation depth of a formula or term is the number of quantifier instances and unfoldings behind it.
    """

    ring: Ring
    lemmas: Mapping[str, Statement]
    used_names: set[str]
    failures: set[object] = field(default_factory=set)  # shared by all branches of a claim
    stage_callback: Callable[[], None] = lambda: None  # called between stages; it may end the search by raising
    first_sequence_number: int = -1
    stage_index: int = 0
    depth_limit: int = 0  # terms of smaller instantiation depth trigger instances
    known: dict[Term, Derivation | None] = field(default_factory=dict)
    assumption: list[Term] = field(default_factory=list)
    formula_depths: dict[Term, int] = field(default_factory=dict)
    goal_formulas: set[Term] = field(default_factory=set)  # formulas derived from the negated goal
    queue: list[Term] = field(default_factory=list)
    literals: list[Term] = field(default_factory=list)
    squares: list[Term] = field(default_factory=list)
    predicates: list[Term] = field(default_factory=list)
    clauses: list[Term] = field(default_factory=list)
    universals: list[Term] = field(default_factory=list)  # over ranges
    foralls: list[Term] = field(default_factory=list)  # over all values of a sort
    rewrites: list[Term] = field(default_factory=list)
    witnesses: list[Term] = field(default_factory=list)
    outcomes: list[Term] = field(default_factory=list)  # at which the pathwise hypotheses are instantiated
    term_depths: dict[Term, int] = field(default_factory=dict)  # of the closed subterms of literals
    processed_keys: set[object] = field(default_factory=set)
    generic_outcome: Term | None = None  # at which the bodies of expectations are expanded
    is_pathwise: bool = False  # whether expectations are treated as opaque terms
    is_rewriting: bool = True  # whether an equation that is solved for a variable becomes a rewrite rule
    opaque_functions: frozenset[t.Symbol] = frozenset()  # whose subgradients at equal points may not be equated
    open_leaf: "Branch | None" = None  # the descendant at which the last search stopped

    @property
    def is_closed(self) -> bool:
        return t.FALSE in self.known

    def knows_formula(self, formula: Term) -> bool:
        return all(part in self.known for part in t.list_conjuncts(formula))

    def mark_processed(self, *key: object) -> bool:
        """Record `key`, and return whether it is new."""
        is_new = key not in self.processed_keys
        self.processed_keys.add(key)
        return is_new

    def assume_formula(self, formula: Term, *, is_goal: bool = False, depth: int = 0) -> "Branch":
        """Return a child branch that assumes `formula`; `is_goal` marks it as goal-derived."""
        child = copy(self)
        for name, value in vars(self).items():
            if isinstance(value, list | dict | set) and name not in ("lemmas", "failures"):
                setattr(child, name, value.copy())
        child.first_sequence_number = next(_sequence_numbers)
        child.assumption = child._record_formula(formula, None, depth)
        if is_goal:
            child.goal_formulas.update(t.list_conjuncts(formula))
        return child

    def restrict_to_formulas(self, formulas: Iterable[Term]) -> "Branch":
        """Return a child branch that searches only `formulas`, class hypotheses and bounds on scalar variables."""
        view = self.assume_formula(t.TRUE)
        scalar_literals = [f for f in self.literals if all(x.sort in t.SCALARS and not x.signature for x in f.symbols)]
        class_hypotheses = [f for f in self.universals if strip_foralls(f.args[2]).op in CLASSES]
        class_hypotheses += [f for f in self.foralls if strip_foralls(f).op in CLASSES]
        view.queue = list(
            dict.fromkeys(
                [*scalar_literals, *self.predicates, *class_hypotheses, *t.list_conjuncts(t.make_term("and", formulas))]
            )
        )
        view.formula_depths = dict.fromkeys(view.queue, 0)
        view.literals, view.predicates, view.clauses, view.universals, view.squares = [], [], [], [], []
        view.foralls = []
        view.term_depths, view.processed_keys, view.stage_index, view.depth_limit = {}, set(), 0, 0
        return view

    def add_step(
        self, step: s.Step, dependencies: Iterable[Term] = (), *, depth: int = 0, skip_queue: bool = False
    ) -> Term:
        """Apply `step` and return its conclusion. With `skip_queue`, the conclusion is citable but not processed."""
        formula = build_conclusion(step, self.lemmas)
        cited = [part for premise in list_premises(step) for part in t.list_conjuncts(premise)]
        introduced_terms = [
            *iter_introduced_terms(step),
            *((step.base, step.step) if isinstance(step, s.Define) else ()),
            *(value for _, value in (step.values if isinstance(step, s.Lemma) else ())),
        ]
        variables = [k for k in self.witnesses if any(k.data in term.symbols for term in introduced_terms)]
        derivation = Derivation(step, frozenset([*cited, *variables, *dependencies]))
        new_formulas = self._record_formula(formula, derivation, depth, skip_queue=skip_queue)
        if isinstance(step, s.Obtain | s.Define):
            self._declare_witness(step, derivation)
        if isinstance(step, s.Obtain | s.Rewrite | s.Cases) and step.premise in self.goal_formulas:
            self.goal_formulas.update(new_formulas)
        return formula

    def _declare_witness(self, step: s.Obtain | s.Define, derivation: Derivation) -> None:
        """Record the new symbol of `step`, so that every step that mentions it depends on `derivation`."""
        arguments = [t.make_bound(i, sort) for i, sort in enumerate(step.symbol.signature)]
        witness = t.make_variable(step.symbol, *arguments)
        self.witnesses.append(witness)
        self.used_names.add(step.symbol.name)
        self.known[witness] = derivation
        if isinstance(step, s.Obtain) and witness.sort == t.OUTCOME:
            self.outcomes.append(witness)
            if step.premise in self.goal_formulas:
                self.generic_outcome = witness
                self.is_pathwise = all(part.op != "expectation" for part in t.list_subterms(step.premise))

    def add_steps(self, proof: s.Proof, *, depth: int = 0) -> None:
        """Apply the steps of `proof`, whose subproofs may cite formulas known on this branch."""
        for step in proof:
            premises = [premise for inner in iter_nested_steps((step,)) for premise in list_premises(inner)]
            cited = [part for premise in premises for part in t.list_conjuncts(premise) if part in self.known]
            self.add_step(step, cited, depth=depth)

    def add_cut(self, formula: Term, refutation: Refutation, *, skip_queue: bool = False) -> None:
        """Add `formula`, given a `refutation` of its negation."""
        if refutation.uses_assumption:
            self.add_step(s.Have(formula, refutation.proof), refutation.dependencies, skip_queue=skip_queue)
        else:
            self.copy_refutation(refutation)

    def resolve_clause(self, clause: Term, refutations: Mapping[Term, Refutation]) -> Term:
        """Add and return `clause` without the alternatives that are keys of `refutations`."""
        proofs = tuple(refutations[case].proof if case in refutations else None for case in list_alternatives(clause))
        dependencies = [formula for refutation in refutations.values() for formula in refutation.dependencies]
        return self.add_step(s.Cases(clause, proofs), dependencies, depth=self.formula_depths.get(clause, 0))

    def copy_refutation(self, refutation: Refutation) -> None:
        """Close this branch with a child's `refutation` that does not use the child's assumption."""
        for derivation in refutation.derivations:
            self.add_step(derivation.step, derivation.dependencies, skip_queue=True)

    def extract_refutation(self) -> Refutation:
        """Return the derivation of false, without the steps that it does not depend on."""
        steps: set[Derivation] = set()
        dependencies: set[Term] = set()
        worklist = [t.FALSE]
        while worklist:
            formula = worklist.pop()
            derivation = self.known[formula]
            if derivation is None or derivation.sequence_number < self.first_sequence_number:
                dependencies.add(formula)
            elif derivation not in steps:
                steps.add(derivation)
                worklist += derivation.dependencies
        ordered = sorted(steps, key=lambda derivation: derivation.sequence_number) or [
            Derivation(s.Cases(t.FALSE, ()), frozenset(dependencies))
        ]
        return Refutation(
            tuple(ordered),
            frozenset(dependencies.difference(self.assumption)),
            not dependencies.isdisjoint(self.assumption),
        )

    def enqueue_formula(self, formula: Term, depth: int) -> None:
        """Enqueue the conjuncts of the known `formula` that were not enqueued before."""
        pending = [part for part in t.list_conjuncts(formula) if part not in self.formula_depths]
        self.formula_depths.update(dict.fromkeys(pending, depth))
        self.queue += pending

    def generate_fresh_name(self, prefix: str) -> str:
        return next(name for n in count() if (name := f"{prefix}{n or ''}") not in self.used_names)

    def _record_formula(
        self, formula: Term, derivation: Derivation | None, depth: int, *, skip_queue: bool = False
    ) -> list[Term]:
        new_formulas = [part for part in t.list_conjuncts(formula) if part not in self.known]
        self.known.update(dict.fromkeys(new_formulas, derivation))
        if not skip_queue:
            self.enqueue_formula(formula, depth)
        return new_formulas


def iter_nested_steps(proof: s.Proof) -> Iterator[s.Step]:
    """Yield the steps of `proof`, each after those of its subproofs."""
    for step in proof:
        for subproof in [step.proof] if isinstance(step, s.Have) else step.proofs if isinstance(step, s.Cases) else ():
            yield from iter_nested_steps(subproof or ())
        yield step


def strip_foralls(formula: Term) -> Term:
    """Return the body of the leading `forall` quantifiers of `formula`."""
    while formula.op == "forall":
        formula = formula.args[0]
    return formula
