"""Linear least squares on sparse matrices: blocked QR with a rank-revealing SVD, or LSMR for large ones."""

from typing import Any

import numpy as np
from scipy.sparse import diags_array
from scipy.sparse.linalg import lsmr, norm

from dgproofs.learners.vector_ops import Array

MAX_FACTORED_COLUMNS = 2000
MAX_FACTORIZATION_FLOPS = 10**11
_BLOCK_ROWS = 4096
_RANK_TOLERANCE = 8 * float(np.finfo(np.float64).eps)


def is_factorable(matrix: Any) -> bool:
    """Return whether `matrix` is small enough for a dense QR factorization."""
    row_count, column_count = matrix.shape
    return bool(column_count <= MAX_FACTORED_COLUMNS and row_count * column_count**2 <= MAX_FACTORIZATION_FLOPS)


def solve_least_squares(matrix: Any, right_side: Array, magnitudes: Array) -> Array:
    """Return a minimiser of |matrix·v − right_side|. See `orthonormalize_columns` for `magnitudes`."""
    if is_factorable(matrix):
        basis, coordinates = orthonormalize_columns(matrix, right_side, magnitudes)
        return basis @ coordinates
    scales = _compute_column_scales(matrix)
    iteration_limit = 1000 + 20 * min(matrix.shape)
    solution = lsmr(matrix @ diags_array(scales), right_side, atol=1e-13, btol=1e-13, conlim=0, maxiter=iteration_limit)
    return np.asarray(scales * solution[0])


def orthonormalize_columns(matrix: Any, right_side: Array, magnitudes: Array) -> tuple[Array, Array]:
    """Return W such that Q = matrix·W is an orthonormal basis of the column space, and Q'·right_side.

    `magnitudes` is each column's norm before centring over its norm after. Centring magnifies the rounding error of
    the data by that factor, and a direction whose singular value is below that error is in the null space.
    """
    scales = _compute_column_scales(matrix)
    triangle = np.empty((0, len(scales) + 1))
    for start in range(0, len(right_side), _BLOCK_ROWS):
        rows = slice(start, start + _BLOCK_ROWS)
        block = np.column_stack([matrix[rows].toarray() * scales, right_side[rows]])
        triangle = np.asarray(np.linalg.qr(np.vstack([triangle, block]), mode="r"))
    left, singular_values, right = np.linalg.svd(triangle[:, :-1], full_matrices=False)
    noise = np.linalg.norm(right * magnitudes, axis=1) + np.sqrt(len(scales)) * singular_values[0]
    kept = singular_values > _RANK_TOLERANCE * noise
    return scales[:, None] * right[kept].T / singular_values[kept], left[:, kept].T @ triangle[:, -1]


def _compute_column_scales(matrix: Any) -> Array:
    norms = norm(matrix, axis=0)
    return np.asarray(1 / np.where(norms > 0, norms, 1.0))
