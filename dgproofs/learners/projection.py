"""Project onto a bounded domain, in the Euclidean norm or in a diagonal metric."""

import math

from dgproofs.learners.domains import BALL, BOX, CENTRE, LOWER, UPPER, Region
from dgproofs.learners.jit import register_compiled_function
from dgproofs.learners.vector_ops import Array, compute_squared_distance


@register_compiled_function
def project_euclidean(region: Region, point: Array) -> None:
    """Replace `point` by its Euclidean projection onto `region`."""
    centre_and_bounds = region.centre_and_bounds
    if region.kind == BALL:
        squared_norm = compute_squared_distance(point, centre_and_bounds[CENTRE])
        if squared_norm > region.radius * region.radius:
            shrink_factor = region.radius / math.sqrt(squared_norm)
            for i in range(len(point)):
                point[i] = centre_and_bounds[CENTRE, i] + shrink_factor * (point[i] - centre_and_bounds[CENTRE, i])
    elif region.kind == BOX:
        for i in range(len(point)):
            point[i] = min(max(point[i], centre_and_bounds[LOWER, i]), centre_and_bounds[UPPER, i])
    else:
        _project_onto_simplex(point, centre_and_bounds[UPPER])  # the simplex's upper corner is all ones


@register_compiled_function
def project_weighted(region: Region, point: Array, inverse_weights: Array) -> None:
    """Replace v = `point` by the minimiser over `region` of Σ (w_i − v_i)²/inverse_weights_i."""
    if region.kind == BALL:
        _project_onto_ball(point, inverse_weights, region.centre_and_bounds[CENTRE], region.radius)
    elif region.kind != BOX:
        _project_onto_simplex(point, inverse_weights)
    project_euclidean(region, point)


@register_compiled_function
def _project_onto_simplex(point: Array, inverse_weights: Array) -> None:
    """Set w_i = max(0, v_i − threshold·inverse_weights_i), with Σ w_i = 1 (Michelot's algorithm)."""
    threshold = -math.inf
    for _ in range(len(point)):
        total, weight = -1.0, 0.0
        for i in range(len(point)):
            if point[i] > threshold * inverse_weights[i]:
                total += point[i]
                weight += inverse_weights[i]
        if not threshold < total / weight:
            break
        threshold = total / weight
    for i in range(len(point)):
        point[i] = max(0.0, point[i] - threshold * inverse_weights[i])


@register_compiled_function
def _project_onto_ball(point: Array, inverse_weights: Array, centre: Array, radius: float) -> None:
    """Set w_i = v_i/(1 + k·inverse_weights_i), solving |w| = `radius` for k by Newton's method on 1/|w|."""
    k = 0.0
    for _ in range(100):
        squared_norm, derivative = 0.0, 0.0
        for i in range(len(point)):
            shrink_factor = 1 / (1 + k * inverse_weights[i])
            term = ((point[i] - centre[i]) * shrink_factor) ** 2
            squared_norm += term
            derivative += term * inverse_weights[i] * shrink_factor
        excess = math.sqrt(squared_norm) / radius - 1
        if excess < 1e-13:
            break
        k += excess * squared_norm / derivative
    for i in range(len(point)):
        point[i] = centre[i] + (point[i] - centre[i]) / (1 + k * inverse_weights[i])
