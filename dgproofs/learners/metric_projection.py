"""Compute the Mahalanobis projection argmin (w − v)'Σ⁻¹(w − v) onto a domain, using only products with Σ."""

import math

import numpy as np

from dgproofs.learners.covariance import Covariance, apply_covariance
from dgproofs.learners.domains import BALL, CENTRE, LOWER, SIMPLEX, SLAB, UPPER, Region
from dgproofs.learners.jit import register_allocating_function, register_compiled_function
from dgproofs.learners.projection import project_euclidean
from dgproofs.learners.vector_ops import (
    Array,
    add_outer_product,
    add_scaled,
    assign_scaled,
    compute_dot,
    compute_squared_distance,
    fill_zeros,
)

_TOLERANCE = 1e-12


@register_compiled_function
def project_in_metric(region: Region, point: Array, covariance: Covariance, features: Array, scratch: Array) -> None:
    """Project `point` onto `region` in place. `features` define this round's slab."""
    if region.kind == SLAB:
        prediction = compute_dot(point, features)
        excess = abs(prediction) - region.radius
        if excess > 0:
            apply_covariance(covariance, features, scratch)
            add_scaled(point, -math.copysign(excess, prediction) / compute_dot(features, scratch), scratch)
        return
    assign_scaled(scratch, 1.0, point)
    project_euclidean(region, scratch)
    if compute_squared_distance(point, scratch) > 0:
        if region.kind == BALL:
            _project_onto_ball(point, covariance, region.centre_and_bounds[CENTRE], region.radius)
        else:
            _project_onto_polytope(region, point, covariance, scratch)
        project_euclidean(region, point)  # corrects infeasibility due to rounding


@register_allocating_function
def _project_onto_ball(point: Array, covariance: Covariance, centre: Array, radius: float) -> None:
    """Set `point` to w = (I + kΣ)⁻¹v, solving the secular equation |w| = `radius` for k by Newton's method."""
    work_vectors = np.empty((6, len(point)))
    v, product, solution = work_vectors[3], work_vectors[4], work_vectors[5]
    add_scaled(point, -1.0, centre)
    assign_scaled(v, 1.0, point)
    k = 0.0
    for _ in range(100):
        squared_norm = compute_dot(point, point)
        excess = math.sqrt(squared_norm) / radius - 1
        if excess < 100 * _TOLERANCE:
            break
        apply_covariance(covariance, point, product)
        fill_zeros(solution)
        _solve_shifted_system(covariance, k, product, solution, 1e-6, work_vectors)  # low accuracy suffices
        k += excess * squared_norm / compute_dot(point, solution)
        _solve_shifted_system(covariance, k, v, point, _TOLERANCE, work_vectors)
    add_scaled(point, 1.0, centre)


@register_compiled_function
def _solve_shifted_system(
    covariance: Covariance, k: float, b: Array, x: Array, tolerance: float, work_vectors: Array
) -> None:
    """Refine `x` to (I + kΣ)⁻¹b by conjugate gradients. Steps are short, so kΣ is small and it converges fast."""
    residual, direction, product = work_vectors[0], work_vectors[1], work_vectors[2]
    apply_covariance(covariance, x, product)
    for i in range(len(x)):
        residual[i] = direction[i] = b[i] - x[i] - k * product[i]
    squared_residual, stopping_threshold = compute_dot(residual, residual), tolerance * tolerance * compute_dot(b, b)
    for _ in range(20 * len(x)):
        if squared_residual <= stopping_threshold:
            break
        apply_covariance(covariance, direction, product)
        assign_scaled(product, k, product)
        add_scaled(product, 1.0, direction)
        step_length = squared_residual / compute_dot(direction, product)
        add_scaled(x, step_length, direction)
        add_scaled(residual, -step_length, product)
        previous_squared_residual, squared_residual = squared_residual, compute_dot(residual, residual)
        assign_scaled(direction, squared_residual / previous_squared_residual, direction)
        add_scaled(direction, 1.0, residual)


