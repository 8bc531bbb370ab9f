"""The formulas known in one block of a proof text. Each is displayed at its first use, in the block that derives it."""

from collections import ChainMap
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import Literal

from dgproofs.exporters.formulas.abbreviations import Abbreviation
from dgproofs.exporters.formulas.layout import Notation
from dgproofs.exporters.formulas.simplification import simplify_term
from dgproofs.exporters.prose.document_model import Block, Display, Label, Span, join_items, make_paragraph
from dgproofs.exporters.prose.step_filter import collect_premises
from dgproofs.kernel import terms as t
from dgproofs.kernel.proofs import rules as s
from dgproofs.kernel.terms import Term

MAX_INLINE_SYMBOLS = 10  # a routine formula of at most this size is quoted, not numbered

ReasonKind = Literal[
    "plain",  # assumed
    "routine",
    "unfolding",  # by what a sum, a maximum, a conditional or a root means
    "congruence",
    "notable",  # from a lemma, a named fact, an induction hypothesis or an intermediate claim
    "denial",  # the negation of the goal
]
ROUTINE_KINDS = ("plain", "routine")


@dataclass(frozen=True)
class Reason:
    """Why a formula holds, as the words that follow "By". A term in `words` is a formula to cite."""

    kind: ReasonKind
    words: tuple[Span | Term, ...]
    guards: frozenset[Term] = frozenset()  # of an implication, the disjuncts that negate its premises
    dependencies: tuple[Term, ...] = ()  # further formulas to cite

    def with_words(self, *words: Span | Term) -> "Reason":
        return replace(self, words=(*self.words, *words))

    def with_dependencies(self, dependencies: list[Term]) -> "Reason":
        kind = "notable" if dependencies and self.kind in ROUTINE_KINDS else self.kind
        return replace(self, kind=kind, dependencies=tuple(dict.fromkeys([*self.dependencies, *dependencies])))


@dataclass(eq=False)
class KnownFormula:
    scope: "Scope"
    reason: Reason
    label: Label | None = None  # once it is displayed


@dataclass
class Direction:
    """One of the two inequalities as which an equation is proved. Often its proof gives the equation itself."""

    is_needed: bool = False


@dataclass(eq=False)
class Scope:
    notation: Notation
    known: ChainMap[Term, KnownFormula] = field(default_factory=ChainMap)
    negated_goals: set[Term] = field(default_factory=set)  # refuting any of these proves the goal
    current_negated_goal: Term | None = None  # the negation of what the text calls "the claim"
    directions: dict[Term, Direction] = field(default_factory=dict)  # keyed by negation
    blocks: list[Block] = field(default_factory=list)
    depth: int = 0

    def create_child(self, *, keep_goal: bool) -> "Scope":
        negated_goals, current = (set(self.negated_goals), self.current_negated_goal) if keep_goal else (set(), None)
        return Scope(
            self.notation, self.known.new_child(), negated_goals, current, dict(self.directions), depth=self.depth + 1
        )

    def add_formula(self, formula: Term, reason: Reason) -> None:
        for part in t.list_conjuncts(formula):
            self.known.setdefault(part, KnownFormula(self, reason))

    def add_displayed_formula(self, formula: Term, label: Label, kind: ReasonKind = "plain") -> None:
        """Add `formula`, which is already displayed with `label`."""
        if formula.op == "and":
            self.add_formula(formula, Reason("plain", (label,)))
        else:
            self.known[formula] = KnownFormula(self, Reason(kind, (label,)), label)

    def assume_formula(self, formula: Term, *words: Span, lead: str = "") -> None:
        """State `formula` as an assumption of the rest of this scope."""
        box, label = self.notation(formula), Label()
        if box.size <= MAX_INLINE_SYMBOLS:
            self.blocks.append(make_paragraph(*words, " " * bool(words), box, ".", lead=lead))
            self.add_formula(formula, Reason("plain", (box,)))
        else:
            self.blocks += [make_paragraph(*words, lead=lead), Display(box, label)]
            self.add_displayed_formula(formula, label)

    def add_negated_goal(self, formula: Term) -> None:
        """Add the negation of the goal. It is displayed only if the proof is indirect."""
        for part in t.list_conjuncts(formula):
            self.known[part] = KnownFormula(self, Reason("denial", ()))
            self.negated_goals.add(part)

    def set_goal(self, negated_goal: Term) -> None:
        """Set the goal from `negated_goal`. For an implication, assume its premises."""
        *premises, self.current_negated_goal = (
            negated_goal.args if negated_goal.op == "and" and negated_goal.args else [negated_goal]
        )
        for premise in premises:
            self.assume_formula(premise, "Assume")
        self.add_negated_goal(self.current_negated_goal)

    def add_abbreviation(self, equation: Term) -> None:
        """Keep printing the name on the left of `equation` where the proof substitutes a long term for it."""
        name, term = equation.args
        if name.sort != t.INT and self.notation(term).size > MAX_INLINE_SYMBOLS // 2:
            self.blocks.append(
                make_paragraph(
                    "From here on, ",
                    self.notation(name),
                    " is short for the right side of ",
                    self.cite_formula(equation),
                    ".",
                )
            )
            self.notation = self.notation.with_abbreviation(
                Abbreviation(name.data.name, (), simplify_term(term), False)
            )

    def get_reason(self, formula: Term) -> Reason:
        """Return the reason to cite for a consequence of `formula`: its label, if it has or needs one."""
        known = self.known[formula]
        if known.reason.kind == "denial":
            return Reason("notable", (formula,))
        return replace(known.reason, words=(formula,), dependencies=()) if known.label else known.reason

    def get_kind(self, formula: Term) -> ReasonKind:
        numeric = formula.op in t.NEGATED_RELATIONS and all(simplify_term(side).op == "num" for side in formula.args)
        return "plain" if numeric and formula not in self.negated_goals else self.known[formula].reason.kind

    def is_inline(self, formula: Term) -> bool:
        return self.get_kind(formula) in ROUTINE_KINDS and self.notation(formula).size <= MAX_INLINE_SYMBOLS

    def collect_notable_premises(self, proof: s.Proof) -> list[Term]:
        """Return the premises of the routine `proof` that the text must cite."""
        used = [f for f in collect_premises(proof) if f in self.known and self.get_kind(f) in ("notable", "denial")]
        self.mark_directions_needed(used)
        return used

    def mark_directions_needed(self, formulas: Iterable[Term]) -> None:
        for formula in formulas:
            self.directions.get(formula, Direction()).is_needed = True

    def cite_formula(self, formula: Term) -> Span:
        """Return the label of `formula`, or the formula itself if it is short and routine."""
        if self.is_inline(formula):
            return self.notation(formula)
        label = self.display_formula(formula)
        label.is_cited = True
        return label

    def display_formula(self, formula: Term) -> Label:
        """Display `formula` unless it is already displayed, and return its label."""
        known = self.known[formula]
        if known.label is None:
            scope, reason, known.label = known.scope, known.reason, Label()
            words = [scope.cite_formula(span) if isinstance(span, Term) else span for span in reason.words]
            dependencies = join_items([scope.cite_formula(other)] for other in reason.dependencies)
            for span in words:
                if isinstance(span, Label):
                    span.is_cited = True
            lead = make_paragraph("By ", *words, ", given " * bool(dependencies), *dependencies, ",")
            scope.blocks.append(lead if words else make_paragraph("Suppose, for a contradiction, that"))
            scope.blocks.append(Display(scope.notation(formula), known.label))
        return known.label
