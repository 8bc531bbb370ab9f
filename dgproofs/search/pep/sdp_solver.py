"""Solve a Gram SDP with chordal decomposition: by Clarabel, or by SCS if the blocks are too large for Clarabel."""

from dataclasses import dataclass, replace

import numpy as np
from scipy import sparse

from dgproofs.numerics.chordal import build_clique_cover, complete_psd_matrix
from dgproofs.numerics.conic_solver import (
    ConicProgram,
    Status,
    list_triangle_entries,
    select_solver,
    solve_conic_program,
)
from dgproofs.numerics.deadline import Deadline
from dgproofs.search.pep.sdp import FloatArray, GramPoint, GramSdp

CLARABEL_TOLERANCE, SCS_TOLERANCE = 1e-10, 1e-7
REFINEMENT_THRESHOLD = 5e-7  # a larger error triggers a second solve, up to MAX_REFINED_ORDER
MAX_REFINED_ORDER = 36
MAX_DENSE_ENTRIES = 12_000_000  # of the rows in a changed basis


@dataclass(frozen=True)
class GramSolution:
    """A primal point and dual `weights`. The objective's weight is 1, or 0 if the rows are infeasible."""

    status: Status
    point: GramPoint
    weights: FloatArray
    max_block_order: int  # the order of the largest block


def solve_sdp(sdp: GramSdp, deadline: Deadline, maximise: bool = True, refine: bool = True) -> GramSolution:
    """Solve `sdp`; without `maximise`, find a relative interior point. Raises SearchTimeout at `deadline`."""
    solution, used = _solve_decomposed(sdp, deadline, maximise), np.flatnonzero(sdp.count_coordinate_entries())
    is_small = 0 < len(used) <= MAX_REFINED_ORDER and len(sdp.constants) * sdp.size**2 <= MAX_DENSE_ENTRIES
    if not is_small or solution.status in ("infeasible", "failed") or not refine:
        return solution
    if (error := _compute_relative_error(sdp, solution)) < REFINEMENT_THRESHOLD:
        return solution
    # Nearly parallel vectors make the SDP ill-conditioned, so solve again in a whitened basis.
    factor, basis = solution.point.factor[used], np.zeros((sdp.size, len(used)))
    ridge = 1e-6 * (np.sum(factor**2, axis=1) + 1e-6 * sdp.scale[used] ** 2)
    basis[used] = np.linalg.cholesky(factor @ factor.T + np.diag(ridge))
    refined = _solve_decomposed(sdp.change_basis(basis), deadline, maximise)
    refined = replace(refined, point=replace(refined.point, factor=basis @ refined.point.factor))
    if (
        refined.status not in ("solved", "inaccurate")
        or (refined_error := _compute_relative_error(sdp, refined)) >= error
    ):
        return solution
    return replace(refined, status="solved") if refined_error < REFINEMENT_THRESHOLD else refined


def _compute_relative_error(sdp: GramSdp, solution: GramSolution) -> float:
    """Return the duality gap plus the weighted violations of `solution`, relative to the objective."""
    values = sdp.evaluate_rows(solution.point)
    violations = np.where(sdp.equality_mask, abs(values), np.maximum(-values, 0))[1:]
    bound = solution.weights @ sdp.constants
    return float(
        (abs(bound - values[0]) + abs(solution.weights[1:]) @ violations) / (abs(bound) + abs(values[0]) + 1e-300)
    )


def _solve_decomposed(sdp: GramSdp, deadline: Deadline, maximise: bool) -> GramSolution:
    size = sdp.size
    cover = build_clique_cover(
        zip(*[part.tolist() for part in np.divmod(np.unique(sdp.quadratic.indices), max(size, 1))], strict=True)
    )
    orders = [len(block.members) for block in cover]
    solver = select_solver(orders)
    triangles = [[np.array(b.members)[k] for k in list_triangle_entries(len(b.members), solver)[:2]] for b in cover]
    flat_indices = np.concatenate([np.zeros(0, dtype=np.int64), *[i * size + j for i, j in triangles]])
    entries, columns = np.unique(flat_indices, return_inverse=True)
    rows, units, row_units = normalize_rows(sdp, entries)
    order = 1 + np.argsort(~sdp.equality_mask[1:], kind="stable")
    weights = np.where(np.equal(*np.divmod(flat_indices, max(size, 1))), 1, np.sqrt(2))
    cones = sparse.csr_array((weights, columns, np.arange(len(flat_indices) + 1)), (len(flat_indices), rows.shape[1]))
    matrix = sparse.csc_matrix(-sparse.vstack([rows[order], cones], "csr"))
    right_hand_side = np.concatenate([(sdp.constants / row_units)[order], np.zeros(len(flat_indices))])
    costs = -rows[[0]].toarray().ravel() * maximise
    equation_count = int(sdp.equality_mask[1:].sum())
    program = ConicProgram(costs, matrix, right_hand_side, equation_count, len(order) - equation_count, orders)
    if solver == "scs":  # it may not converge, so leave time for rounding
        solution = solve_conic_program(program, solver, deadline.take_fraction(0.25), SCS_TOLERANCE, 20_000)
    else:
        solution = solve_conic_program(program, solver, deadline, CLARABEL_TOLERANCE, 80)
    deadline.raise_if_expired()
    status, x, z = solution.status, solution.primal, solution.dual
    duals = np.zeros(len(sdp.constants))
    duals[0], duals[order] = status != "infeasible", z[: len(order)] * row_units[0] / row_units[order]
    if not np.isfinite(x).all() or not np.isfinite(duals).all():
        status, x = "infeasible" if status == "infeasible" else "failed", np.zeros(len(costs))
    partial = np.zeros((size, size))
    i, j = np.divmod(entries, max(size, 1))
    partial[i, j] = partial[j, i] = x[: len(entries)]
    factor = complete_psd_matrix(partial, cover) * sdp.scale[:, None]
    return GramSolution(status, GramPoint(factor, x[len(entries) :] * units), duals, max(orders, default=0))


def normalize_rows(sdp: GramSdp, entries: np.ndarray) -> tuple[sparse.csr_array, FloatArray, FloatArray]:
    """Return the equilibrated rows over `entries` of X and the scalars, with the scalar and row units."""
    quadratic, scalars, row_count = sdp.quadratic.tocoo(), sdp.scalars.tocoo(), len(sdp.constants)
    scalars.eliminate_zeros()
    i, j = np.divmod(quadratic.col, max(sdp.size, 1))
    data = quadratic.data * sdp.scale[i] * sdp.scale[j]
    row_units = abs(sdp.constants) * (np.arange(row_count) > 0)
    np.maximum.at(row_units, quadratic.row, abs(data))
    units = np.full(scalars.shape[1], np.inf)
    np.minimum.at(
        units, scalars.col, np.where(row_units[scalars.row] > 0, row_units[scalars.row] / abs(scalars.data), np.inf)
    )
    units[np.isinf(units)] = np.median(finite) if len(finite := units[np.isfinite(units)]) else 1
    np.maximum.at(row_units, scalars.row, abs(scalars.data) * units[scalars.col])
    row_units[row_units == 0] = 1
    rows = np.concatenate([quadratic.row, scalars.row])
    columns = np.concatenate([np.searchsorted(entries, quadratic.col), len(entries) + scalars.col])
    data = np.concatenate([data, scalars.data * units[scalars.col]]) / row_units[rows]
    return sparse.csr_array((data, (rows, columns)), (row_count, len(entries) + len(units))), units, row_units
