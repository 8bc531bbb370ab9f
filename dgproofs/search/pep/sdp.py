"""A semidefinite program in floats: maximise row 0 of ⟨quadratic, X⟩ + scalars·s + constants over X ⪰ 0."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray
from scipy import linalg, sparse
from scipy.linalg import lapack

FloatArray = NDArray[np.float64]
IndexArray = NDArray[np.int64]
Mask = NDArray[np.bool_]


@dataclass(frozen=True)
class GramPoint:
    """X = factor · factorᵀ, and s."""

    factor: FloatArray
    scalars: FloatArray


@dataclass(frozen=True)
class GramSdp:
    """Each row after the first is at least zero, or is zero where `equality_mask` is set."""

    quadratic: sparse.csr_array  # column i·size + j is the entry (i, j) of X, for i ≤ j
    scalars: sparse.csr_array
    constants: FloatArray
    equality_mask: Mask
    scale: FloatArray  # the expected length of each coordinate

    @property
    def size(self) -> int:
        return len(self.scale)

    def select_rows(self, row_indices: IndexArray) -> "GramSdp":
        return GramSdp(
            self.quadratic[row_indices],
            self.scalars[row_indices],
            self.constants[row_indices],
            self.equality_mask[row_indices],
            self.scale,
        )

    def combine_rows(self, weights: FloatArray) -> FloatArray:
        """Return the symmetric matrix of the combination of the rows with `weights`."""
        upper: FloatArray = (self.quadratic.T @ weights).reshape(self.size, self.size)
        return (upper + upper.T) / 2

    def evaluate_rows(self, point: GramPoint) -> FloatArray:
        gram = np.resize(point.factor @ point.factor.T, self.quadratic.shape[1])
        result: FloatArray = self.quadratic @ gram + self.scalars @ point.scalars + self.constants
        return result

    def compute_row_norms(self) -> FloatArray:
        """Return the magnitude of each row at coordinates of the expected lengths; the median if that is zero."""
        lengths = np.outer(self.scale, self.scale).ravel() if self.size else np.zeros(1)
        norms: FloatArray = abs(self.quadratic) @ lengths + abs(self.constants) * (np.arange(len(self.constants)) > 0)
        return np.where(norms > 0, norms, np.median(norms[norms > 0]) if norms.any() else 1)

    def change_basis(self, basis: FloatArray) -> "GramSdp":
        """Return the program for Y, where X = basis · Y · basisᵀ."""
        order = basis.shape[1]
        rows = basis.T @ self.quadratic.toarray().reshape(-1, self.size, self.size) @ basis
        upper = np.triu(rows) + np.triu(rows.transpose(0, 2, 1), 1)
        return replace(self, quadratic=sparse.csr_array(upper.reshape(-1, order**2)), scale=np.ones(order))

    def count_coordinate_entries(self) -> IndexArray:
        """Return, for each coordinate, the number of used matrix entries in its row and column."""
        entries = np.unique(self.quadratic.indices)
        return np.bincount(np.concatenate(np.divmod(entries, max(self.size, 1))), minlength=self.size)

    def drop_coordinates(self, dropped: IndexArray) -> "GramSdp":
        """Return the program with the coordinates `dropped` set to zero."""
        entries = self.quadratic.copy()
        entries.data[np.isin(np.divmod(entries.indices, max(self.size, 1)), dropped).any(axis=0)] = 0
        entries.eliminate_zeros()
        return replace(self, quadratic=entries)

    def add_trace_limit(self, max_trace: float) -> "GramSdp":
        """Append the row that bounds the trace of X, in units of `scale`, by `max_trace`."""
        used = np.flatnonzero(self.count_coordinate_entries())
        entries = -1 / self.scale[used] ** 2, used * (self.size + 1), [0, len(used)]
        return GramSdp(
            sparse.vstack([self.quadratic, sparse.csr_array(entries, (1, self.quadratic.shape[1]))], "csr"),
            sparse.vstack([self.scalars, sparse.csr_array((1, self.scalars.shape[1]))], "csr"),
            np.append(self.constants, max_trace),
            np.append(self.equality_mask, False),
            self.scale,
        )

    def find_invariances(self) -> tuple[IndexArray, FloatArray]:
        """Return the directions whose effect on every row the scalars can cancel, in the form of `compute_null_space`.

        Examples are a translation of all points, and the addition of a linear function to a function.
        """
        weights = np.random.default_rng(0).uniform(1, 2, (len(self.constants), 3))
        absolute, norms = abs(self.quadratic), self.compute_row_norms()
        magnitudes = np.resize(absolute.T @ (weights[:, 0] / norms), (self.size, self.size))
        if self.scalars.nnz:
            columns = self.scalars.multiply(1 / norms[:, None]).tocsr()
            normal_matrix = (columns.T @ columns).toarray()
            _, pivots, rank, _ = lapack.dpstrf(_scale_to_unit_diagonal(normal_matrix), tol=1e-11)
            independent = pivots[:rank] - 1
            columns, factor = (
                columns[:, independent],
                linalg.cho_factor(normal_matrix[np.ix_(independent, independent)]),
            )
            for _ in range(2):  # the second projection removes the rounding error of the first
                weights -= columns @ linalg.cho_solve(factor, columns.T @ weights)
        weights /= norms[:, None]
        stacked = np.vstack([self.scale[:, None] * self.combine_rows(w) for w in weights.T])
        gram = stacked.T @ stacked
        return self.compute_null_space(
            gram, np.linalg.norm(self.scale[:, None] * (magnitudes + magnitudes.T), axis=0), 1e-14
        )

    def compute_null_space(
        self, matrix: FloatArray, units: FloatArray, tolerance: float
    ) -> tuple[IndexArray, FloatArray]:
        """Return pivots, highest degree first, and for each a null vector that is 1 there and 0 at the others."""
        degrees = self.count_coordinate_entries()
        used = np.flatnonzero((degrees > 0) & (units > 0))
        eigenvalues, eigenvectors = np.linalg.eigh(matrix[np.ix_(used, used)] / np.outer(units[used], units[used]))
        null_vectors = (eigenvectors[:, eigenvalues < tolerance * eigenvalues.max(initial=0)] / units[used, None]).T
        if not len(null_vectors):
            return used[:0], np.zeros((0, self.size))
        pivots = linalg.qr(null_vectors * degrees[used], pivoting=True, mode="r")[1][: len(null_vectors)]
        directions = np.zeros((len(null_vectors), self.size))
        directions[:, used] = np.linalg.solve(null_vectors[:, pivots], null_vectors)
        return used[pivots], directions


def _scale_to_unit_diagonal(matrix: FloatArray) -> FloatArray:
    units = np.sqrt(np.diag(matrix)) + 1e-150
    scaled: FloatArray = matrix / np.outer(units, units)
    return scaled
