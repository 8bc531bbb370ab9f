"""Elaborate checked claims into theorems, with the lemmas and declarations that they share."""

import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from dgproofs.exporters.elaboration.context import ProofContext
from dgproofs.exporters.elaboration.declarations import DeclarationTable
from dgproofs.exporters.elaboration.derivatives import build_derivative_proposition
from dgproofs.exporters.elaboration.models.refutation import elaborate_refutation
from dgproofs.exporters.elaboration.proofs import LemmaReference, ProofElaborator, build_lemma_clause
from dgproofs.exporters.elaboration.sorts import STRUCTURE_TYPES, has_space, list_structures
from dgproofs.exporters.ir import (
    PROBABILITY,
    SPACE,
    Binder,
    Binding,
    Expression,
    Negation,
    Proposition,
    Variable,
    make_lambda,
    make_let,
)
from dgproofs.exporters.library import Constant
from dgproofs.kernel import terms as t
from dgproofs.kernel.claim_checker import CheckedClaim, ProvedLemma
from dgproofs.kernel.proofs import rules as s
from dgproofs.kernel.syntax.statement import Statement
from dgproofs.kernel.terms import Term


@dataclass(frozen=True)
class Goal:
    """A proposition with its evidence: a refutation of its negation, or else a witness against it."""

    kind: (
        str  # "proved", "refuted", "upper" or "lower"; for a side goal, "defined", "causal", "derivative" or "example"
    )
    proposition: Proposition
    proof: s.Proof = ()
    witness: dict[str, Any] | None = None


@dataclass(frozen=True)
class ElaboratedTheorem:
    kind: str  # that of its Goal
    statement: Proposition | Negation
    proof: Expression


@dataclass(frozen=True)
class ElaboratedLemma:
    claim_id: str
    variable: Variable
    statement: Proposition
    proof: Expression


class TheoremElaborator:
    """Elaborates the claims of one file. `lemmas` holds each distinct cited lemma once, in dependency order."""

    def __init__(self) -> None:
        self.declarations = DeclarationTable()
        self.lemmas: dict[str, ElaboratedLemma] = {}  # by serialized statement

    def elaborate_goal(self, goal: Goal, lemmas: Sequence[tuple[str, ProvedLemma]]) -> ElaboratedTheorem:
        """Elaborate the theorem of `goal`, whose proof may cite `lemmas` by id."""
        if goal.witness is not None:
            return ElaboratedTheorem(
                goal.kind, *elaborate_refutation(self.declarations, goal.proposition, goal.witness)
            )
        proposition = goal.proposition
        references: dict[str, LemmaReference] = {}
        if goal.kind == "derivative":
            context = ProofContext(ProofElaborator(self.declarations, proposition.statement, {}))
            proposition = build_derivative_proposition(context, proposition.statement, proposition.goal)
        for claim_id, lemma in lemmas:
            references[claim_id] = self._add_lemma(claim_id, lemma, references)
        return ElaboratedTheorem(goal.kind, *self._elaborate_proof(proposition, goal.proof, references))

    def _add_lemma(self, claim_id: str, lemma: ProvedLemma, references: Mapping[str, LemmaReference]) -> LemmaReference:
        key = json.dumps(lemma.statement.table)
        if key not in self.lemmas:
            proposition = Proposition(lemma.statement, (), build_lemma_clause(lemma.statement), has_space=True)
            variable = Variable("lemma", len(self.lemmas) + 1)
            self.lemmas[key] = ElaboratedLemma(
                claim_id, variable, *self._elaborate_proof(proposition, lemma.proof, references)
            )
        return LemmaReference(lemma.statement, self.lemmas[key].variable, self.lemmas[key].statement.structures)

    def _elaborate_proof(
        self, proposition: Proposition, proof: s.Proof, references: Mapping[str, LemmaReference]
    ) -> tuple[Proposition, Expression]:
        elaborator = ProofElaborator(self.declarations, proposition.statement, references)
        body = elaborator.elaborate_theorem(proposition.hypotheses, proposition.goal, proof)
        structures = list_structures(proposition.statement, elaborator.used_structures)
        is_spatial = proposition.has_space or any(structure != PROBABILITY for structure in structures)
        proposition = replace(proposition, has_space=is_spatial, structures=structures)
        body = make_lambda([Binder(structure, STRUCTURE_TYPES[structure]) for structure in structures], body)
        if proposition.has_space:
            return proposition, make_lambda([Binder(SPACE, Constant.SPACE_TYPE)], body)
        return proposition, make_let([Binding(SPACE, Constant.ORIGIN)], body)


def _build_proposition(statement: Statement, goal: Term, hypothesis_count: int | None = None) -> Proposition:
    return Proposition(
        statement,
        tuple(statement.hypotheses[:hypothesis_count]),
        goal,
        has_space(statement),
        list_structures(statement),
    )


def iter_verdict_goals(checked: CheckedClaim) -> Iterator[Goal]:
    """Yield the goal of the verdict of `checked`, or one for each bound on its objective."""
    statement, goal, objective = checked.statement, checked.statement.goal, checked.statement.objective
    if statement.minimized is not None:
        for kind, part in (("upper", checked.at_upper), ("lower", checked.at_lower)):
            yield from (replace(part_goal, kind=kind) for part_goal in (iter_verdict_goals(part) if part else ()))
        return
    if goal is not None:
        counterexample = checked.witness if checked.verdict == "refuted" else None
        yield Goal(checked.verdict, _build_proposition(statement, goal), checked.proof, counterexample)
    if objective is not None and checked.proof:
        bound = t.FALSE if checked.upper is None else t.make_node("<=", objective, t.make_number(checked.upper))
        yield Goal("upper", _build_proposition(statement, bound), checked.proof)
    if objective is not None and checked.lower is not None:
        bound = t.make_node("<", objective, t.make_number(checked.lower))
        yield Goal("lower", _build_proposition(statement, bound), witness=checked.witness)


def iter_side_goals(checked: CheckedClaim) -> Iterator[Goal]:
    """Yield the goals that show that the statement is meaningful: its obligations, derivatives and example."""
    checked = checked.at_upper or checked
    statement = checked.statement
    for kind, obligations, proofs in (
        ("causal", statement.foundation, checked.foundation_proofs),
        ("defined", statement.definedness, checked.definedness_proofs),
    ):
        groups: dict[int, dict[Term, s.Proof]] = {}
        for obligation, proof in zip(obligations if proofs else (), proofs, strict=True):
            groups.setdefault(obligation.hypothesis_count, {})[obligation.formula] = proof
        for hypothesis_count, group in groups.items():
            conjunction, refutations = t.make_conjunction(*group), tuple(group.values())
            proof = (s.Cases(t.negate_formula(conjunction), refutations),) if len(group) > 1 else refutations[0]
            yield Goal(kind, _build_proposition(statement, conjunction, hypothesis_count), proof)
    for node in [] if statement.minimized else list(statement.parser.derivatives):
        yield Goal("derivative", _build_proposition(statement, node, 0))
    if checked.verdict == "proved" and checked.witness is not None:
        yield Goal("example", _build_proposition(statement, t.FALSE), witness=checked.witness)
