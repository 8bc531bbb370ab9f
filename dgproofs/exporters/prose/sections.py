"""Assemble the sections of the article on one claim or finding."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from dgproofs.claims.results import ClaimResult, FindingResult
from dgproofs.exporters.formulas.abbreviations import (
    Abbreviation,
    collect_abbreviations,
    collect_conditional_definitions,
)
from dgproofs.exporters.formulas.layout import Notation
from dgproofs.exporters.prose.document_model import (
    Article,
    Block,
    Id,
    Items,
    Label,
    Section,
    Span,
    assign_label_numbers,
    join_items,
    make_paragraph,
)
from dgproofs.exporters.prose.justifications import get_fact_description
from dgproofs.exporters.prose.proof_text import build_proof_blocks
from dgproofs.exporters.prose.statement import build_statement_blocks
from dgproofs.exporters.prose.witness import WitnessTypesetter, build_failure_blocks, build_value_blocks
from dgproofs.kernel.claim_checker import CheckedClaim
from dgproofs.kernel.proofs.axioms import INTERPOLATION_THEOREM
from dgproofs.kernel.syntax.statement import Statement
from dgproofs.kernel.terms import Term

# Each pair is (max_symbols in one formula, max_digits in an exact number).
STATEMENT_LIMITS, WITNESS_LIMITS, PROOF_LIMITS = (4000, 1000), (400, 40), (400, 14)


@dataclass(frozen=True)
class ClaimDescription:
    """A claim's result, and the findings that it backs."""

    result: ClaimResult
    findings: Sequence[FindingResult] = ()

    @cached_property
    def statement(self) -> Statement:
        return self.result.checked.statement if self.result.checked else self.result.claim.statement

    @cached_property
    def _abbreviations(self) -> list[Abbreviation]:
        return collect_abbreviations(self.statement)

    def _get_abbreviations(self, statement: Statement) -> list[Abbreviation]:
        """Return the abbreviations of `statement`: the claim's own, or that of an endpoint of `minimize`."""
        return self._abbreviations if statement is self.statement else collect_abbreviations(statement)

    @cached_property
    def witness_typesetter(self) -> WitnessTypesetter:
        statement = self.result.witness_statement
        notation = Notation(statement, self._get_abbreviations(statement), *WITNESS_LIMITS)
        return WitnessTypesetter(notation, self.result.witness_view)

    @cached_property
    def article(self) -> Article:
        result, checked = self.result, self.result.checked
        statement_part, labels = build_statement_blocks(
            Notation(self.statement, self._abbreviations, *STATEMENT_LIMITS)
        )
        sections: dict[str, list[Block]] = {
            "Result": [make_paragraph(line) for line in result.format_details()],
            "Context": self._build_context_blocks(),
            "Statement": statement_part,
        }
        if checked is not None:
            sections["Rests on"] = _build_dependency_blocks(checked)
            proof = self._build_proof_blocks(checked, labels)
            assign_label_numbers([*statement_part, *proof])
            sections["Contradiction in the assumptions" if checked.vacuous else "Proof"] = proof
            sections |= self._build_witness_sections(checked)
        nonempty_sections = tuple(Section(heading, tuple(blocks)) for heading, blocks in sections.items() if blocks)
        return Article(
            result.id, result.claim.title, "vacuous" if result.vacuous else result.verdict, nonempty_sections
        )

    def _build_proof_blocks(self, checked: CheckedClaim, labels: dict[Term, Label]) -> list[Block]:
        proved = checked.at_upper or checked
        statement, lets = proved.statement, self._get_abbreviations(proved.statement)
        blocks: list[Block] = []
        if checked.at_upper is not None:
            blocks, labels = build_statement_blocks(Notation(statement, lets, *STATEMENT_LIMITS))
        notation = Notation(statement, [*lets, *collect_conditional_definitions(statement)], *PROOF_LIMITS)
        return blocks + build_proof_blocks(proved, notation, labels) if proved.proof else []

    def _build_context_blocks(self) -> list[Block]:
        blocks: list[Block] = [make_paragraph(f"Source: {self.result.claim.source}")] * bool(self.result.claim.source)
        for result in self.findings:
            title = f"{result.finding.title}, " * bool(result.finding.title)
            prefix = "In general, it backs " if self.result.claim.overrides else "It backs "
            blocks.append(make_paragraph(prefix, Id(result.id), f" ({title}{result.status}). ", _get_summary(result)))
        return blocks

    def _build_witness_sections(self, checked: CheckedClaim) -> dict[str, list[Block]]:
        if checked.at_lower is not None:
            (blocks,) = self._build_witness_sections(checked.at_lower).values()
            return {f"Counterexample at {checked.statement.table['minimize']} = {checked.lower}": blocks}
        goal, objective = checked.statement.goal, checked.statement.objective
        if checked.witness is None:
            return {}
        values = build_value_blocks(self.witness_typesetter)
        if objective is not None:
            objective_paragraph = make_paragraph(
                "Every assumption holds there, and ", self.witness_typesetter.typeset_evaluation(objective), "."
            )
            return {"Worst case found": [*values, objective_paragraph]}
        if goal is not None and checked.verdict == "refuted":
            return {"Counterexample": [*values, *build_failure_blocks(self.witness_typesetter)]}
        return {"Example of the assumptions": values if checked.statement.table.get("assume") else []}


def build_finding_article(result: FindingResult) -> Article:
    finding = result.finding
    notes: list[list[Span]] = [
        [_get_summary(result)],
        [f"Source: {finding.source}" * bool(finding.source)],
        [f"Left to prose: {finding.informal}" * bool(finding.informal)],
        ["It is someone else's result, and is not proved here." * (finding.status == "cited")],
        ["The printed proof of ", *join_items([Id(id)] for id in finding.breaks), " uses it."] * bool(finding.breaks),
    ]
    claims = [
        (Id(claim.id), f": {claim.verdict}", f". {claim.claim.title}" * bool(claim.claim.title))
        for claim in result.claims
    ]
    sections = [Section("Finding", tuple(make_paragraph(*spans) for spans in notes if any(spans)))]
    sections += [Section("Claims", (Items(tuple(claims)),))] * bool(claims)
    return Article(result.id, finding.title, result.status, tuple(sections))


def _get_summary(result: FindingResult) -> str:
    """Return the finding's summary if this run supports it, else the reason why it does not."""
    return result.finding.summary if result.ok else f"This run does not support it ({result.problem})."


def _build_dependency_blocks(checked: CheckedClaim) -> list[Block]:
    if not checked.assumes and not checked.cites:
        return [make_paragraph("Exact arithmetic and logic alone: no named fact.")]
    blocks: list[Block] = []
    if checked.cites:
        lemmas = join_items([Id(id)] for id, _ in checked.lemmas if id in checked.cites)
        blocks.append(
            make_paragraph(f"The lemma{'s' * (len(checked.cites) > 1)} ", *lemmas, ", proved inside the certificate.")
        )
    if checked.assumes:
        qualifier = ", here or in a lemma" * (bool(checked.cites) and checked.assumes != (INTERPOLATION_THEOREM,))
        blocks.append(make_paragraph(f"These named facts, taken without proof{qualifier}:"))
        blocks.append(Items(tuple((f"{name}: {get_fact_description(name)}",) for name in checked.assumes)))
    return blocks
