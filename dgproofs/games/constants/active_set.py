"""Minimise a strongly convex quadratic on a simplex, at any precision, by the active-set method."""

import mpmath
import numpy as np
from flint import arb_mat

from dgproofs.numerics.multiprecision import (
    MpVector,
    build_mp_vector,
    convert_to_arb_column,
    multiply_matrix_vector,
    solve_linear_system,
)


def minimise_on_face(
    hessian: arb_mat, right_hand_sides: arb_mat, free_indices: list[int], simplex_dimension: int, total: int = 0
) -> arb_mat:
    """Minimise xᵀHx/2 − r·x for each column r of `right_hand_sides`.

    x is 0 outside `free_indices`, and its first `simplex_dimension` entries sum to `total`.
    """
    border = [int(i < simplex_dimension) for i in free_indices]
    system = arb_mat(
        [[hessian[i, j] for j in free_indices] + [int(i < simplex_dimension)] for i in free_indices] + [[*border, 0]]
    )
    rows, column_count = right_hand_sides.tolist(), right_hand_sides.ncols()
    solution_rows = dict(
        zip(
            free_indices,
            solve_linear_system(system, arb_mat([rows[i] for i in free_indices] + [[total] * column_count])).tolist(),
            strict=False,
        )
    )
    return arb_mat([solution_rows.get(i, [0] * column_count) for i in range(len(rows))])


def minimise_on_simplex(hessian: arb_mat, linear: MpVector, point: MpVector, simplex_dimension: int) -> MpVector:
    """Minimise xᵀHx/2 + `linear`·x over x ≥ 0 whose first `simplex_dimension` entries sum to 1, from `point`."""
    free_indices = [i for i, entry in enumerate(point) if entry > 0]
    is_simplex_coordinate = np.arange(len(point)) < simplex_dimension
    for _ in range(10 * len(point) + 10):
        target = build_mp_vector(
            minimise_on_face(hessian, convert_to_arb_column(-linear), free_indices, simplex_dimension, 1).entries()
        )
        if step_limits := {i: point[i] / (point[i] - target[i]) for i in free_indices if target[i] < 0}:
            leaving = min(step_limits, key=step_limits.__getitem__)
            point = np.maximum(point + (target - point) * step_limits[leaving], 0)
            point[leaving] = mpmath.mpf(0)
            free_indices.remove(leaving)
            continue
        point = target
        gradient = multiply_matrix_vector(hessian, point) + linear
        reduced_costs = gradient - is_simplex_coordinate * gradient[free_indices[0]]
        entering = min(set(range(len(point))) - set(free_indices), key=reduced_costs.__getitem__, default=None)
        if entering is None or reduced_costs[entering] >= -1000 * mpmath.eps * abs(gradient[free_indices[0]]):
            break
        free_indices = sorted([*free_indices, entering])
    return point
