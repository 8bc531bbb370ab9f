"""Compute the unconstrained minimiser of a data set's total loss, and test it for optimality."""

import math
import warnings
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np
from scipy.optimize import linprog, minimize
from scipy.sparse import csr_array

from dgproofs.games.streams.least_squares import is_factorable, solve_least_squares
from dgproofs.games.streams.standardization import StandardizedProblem, standardize_problem
from dgproofs.kernel.errors import BadInput
from dgproofs.learners import Loss
from dgproofs.learners.vector_ops import Array

RELATIVE_TOLERANCE = 1e-6
LOGISTIC_TOLERANCE = 1e-4  # on separable data the infimum is not attained, and |u| diverges as this shrinks
_MAX_NEWTON_STEPS = 100
_MAX_DENSE_ENTRIES = 2 * 10**7


class ComparatorNotOptimal(BadInput):
    """No solver produced weights that pass the optimality test."""


class _Candidate(NamedTuple):
    """A solver's weights, and the minimum of the standardised objective according to an optimality condition."""

    weights: Array
    minimum: float


def best_fixed(features: Any, targets: Array, loss: Loss) -> Array:
    """Return weights whose total `loss` is minimal within the tolerance, or raise `ComparatorNotOptimal`.

    The test evaluates the weights on the original `features`, as a run does, so it includes their rounding error.
    """
    if loss.name == "linear":
        raise BadInput("a data set's loss is hinge, logistic, absolute or squared, not linear")
    features, targets = csr_array(features, dtype=np.float64, copy=True), np.asarray(targets, np.float64)
    features.sum_duplicates()
    if not features.count_nonzero():
        return np.zeros(features.shape[1])
    problem, cause = standardize_problem(features, targets, loss), "no solver converged"
    for weights, minimum in _iter_candidates(problem):
        values, _ = loss.evaluate_with_derivatives(features @ weights, targets)
        total_loss = values.sum() + loss.ridge * len(targets) / 2 * (weights @ weights)
        if abs(total_loss / problem.loss_scale - minimum) <= _compute_tolerance(problem, minimum):
            return weights
        cause = f"its total loss is {total_loss:.9g}, expected {minimum * problem.loss_scale:.9g}"
    raise ComparatorNotOptimal(
        f"the comparator for the {loss.name} loss failed the optimality test: {cause}; "
        "subtract large offsets from the columns, and remove near-duplicate columns"
    )


def _compute_tolerance(problem: StandardizedProblem, minimum: float) -> float:
    """Return the accepted error in the objective: relative to `minimum`, with a floor for an exact fit."""
    if problem.loss.is_classification:
        return (LOGISTIC_TOLERANCE if problem.loss.name == "logistic" else RELATIVE_TOLERANCE) * max(minimum, 1.0)
    floor = 1e-12 if problem.loss.name == "squared" else 1e-7  # the targets have median magnitude 1
    return RELATIVE_TOLERANCE * abs(minimum) + floor * len(problem.targets)


def _iter_candidates(problem: StandardizedProblem) -> Iterator[_Candidate]:
    if problem.loss.name in ("squared", "logistic"):
        yield from _iter_newton_candidates(problem)
        return
    yield from _iter_primal_dual_candidates(problem)
    if is_factorable(problem.features) and math.prod(problem.features.shape) <= _MAX_DENSE_ENTRIES:
        yield from _iter_primal_dual_candidates(problem.orthonormalize())


def _iter_newton_candidates(problem: StandardizedProblem) -> Iterator[_Candidate]:
    """Yield the iterates of Newton's method, earliest first, provided that the Newton decrement vanishes.

    The logistic loss needs three small decrements in a row: the curvature of one outlier can hide a descent direction
    until a step has moved that row into the flat tail of the loss.
    """
    is_logistic = problem.loss.name == "logistic"
    points = [_minimize_lbfgs(problem) if is_logistic else np.zeros(problem.features.shape[1])]
    converged_steps = 0
    for _ in range(_MAX_NEWTON_STEPS):
        direction, decrement = _compute_newton_step(problem, points[-1])
        points.append(_search_line(problem, points[-1], direction))
        minimum = problem.evaluate_objective(points[-1])
        converged_steps = converged_steps + 1 if decrement <= _compute_tolerance(problem, minimum) / 10 else 0
        if converged_steps == (3 if is_logistic else 1):
            yield from (_Candidate(problem.recover_weights(point), minimum) for point in points)
            return


