"""Constraint generation: solve with an initial set of rows, add the violated rows, and repeat."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from dgproofs.numerics.deadline import Deadline
from dgproofs.search.pep.constraint_matrix import ConstraintMatrix
from dgproofs.search.pep.sdp import FloatArray, GramPoint, GramSdp, IndexArray
from dgproofs.search.pep.sdp_solver import GramSolution, solve_sdp

MAX_SMALL_ORDER = 8  # up to this order, one solve with all rows is faster than several
MAX_DENSE_ROWS = 4000  # up to this many rows are all added once the Gram matrix is dense
MAX_ROUNDS = 40
TRACE_LIMITS = (1e2, 1e4, 1e6)  # on the mean squared length, for an SDP that may be unbounded


@dataclass(frozen=True)
class Relaxation:
    """The optimum subject to `rows`, of which the first is the objective; under a trace limit unless `is_bounded`."""

    rows: IndexArray
    sdp: GramSdp
    solution: GramSolution
    value: float
    is_bounded: bool
    is_final: bool  # whether it also satisfies the omitted rows


def remove_invariances(sdp: GramSdp) -> GramSdp:
    """Set to zero the coordinates of `sdp` that an invariance leaves free."""
    return sdp.drop_coordinates(sdp.find_invariances()[0])


def add_most_violated_rows(constraints: ConstraintMatrix, rows: IndexArray, violations: FloatArray) -> IndexArray:
    """Extend `rows` by the omitted rows with the largest `violations`."""
    violations = np.where(constraints.nontrivial_mask, violations, 0)
    violations[rows] = 0
    worst_rows = np.argsort(-violations)[: max(100, len(rows) // 2)]
    return np.union1d(rows, worst_rows[violations[worst_rows] > 0])


def select_initial_rows(constraints: ConstraintMatrix) -> tuple[IndexArray, FloatArray]:
    """Return the rows of the first relaxation, and the expected length of each coordinate."""
    is_small = (
        len(constraints.coordinates) <= MAX_SMALL_ORDER and constraints.nontrivial_mask.sum() <= MAX_DENSE_ROWS / 10
    )
    rows = np.union1d([0], np.flatnonzero(constraints.nontrivial_mask & (constraints.initial_mask | is_small)))
    return rows, constraints.estimate_scale(rows)


def estimate_coordinate_scale(relaxation: Relaxation) -> FloatArray:
    """Return the coordinate lengths in the solution of `relaxation`, as the scale of the next solve."""
    scale: FloatArray = np.maximum(
        np.linalg.norm(relaxation.solution.point.factor, axis=1), 1e-3 * relaxation.sdp.scale
    )
    return scale


def iter_relaxations(
    constraints: ConstraintMatrix, rows: IndexArray, scale: FloatArray, violation_tolerance: float, deadline: Deadline
) -> Iterator[Relaxation]:
    """Yield relaxations with more and more rows, until no relative violation exceeds `violation_tolerance`."""
    for round_index in range(MAX_ROUNDS):
        sdp = constraints.build_sdp(rows, scale)
        reduced_sdp = remove_invariances(sdp)
        solution, is_bounded = solve_sdp(reduced_sdp, deadline), True
        if solution.status == "infeasible":
            yield Relaxation(rows, sdp, solution, -np.inf, is_bounded=True, is_final=True)
            return
        if solution.status != "solved" or _compute_mean_trace(reduced_sdp, solution.point) > TRACE_LIMITS[1]:
            solution, is_bounded = _solve_with_trace_limit(reduced_sdp, TRACE_LIMITS[0], deadline)
        extended_rows = _add_violated_rows(constraints, rows, solution.point, violation_tolerance)
        for trace_limit in TRACE_LIMITS[1:]:
            if not is_bounded and len(extended_rows) == len(rows):
                wider_solution, is_bounded = _solve_with_trace_limit(reduced_sdp, trace_limit, deadline)
                if is_bounded:
                    solution, extended_rows = (
                        wider_solution,
                        _add_violated_rows(constraints, rows, wider_solution.point, violation_tolerance),
                    )
        is_final = len(extended_rows) == len(rows) or round_index == MAX_ROUNDS - 1
        yield Relaxation(rows, sdp, solution, float(constraints.evaluate_rows(solution.point)[0]), is_bounded, is_final)
        if is_final:
            return
        is_dense = (
            round_index > 0
            and solution.max_block_order > 0.7 * sdp.size
            and constraints.nontrivial_mask.sum() <= MAX_DENSE_ROWS
        )
        rows = np.union1d(extended_rows, np.flatnonzero(constraints.nontrivial_mask & is_dense))


def _add_violated_rows(
    constraints: ConstraintMatrix, rows: IndexArray, point: GramPoint, violation_tolerance: float
) -> IndexArray:
    sizes = constraints.compute_row_magnitudes(point)
    return add_most_violated_rows(
        constraints,
        rows,
        -constraints.evaluate_rows(point) / (sizes + 1e-3 * sizes.mean() + 1e-300) - violation_tolerance,
    )


def _compute_mean_trace(sdp: GramSdp, point: GramPoint) -> float:
    """Return the mean squared length of the coordinates of `point`, relative to the scale of `sdp`."""
    return float(np.sum((point.factor / sdp.scale[:, None]) ** 2) / max(sdp.size, 1))


def _solve_with_trace_limit(sdp: GramSdp, trace_limit: float, deadline: Deadline) -> tuple[GramSolution, bool]:
    """Return the optimum of `sdp` under `trace_limit`, and whether that limit is inactive."""
    max_trace = trace_limit * max(sdp.size, 1)
    solution = solve_sdp(sdp.add_trace_limit(max_trace), deadline)
    weights = solution.weights[:-1]
    is_limit_inactive = (
        solution.status == "solved" and solution.weights[-1] * max_trace < 1e-4 * abs(weights @ sdp.constants) + 1e-7
    )
    return replace(solution, weights=weights), bool(is_limit_inactive)
