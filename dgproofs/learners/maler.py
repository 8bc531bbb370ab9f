"""Maler: exponential weights over experts for convex, exp-concave and strongly convex losses."""

import math
from typing import NamedTuple

import numpy as np

from dgproofs.learners.covariance import check_dimension_limit
from dgproofs.learners.domains import CENTRE, Domain
from dgproofs.learners.errors import OutsideAssumptions, validate_count, validate_positive
from dgproofs.learners.jit import register_compiled_function
from dgproofs.learners.learner import Bound, Learner
from dgproofs.learners.ons import apply_ons_step, build_initial_covariance
from dgproofs.learners.projection import project_euclidean
from dgproofs.learners.rounds import GRADIENT, POINT, Arena
from dgproofs.learners.variance import Moments, accumulate_moments, compute_variance, create_moments
from dgproofs.learners.vector_ops import (
    Array,
    Records,
    add_scaled,
    assign_scaled,
    compute_dot_difference,
    compute_squared_distance,
    create_records,
    fill_zeros,
)

_BETA = 25 / 56


class State(NamedTuple):
    """The experts in order: the exp-concave ones, as many strongly convex ones, and the convex one."""

    experts: Records
    points: Array
    covariances: Array
    moments: Moments
    point_moments: Array  # Σ w, followed by Σ|w − centre|²
    gradient_bound: float
    diameter: float


@register_compiled_function
def play(state: State, workspace: Arena) -> None:
    point, total_weight = workspace.vectors[POINT], 0.0
    fill_zeros(point)
    for e in range(len(state.experts)):
        tilted_weight = math.exp(state.experts[e]["log_weight"]) * state.experts[e]["eta"]
        add_scaled(point, tilted_weight, state.points[e])
        total_weight += tilted_weight
    assign_scaled(point, 1 / total_weight, point)


@register_compiled_function
def update(state: State, workspace: Arena) -> None:
    point, gradient = workspace.vectors[POINT], workspace.vectors[GRADIENT]
    g, t, rate_count = state.gradient_bound, workspace.statistics[0]["rounds"], len(state.covariances)
    accumulate_moments(state.moments, workspace)
    add_scaled(state.point_moments[:-1], 1.0, point)
    state.point_moments[-1] += compute_squared_distance(point, workspace.region.centre_and_bounds[CENTRE])
    max_log_weight = -math.inf
    for e in range(len(state.experts)):
        expert, v = state.experts[e], state.points[e]
        eta = expert["eta"]
        r = eta * compute_dot_difference(gradient, v, point)
        if e < rate_count:
            expert["log_weight"] -= r + r * r
            apply_ons_step(state.covariances[e], v, (1 + 2 * r) * eta, _BETA, workspace)
        elif e < 2 * rate_count:
            expert["log_weight"] -= r + (eta * g) ** 2 * compute_squared_distance(v, point)
            assign_scaled(v, 1 - 1 / t, v)
            add_scaled(v, 1 / t, point)
            add_scaled(v, -1 / (2 * eta * g * g * t), gradient)
            project_euclidean(workspace.region, v)
        else:
            expert["log_weight"] -= r + (eta * g * state.diameter) ** 2
            add_scaled(v, -state.diameter / (g * math.sqrt(t)), gradient)
            project_euclidean(workspace.region, v)
        max_log_weight = max(max_log_weight, expert["log_weight"])
    for e in range(len(state.experts)):
        state.experts[e]["log_weight"] -= max_log_weight


class Maler(Learner):
    """For at most `horizon` convex losses with gradients of norm at most G. It adapts to any curvature."""

    name = "maler"

    def __init__(self, domain: Domain, gradient_bound: float, horizon: int) -> None:
        domain.require_bounded(self.name)
        check_dimension_limit(self.name, domain.dimension)
        self.horizon = validate_count("the horizon", horizon)
        g, diameter, d = validate_positive("the gradient bound", gradient_bound), domain.diameter, domain.dimension
        i = np.arange(math.ceil(math.log2(horizon) / 2) + 1)
        etas, priors = 0.5**i / (5 * diameter * g), (1 + 1 / len(i)) / (3 * (i + 1) * (i + 2))
        experts = create_records(2 * len(i) + 1, "eta", "log_weight")
        experts["eta"] = [*etas, *etas, 1 / (2 * g * diameter * math.sqrt(horizon))]
        experts["log_weight"] = np.log([*priors, *priors, 1 / 3])
        points = np.tile(domain.centre, (len(experts), 1))
        covariances = np.tile(build_initial_covariance(domain, _BETA), (len(i), 1, 1))
        state = State(experts, points, covariances, create_moments(d, with_gram=True), np.zeros(d + 1), g, diameter)
        super().__init__(domain, state, play, update)

    def _compute_bound(self, comparator: Array) -> Bound:
        state, t = self._state, self.horizon
        g, scale = state.gradient_bound, state.gradient_bound * state.diameter
        self._get_max_gradient_norm(g)
        if self.rounds > t:
            raise OutsideAssumptions(f"maler was tuned for {t} rounds and played {self.rounds}")
        offset, displacement_sum = (
            comparator - self.domain.centre,
            state.point_moments[:-1] - self.rounds * self.domain.centre,
        )
        squared_distance_sum = max(
            0.0, state.point_moments[-1] - 2 * offset @ displacement_sum + self.rounds * offset @ offset
        )
        v = compute_variance(state.moments, offset, offset @ state.moments.gram @ offset)
        c = 2 * math.log(math.sqrt(3) * (math.log2(t) / 2 + 3))
        k1, k2 = c + 10 * self.domain.dimension * math.log(t), c + 1 + math.log(t)
        value, formula = min(
            ((2 * math.log(3) + 1.5) * scale * math.sqrt(t), "(2 log 3 + 3/2)GD√T"),
            (3 * math.sqrt(v * k1) + 10 * scale * k1, "3√(VK) + 10GDK, K ≈ 10d log T"),
            (3 * g * math.sqrt(squared_distance_sum * k2) + 10 * scale * k2, "3G√(KΣ|w − u|²) + 10GDK, K ≈ log T"),
        )
        return Bound(value, formula, "Wang, Lu, Zhang 2020")
