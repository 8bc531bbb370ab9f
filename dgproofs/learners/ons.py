"""Online Newton Step: A += gg', then w ← P_A(w − A⁻¹g/β)."""

import math
from typing import NamedTuple

import numpy as np

from dgproofs.learners.covariance import Covariance, apply_newton_step, check_dimension_limit
from dgproofs.learners.domains import Domain
from dgproofs.learners.errors import validate_positive
from dgproofs.learners.jit import register_compiled_function
from dgproofs.learners.learner import Bound, Learner
from dgproofs.learners.metric_projection import project_in_metric
from dgproofs.learners.rounds import FEATURES, GRADIENT, POINT, SCRATCH, Arena, keep_point
from dgproofs.learners.vector_ops import Array


class State(NamedTuple):
    covariance: Array
    beta: float


def build_initial_covariance(domain: Domain, beta: float) -> Array:
    return np.eye(domain.dimension) * (beta * domain.diameter) ** 2


@register_compiled_function
def apply_ons_step(covariance: Array, point: Array, weight: float, beta: float, workspace: Arena) -> None:
    """Update `covariance` and `point` by one projected Newton step for the gradient weight·g."""
    vectors = workspace.vectors
    apply_newton_step(covariance, point, vectors[GRADIENT], weight, 1 / beta, vectors[SCRATCH])
    project_in_metric(workspace.region, point, Covariance(covariance, 0.0), vectors[FEATURES], vectors[SCRATCH])


@register_compiled_function
def update(state: State, workspace: Arena) -> None:
    apply_ons_step(state.covariance, workspace.vectors[POINT], 1.0, state.beta, workspace)


class ONS(Learner):
    """For α-exp-concave losses whose gradients have norm at most G."""

    name = "ons"

    def __init__(self, domain: Domain, gradient_bound: float, exp_concavity: float) -> None:
        domain.require_bounded(self.name)
        check_dimension_limit(self.name, domain.dimension)
        self.gradient_bound = validate_positive("the gradient bound", gradient_bound)
        self.exp_concavity = validate_positive("the exp-concavity", exp_concavity)
        beta = min(self.exp_concavity, 1 / (4 * self.gradient_bound * domain.diameter)) / 2
        super().__init__(domain, State(build_initial_covariance(domain, beta), beta), keep_point, update)

    def _compute_bound(self, comparator: Array) -> Bound:
        self._get_max_gradient_norm(self.gradient_bound)
        scale = 1 / self.exp_concavity + self.gradient_bound * self.domain.diameter
        value = 4 * scale * (self.domain.dimension * math.log(self.rounds) + 1)
        return Bound(value, "4(1/α + GD)(d log T + 1)", "Hazan, Agarwal, Kale 2007")
