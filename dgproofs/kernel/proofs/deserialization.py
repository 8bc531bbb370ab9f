"""Deserialize a certificate's terms and proof steps. This checks their structure, not their logic."""

import reprlib
from typing import Any

from flint import fmpq_mat

from dgproofs.kernel import terms as t
from dgproofs.kernel.errors import BadInput
from dgproofs.kernel.json_reader import parse_rational, require_index, require_list, require_table
from dgproofs.kernel.proofs import rules as s
from dgproofs.kernel.terms import Symbol, Term

MAX_PROOF_NESTING = 400

_SYMBOL_SORTS = (t.INT, t.REAL, t.VECTOR, t.FUNCTION, t.SET, t.OUTCOME)
_BOUND_SORTS = tuple(t.BOUND_VARIABLES.values())
_OPERATORS_WITH_DATA = ("num", "var", "apply", *t.BOUND_VARIABLES, *t.QUANTIFIERS)


def require_string(value: object, description: str) -> str:
    if not isinstance(value, str):
        raise BadInput(f"{description} must be a string, not {value!r:.40}")
    return value


def encode_term_head(term: Term) -> list[Any]:
    """Return the row of `term` without the references to its arguments."""
    if term.op == "var":
        name, sort, arity, arguments = term.data
        return ["apply", name, sort, arity, list(arguments)] if arguments else ["var", name, sort]
    if term.op == "num":
        return ["num", int(term.data) if term.data.q == 1 and term.data.height_bits() < 50 else str(term.data)]
    if term.op in t.BOUND_VARIABLES:
        return ["bound", term.data] if term.sort == t.INT else ["bound", term.data, term.sort]
    return [term.op, term.data] if term.op in t.QUANTIFIERS else [term.op]


def _is_argument_list(sorts: list[Any]) -> bool:
    return all(sort in t.VALUE_SORTS for sort in (sorts[:-1] if sorts[-1:] == [t.OUTCOME] else sorts))


def _describe_row(row: object) -> str:
    return f"{reprlib.repr(row):.80}"


class Decoder:
    """A table of terms, each built from earlier rows, and a decoder of proofs that refer to rows by index."""

    def __init__(self, rows: object) -> None:
        self._table: list[Term] = []
        for row in require_list(rows, "terms"):
            self._table.append(self._decode_term_row(row))

    def _decode_term_row(self, row: object) -> Term:
        match row:
            case [str(op), *args] if op not in _OPERATORS_WITH_DATA:
                return t.make_term(op, self.get_terms(args))
            case ["num", value]:
                return t.make_number(parse_rational(value))
            case ["bound", index]:
                return t.make_bound(require_index(index, t.MAX_DEPTH, "a bound variable"))
            case ["bound", index, str(sort)] if sort in _BOUND_SORTS:
                return t.make_bound(require_index(index, t.MAX_DEPTH, "a bound variable"), sort)
            case ["forall" | "exists" as op, str(sort), body]:
                return t.make_quantifier(op, sort, self.get_term(body))
            case ["apply", str(name), str(sort), arity, list(sorts), *args] if (
                sort in _SYMBOL_SORTS and name.isidentifier() and _is_argument_list(sorts)
            ):
                arity = require_index(arity, len(args) + 1, "the number of indices")
                return t.make_variable(Symbol(name, sort, arity, tuple(sorts)), *self.get_terms(args))
            case ["var", str(name), str(sort), *indices] if sort in _SYMBOL_SORTS and name.isidentifier():
                return t.make_variable(Symbol(name, sort, len(indices)), *self.get_terms(indices))
        raise BadInput(f"row {len(self._table)} of the terms is malformed: {_describe_row(row)}")

    def get_term(self, reference: object) -> Term:
        if type(reference) is int and 0 <= reference < len(self._table):
            return self._table[reference]
        return self._table[require_index(reference, len(self._table), "a reference to a term")]

    def get_terms(self, references: object) -> tuple[Term, ...]:
        return tuple([self.get_term(reference) for reference in require_list(references, "references to terms")])

    def decode_proof(self, rows: object, depth: int = 0) -> s.Proof:
        if depth > MAX_PROOF_NESTING:
            raise BadInput(f"the certificate is nested too deeply: the limit is {MAX_PROOF_NESTING} nested proofs")
        return tuple([self._decode_step(row, depth) for row in require_list(rows, "a proof")])

    def _decode_step(self, row: object, depth: int) -> s.Step:
        match row:
            case ["fact", str(name), terms]:
                return s.Fact(name, self.get_terms(terms))
            case ["lemma", str(name), dict(values)]:
                return s.Lemma(name, tuple((key, self.get_term(value)) for key, value in values.items()))
            case ["instance", premise, index]:
                return s.Instance(self.get_term(premise), self.get_term(index))
            case ["obtain", premise, str(name)] if name.isidentifier():
                return s.Obtain(self.get_term(premise), name)
            case ["define", str(name), [str(sort), *sorts], base, step] if name.isidentifier() and _is_argument_list(
                sorts
            ):
                return s.Define(Symbol(name, sort, 1, tuple(map(str, sorts))), self.get_term(base), self.get_term(step))
            case ["rewrite", equation, premise]:
                return s.Rewrite(self.get_term(equation), self.get_term(premise))
            case ["have", formula, proof]:
                return s.Have(self.get_term(formula), self.decode_proof(proof, depth + 1))
            case ["cases", premise, list(proofs)]:
                return s.Cases(
                    self.get_term(premise),
                    tuple([None if p is None else self.decode_proof(p, depth + 1) for p in proofs]),
                )
            case ["clash", premise]:
                return s.Clash(self.get_term(premise))
            case ["combine", list(parts), divisors]:
                return s.Combine(tuple(map(self._decode_part, parts)), self.get_terms(divisors))
        raise BadInput(f"a proof step has an unknown rule or the wrong number of entries: {_describe_row(row)}")

    def _decode_part(self, row: Any) -> s.Part:
        match row:
            case ["product", references, weight]:
                return s.Product(self.get_terms(references), parse_rational(weight))
            case ["square", references, weight, square]:
                return s.Product(self.get_terms(references), parse_rational(weight), self.get_term(square))
            case ["gram", references, list(basis), triangle, psd]:
                size = len(basis)
                rows = require_list(triangle, "a Gram matrix", size)
                rows = [list(map(parse_rational, require_list(r, "a Gram row", i + 1))) for i, r in enumerate(rows)]
                entries = [rows[max(i, j)][min(i, j)] for i in range(size) for j in range(size)]
                witness = require_table(psd, "a PSD witness", ("weights", "columns"))
                return s.Gram(self.get_terms(references), self.get_terms(basis), fmpq_mat(size, size, entries), witness)
            case ["multiple", references, multiplier]:
                return s.Multiple(self.get_term(references), self.get_term(multiplier))
        raise BadInput(f"combine: a part has an unknown kind or the wrong number of entries: {_describe_row(row)}")
