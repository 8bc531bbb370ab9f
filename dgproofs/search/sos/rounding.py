"""Rounding of positive definite floating-point matrices to an exact identity, with as few bits as possible."""

import numpy as np
from flint import fmpq, fmpq_mat
from scipy import sparse
from scipy.linalg import qr

from dgproofs.algebra.psd_factorization import compute_rounded_cholesky
from dgproofs.kernel.polynomials import Poly, combine_linearly
from dgproofs.numerics.deadline import Deadline
from dgproofs.search.sos.problem import SosIdentity
from dgproofs.search.sos.sdp_assembly import Floats, PsdCone, SosProgram
from dgproofs.search.sos.sdp_solver import SosSolution

EXTRA_BITS = (-1, 1, 3, 6, 12, 20)  # beyond those that resolve the margin
MAX_NORMALIZED_WEIGHT_BITS = 12  # a goal weight with fewer bits is normalized to 1

Entry = tuple[int, int, int]  # a cone, a row and a column


def round_solution(program: SosProgram, solution: SosSolution, deadline: Deadline) -> SosIdentity | None:
    """Round every entry of `solution`, then correct one entry per coefficient exactly so that the sum is zero."""
    corrector = ResidualCorrector(program)
    first = next(i for i, cone in enumerate(program.cones) if program.is_goal_or_positive_cone(cone))
    scale = float(solution.matrices[first].diagonal().max())
    for extra in EXTRA_BITS:
        if deadline.is_expired():
            break
        bits = max(0, extra + int(np.ceil(np.log2(scale / solution.margin))))
        matrices = [
            _round_to_dyadic(cone, x / scale, bits) for cone, x in zip(program.cones, solution.matrices, strict=True)
        ]
        corrector.correct_matrices(matrices)
        if all(map(_is_definite, matrices)):
            if (weight := matrices[first][0, 0]).height_bits() < MAX_NORMALIZED_WEIGHT_BITS:
                matrices = [matrix / weight for matrix in matrices]
            total = _expand_blocks(program, matrices)
            if program.ideal.reduce_polynomial(total):
                return None
            squares = zip([cone.block for cone in program.cones], matrices, strict=True)
            return SosIdentity(tuple(squares), program.ideal.compute_multipliers(total))
    return None


def _round_to_dyadic(cone: PsdCone, matrix: Floats, bits: int) -> fmpq_mat:
    integers = np.rint((matrix + matrix.T) * 2.0 ** (bits - 1)).tolist()
    scales = [fmpq(2) ** shift for shift in cone.shift.tolist()]
    rows = [[int(x) * a * b for x, b in zip(row, scales, strict=True)] for row, a in zip(integers, scales, strict=True)]
    return fmpq_mat(rows) / 2**bits


def _is_definite(matrix: fmpq_mat) -> bool:
    if not all(matrix[i, i] > 0 for i in range(matrix.nrows())):
        return False
    return matrix.nrows() == 1 or compute_rounded_cholesky(matrix) is not None


def _expand_blocks(program: SosProgram, matrices: list[fmpq_mat]) -> Poly:
    return combine_linearly(
        (1, program.problem.expand_block(c.block, x)) for c, x in zip(program.cones, matrices, strict=True)
    )


class ResidualCorrector:
    """Cancels the rounding residual. Coefficients without a singleton column are solved for jointly, and first."""

    def __init__(self, program: SosProgram) -> None:
        self._program = program
        entries = [
            (k, i, j) for k, cone in enumerate(program.cones) for i in range(cone.size) for j in range(cone.size)
        ]
        upper = [index for index, (_, i, j) in enumerate(entries) if i <= j]
        coefficient_map = program.coefficient_map[:, upper]
        singleton_columns = np.flatnonzero(np.diff(coefficient_map.indptr) == 1)
        singleton_pivots = {
            int(coefficient_map.indices[coefficient_map.indptr[c]]): c
            for c in singleton_columns
            if abs(coefficient_map.data[coefficient_map.indptr[c]]) > 1e-2
        }
        rows, columns = _select_nonsingular_submatrix(
            coefficient_map, np.setdiff1d(coefficient_map.indices, list(singleton_pivots))
        )
        self._singleton_pivots = [
            (program.monomials[row], entries[upper[column]]) for row, column in singleton_pivots.items()
        ]
        self._rows = [program.monomials[row] for row in rows]
        self._coupled_entries = [entries[upper[column]] for column in columns]
        self._products = {
            cone.block.factors: program.problem.multiply_inequalities(cone.block.factors) for cone in program.cones
        }
        self._entry_polynomials = {
            entry: self._compute_entry_polynomial(entry)
            for entry in (*self._coupled_entries, *[entry for _, entry in self._singleton_pivots])
        }
        self._coupled_matrix = fmpq_mat(
            [[self._entry_polynomials[entry].get(row, 0) for entry in self._coupled_entries] for row in self._rows]
        )

    def correct_matrices(self, matrices: list[fmpq_mat]) -> None:
        residual = self._program.ideal.reduce_polynomial(_expand_blocks(self._program, matrices))
        try:
            steps = (
                self._coupled_matrix.solve(fmpq_mat([[-residual.get(row, 0)] for row in self._rows]))
                if self._rows
                else None
            )
        except ZeroDivisionError:
            return
        corrections = [] if steps is None else list(zip(steps.entries(), self._coupled_entries, strict=True))
        residual = combine_linearly(
            [(1, residual), *[(step, self._entry_polynomials[entry]) for step, entry in corrections]]
        )
        corrections += [
            (-residual[row] / self._entry_polynomials[entry][row], entry)
            for row, entry in self._singleton_pivots
            if row in residual
        ]
        for step, (k, i, j) in corrections:
            matrices[k][i, j] = matrices[k][j, i] = matrices[k][i, j] + step

    def _compute_entry_polynomial(self, entry: Entry) -> Poly:
        k, i, j = entry
        block, ring = self._program.cones[k].block, self._program.problem.ring
        poly = ring.multiply_polynomials(
            ring.multiply_polynomials(block.basis[i], block.basis[j]), self._products[block.factors]
        )
        return combine_linearly([(1 if i == j else 2, self._program.ideal.reduce_polynomial(poly))])


def _select_nonsingular_submatrix(coefficient_map: sparse.csc_array, rows: np.ndarray) -> tuple[list[int], list[int]]:
    """Return indices from `rows`, and column indices, of a well-conditioned square submatrix of maximal rank."""
    if len(rows) == 0:
        return [], []
    part = sparse.csc_array(coefficient_map[rows])
    columns = np.flatnonzero(np.diff(part.indptr))
    dense = part[:, columns].toarray()
    dense /= np.abs(dense).max(axis=1, keepdims=True)
    triangle, order = qr(dense, mode="r", pivoting=True)
    pivot_columns = order[: int(np.sum(np.abs(triangle.diagonal()) > 1e-10))]
    _, order = qr(dense[:, pivot_columns].T, mode="r", pivoting=True)
    return rows[order[: len(pivot_columns)]].tolist(), columns[pivot_columns].tolist()
