"""Null spaces of exact matrices, over the rationals and over the integers."""

from collections.abc import Sequence

from flint import fmpq, fmpq_mat, fmpz_mat


def compute_null_space(rows: Sequence[Sequence[int | fmpq]], width: int) -> dict[int, list[fmpq]]:
    """Return, for each free column, the solution of `rows` · x = 0 that is 1 there and 0 in the other free columns."""
    echelon, rank = fmpq_mat(len(rows), width, [entry for row in rows for entry in row]).rref()
    pivots = {next(j for j, entry in enumerate(row) if entry): row for row in echelon.tolist()[:rank]}
    return {
        free: [-pivots[j][free] if j in pivots else fmpq(int(j == free)) for j in range(width)]
        for free in range(width)
        if free not in pivots
    }


def compute_integer_kernel(rows: Sequence[Sequence[int | fmpq]], width: int) -> list[list[int]]:
    """Return an LLL-reduced basis of the integer vectors of length `width` that are orthogonal to `rows`."""
    echelon, rank = fmpq_mat(len(rows), width, [entry for row in rows for entry in row]).rref()
    integer_matrix = echelon.numer_denom()[0]
    # The penalty for leaving the kernel is so high that lattice reduction puts the kernel's own basis first.
    lattice = [
        [int(i == j) for i in range(width)] + [integer_matrix[i, j] << 64 for i in range(rank)] for j in range(width)
    ]
    return [list(map(int, row[:width])) for row in fmpz_mat(lattice).lll().tolist() if not any(row[width:])]
