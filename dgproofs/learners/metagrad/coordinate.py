"""MetaGrad Coordinate: a one-dimensional MetaGrad for each coordinate of a box, so a round costs O(d log T)."""

from typing import NamedTuple

import numpy as np

from dgproofs.learners.domains import BOX, CENTRE, LOWER, UPPER, Domain
from dgproofs.learners.errors import OutsideAssumptions, validate_positive
from dgproofs.learners.jit import register_compiled_function
from dgproofs.learners.learner import Bound, Learner
from dgproofs.learners.metagrad.controller import (
    CITATION,
    SLOT_COUNT,
    compute_log_determinant_bound,
    compute_regret_bound,
    create_controllers,
    update_active_experts,
    update_weights,
)
from dgproofs.learners.metagrad.ensemble import compute_surrogate_step
from dgproofs.learners.rounds import GRADIENT, POINT, Arena, keep_point
from dgproofs.learners.vector_ops import Array, Records


class State(NamedTuple):
    controllers: Records
    points: Array
    variances: Array
    moments: Array  # for each coordinate, Σ g²(w − centre)^k for k = 0, 1, 2
    sigma: float
    whole_width: bool


@register_compiled_function
def update(state: State, workspace: Arena) -> None:
    point, gradient, centre_and_bounds = (
        workspace.vectors[POINT],
        workspace.vectors[GRADIENT],
        workspace.region.centre_and_bounds,
    )
    points, variances, moments = state.points, state.variances, state.moments
    for i in range(len(point)):
        g = gradient[i]
        if g == 0:
            continue
        controller, offset, radius = (
            state.controllers[i],
            point[i] - centre_and_bounds[CENTRE, i],
            centre_and_bounds[UPPER, i] - centre_and_bounds[CENTRE, i],
        )
        moments[i, 0] += g * g
        moments[i, 1] += g * g * offset
        moments[i, 2] += g * g * offset * offset
        for e in range(controller["start"], controller["stop"]):
            slot = e % SLOT_COUNT
            controller["excess"][slot] = g * (points[i, slot] - point[i])
            weight, step_size = compute_surrogate_step(controller, slot)
            variances[i, slot] /= 1 + (weight * g) ** 2 * variances[i, slot]
            unprojected_point = points[i, slot] - step_size * (weight * g) * variances[i, slot]
            points[i, slot] = min(max(unprojected_point, centre_and_bounds[LOWER, i]), centre_and_bounds[UPPER, i])
        update_weights(controller, abs(g) * (radius + (radius if state.whole_width else abs(offset))))
        first_new_expert, total_weight, weighted_sum = update_active_experts(controller), 0.0, 0.0
        for e in range(controller["start"], controller["stop"]):
            slot = e % SLOT_COUNT
            if e >= first_new_expert:
                points[i, slot], variances[i, slot] = centre_and_bounds[CENTRE, i], state.sigma**2
            tilted_weight = controller["weight"][slot] * controller["eta"][slot]
            total_weight += tilted_weight
            weighted_sum += tilted_weight * points[i, slot]
        point[i] = weighted_sum / total_weight if total_weight > 0 else centre_and_bounds[CENTRE, i]


class MetaGradCoordinate(Learner):
    """σ estimates the comparator's largest coordinate, measured from the centre.

    With `whole_width`, a round's range is bounded by |g| times the box's width, independently of the iterate.
    """

    name = "metagrad-coordinate"

    def __init__(
        self,
        domain: Domain,
        sigma: float | None = None,
        closed_interval: bool = False,
        whole_width: bool = False,
    ) -> None:
        if domain.region.kind != BOX:
            raise OutsideAssumptions(
                f"{self.name} treats each coordinate alone, so it needs a box, not a {domain.name}"
            )
        d, sigma = domain.dimension, validate_positive("sigma", domain.width / 2 if sigma is None else sigma)
        experts = np.zeros((d, SLOT_COUNT)), np.zeros((d, SLOT_COUNT))
        state = State(create_controllers(d, closed_interval), *experts, np.zeros((d, 3)), sigma, bool(whole_width))
        super().__init__(domain, state, keep_point, update)

    def _compute_bound(self, comparator: Array) -> Bound:
        offset, sigma, b = (
            comparator - self.domain.centre,
            self._state.sigma,
            self._state.controllers["range"],
        )
        squared_gradient_sums, first_moments, second_moments = self._state.moments.T
        v, prior = (
            np.maximum(0.0, second_moments - 2 * offset * first_moments + offset**2 * squared_gradient_sums),
            offset**2 / (2 * sigma**2),
        )
        log_determinant_bounds = compute_regret_bound(
            self.rounds, b, prior, v, compute_log_determinant_bound(1, sigma, squared_gradient_sums, b)
        )
        gradient_norm_bounds = compute_regret_bound(
            self.rounds, b, prior, v + 2 * sigma**2 * squared_gradient_sums, 0.0
        )
        value = float(np.minimum(log_determinant_bounds, gradient_norm_bounds).sum())
        return Bound(value, "Σ_i (5√(V_i K)/2 + 5B_i K + 2B_i), K ≈ log T", f"{CITATION}, Theorem 7 on each coordinate")
