"""Solve a Gram problem once, to a point of its central path, from which both bounds are rounded directly."""

from dataclasses import dataclass, replace

import numpy as np
from scipy import sparse
from scipy.linalg import lapack

from dgproofs.numerics.deadline import Deadline
from dgproofs.search.pep.constraint_matrix import ConstraintMatrix
from dgproofs.search.pep.interior_point import MAX_DENSE_ENTRIES, Iterate, NormalizedSdp, iter_central_path
from dgproofs.search.pep.sdp import FloatArray, GramPoint, GramSdp, IndexArray
from dgproofs.search.pep.sdp_solver import normalize_rows

MAX_SMALL_ORDER = 12
SMALL_RELATIVE_GAP, LARGE_RELATIVE_GAP = 2e-6, 1e-5  # a larger X loses more accuracy near the boundary
MAX_ORDER, MAX_BANDED_ORDER, MAX_ROWS = 220, 40, 40_000
MAX_CENTERING_STEPS = 7
ZERO_VALUE = 1e-11  # in the units of the normalized objective


@dataclass(frozen=True)
class CentralSolution:
    """The best strictly feasible iterates, where there are any, and the last iterate."""

    primal: Iterate | None
    dual: Iterate | None
    last: Iterate
    has_converged: bool


@dataclass(frozen=True)
class Normalization:
    """`program` without its invariances and dependent scalars, equilibrated, as `sdp`."""

    program: GramSdp
    sdp: NormalizedSdp
    coordinates: IndexArray
    scalar_columns: IndexArray
    scalar_units: FloatArray
    row_units: FloatArray

    @property
    def relative_gap(self) -> float:
        return SMALL_RELATIVE_GAP if self.sdp.order <= MAX_SMALL_ORDER else LARGE_RELATIVE_GAP

    def restore_point(self, factor: FloatArray, scalars: FloatArray) -> GramPoint:
        full_factor, full_scalars = np.zeros((self.program.size, factor.shape[1])), np.zeros(len(self.scalar_units))
        full_factor[self.coordinates], full_scalars[self.scalar_columns] = factor, scalars
        return GramPoint(full_factor * self.program.scale[:, None], full_scalars * self.scalar_units)

    def restore_weights(self, iterate: Iterate) -> FloatArray:
        """Return the weight of each row of `program`."""
        weights = np.zeros(len(self.row_units))
        weights[0], weights[iterate.rows] = 1, iterate.weights
        restored: FloatArray = weights * self.row_units[0] / self.row_units
        return restored


def is_central_path_suitable(constraints: ConstraintMatrix) -> bool:
    """Return False for a large problem of online learning, where chordal decomposition gives tiny blocks."""
    order, oracles = len(constraints.coordinates), constraints.problem.oracle_registry.oracles
    has_set = any(oracle.members for oracle in oracles)
    round_count = sum(len(oracle.samples) <= 3 or bool(oracle.subject.args) for oracle in oracles)
    is_banded = order > (MAX_SMALL_ORDER if has_set else MAX_BANDED_ORDER) and round_count > order / 16 + 2
    is_homogeneous = not constraints.constants[1:].any()  # its value is then a constant or infinite
    return not is_homogeneous and 0 < order <= MAX_ORDER and len(constraints.constants) <= MAX_ROWS and not is_banded


def normalize_sdp(program: GramSdp) -> Normalization | None:
    """Equilibrate `program`, which must have no invariance. Return None if it uses no coordinate."""
    coordinates, entries = np.flatnonzero(program.count_coordinate_entries()), np.unique(program.quadratic.indices)
    if (order := len(coordinates)) == 0 or len(program.constants) == 1:
        return None
    rows, scalar_units, row_units = normalize_rows(program, entries)
    terms, row_count = rows.tocoo(), len(row_units)
    is_scalar = terms.col >= len(entries)
    scalars = np.zeros((row_count, len(scalar_units)))
    scalars[terms.row[is_scalar], terms.col[is_scalar] - len(entries)] = terms.data[is_scalar]
    i, j = np.searchsorted(coordinates, np.divmod(entries[terms.col[~is_scalar]], program.size))
    indices = np.tile(terms.row[~is_scalar], 2), np.concatenate([i * order + j, j * order + i])
    matrices = sparse.csr_array((np.tile(terms.data[~is_scalar] / 2, 2), indices), (row_count, order**2))
    columns = np.arange(0)
    if scalars.any():
        _, pivots, rank, _ = lapack.dpstrf(scalars.T @ scalars, tol=1e-10)
        columns = np.sort(pivots[:rank] - 1)
    sdp = NormalizedSdp(
        order,
        matrices.toarray() if row_count * order**2 <= MAX_DENSE_ENTRIES else matrices,
        scalars[:, columns],
        program.constants / row_units,
        program.equality_mask,
    )
    return Normalization(program, sdp, coordinates, columns, scalar_units, row_units)