def _compute_newton_step(problem: StandardizedProblem, point: Array) -> tuple[Array, float]:
    """Return the Newton direction at `point`, and the decrease that the quadratic model predicts for it."""
    _, slopes = problem.loss.evaluate_with_derivatives(problem.features @ point, problem.targets)
    if problem.loss.name == "squared":
        row_weights = np.full(len(slopes), math.sqrt(2))
    else:
        row_weights = np.sqrt(np.maximum(np.abs(slopes) * np.maximum(1 - np.abs(slopes), 1e-6), 1e-200))
    matrix, residual = problem.stack_rows(row_weights), np.append(slopes / row_weights, problem.ridge_rows @ point)
    direction = -solve_least_squares(matrix, residual, problem.magnitudes)
    return direction, float(np.sum((matrix @ direction) ** 2) / 2)


def _search_line(problem: StandardizedProblem, point: Array, direction: Array) -> Array:
    """Return the best of `point` and the steps along `direction` whose lengths are powers of 2."""
    lengths = [0.0, 1.0] if problem.loss.name == "squared" else [0.0, *2.0 ** np.arange(-30, 8)]
    return min((point + length * direction for length in lengths), key=problem.evaluate_objective)


def _minimize_lbfgs(problem: StandardizedProblem) -> Array:
    def evaluate_with_gradient(point: Array) -> tuple[float, Array]:
        values, slopes = problem.loss.evaluate_with_derivatives(problem.features @ point, problem.targets)
        ridge = problem.ridge_rows @ point
        return values.sum() + ridge @ ridge / 2, problem.features.T @ slopes + problem.ridge_rows.T @ ridge

    start = np.zeros(problem.features.shape[1])
    return np.asarray(minimize(evaluate_with_gradient, start, jac=True, method="L-BFGS-B", options={"gtol": 1e-4}).x)


def _iter_primal_dual_candidates(problem: StandardizedProblem) -> Iterator[_Candidate]:
    """Yield the LP or QP solution with its dual objective, provided that its dual point is feasible.

    The hinge and absolute losses are max a·(y − z) over an interval of a. Dual feasibility is measured by projection
    onto the column space, so it does not depend on the scale or collinearity of the columns.
    """
    y = problem.targets
    intervals = np.sort([0 * y, y] if problem.loss.name == "hinge" else [0 * y - 1, 0 * y + 1], axis=0)
    solution = (_solve_quadratic_program if problem.loss.ridge else _solve_linear_program)(problem, intervals)
    if solution is None:
        return
    point, multipliers = solution[0], np.clip(solution[1], *intervals)
    matrix, ridge = problem.stack_rows(), problem.ridge_rows @ point
    subgradient = np.append(-multipliers, ridge)
    infeasibility = np.linalg.norm(matrix @ solve_least_squares(matrix, subgradient, problem.magnitudes))
    if infeasibility <= RELATIVE_TOLERANCE * max(1.0, float(np.linalg.norm(subgradient))):
        yield _Candidate(problem.recover_weights(point), float(multipliers @ y - ridge @ ridge / 2))


def _solve_linear_program(problem: StandardizedProblem, intervals: Array) -> tuple[Array, Array] | None:
    """Return the primal and dual points. HiGHS gets the dual, which has only one constraint for each feature."""
    zeros = np.zeros(problem.features.shape[1])
    result = linprog(-problem.targets, A_eq=problem.features.T, b_eq=zeros, bounds=intervals.T, method="highs-ipm")
    return (-result.eqlin.marginals, result.x) if result.success else None


def _solve_quadratic_program(problem: StandardizedProblem, intervals: Array) -> tuple[Array, Array] | None:
    """Return the primal and dual points, from Clarabel."""
    import cvxpy as cp  # slow to import, and needed only here

    point, losses = cp.Variable(problem.features.shape[1]), cp.Variable(len(problem.targets))
    residuals = problem.targets - problem.features @ point
    constraints = [losses >= cp.multiply(endpoint, residuals) for endpoint in intervals]
    program = cp.Problem(cp.Minimize(cp.sum(losses) + cp.sum_squares(problem.ridge_rows @ point) / 2), [*constraints])
    with suppress(cp.SolverError), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Solution may be inaccurate")  # the optimality test decides
        program.solve(cp.CLARABEL, max_threads=1)
    if point.value is None:
        return None
    return point.value, np.sum(intervals * [constraint.dual_value for constraint in constraints], axis=0)
