"""SDP assembly: the floating-point linear map from the blocks' Gram matrices to the coefficients of their sum."""

from dataclasses import dataclass, replace
from functools import cached_property
from hashlib import sha256

import numpy as np
from flint import fmpq
from numpy.typing import NDArray
from scipy import sparse

from dgproofs.algebra.groebner import TruncatedGroebnerBasis
from dgproofs.algebra.polynomials import make_monomial, scale_polynomial
from dgproofs.kernel.polynomials import Monomial, Poly, combine_linearly
from dgproofs.search.sos.presolve import estimate_log2
from dgproofs.search.sos.problem import SosBlock, SosProblem

Floats = NDArray[np.float64]
ZERO_TOLERANCE = 1e-12


@dataclass(frozen=True)
class PsdCone:
    """A block with the Gram matrix 2^shift[i] · X[i, j] · 2^shift[j]. `coefficient_map` acts on X, flattened."""

    block: SosBlock
    shift: NDArray[np.int64]
    coefficient_map: sparse.csc_array

    @cached_property
    def size(self) -> int:
        return len(self.block.basis)

    def restrict_to_span(self, span: Floats) -> "PsdCone":
        """Return this cone restricted to the integer combinations of its basis in the rows of `span`."""
        rows = span * np.exp2(self.shift.min() - self.shift)
        shift = -np.rint(np.log2(np.linalg.norm(rows, axis=1))).astype(np.int64)
        basis_change = sparse.csc_array(rows.T * np.exp2(shift))
        coefficient_map = sparse.csc_array(self.coefficient_map @ sparse.kron(basis_change, basis_change, format="csc"))
        coefficient_map.data[np.abs(coefficient_map.data) < ZERO_TOLERANCE] = 0
        coefficient_map.eliminate_zeros()
        basis = [
            combine_linearly((int(c), b) for c, b in zip(row, self.block.basis, strict=True) if c)
            for row in span.tolist()
        ]
        return PsdCone(SosBlock(self.block.factors, tuple(basis)), shift + self.shift.min(), coefficient_map)

    def select_basis_elements(self, indices: NDArray[np.intp]) -> "PsdCone":
        block = SosBlock(self.block.factors, tuple(self.block.basis[i] for i in indices))
        return PsdCone(
            block, self.shift[indices], self.coefficient_map[:, (self.size * indices[:, None] + indices).ravel()]
        )


@dataclass(frozen=True)
class SosProgram:
    problem: SosProblem
    ideal: TruncatedGroebnerBasis
    monomials: tuple[Monomial, ...]  # of each row
    cones: tuple[PsdCone, ...]

    @cached_property
    def coefficient_map(self) -> sparse.csc_array:
        return sparse.csc_array(sparse.hstack([cone.coefficient_map for cone in self.cones], format="csc"))

    @cached_property
    def fingerprint(self) -> bytes:
        roles = np.array([(cone.size, self.is_goal_or_positive_cone(cone)) for cone in self.cones])
        arrays = roles, self.coefficient_map.data, self.coefficient_map.indices, self.coefficient_map.indptr
        return sha256(b"".join(array.tobytes() for array in arrays)).digest()

    def is_goal_or_positive_cone(self, cone: PsdCone) -> bool:
        """Return whether `cone` multiplies the goal or is positive; a useful identity has such a cone."""
        return self.problem.goal_index in cone.block.factors or self.problem.is_positive(cone.block)


def assemble_program(problem: SosProblem, ideal: TruncatedGroebnerBasis, blocks: list[SosBlock]) -> SosProgram:
    """Return the SDP of `blocks` modulo `ideal`. Their bases must consist of monomials."""
    rows: dict[Monomial, int] = {}
    tables = []
    for block in blocks:
        product = ideal.reduce_polynomial(problem.multiply_inequalities(block.factors))
        shift = -(max(map(estimate_log2, product.values()), default=0) // 2)
        columns = _build_columns(problem, ideal, block, product, shift, rows)
        tables.append((block, shift, columns))
    cones = []
    for block, shift, columns in tables:
        starts = np.cumsum([0, *[len(row_indices) for row_indices, _ in columns]])
        row_indices = np.array([row_index for column_data, _ in columns for row_index in column_data], dtype=np.int64)
        values = np.array([value for _, column_data in columns for value in column_data], dtype=np.float64)
        coefficient_map = sparse.csc_array((values, row_indices, starts), shape=(len(rows) + 1, len(columns)))
        cones.append(PsdCone(block, np.full(len(block.basis), shift), coefficient_map))
    return SosProgram(problem, ideal, tuple(rows), tuple(cones))


def _build_columns(
    problem: SosProblem,
    ideal: TruncatedGroebnerBasis,
    block: SosBlock,
    product: Poly,
    shift: int,
    rows: dict[Monomial, int],
) -> list[tuple[list[int], list[float]]]:
    product = scale_polynomial(product, fmpq(4) ** shift)
    column_cache: dict[Monomial, tuple[list[int], list[float]]] = {}
    columns = []
    for left in block.basis:
        for right in block.basis:
            (monomial,) = problem.ring.multiply_polynomials(left, right)
            if monomial not in column_cache:
                poly = ideal.reduce_polynomial(problem.ring.multiply_polynomials(product, make_monomial(*monomial)))
                column_cache[monomial] = [rows.setdefault(m, len(rows)) for m in poly], list(map(float, poly.values()))
            columns.append(column_cache[monomial])
    return columns


def prune_to_newton_polytope(program: SosProgram) -> SosProgram | None:
    """Return `program` without the squares that cannot cancel; None if no goal or positive cone remains.

    A coefficient that depends only on diagonal entries, all with one sign, forces them to zero. Iterating this confines
    each basis to its Newton polytope, and removes the constraints on unknowns that occur nowhere else.
    """
    if not program.cones:
        return None
    starts = np.cumsum([0, *[cone.size for cone in program.cones]])
    pairs = [
        start + np.indices((cone.size,) * 2).reshape(2, -1) for start, cone in zip(starts, program.cones, strict=False)
    ]
    entries = program.coefficient_map.tocoo()
    left, right = np.hstack(pairs)[:, entries.col]
    is_active = np.ones(starts[-1], dtype=bool)
    while True:
        active_entries = is_active[left] & is_active[right]
        positive_counts, negative_counts = (
            np.bincount(
                entries.row[active_entries & ((left != right) | (sign * entries.data > 0))], minlength=entries.shape[0]
            )
            for sign in (1, -1)
        )
        forced_zeros = active_entries & ((positive_counts == 0) | (negative_counts == 0))[entries.row]
        if not forced_zeros.any():
            break
        is_active[left[forced_zeros]] = False
    cones = [
        cone if kept.all() else cone.select_basis_elements(np.flatnonzero(kept))
        for cone, kept in zip(program.cones, np.split(is_active, starts[1:-1]), strict=True)
        if kept.any()
    ]
    return replace(program, cones=tuple(cones)) if any(map(program.is_goal_or_positive_cone, cones)) else None
