"""Serialization of proofs to the certificate's JSON format."""

from typing import Any

from flint import fmpq

from dgproofs.kernel.proofs import rules as s
from dgproofs.kernel.proofs.deserialization import encode_term_head
from dgproofs.kernel.terms import Term


def _serialize_rational(value: fmpq) -> int | str:
    return int(value) if value.q == 1 and value.height_bits() < 50 else str(value)


class ProofSerializer:
    """Serializes proofs, and collects in `rows` the term table that they index."""

    def __init__(self) -> None:
        self.rows: list[list[Any]] = []
        self._row_indices: dict[Term, int] = {}

    def serialize_term(self, term: Term) -> int:
        if term not in self._row_indices:
            self.rows.append([*encode_term_head(term), *self.serialize_terms(term.args)])
            self._row_indices[term] = len(self.rows) - 1
        return self._row_indices[term]

    def serialize_terms(self, terms: tuple[Term, ...]) -> list[int]:
        return [self.serialize_term(term) for term in terms]

    def serialize_proof(self, proof: s.Proof) -> list[list[Any]]:
        return [self._serialize_step(step) for step in proof]

    def _serialize_step(self, step: s.Step) -> list[Any]:
        match step:
            case s.Fact():
                return ["fact", step.name, self.serialize_terms(step.terms)]
            case s.Lemma():
                return ["lemma", step.id, {name: self.serialize_term(value) for name, value in step.values}]
            case s.Instance():
                return ["instance", self.serialize_term(step.premise), self.serialize_term(step.index)]
            case s.Obtain():
                return ["obtain", self.serialize_term(step.premise), step.name]
            case s.Define():
                sorts = [step.symbol.sort, *step.symbol.arguments]
                return ["define", step.symbol.name, sorts, *self.serialize_terms((step.base, step.step))]
            case s.Rewrite():
                return ["rewrite", self.serialize_term(step.equation), self.serialize_term(step.premise)]
            case s.Have():
                return ["have", self.serialize_term(step.formula), self.serialize_proof(step.proof)]
            case s.Cases():
                return [
                    "cases",
                    self.serialize_term(step.premise),
                    [None if p is None else self.serialize_proof(p) for p in step.proofs],
                ]
            case s.Clash():
                return ["clash", self.serialize_term(step.premise)]
            case s.Combine():
                return [
                    "combine",
                    [self._serialize_part(part) for part in step.parts],
                    self.serialize_terms(step.divisors),
                ]

    def _serialize_part(self, part: s.Part) -> list[Any]:
        if isinstance(part, s.Multiple):
            return ["multiple", self.serialize_term(part.premise), self.serialize_term(part.multiplier)]
        if isinstance(part, s.Gram):
            triangle = [list(map(_serialize_rational, row[: i + 1])) for i, row in enumerate(part.matrix.tolist())]
            return ["gram", self.serialize_terms(part.premises), self.serialize_terms(part.basis), triangle, part.psd]
        if part.square is None:
            return ["product", self.serialize_terms(part.premises), _serialize_rational(part.weight)]
        return [
            "square",
            self.serialize_terms(part.premises),
            _serialize_rational(part.weight),
            self.serialize_term(part.square),
        ]
