"""Optimistic follow-the-regularised-leader, with the last gradient as the prediction M of the next."""

import math
from typing import NamedTuple

import numpy as np

from dgproofs.learners.domains import CENTRE, Domain
from dgproofs.learners.errors import validate_positive
from dgproofs.learners.jit import register_compiled_function
from dgproofs.learners.learner import Bound, Learner
from dgproofs.learners.projection import project_euclidean
from dgproofs.learners.rounds import GRADIENT, GRADIENT_SUM, POINT, Arena, keep_point
from dgproofs.learners.vector_ops import (
    Array,
    Records,
    add_scaled,
    assign_scaled,
    compute_squared_distance,
    create_records,
)

_CITATION = "Sachs, Hadiji, van Erven, Guzmán 2022"
_HINT, _PLAY_SUM = range(2)


class State(NamedTuple):
    vectors: Array
    error_sums: Records  # of |g − M|², unweighted and weighted by the step size
    diameter: float
    nu: float
    mu: float  # positive in the strongly convex variant


@register_compiled_function
def update(state: State, workspace: Arena) -> None:
    point, gradient = workspace.vectors[POINT], workspace.vectors[GRADIENT]
    error_sums, t = state.error_sums[0], workspace.statistics[0]["rounds"]
    prediction_error = compute_squared_distance(gradient, state.vectors[_HINT])
    assign_scaled(state.vectors[_HINT], 1.0, gradient)
    error_sums["plain"] += prediction_error
    if state.mu > 0:  # w = argmin M·w + Σ (g_s·w + μ|w − w_s|²/2)
        step_size = 1 / (state.mu * t)
        error_sums["weighted"] += step_size * prediction_error
        add_scaled(state.vectors[_PLAY_SUM], 1.0, point)
        assign_scaled(point, 1 / t, state.vectors[_PLAY_SUM])
    else:  # w = argmin (M + Σg_s)·w + |w − centre|²/η, with η = D²/(ν + Σ η_s|g_s − M_s|²)
        error_sums["weighted"] += state.diameter**2 / (state.nu + error_sums["weighted"]) * prediction_error
        step_size = state.diameter**2 / (state.nu + error_sums["weighted"]) / 2
        assign_scaled(point, 1.0, workspace.region.centre_and_bounds[CENTRE])
    add_scaled(point, -step_size, workspace.vectors[GRADIENT_SUM])
    add_scaled(point, -step_size, gradient)
    project_euclidean(workspace.region, point)


class _OptimisticLearner(Learner):
    def __init__(self, domain: Domain, nu: float, mu: float) -> None:
        domain.require_bounded(self.name)
        state = State(np.zeros((2, domain.dimension)), create_records(1, "plain", "weighted"), domain.diameter, nu, mu)
        super().__init__(domain, state, keep_point, update)


class OptimisticFTRL(_OptimisticLearner):
    """For convex losses. ν = 2DG suits the worst case, and ν = LD² + DG smooth stochastic losses."""

    name = "optimistic-ftrl"

    def __init__(self, domain: Domain, nu: float) -> None:
        super().__init__(domain, validate_positive("nu", nu), 0.0)

    def _compute_bound(self, comparator: Array) -> Bound:
        d, nu, g = self.domain.diameter, self._state.nu, self._get_max_gradient_norm()
        value = 3 * d * math.sqrt(self._state.error_sums[0]["plain"] / 2) + nu + 6 * (d * g) ** 2 / nu
        return Bound(value, "3D√(Σ|g − M|²/2) + ν + 6D²G²/ν", _CITATION)

    def expected_bound(self, *, gradient_bound: float, smoothness: float, noise: float, drift: float) -> float:
        """The bound on the mean regret, for smooth mean losses with this root-mean variance and drift."""
        d, nu, g = self.domain.diameter, float(self._state.nu), gradient_bound
        rate = d * (6 * noise + 3 * math.sqrt(2) * drift) * math.sqrt(self.rounds)
        return rate + 1.5 * math.sqrt(2) * d * g + nu + (6 * (d * g) ** 2 + 9 * (smoothness * d * d) ** 2) / nu


class StronglyConvexOptimisticFTRL(_OptimisticLearner):
    """For μ-strongly convex losses."""

    name = "optimistic-ftrl-strong"

    def __init__(self, domain: Domain, mu: float) -> None:
        super().__init__(domain, 0.0, validate_positive("mu", mu))

    @property
    def mu(self) -> float:
        return float(self._state.mu)

    def _compute_bound(self, comparator: Array) -> Bound:
        return Bound(float(self._state.error_sums[0]["weighted"]) / 2, "Σ|g − M|²/(2μt)", _CITATION)

    def expected_bound(self, *, smoothness: float, noise: float, drift: float) -> float:
        """The bound on the mean regret, where no round has more noise or drift than this."""
        mu, d = self.mu, self.domain.diameter
        rate = (8 * noise**2 + 4 * drift**2) * (1 + math.log(self.rounds))
        return (rate + 4 * (d * smoothness) ** 2 * math.log1p(16 * smoothness / mu)) / mu
