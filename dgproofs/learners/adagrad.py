"""Diagonal AdaGrad: a step σ/√(ε + Σ g_i²) for each coordinate, and a projection in the matching norm."""

import math
from typing import NamedTuple

import numpy as np

from dgproofs.learners.domains import BOX, Domain
from dgproofs.learners.errors import validate_non_negative, validate_positive
from dgproofs.learners.jit import register_compiled_function
from dgproofs.learners.learner import Bound, Learner
from dgproofs.learners.ogd import compute_bound_factor
from dgproofs.learners.projection import project_weighted
from dgproofs.learners.rounds import GRADIENT, POINT, SCRATCH, Arena, keep_point
from dgproofs.learners.vector_ops import Array

_MIN_NORMAL_FLOAT = float(np.finfo(np.float64).tiny)


class State(NamedTuple):
    squared_gradient_sums: Array
    sigma: float
    relative_floor: float  # lower bound on each sum, as a fraction of their total


@register_compiled_function
def update(state: State, workspace: Arena) -> None:
    point, gradient, step_sizes = workspace.vectors[POINT], workspace.vectors[GRADIENT], workspace.vectors[SCRATCH]
    if workspace.statistics[0]["square"] == 0:
        return
    min_square_sum = max(_MIN_NORMAL_FLOAT, state.relative_floor * workspace.statistics[0]["square_sum"])
    for i in range(len(point)):
        state.squared_gradient_sums[i] += gradient[i] * gradient[i]
        step_sizes[i] = state.sigma / math.sqrt(max(state.squared_gradient_sums[i], min_square_sum))
    for i in range(len(point)):
        point[i] -= step_sizes[i] * gradient[i]
    project_weighted(workspace.region, point, step_sizes)


class AdaGrad(Learner):
    """For convex losses. σ is the domain's largest width over √2 by default."""

    name = "adagrad"

    def __init__(self, domain: Domain, sigma: float | None = None, epsilon: float = 0.0) -> None:
        domain.require_bounded(self.name)
        sigma = domain.width / math.sqrt(2) if sigma is None else validate_positive("sigma", sigma)
        squared_gradient_sums = np.full(domain.dimension, validate_non_negative("epsilon", epsilon))
        # Except on a box, the projection couples the coordinates and needs a positive definite metric.
        relative_floor = 0.0 if domain.region.kind == BOX else 1e-12
        super().__init__(domain, State(squared_gradient_sums, sigma, relative_floor), keep_point, update)

    def _compute_bound(self, comparator: Array) -> Bound:
        squared_gradient_sums, sigma, relative_floor = self._state
        roots = np.sqrt(
            np.maximum(
                squared_gradient_sums, max(_MIN_NORMAL_FLOAT, relative_floor * self._get_statistic("square_sum"))
            )
        )
        value = np.sum(compute_bound_factor(self.domain.compute_max_coordinate_distances(comparator), sigma) * roots)
        return Bound(float(value), "Σ_i (D_i²/(2σ) + σ)√(Σ g_i²)", "Duchi, Hazan, Singer 2011")
