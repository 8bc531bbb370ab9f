"""Builders of claim certificates, for tests of the kernel."""

from flint import fmpq

from dgproofs.kernel import terms as t
from dgproofs.kernel.claim_checker import check_claim
from dgproofs.kernel.errors import Rejected
from dgproofs.kernel.json_reader import create_document
from dgproofs.kernel.proofs import rules as s
from dgproofs.kernel.syntax.statement import read_statement
from dgproofs.search.serialization import ProofSerializer


def build_certificate(table, **parts):
    return create_document(
        "claim", **{"id": "c", "statement": table, "terms": [], "lemmas": [], "foundation": []} | parts
    )


def build_counterexample(table, dimension=0, **values):
    return build_certificate(table, counterexample={"dimension": dimension, "values": values})


def build_sequence(default, entries=None):
    return {"at": entries or {}, "else": default}


def evaluate_or_none(model, term):
    """Return the value of `term`, or None where it is undefined."""
    try:
        return model.evaluate_term(term)
    except Rejected:
        return None


def get_verdict(certificate):
    return check_claim(certificate).verdict


class CertificateBuilder:
    """A statement and a builder of its proofs. Calling it parses an expression, where `k` is an obtained integer."""

    def __init__(self, **table):
        self.table, self.statement = table, read_statement(table)

    def __call__(self, text, sort=None):
        return self.statement.parse_expression("a test", text, sort, {"k": t.make_variable(t.Symbol("k", t.INT))})

    def build_combination(self, *parts, divisors=()):
        """Return a `combine` step. A string is an inequality of weight 1; a pair is a formula and its multiplier."""
        return s.Combine(tuple(map(self._build_part, parts)), tuple(map(self, divisors)))

    def build_square(self, text, weight=1):
        return s.Product((), fmpq(weight), self(text))

    def _build_part(self, part):
        if not isinstance(part, str | tuple):
            return part
        formula, multiplier = (part, 1) if isinstance(part, str) else part
        if isinstance(multiplier, str):
            return s.Multiple(self(formula), self(multiplier))
        return s.Product((self(formula),), fmpq(multiplier))

    def build_certificate(self, *steps, defined=(), foundation=(), lemmas=(), **parts):
        encoder = ProofSerializer()
        proofs = {
            "defined": list(map(encoder.serialize_proof, defined)),
            "foundation": list(map(encoder.serialize_proof, foundation)),
        }
        return build_certificate(
            self.table, terms=encoder.rows, lemmas=list(lemmas), proof=encoder.serialize_proof(steps), **proofs, **parts
        )

    def build_lemma(self, id, *steps):
        encoder = ProofSerializer()
        return {"id": id, "statement": self.table, "terms": encoder.rows, "proof": encoder.serialize_proof(steps)}


def iter_entries(container, path=()):
    """Yield the path, the container and the key of each entry of nested lists and tables."""
    for key in list(container) if isinstance(container, dict) else range(len(container)):
        yield (*path, key), container, key
        if isinstance(container[key], dict | list):
            yield from iter_entries(container[key], (*path, key))
