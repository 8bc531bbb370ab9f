"""MetaGrad Full: each expert keeps a dense covariance matrix, so a round costs O(d² log T)."""

from typing import NamedTuple

import numpy as np

from dgproofs.learners.covariance import Covariance, apply_newton_step, check_dimension_limit, set_isotropic_covariance
from dgproofs.learners.domains import Domain
from dgproofs.learners.jit import register_compiled_function
from dgproofs.learners.learner import Bound, Learner
from dgproofs.learners.metagrad.controller import CITATION, SLOT_COUNT, compute_log_determinant_bound
from dgproofs.learners.metagrad.ensemble import (
    Ensemble,
    aggregate_experts,
    compute_best_bound,
    compute_surrogate_step,
    create_ensemble,
    initialize_new_experts,
    update_expert_weights,
)
from dgproofs.learners.metric_projection import project_in_metric
from dgproofs.learners.rounds import FEATURES, GRADIENT, SCRATCH, Arena
from dgproofs.learners.variance import compute_variance
from dgproofs.learners.vector_ops import Array


class State(NamedTuple):
    ensemble: Ensemble
    covariances: Array


@register_compiled_function
def play(state: State, workspace: Arena) -> None:
    ensemble, vectors = state.ensemble, workspace.vectors
    controller, first_new_expert = ensemble.controller[0], initialize_new_experts(ensemble, workspace)
    for e in range(controller["start"], controller["stop"]):
        matrix, v = state.covariances[e % SLOT_COUNT], ensemble.points[e % SLOT_COUNT]
        if e >= first_new_expert:
            set_isotropic_covariance(matrix, ensemble.sigma**2)
        project_in_metric(workspace.region, v, Covariance(matrix, 0.0), vectors[FEATURES], vectors[SCRATCH])
    aggregate_experts(ensemble, workspace)


@register_compiled_function
def update(state: State, workspace: Arena) -> None:
    ensemble, vectors = state.ensemble, workspace.vectors
    if workspace.statistics[0]["square"] == 0:
        return
    update_expert_weights(ensemble, workspace)
    controller = ensemble.controller[0]
    for e in range(controller["start"], controller["stop"]):
        slot = e % SLOT_COUNT
        weight, step_size = compute_surrogate_step(controller, slot)
        apply_newton_step(
            state.covariances[slot], ensemble.points[slot], vectors[GRADIENT], weight, step_size, vectors[SCRATCH]
        )


class MetaGrad(Learner):
    """For convex losses, with no need for G or T. σ estimates the comparator's distance from the centre."""

    name = "metagrad"

    def __init__(self, domain: Domain, sigma: float | None = None, closed_interval: bool = False) -> None:
        d = domain.dimension
        check_dimension_limit(self.name, d)
        ensemble = create_ensemble(domain, sigma, closed_interval, with_gram=True)
        super().__init__(domain, State(ensemble, np.zeros((SLOT_COUNT, d, d))), play, update)

    def _compute_bound(self, comparator: Array) -> Bound:
        ensemble, offset = self._state.ensemble, comparator - self.domain.centre
        gram, squared_gradient_sum = ensemble.moments.gram, self._get_statistic("square_sum")
        rank = max(1, min(self.rounds, int(np.count_nonzero(gram.diagonal()))))  # at least the true rank
        v = compute_variance(ensemble.moments, offset, offset @ gram @ offset)
        z = compute_log_determinant_bound(rank, ensemble.sigma, squared_gradient_sum, ensemble.controller[0]["range"])
        value = compute_best_bound(ensemble, self.rounds, offset, squared_gradient_sum, v, z)
        return Bound(value, "5√(VK)/2 + 5BK + 2B, K ≈ d log T", f"{CITATION}, Theorem 7")