def follow_central_path(
    sdp: NormalizedSdp, initial_rows: IndexArray, relative_gap: float, deadline: Deadline, needs_primal: bool = True
) -> CentralSolution:
    """Iterate until feasible iterates are within 3 · `relative_gap`, or centering fails to make them feasible."""
    primal = dual = None
    centering_steps, row_count = 0, 0
    with np.errstate(all="ignore"):
        for last in iter_central_path(sdp, initial_rows, relative_gap, deadline):
            if last.is_primal_feasible and (primal is None or last.primal_value > primal.primal_value):
                primal = last
            elif primal is not None and last.primal_value > primal.primal_value:
                primal = _move_towards(sdp, primal, last)
            if last.is_dual_feasible and (dual is None or last.dual_value < dual.dual_value):
                dual = last
            tolerance = 3 * relative_gap * abs(last.dual_value)
            if dual and (primal or not needs_primal):
                lower = primal.primal_value if primal and needs_primal else last.dual_value - last.gap
                if dual.dual_value - lower <= tolerance:
                    return CentralSolution(primal, dual, last, has_converged=True)
            centering_steps += last.gap <= tolerance and len(last.rows) == row_count
            row_count = len(last.rows)
            if centering_steps > MAX_CENTERING_STEPS or not ZERO_VALUE < last.gap < 1 / ZERO_VALUE:
                break
    return CentralSolution(primal, dual, last, has_converged=centering_steps > 0)


def _move_towards(sdp: NormalizedSdp, feasible: Iterate, target: Iterate) -> Iterate:
    """Move the point of `feasible` towards that of `target` as far as every row keeps a tenth of its slack."""
    before, after = (sdp.evaluate_rows(iterate.gram, iterate.scalars) for iterate in (feasible, target))
    if sdp.equality_mask.any() or not np.isfinite(after).all():
        return feasible
    fraction = 0.9 / max(float(np.max(1 - after[1:] / before[1:])), 0.9)
    if fraction < 0.2:
        return feasible
    gram, scalars = (
        a + fraction * (b - a) for a, b in ((feasible.gram, target.gram), (feasible.scalars, target.scalars))
    )
    return replace(feasible, gram=gram, scalars=scalars, primal_value=before[0] + fraction * (after[0] - before[0]))


def sparsify_weights(
    sdp: NormalizedSdp, dual: Iterate, preferred_rows: IndexArray, relative_gap: float, deadline: Deadline
) -> Iterate:
    """Return a dual iterate that is about as good as `dual`, with fewer rows: each row costs a fact in the proof."""
    sizes = np.where(sdp.equality_mask[dual.rows], np.inf, dual.weights)
    is_active = sizes > np.sqrt(relative_gap) * 1e-2 * dual.weights.max(initial=0)
    is_preferred = np.isin(dual.rows, preferred_rows)
    order = dual.rows[np.lexsort((-sizes, ~(is_active & is_preferred)))]
    count = max(min(int((is_active & is_preferred).sum()), 5 * sdp.order), int(np.isinf(sizes).sum()), 1)
    while count + 8 < 0.8 * len(order):
        rows = np.sort(np.append(order[:count], 0))
        subproblem = NormalizedSdp(
            sdp.order, sdp.matrices[rows], sdp.scalars[rows], sdp.constants[rows], sdp.equality_mask[rows]
        )
        candidate = follow_central_path(subproblem, np.arange(1, len(rows)), relative_gap / 2, deadline, False).dual
        if candidate and candidate.dual_value <= dual.dual_value + relative_gap * abs(dual.dual_value):
            return replace(candidate, rows=rows[candidate.rows])
        count = count * 3 // 2 + 4
    return dual
