"""Decompose the multiplier of a combination's part into weighted squares."""

from collections.abc import Iterator, Sequence
from math import lcm

from flint import fmpq, fmpq_mat

from dgproofs.kernel import terms as t
from dgproofs.kernel.json_reader import parse_rational
from dgproofs.kernel.proofs.rules import Gram, Product
from dgproofs.kernel.terms import Term


def iter_weighted_squares(part: Gram | Product) -> Iterator[tuple[fmpq, Term]]:
    """Yield pairs (weight, root), with weight > 0, such that the multiplier of `part` is Σ weight · root²."""
    if isinstance(part, Gram):
        yield from _decompose_gram_matrix(part)
    elif part.weight and part.square is not None:
        yield part.weight, part.square


def _decompose_gram_matrix(gram: Gram) -> Iterator[tuple[fmpq, Term]]:
    """Yield the squares of the PSD witness's columns, then those of the diagonally dominant residual."""
    size, residual = len(gram.basis), gram.matrix
    for raw_weight, entries in zip(gram.psd["weights"], gram.psd["columns"], strict=True):
        weight, column = (
            parse_rational(raw_weight),
            [fmpq(0)] * (size - len(entries)) + list(map(parse_rational, entries)),
        )
        transposed = fmpq_mat([column])
        residual = residual - transposed.transpose() * transposed * weight
        yield from _build_square(weight, column, gram.basis)
    for i, row in enumerate(residual.tolist()):
        yield from _build_square(2 * row[i] - sum(map(abs, row)), [fmpq(1)], gram.basis[i : i + 1])
        for j, entry in enumerate(row[:i]):
            signs = [fmpq(1), fmpq(1 if entry > 0 else -1)]
            yield from _build_square(abs(entry), signs, [gram.basis[i], gram.basis[j]])


def _build_square(weight: fmpq, column: Sequence[fmpq], basis: Sequence[Term]) -> Iterator[tuple[fmpq, Term]]:
    """Yield weight · (column · basis)², unless it is zero. Integer coefficients save the checker a gcd per product."""
    scale = lcm(*[int(entry.q) for entry in column])
    addends = [
        b if c * scale == 1 else t.make_product(t.make_number(c * scale), b)
        for c, b in zip(column, basis, strict=True)
        if c
    ]
    if weight and addends:
        yield weight / scale**2, t.make_sum(*addends)
