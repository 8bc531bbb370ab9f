"""Factorizations that certify a rational matrix as positive semidefinite, in the format of `kernel.psd`."""

import math
from typing import Any

import numpy as np
from flint import fmpq, fmpq_mat

from dgproofs.kernel.errors import Rejected
from dgproofs.kernel.psd import require_psd

MAX_EXACT_DIMENSION = 64
"""Up to this dimension, exact elimination is fast enough to try."""


def find_psd_witness(matrix: fmpq_mat) -> dict[str, Any] | None:
    """Return a rounded Cholesky witness for `matrix` if one exists, else exact LDLᵀ factors; None if not PSD."""
    return compute_rounded_cholesky(matrix) or compute_exact_ldl(matrix)


def compute_rounded_cholesky(matrix: fmpq_mat) -> dict[str, Any] | None:
    """Return an integer Cholesky factor of `matrix` − λ_min/2 · I, or None if the kernel rejects it."""
    size = matrix.nrows()
    scale = max((abs(entry) for entry in matrix.entries()), default=fmpq(0))
    if scale == 0:
        return {"weights": [], "columns": []}
    scale = fmpq(2) ** (scale.p.bit_length() - scale.q.bit_length())
    floats = np.array([float(entry / scale) for entry in matrix.entries()]).reshape(size, size)
    margin = np.linalg.eigvalsh(floats)[0] / 2
    if margin < 1e-15 * size:
        return None
    factor = np.linalg.cholesky(floats - margin * np.eye(size))
    # Rounding changes each row sum of the residual by at most about size · |factor|₁ / 2^bits.
    bits = int(np.ceil(np.log2(2 * size * np.abs(factor).sum(axis=1).max() / margin)))
    columns = [[int(entry) for entry in np.rint(factor[k:, k] * 2.0**bits)] for k in range(size)]
    witness = {"weights": [str(scale / fmpq(4) ** bits)] * size, "columns": columns}
    try:
        require_psd(matrix, witness)
    except Rejected:
        return None
    return witness


def compute_exact_ldl(matrix: fmpq_mat) -> dict[str, Any] | None:
    """Return the exact LDLᵀ factors of `matrix`, or None if it is not PSD.

    This handles singular matrices, but the bit length of the entries grows quickly with the size.
    """
    rows = matrix.tolist()
    weights, columns = [], []
    while rows:
        pivot_row, *rows = rows
        pivot = pivot_row[0]
        if pivot < 0 or (pivot == 0 and any(entry != 0 for entry in pivot_row)):
            return None
        column = [entry / pivot for entry in pivot_row] if pivot > 0 else pivot_row
        if pivot > 0:
            weights.append(str(pivot))
            columns.append([str(entry) for entry in column])
        rows = [[entry - row[0] * c for entry, c in zip(row[1:], column[1:], strict=True)] for row in rows]
    return {"weights": weights, "columns": columns}


def find_multiprecision_psd_witness(matrix: fmpq_mat, digits: int | None) -> dict[str, Any] | None:
    """Find a witness for `matrix` with a least eigenvalue down to 10^−`digits` of its largest entry; with None, 0."""
    if all(2 * row[i] >= sum(map(abs, row)) for i, row in enumerate(matrix.tolist())):
        return {"weights": [], "columns": []}
    if factors := compute_rounded_cholesky(matrix):
        return factors
    if digits is None:
        return compute_exact_ldl(matrix) if matrix.nrows() <= MAX_EXACT_DIMENSION else None
    max_bits = math.ceil(digits * math.log2(10)) + 32
    return (_compute_fixed_point_cholesky(matrix, 192) if max_bits > 400 else None) or _compute_fixed_point_cholesky(
        matrix, max_bits
    )


def _compute_fixed_point_cholesky(matrix: fmpq_mat, bits: int) -> dict[str, Any] | None:
    """Factor `matrix`, scaled to integers of 2·`bits` bits, minus a margin on the diagonal.

    Each division leaves a remainder below its pivot, which is below 2^(bits+1). So the margin makes the residual
    diagonally dominant.
    """
    dimension, entries = matrix.nrows(), matrix.entries()
    largest = max(map(abs, entries))
    unit = fmpq(2) ** (largest.p.bit_length() - largest.q.bit_length() - 2 * bits)
    scaled = np.array([int((entry / unit).floor()) for entry in entries], dtype=object).reshape(dimension, dimension)
    factor = np.zeros((dimension, dimension), dtype=object)
    for j in range(dimension):
        residual = scaled[j:, j] - factor[j:, :j].dot(factor[j, :j])
        squared_pivot = residual[0] - (dimension << (bits + 2))
        if squared_pivot <= 0:
            return None
        factor[j, j] = math.isqrt(squared_pivot)
        factor[j + 1 :, j] = residual[1:] // factor[j, j]
    columns = [[str(fmpq(entry)) for entry in factor[j:, j]] for j in range(dimension)]
    return {"weights": [str(unit)] * dimension, "columns": columns}
