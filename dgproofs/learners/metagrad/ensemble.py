"""Maintain vector-valued experts under one controller, for MetaGrad Full and Sketch."""

import math
from typing import Any, NamedTuple

import numpy as np

from dgproofs.learners.domains import BALL, BOX, CENTRE, SLAB, UPPER, Domain
from dgproofs.learners.errors import BadValue, validate_positive
from dgproofs.learners.jit import register_compiled_function
from dgproofs.learners.metagrad.controller import (
    SLOT_COUNT,
    compute_regret_bound,
    create_controllers,
    update_active_experts,
    update_weights,
)
from dgproofs.learners.rounds import FEATURES, GRADIENT, POINT, Arena
from dgproofs.learners.variance import Moments, accumulate_moments, create_moments
from dgproofs.learners.vector_ops import (
    Array,
    Records,
    add_scaled,
    assign_scaled,
    compute_dot,
    compute_dot_difference,
    fill_zeros,
)


class Ensemble(NamedTuple):
    controller: Records
    points: Array
    moments: Moments
    sigma: float


def create_ensemble(domain: Domain, sigma: float | None, closed_interval: bool, *, with_gram: bool) -> Ensemble:
    if sigma is None and domain.region.kind == SLAB:
        raise BadValue("on a slab, give sigma: an estimate of the comparator's norm")
    return Ensemble(
        create_controllers(1, closed_interval),
        np.zeros((SLOT_COUNT, domain.dimension)),
        create_moments(domain.dimension, with_gram=with_gram),
        validate_positive("sigma", domain.radius if sigma is None else sigma),
    )


@register_compiled_function
def initialize_new_experts(ensemble: Ensemble, workspace: Arena) -> int:
    """Initialise the new experts at the centre, and return the index of the first."""
    controller = ensemble.controller[0]
    first_new_expert = update_active_experts(controller)
    for e in range(first_new_expert, controller["stop"]):
        assign_scaled(ensemble.points[e % SLOT_COUNT], 1.0, workspace.region.centre_and_bounds[CENTRE])
    return first_new_expert


@register_compiled_function
def aggregate_experts(ensemble: Ensemble, workspace: Arena) -> None:
    """Set the point to the experts' mean, tilted by their learning rates; or to the centre, if none is active."""
    controller, point, total_weight = ensemble.controller[0], workspace.vectors[POINT], 0.0
    if controller["start"] == controller["stop"]:
        assign_scaled(point, 1.0, workspace.region.centre_and_bounds[CENTRE])
        return
    for e in range(controller["start"], controller["stop"]):
        total_weight += controller["weight"][e % SLOT_COUNT] * controller["eta"][e % SLOT_COUNT]
    fill_zeros(point)
    for e in range(controller["start"], controller["stop"]):
        add_scaled(
            point,
            controller["weight"][e % SLOT_COUNT] * controller["eta"][e % SLOT_COUNT] / total_weight,
            ensemble.points[e % SLOT_COUNT],
        )


@register_compiled_function
def update_expert_weights(ensemble: Ensemble, workspace: Arena) -> None:
    """Update the experts' weights with this round's gradient."""
    controller = ensemble.controller[0]
    accumulate_moments(ensemble.moments, workspace)
    for e in range(controller["start"], controller["stop"]):
        controller["excess"][e % SLOT_COUNT] = compute_dot_difference(
            workspace.vectors[GRADIENT], ensemble.points[e % SLOT_COUNT], workspace.vectors[POINT]
        )
    update_weights(controller, _compute_loss_range(workspace))


@register_compiled_function
def _compute_loss_range(workspace: Arena) -> float:
    """Return b = max |g·(v − w)| over the points v of the domain."""
    region, point, gradient = workspace.region, workspace.vectors[POINT], workspace.vectors[GRADIENT]
    centred_loss = compute_dot_difference(gradient, point, region.centre_and_bounds[CENTRE])
    if region.kind == BALL:
        return abs(centred_loss) + region.radius * math.sqrt(compute_dot(gradient, gradient))
    if region.kind == SLAB:
        x = workspace.vectors[FEATURES]
        return abs(centred_loss) + region.radius * abs(compute_dot(gradient, x)) / max(compute_dot(x, x), 1e-300)
    b = 0.0
    if region.kind == BOX:
        for i in range(len(point)):
            b += abs(gradient[i]) * (region.centre_and_bounds[UPPER, i] - region.centre_and_bounds[CENTRE, i])
        return abs(centred_loss) + b
    linear_loss = compute_dot(gradient, point)
    for i in range(len(point)):
        b = max(b, abs(gradient[i] - linear_loss))
    return b


@register_compiled_function
def compute_surrogate_step(controller: Any, slot: int) -> tuple[float, float]:
    """Return the weight and step size of the Newton step A += 2η²gg', v −= (1 + 2r)η·Σg for `slot`."""
    eta = controller["eta"][slot]
    return math.sqrt(2) * eta, (1 + 2 * eta * controller["excess"][slot]) / math.sqrt(2)


def compute_best_bound(
    ensemble: Ensemble, rounds: int, offset: Array, squared_gradient_sum: float, variance: float, log_determinant: float
) -> float:
    """Return the smaller of the bound with `log_determinant` and the one that adds 2σ²Σ|g|² to `variance`."""
    b, prior = ensemble.controller[0]["range"], offset @ offset / (2 * ensemble.sigma**2)
    inflated_variance = variance + 2 * ensemble.sigma**2 * squared_gradient_sum
    return float(
        min(
            compute_regret_bound(rounds, b, prior, variance, log_determinant),
            compute_regret_bound(rounds, b, prior, inflated_variance, 0.0),
        )
    )
