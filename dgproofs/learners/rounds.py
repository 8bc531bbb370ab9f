"""Execute compiled rounds for any learner: play, evaluate the loss, accumulate statistics, update.

Pickled learners refer to this module, `Arena` and `keep_point` by name.
"""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from dgproofs.learners.domains import SIMPLEX, SLAB, Domain, Region
from dgproofs.learners.jit import register_compiled_function
from dgproofs.learners.losses import LOGISTIC, evaluate_loss
from dgproofs.learners.vector_ops import (
    Array,
    Records,
    add_scaled,
    assign_scaled,
    compute_dot,
    create_records,
    fill_zeros,
)

Indices = NDArray[np.int64]

# The kinds of partial step. A non-negative kind is a full round with that loss.
PLAY, UPDATE = -1, -2

# The rows of Arena.vectors.
POINT, FEATURES, GRADIENT, GRADIENT_SUM, SCRATCH = range(5)


class Arena(NamedTuple):
    """The workspace of every learner. Its vectors are rows of one array, since each array adds call overhead."""

    region: Region
    vectors: Array
    statistics: Records


StepFunction = Callable[[Any, Arena], None]


def create_workspace(domain: Domain) -> Arena:
    vectors = np.zeros((5, domain.dimension))
    vectors[POINT] = domain.centre
    # Including the current round: t, |g_t|², Σ|g_s|², max |g_s|², Σ g_s·w_s; and whether w_t is ready.
    statistics = create_records(1, "rounds", "square", "square_sum", "square_max", "linear_loss", "ready")
    # The learner's own copy: numba types a read-only array differently, and unpickling would change that type.
    return Arena(domain.region._replace(centre_and_bounds=domain.region.centre_and_bounds.copy()), vectors, statistics)


@register_compiled_function
def keep_point(state: Any, workspace: Arena) -> None:
    """Do nothing. This is the `play` of a learner whose `update` computes the next point."""


@register_compiled_function
def _evaluate_round_loss(workspace: Arena, x: Array, y: float, kind: int, ridge: float) -> float:
    """Return the loss at the current point, and store its gradient in `workspace`."""
    point, gradient = workspace.vectors[POINT], workspace.vectors[GRADIENT]
    prediction = compute_dot(point, x)
    loss, derivative = evaluate_loss(kind, prediction, y)
    assign_scaled(gradient, derivative, x)
    if ridge > 0:
        add_scaled(gradient, ridge, point)
        loss += ridge / 2 * compute_dot(point, point)
    is_valid = math.isfinite(prediction) and (abs(y) == 1 or kind > LOGISTIC)
    return loss if is_valid else math.nan


@register_compiled_function
def _subtract_mean(gradient: Array) -> None:
    """Centre `gradient`. On the simplex its mean does not affect the regret, but would dominate a covariance."""
    first_entry, total = gradient[0], 0.0
    for i in range(len(gradient)):
        gradient[i] -= first_entry  # so that a constant vector becomes exactly zero
        total += gradient[i]
    for i in range(len(gradient)):
        gradient[i] -= total / len(gradient)


@register_compiled_function
def _accumulate_statistics(workspace: Arena) -> bool:
    """Add the gradient to the statistics of `workspace`. Return False, with no change, if it is not finite."""
    statistics, vectors = workspace.statistics[0], workspace.vectors
    if workspace.region.kind == SIMPLEX:
        _subtract_mean(vectors[GRADIENT])
    squared_norm = compute_dot(vectors[GRADIENT], vectors[GRADIENT])
    if not math.isfinite(squared_norm):
        return False
    statistics["rounds"] += 1
    statistics["square"] = squared_norm
    statistics["square_sum"] += squared_norm
    statistics["square_max"] = max(statistics["square_max"], squared_norm)
    statistics["linear_loss"] += compute_dot(vectors[GRADIENT], vectors[POINT])
    statistics["ready"] = 0.0
    add_scaled(vectors[GRADIENT_SUM], 1.0, vectors[GRADIENT])
    return True


@register_compiled_function
def _execute_step(
    play: StepFunction, update: StepFunction, state: Any, workspace: Arena, x: Array, y: float, kind: int, ridge: float
) -> float:
    """Return the round's loss; or NaN, with no update, for invalid input. If `kind` is UPDATE, `x` is the gradient."""
    statistics = workspace.statistics[0]
    if workspace.region.kind == SLAB and kind != UPDATE:
        if not math.isfinite(compute_dot(x, x)) or ridge > 0:
            return math.nan
        assign_scaled(workspace.vectors[FEATURES], 1.0, x)
        statistics["ready"] = 0.0
    if statistics["ready"] == 0:
        play(state, workspace)
        statistics["ready"] = 1.0
    loss = 0.0
    if kind == PLAY:
        return loss
    if kind == UPDATE:
        assign_scaled(workspace.vectors[GRADIENT], 1.0, x)
    else:
        loss = _evaluate_round_loss(workspace, x, y, kind, ridge)
    if not (math.isfinite(loss) and _accumulate_statistics(workspace)):
        return math.nan
    update(state, workspace)
    return loss


class FeatureMatrix(NamedTuple):
    """A CSR matrix; or, if `row_starts` is empty, a dense matrix stored by rows in `values`."""

    row_starts: Indices
    column_indices: Indices
    values: Array


@register_compiled_function
def _load_row(rows: FeatureMatrix, t: int, x: Array) -> None:
    if len(rows.row_starts) == 0:
        assign_scaled(x, 1.0, rows.values[t * len(x) :])
        return
    fill_zeros(x)
    for k in range(rows.row_starts[t], rows.row_starts[t + 1]):
        x[rows.column_indices[k]] += rows.values[k]


def build_step_function(play: StepFunction, update: StepFunction) -> Callable[..., float]:
    """Return the step function of the learner with `play` and `update`."""

    def execute_step(state: Any, workspace: Arena, x: Array, y: float, kind: int, ridge: float) -> float:
        return _execute_step(play, update, state, workspace, x, y, kind, ridge)

    return execute_step


def build_training_loop(play: StepFunction, update: StepFunction) -> Callable[..., int]:
    """Return a loop over the rounds from `start` to `stop`, which returns the first invalid round, or −1."""

    def run_rounds(
        state: Any,
        workspace: Arena,
        rows: FeatureMatrix,
        y: Array,
        kind: int,
        ridge: float,
        losses: Array,
        start: int,
        stop: int,
    ) -> int:
        x = workspace.vectors[FEATURES]
        for t in range(start, stop):
            _load_row(rows, t, x)
            losses[t] = _execute_step(play, update, state, workspace, x, y[t], kind, ridge)
            if math.isnan(losses[t]):
                return t
        return -1

    return run_rounds