@register_allocating_function
def _project_onto_polytope(region: Region, point: Array, covariance: Covariance, feasible_point: Array) -> None:
    """Project `point` onto a box or the simplex by the primal active-set method, from `feasible_point`."""
    d = len(point)
    lower, upper = region.centre_and_bounds[LOWER], region.centre_and_bounds[UPPER]
    matrix, work_vectors = np.empty((d, d)), np.zeros((3, d))
    active_sides, target, multipliers = (
        work_vectors[0],
        work_vectors[1],
        work_vectors[2],
    )  # sides: −1 lower bound, 1 upper, 0 free
    for i in range(d):
        multipliers[i] = 1.0
        apply_covariance(covariance, multipliers, matrix[i])
        multipliers[i] = 0.0
        if feasible_point[i] == lower[i]:
            active_sides[i] = -1.0
        elif feasible_point[i] == upper[i] and region.kind != SIMPLEX:
            active_sides[i] = 1.0
    if region.kind == SIMPLEX:  # condition on Σw = 1, after which only w ≥ 0 is left
        apply_covariance(covariance, upper, target)
        add_scaled(point, (1 - compute_dot(point, upper)) / compute_dot(target, upper), target)
        add_outer_product(matrix, -1 / compute_dot(target, upper), target)
    for _ in range(10 * d + 10):
        _project_onto_face(matrix, point, feasible_point, active_sides, target, multipliers)
        fraction, blocking_index, blocking_side = 1.0, -1, 0.0
        for i in range(d):
            clipped_target = min(max(target[i], lower[i]), math.inf if region.kind == SIMPLEX else upper[i])
            if (
                active_sides[i] == 0
                and clipped_target != target[i]
                and (clipped_target - feasible_point[i]) / (target[i] - feasible_point[i]) < fraction
            ):
                fraction = (clipped_target - feasible_point[i]) / (target[i] - feasible_point[i])
                blocking_index, blocking_side = i, math.copysign(1.0, target[i] - clipped_target)
        for i in range(d):
            if active_sides[i] == 0:
                feasible_point[i] += fraction * (target[i] - feasible_point[i])
        if blocking_index >= 0:
            active_sides[blocking_index] = blocking_side
            continue
        min_multiplier, released_index = -_TOLERANCE * math.sqrt(compute_dot(multipliers, multipliers)), -1
        for i in range(d):
            if active_sides[i] * multipliers[i] < min_multiplier and lower[i] < upper[i]:
                min_multiplier, released_index = active_sides[i] * multipliers[i], i
        if released_index < 0:
            break
        active_sides[released_index] = 0.0
    assign_scaled(point, 1.0, feasible_point)


@register_allocating_function
def _project_onto_face(
    matrix: Array, point: Array, feasible_point: Array, active_sides: Array, target: Array, multipliers: Array
) -> None:
    """Set target = point − Σ·multipliers, with the active coordinates equal to those of `feasible_point`."""
    active_indices, active_count = np.empty(len(point), np.int64), 0
    for i in range(len(point)):
        if active_sides[i] != 0:
            active_indices[active_count] = i
            active_count += 1
    cholesky_factor, solution = np.empty((active_count, active_count)), np.empty(active_count)
    for a in range(active_count):  # Cholesky factor of Σ on the active coordinates, with forward substitution
        for b in range(a + 1):
            schur_complement = matrix[active_indices[a], active_indices[b]] - compute_dot(
                cholesky_factor[a, :b], cholesky_factor[b]
            )
            cholesky_factor[a, b] = (
                schur_complement / cholesky_factor[b, b] if b < a else math.sqrt(max(schur_complement, 1e-300))
            )
        solution[a] = (
            point[active_indices[a]] - feasible_point[active_indices[a]] - compute_dot(cholesky_factor[a, :a], solution)
        ) / cholesky_factor[a, a]
    fill_zeros(multipliers)
    assign_scaled(target, 1.0, point)
    for a in range(active_count - 1, -1, -1):
        multipliers[active_indices[a]] = solution[a] / cholesky_factor[a, a]
        add_scaled(solution[:a], -multipliers[active_indices[a]], cholesky_factor[a])
        add_scaled(target, -multipliers[active_indices[a]], matrix[active_indices[a]])
