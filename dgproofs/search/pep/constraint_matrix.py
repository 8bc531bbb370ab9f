"""The sparse floating-point matrix of all rows of a problem, over inner products of its indexed vectors."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import spsolve

from dgproofs.algebra.sparse_elimination import SparseVector
from dgproofs.kernel.polynomials import Monomial, Poly
from dgproofs.search.pep.gram_basis import MAX_SUPPORT_SIZE
from dgproofs.search.pep.problem import GramProblem
from dgproofs.search.pep.sdp import FloatArray, GramPoint, GramSdp, IndexArray


def _assemble_sparse_matrix(entries: list[tuple[Any, Any, Any]], shape: tuple[int, int]) -> sparse.csr_array:
    """Assemble a matrix from `entries` of the form (rows, columns, weights), each an array or a scalar."""
    blocks = [np.array(np.broadcast_arrays(*map(np.atleast_1d, entry)), dtype=float) for entry in entries]
    rows, columns, weights = np.hstack(blocks)
    used = weights != 0
    return sparse.csr_array((weights[used], (rows[used].astype(np.int64), columns[used].astype(np.int64))), shape)


def stack_sparse_vectors(vectors: Iterable[SparseVector], keys: list[int]) -> sparse.csr_array:
    """Return the matrix with a row for each of `vectors` and a column for each of `keys`."""
    columns = {key: i for i, key in enumerate(keys)}
    rows = [[(columns[key], float(weight)) for key, weight in vector.items() if key in columns] for vector in vectors]
    entries = np.array([entry for row in rows for entry in row]).reshape(-1, 2)
    starts = np.cumsum([0, *map(len, rows)])
    return sparse.csr_array((entries[:, 1], entries[:, 0].astype(np.int64), starts), (len(rows), len(keys)))


class ConstraintMatrix:
    def __init__(self, problem: GramProblem) -> None:
        self.problem = problem
        self.coordinates = sorted({key for vector in problem.vectors for key in vector if problem.space.is_free(key)})
        self.vectors = stack_sparse_vectors(problem.vectors, self.coordinates)
        self.scalar_columns: dict[Monomial, int] = {}
        row_count, vector_count = problem.family_offsets[-1], len(problem.vectors)
        self.constants, self.initial_mask = np.zeros(row_count), np.ones(row_count, dtype=bool)
        self.equality_mask = np.zeros(row_count, dtype=bool)
        self.equality_mask[: len(problem.forms)] = [formula.op == "==" for formula in problem.comparisons]
        products: list[tuple[Any, Any, Any]] = []
        scalars: list[tuple[Any, Any, Any]] = []
        for row, form in enumerate(problem.forms):
            unknown = {m: c for m, c in form.scalars.items() if not problem.constants.are_constant([m])}
            products.append(
                (row, [a * vector_count + b for a, b in form.products], list(map(float, form.products.values())))
            )
            scalars.append((row, list(map(self._get_scalar_column, unknown)), list(map(float, unknown.values()))))
            self.constants[row] = self._approximate_constant(
                {m: c for m, c in form.scalars.items() if m not in unknown}
            )
        for start, family in zip(problem.family_offsets, problem.families, strict=False):
            rows, vector_indices = start + np.arange(len(family.pairs)), family.vector_indices
            products += [
                (rows, vector_indices[:, a] * vector_count + vector_indices[:, b], float(w))
                for (a, b), w in family.template.products.items()
            ]
            for atoms, weight in zip(family.value_atoms.T.tolist(), family.template.values, strict=False):
                scalars.append((rows, [self._get_scalar_column((atom,)) for atom in atoms], float(weight)))
            self.constants[rows], self.initial_mask[rows] = (
                self._approximate_constant(family.template.constant),
                family.initial_mask,
            )
        self.products = _assemble_sparse_matrix(products, (row_count, max(vector_count**2, 1)))
        self.scalars = _assemble_sparse_matrix(scalars, (row_count, len(self.scalar_columns)))
        generator = np.random.default_rng(0)
        self.random_point = GramPoint(
            generator.normal(size=(len(self.coordinates), 3)), generator.normal(size=len(self.scalar_columns))
        )
        nonconstant_mask = abs(
            self.evaluate_rows(self.random_point) - self.constants
        ) > 1e-13 * self.compute_row_magnitudes(self.random_point)
        self.nontrivial_mask = nonconstant_mask | (self.constants < 0) | (self.equality_mask & (self.constants != 0))
        self.nontrivial_mask[0] = False

    def evaluate_rows(self, point: GramPoint) -> FloatArray:
        return self.evaluate_at_vectors(self.vectors @ point.factor, point.scalars)

    def evaluate_at_vectors(self, vectors: FloatArray, scalars: FloatArray) -> FloatArray:
        """Evaluate every row at the indexed `vectors` and the `scalars`."""
        gram = (vectors @ vectors.T).ravel() if len(vectors) else np.zeros(1)
        result: FloatArray = self.products @ gram + self.scalars @ scalars + self.constants
        return result

    def compute_row_magnitudes(self, point: GramPoint) -> FloatArray:
        """Return, for each row, a bound on the sum of the absolute values of its terms at `point`."""
        lengths = np.linalg.norm(self.vectors @ point.factor, axis=1)
        gram = np.outer(lengths, lengths).ravel() if len(lengths) else np.zeros(1)
        result: FloatArray = abs(self.products) @ gram + abs(self.scalars) @ abs(point.scalars) + abs(self.constants)
        return result

    def build_sdp(self, rows: IndexArray, scale: FloatArray) -> GramSdp:
        """Build the SDP of `rows` over the free coordinates."""
        entries, size, vectors = self.products[rows].tocoo(), len(self.coordinates), self.vectors
        a, b = np.divmod(entries.col, max(vectors.shape[0], 1))
        lengths = np.diff(vectors.indptr)
        counts = lengths[a] * lengths[b]
        entry_indices = np.repeat(np.arange(len(a)), counts)
        left, right = np.divmod(
            np.arange(len(entry_indices)) - (np.cumsum(counts) - counts)[entry_indices], lengths[b][entry_indices]
        )
        left, right = left + vectors.indptr[a][entry_indices], right + vectors.indptr[b][entry_indices]
        i, j = np.sort([vectors.indices[left], vectors.indices[right]], axis=0).astype(np.int64)
        weights = entries.data[entry_indices] * vectors.data[left] * vectors.data[right]
        indices, shape = (entries.row[entry_indices], i * size + j), (len(rows), max(size**2, 1))
        quadratic, magnitudes = (
            sparse.csr_array((weights, indices), shape),
            sparse.csr_array((abs(weights), indices), shape),
        )
        quadratic.data[abs(quadratic.data) < 1e-13 * magnitudes.data] = 0  # entries that cancel in exact arithmetic
        quadratic.eliminate_zeros()
        return GramSdp(quadratic, self.scalars[rows], self.constants[rows], self.equality_mask[rows], scale)

    def estimate_scale(self, rows: IndexArray) -> FloatArray:
        """Return coordinate lengths that equilibrate the terms of `rows`, by logarithmic least squares.

        The terms are inner products of indexed vectors. Expanded to coordinates, a momentum method has geometrically
        decreasing coefficients, which would dominate the fit.
        """
        products, scalars, vectors = self.products[rows].tocoo(), self.scalars[rows].tocoo(), self.vectors.tocoo()
        constant_rows, (vector_count, size) = 1 + np.flatnonzero(self.constants[rows[1:]]), vectors.shape
        largest = np.zeros(vector_count)
        np.maximum.at(largest, vectors.row, abs(vectors.data))
        links = (np.diff(self.vectors.indptr)[vectors.row] <= MAX_SUPPORT_SIZE) | (
            abs(vectors.data) == largest[vectors.row]
        )
        a, b = np.divmod(products.col, max(vector_count, 1))
        kept = (largest[a] > 0) & (largest[b] > 0)
        coefficients = [products.data[kept], scalars.data, self.constants[rows[constant_rows]], vectors.data[links]]
        log_magnitudes = np.log10(abs(np.concatenate(coefficients)))
        if abs(log_magnitudes).max(initial=0) < 1.5:
            return np.ones(size)
        # The unknowns are the logarithms of the coordinates, the indexed vectors, the scalars and the row units.
        product_terms, scalar_terms, constant_terms, link_terms = np.split(
            np.arange(len(log_magnitudes)), np.cumsum([len(part) for part in coefficients[:-1]])
        )
        first_scalar = size + vector_count
        first_row = first_scalar + scalars.shape[1]
        entries = [
            (product_terms, size + a[kept], 1),
            (product_terms, size + b[kept], 1),
            (product_terms, first_row + products.row[kept], 1),
            (scalar_terms, first_scalar + scalars.col, 1),
            (scalar_terms, first_row + scalars.row, 1),
            (constant_terms, first_row + constant_rows, 1),
            (link_terms, vectors.col[links], 1),
            (link_terms, size + vectors.row[links], -1),
        ]
        system = _assemble_sparse_matrix(entries, (len(log_magnitudes), first_row + len(rows)))
        normal_matrix = system.T @ system + 1e-6 * sparse.eye_array(system.shape[1])
        scale: FloatArray = 10 ** spsolve(normal_matrix, -system.T @ log_magnitudes)[:size]
        return scale

    def _get_scalar_column(self, monomial: Monomial) -> int:
        return self.scalar_columns.setdefault(monomial, len(self.scalar_columns))

    def _approximate_constant(self, poly: Poly) -> float:
        return float(self.problem.constants.compute_bounds(poly)[0])
