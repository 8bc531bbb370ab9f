"""Assemble a Coq file: the vocabulary, the library lemmas, the certificates' declarations, and the theorems."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from textwrap import shorten

from dgproofs.exporters.coq import prelude
from dgproofs.exporters.coq.statement_printer import format_negation, format_proposition
from dgproofs.exporters.coq.syntax import escape_identifier, format_comment
from dgproofs.exporters.coq.term_printer import format_declaration, format_expression, format_variable
from dgproofs.exporters.elaboration.theorems import (
    ElaboratedLemma,
    ElaboratedTheorem,
    Goal,
    TheoremElaborator,
    iter_side_goals,
    iter_verdict_goals,
)
from dgproofs.exporters.errors import UnsupportedExport
from dgproofs.exporters.ir import PROXIMAL, Expression, Negation, Proposition
from dgproofs.io.output import OutputKind
from dgproofs.kernel.claim_checker import CheckedClaim
from dgproofs.kernel.errors import BadInput, Rejected

COQ_OUTPUT = OutputKind("a Coq export", rb"\(\* Written by dgproofs")

_HEADER = format_comment(
    "Written by dgproofs for Coq 8.16 and its standard library. Compile it with coqc.",
    "To know what it proves, read the first section, which defines the terms that the statements use, and the "
    "statement of each Theorem in the last. Coq checks the rest, but not that a statement matches its claim: "
    "that depends on the dgproofs parser. Naturals are non-negative elements of Z, and IZR casts one to a real. "
    "A defined sequence is any sequence that satisfies its recurrence.",
)
_FINITE_NOTE = (
    "FINITE STATEMENT: the witness gives a function only by samples. This theorem says that the samples satisfy the "
    "interpolation conditions, and that any function of the class that interpolates them refutes the statement. That "
    "such a function exists is the interpolation theorem, which is not proved here."
)
_PROXIMAL_NOTE = "It assumes that convex functions on Euclidean space have proximal maps, which is not proved here."
_KIND_NOTES = {
    "proved": "",
    "refuted": "It is false. The proof applies it to the counterexample.",
    "upper": "The upper bound on its supremum.",
    "lower": "The lower bound on its supremum. The proof gives values at which the objective reaches it.",
    "defined": "Its terms are defined: each condition follows from the hypotheses that precede its term.",
    "causal": "Its definitions are well-founded, and read no sequence at a later index.",
    "derivative": "The expansion of a diff(term, x), as the other theorems write it, is the derivative.",
    "example": "Its hypotheses are consistent. The proof gives values that satisfy them.",
}
_MAX_WITNESS_NOTE_LENGTH = 1000


@dataclass(frozen=True)
class Theorem:
    name: str
    claim: str  # the claim's id
    kind: str  # a key of _KIND_NOTES
    finite: bool = False  # whether it is the finite statement about interpolation data

    def to_json(self) -> dict[str, str | bool]:
        return {"name": self.name, "claim": self.claim, "kind": self.kind, "finite": self.finite}


class CoqFile:
    """Collects the theorems of checked claims. They share one prelude, and each distinct lemma is proved once."""

    def __init__(self) -> None:
        self.theorems: list[Theorem] = []
        self.side_theorems: list[Theorem] = []
        self.omissions: list[str] = []  # a line for each side theorem that cannot be exported
        self._elaborator = TheoremElaborator()
        self._theorem_names: set[str] = set()
        self._lemma_texts: list[str] = []
        self._theorem_texts: list[str] = []

    def add_claim(self, checked: CheckedClaim, title: str = "", source: str = "", witness: Sequence[str] = ()) -> None:
        """Add the theorems that `checked` establishes, or raise UnsupportedExport at the first that fails.

        `title`, `source` and the equations `witness` appear in their comments. A side theorem that cannot be
        exported is recorded in `omissions`.
        """
        heading = f"Claim {checked.id}{title and ': '}{title}", source and f"Source: {source}"
        for goal in iter_verdict_goals(checked):
            theorem, text = self._format_goal(checked, goal)
            notes = *heading, *_iter_notes(checked, theorem.kind, witness)
            self.theorems.append(self._add_theorem(checked.id, theorem, text, notes))
        for goal in iter_side_goals(checked):
            try:
                theorem, text = self._format_goal(checked, goal)
            except UnsupportedExport as error:
                self.omissions.append(f"{checked.id}: the side theorem `{goal.kind}` is omitted: {error}")
                self._theorem_texts.append(format_comment(f"Claim {self.omissions[-1]}."))
            else:
                notes = (f"Claim {checked.id}. {_KIND_NOTES[goal.kind]}",)
                self.side_theorems.append(self._add_theorem(checked.id, theorem, text, notes))

    def _format_goal(self, checked: CheckedClaim, goal: Goal) -> tuple[ElaboratedTheorem, str]:
        """Elaborate `goal`, add the lemmas that it cites, and return its theorem with its statement and proof."""
        lemma_count = len(self._elaborator.lemmas)
        try:
            theorem = self._elaborator.elaborate_goal(goal, checked.lemmas)
            text = _format_theorem_body(theorem.statement, theorem.proof)
            self._lemma_texts += [_format_lemma(lemma) for lemma in [*self._elaborator.lemmas.values()][lemma_count:]]
        except RecursionError:
            raise UnsupportedExport("its terms or its proof exceed the recursion limit") from None
        except (BadInput, Rejected) as error:  # the export can exceed a limit of the kernel that the certificate met
            raise UnsupportedExport(str(error)) from None
        finally:
            while len(self._elaborator.lemmas) > len(self._lemma_texts):  # those of a goal that failed
                self._elaborator.lemmas.popitem()
        return theorem, text

    def _add_theorem(self, claim_id: str, theorem: ElaboratedTheorem, text: str, notes: Sequence[str]) -> Theorem:
        suffix = "" if theorem.kind == "proved" else f"_{theorem.kind}"
        name = escape_identifier(f"claim_{claim_id[:60]}{suffix}", self._theorem_names)
        is_finite = isinstance(theorem.statement, Negation) and bool(theorem.statement.sampled_functions)
        self._theorem_names.add(name)
        assumes_prox = isinstance(theorem.statement, Negation) and PROXIMAL in theorem.statement.proposition.structures
        comment = format_comment(*notes, _FINITE_NOTE * is_finite, _PROXIMAL_NOTE * assumes_prox)
        self._theorem_texts.append(f"{comment}Theorem {name} :\n{text}")
        return Theorem(name, claim_id, theorem.kind, is_finite)

    def format_file(self) -> str:
        """Return the text of the file, which ends by printing the axioms that its theorems depend on."""
        names = [theorem.name for theorem in (*self.theorems, *self.side_theorems)]
        footer = f"Print Assumptions {names[0]}.\n"
        if len(names) > 1:
            conjunction = "".join(f"(conj {name}\n  " for name in names[:-1]) + names[-1] + ")" * (len(names) - 1)
            footer = f"Definition all_theorems :=\n  {conjunction}.\nPrint Assumptions all_theorems.\n"
        commands = map(format_declaration, self._elaborator.declarations.declarations)
        declarations = "\n".join(["Open Scope Z_scope.", *commands, "Close Scope Z_scope.\n"])
        blocks = prelude.select_blocks("\n".join([declarations, *self._lemma_texts, *self._theorem_texts]))
        sections = {
            "Vocabulary": [block.text for block in blocks if block.is_vocabulary],
            "General lemmas": [block.text for block in blocks if not block.is_vocabulary],
            "The certificate's arithmetic and lemmas": [declarations, *self._lemma_texts],
            "Theorems": [*self._theorem_texts, footer],
        }
        body = [text for title, texts in sections.items() for text in (f"(** * {title} *)\n", *texts)]
        return "\n".join([_HEADER, prelude.PREAMBLE, *body])


def _format_theorem_body(statement: Proposition | Negation, proof: Expression) -> str:
    text = format_negation(statement) if isinstance(statement, Negation) else format_proposition(statement)
    return f"{text}.\nProof.\nexact {format_expression(proof)}%Z.\nQed.\n"


def _format_lemma(lemma: ElaboratedLemma) -> str:
    comment = format_comment(f"Claim {lemma.claim_id}: a hypothesis fails, or the goal holds.")
    return f"{comment}Lemma {format_variable(lemma.variable)} :\n{_format_theorem_body(lemma.statement, lemma.proof)}"


def _iter_notes(checked: CheckedClaim, kind: str, witness: Sequence[str]) -> Iterator[str]:
    if settings := checked.statement.table.get("set"):
        yield f"With {', '.join(f'{name} = {value}' for name, value in settings.items())}."
    if minimized := checked.statement.minimized:
        value, verdict = (checked.upper, "true") if kind == "upper" else (checked.lower, "false")
        yield f"It is {verdict} with {minimized.name} = {value}."
    else:
        yield "VACUOUS: the hypotheses contradict each other." if checked.vacuous else _KIND_NOTES[kind]
    if witness and kind in ("refuted", "lower"):
        yield f"The witness: {shorten('; '.join(witness), _MAX_WITNESS_NOTE_LENGTH, placeholder=' ...')}"
