"""Minimise the maximum of convex functions in floats, by maximising the dual function over their weights."""

from collections.abc import Callable

import numpy as np

from dgproofs.numerics.domains import Vector

WORKING_SET_STEP = 24


def solve_minimax(
    find_best_response: Callable[[Vector], Vector], evaluate_values: Callable[[Vector], Vector], function_count: int
) -> Vector:
    """Minimise the maximum of `function_count` convex functions, as the best response to the optimal dual weights."""
    return find_best_response(find_worst_case_weights(find_best_response, evaluate_values, function_count))


def find_worst_case_weights(
    find_best_response: Callable[[Vector], Vector], evaluate_values: Callable[[Vector], Vector], function_count: int
) -> Vector:
    """Return the optimal dual weights. SLSQP is cubic in its variables, so it runs on a growing working set."""
    from scipy.optimize import minimize  # slow to import

    values = evaluate_values(find_best_response(np.full(function_count, 1 / function_count)))
    scale, offset = float(np.ptp(values)) or 1.0, values.max()
    indices = np.sort(np.argsort(-values)[:WORKING_SET_STEP])

    def expand_weights(working_weights: Vector) -> Vector:
        weights = np.zeros(function_count)
        weights[indices] = np.maximum(working_weights, 0) / np.maximum(working_weights, 0).sum()
        return weights

    def evaluate_dual(working_weights: Vector) -> tuple[float, Vector]:
        weights = expand_weights(working_weights)
        excess = (evaluate_values(find_best_response(weights)) - offset) / scale
        return -float(weights @ excess), -excess[indices]

    while True:
        result = minimize(
            evaluate_dual,
            np.full(len(indices), 1 / len(indices)),
            jac=True,
            method="SLSQP",
            bounds=[(0, 1)] * len(indices),
            constraints={"type": "eq", "fun": lambda w: w.sum() - 1, "jac": np.ones_like},
            options={"ftol": 1e-15, "maxiter": 200},
        )
        weights = expand_weights(result.x)
        values = evaluate_values(find_best_response(weights))
        candidates = np.argsort(-values)[:WORKING_SET_STEP]
        violated = candidates[values[candidates] > values[indices].max()]
        if not len(violated):
            return weights
        indices = np.union1d(indices, violated)
