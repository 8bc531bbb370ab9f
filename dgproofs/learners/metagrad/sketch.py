"""MetaGrad Sketch: each expert keeps m − 1 directions (Frequent Directions), so a round costs O(md log T).

An expert holds a 2m × d sketch Y, and a factor Z with Σ = (I/σ² + 2η²Y'Y)⁻¹ = σ²I − Z'Z. A new row of Y adds
one to Z, by Sherman and Morrison. Every m + 1 rounds, Y shrinks to orthogonal rows, and Z's are multiples.
"""

import math
from typing import NamedTuple

import numpy as np

from dgproofs.learners.covariance import Covariance, apply_covariance
from dgproofs.learners.domains import Domain
from dgproofs.learners.errors import validate_count
from dgproofs.learners.jit import register_allocating_function, register_compiled_function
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
from dgproofs.learners.rounds import FEATURES, GRADIENT, SCRATCH, Arena, Indices
from dgproofs.learners.variance import compute_variance
from dgproofs.learners.vector_ops import Array, add_scaled, assign_scaled, compute_dot


class State(NamedTuple):
    ensemble: Ensemble
    sketches: Array
    factors: Array
    row_counts: Indices  # of each sketch and factor; zero rows are not stored
    round_counts: Indices


@register_compiled_function
def _get_covariance(state: State, slot: int) -> Covariance:
    return Covariance(state.factors[slot][: state.row_counts[slot]], state.ensemble.sigma**2)


@register_compiled_function
def play(state: State, workspace: Arena) -> None:
    ensemble, vectors = state.ensemble, workspace.vectors
    controller, first_new_expert = ensemble.controller[0], initialize_new_experts(ensemble, workspace)
    for e in range(controller["start"], controller["stop"]):
        slot = e % SLOT_COUNT
        if e >= first_new_expert:
            state.row_counts[slot] = state.round_counts[slot] = 0
        covariance = _get_covariance(state, slot)
        project_in_metric(workspace.region, ensemble.points[slot], covariance, vectors[FEATURES], vectors[SCRATCH])
    aggregate_experts(ensemble, workspace)


@register_compiled_function
def update(state: State, workspace: Arena) -> None:
    ensemble, gradient, product = state.ensemble, workspace.vectors[GRADIENT], workspace.vectors[SCRATCH]
    update_expert_weights(ensemble, workspace)
    controller, m, has_gradient = (
        ensemble.controller[0],
        state.sketches.shape[1] // 2,
        workspace.statistics[0]["square"] > 0,
    )
    for e in range(controller["start"], controller["stop"]):
        slot = e % SLOT_COUNT
        weight, step_size = compute_surrogate_step(controller, slot)
        state.round_counts[slot] += 1
        should_shrink, row = state.round_counts[slot] % (m + 1) == 0, state.row_counts[slot]
        if has_gradient:
            assign_scaled(state.sketches[slot, row], 1.0, gradient)
        if should_shrink:
            _shrink_sketch(state, slot, row + 1 if has_gradient else row, weight)
        if has_gradient:
            apply_covariance(_get_covariance(state, slot), gradient, product)
            assign_scaled(product, weight, product)
            if not should_shrink:
                damping = 1 / (1 + weight * compute_dot(gradient, product))
                assign_scaled(state.factors[slot, row], math.sqrt(damping), product)
                state.row_counts[slot] += 1
                step_size *= damping
            add_scaled(ensemble.points[slot], -step_size, product)


@register_allocating_function
def _shrink_sketch(state: State, slot: int, row_count: int, weight: float) -> None:
    """Reduce the squared singular values of the sketch's first `row_count` rows by the m-th largest."""
    if row_count == 0:
        return
    sketch, m, sigma = state.sketches[slot][:row_count], state.sketches.shape[1] // 2, state.ensemble.sigma
    eigenvalues, eigenvectors = np.linalg.eigh(np.dot(sketch, sketch.T))
    rotated = np.dot(eigenvectors.T, sketch)
    shrinkage, kept_count = max(eigenvalues[row_count - m], 0.0) if row_count >= m else 0.0, 0
    for j in range(row_count - 1, max(row_count - m, -1), -1):
        if eigenvalues[j] > shrinkage:
            assign_scaled(sketch[kept_count], math.sqrt(1 - shrinkage / eigenvalues[j]), rotated[j])
            scale = sigma * sigma / math.sqrt(1 / weight**2 + sigma * sigma * (eigenvalues[j] - shrinkage))
            assign_scaled(state.factors[slot, kept_count], scale, sketch[kept_count])
            kept_count += 1
    state.row_counts[slot] = kept_count


class MetaGradSketch(Learner):
    """MetaGrad with sketch parameter m. For m >= d + 1 it equals MetaGrad Full."""

    name = "metagrad-sketch"

    def __init__(self, domain: Domain, m: int = 11, sigma: float | None = None, closed_interval: bool = False) -> None:
        self.m = min(validate_count("m", m), domain.dimension + 1)
        ensemble = create_ensemble(domain, sigma, closed_interval, with_gram=False)
        shape = SLOT_COUNT, 2 * self.m, domain.dimension
        state = State(ensemble, np.zeros(shape), np.zeros(shape), *np.zeros((2, SLOT_COUNT), np.int64))
        super().__init__(domain, state, play, update)

    def _compute_bound(self, comparator: Array) -> Bound:
        """Return Theorem 12's bound. F = Σgg' is not stored, so its trace and Y'Y ⪯ F bound each term."""
        ensemble, m, offset = self._state.ensemble, self.m, comparator - self.domain.centre
        controller, squared_gradient_sum = ensemble.controller[0], self._get_statistic("square_sum")
        oldest_slot = controller["start"] % SLOT_COUNT
        sketch = self._state.sketches[oldest_slot, : self._state.row_counts[oldest_slot]]
        eigenvalues = np.linalg.svd(sketch, compute_uv=False) ** 2
        tail_sums = np.maximum(0.0, squared_gradient_sum - np.cumsum([0.0, *eigenvalues]))
        error = 2 * ensemble.sigma**2 * min(tail_sum * m / (m - q) for q, tail_sum in enumerate(tail_sums[:m]))
        v = compute_variance(ensemble.moments, offset, np.sum((sketch @ offset) ** 2) + offset @ offset * tail_sums[-1])
        z = compute_log_determinant_bound(2 * m, ensemble.sigma, squared_gradient_sum, controller["range"])
        value = compute_best_bound(ensemble, self.rounds, offset, squared_gradient_sum, v + error, z)
        return Bound(value, "5√((V + E)K)/2 + 5BK + 2B, K ≈ 2m log T", f"{CITATION}, Theorem 12")
