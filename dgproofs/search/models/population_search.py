"""Evolutionary search over a grid of small values, with a whole population evaluated in each NumPy operation.

Worst cases at long horizons often have every entry at a bound, and the coefficients of a map must often satisfy an
equation exactly. A gradient method reaches neither; a search over 0, ±1 and a few other values reaches both.
"""

from collections.abc import Callable
from functools import reduce
from typing import Any

import numpy as np

from dgproofs.kernel import terms as t
from dgproofs.numerics.deadline import Deadline
from dgproofs.search.models.autodiff import FloatArray
from dgproofs.search.models.expression_graph import Node, collect_descendants, get_conjuncts
from dgproofs.search.models.problem import ConstraintProblem

_POPULATION_SIZE = 192
_SELECTION_PERIOD = 6  # generations between two replacements of the worse half
_GRID_VALUES = (0.0, 0.0, 0.0, 1.0, 1.0, 1.0, 1.0, -1.0, -1.0, -1.0, 0.5, -0.5, 2.0, -2.0, 0.25, 4.0)
_MAX_LITERALS = 4  # of the claim, added to the grid
_TOLERANCE = 1e-11
_FAILURE_PENALTY = 0.05  # the least violation of an assumption that fails
_ASSUMPTION_WEIGHT = 40.0  # so that one failed assumption outweighs the target

_ARRAY_OPERATIONS: dict[str, Callable[..., Any]] = {
    "+": np.add, "-": np.subtract, "*": np.multiply, "/": np.divide, "max": np.maximum, "min": np.minimum,
    "sqrt": np.sqrt, "log": np.log, "exp": np.exp,
    "if": lambda violation, yes, no: np.where(violation > 0, no, yes),
    ">=": lambda a: np.where(a >= -_TOLERANCE, 0.0, _compute_violation(a)),
    ">": lambda a: np.where(a > _TOLERANCE, 0.0, _compute_violation(a)),
    "==": lambda a: np.where(np.abs(a) <= _TOLERANCE, 0.0, _compute_violation(a)),
    "!=": lambda a: np.where(np.abs(a) > _TOLERANCE, 0.0, _FAILURE_PENALTY),
    "and": lambda *parts: sum(parts),
    "or": lambda *parts: reduce(np.minimum, parts, np.inf),
}  # fmt: skip


def _compute_violation(slack: FloatArray) -> Any:
    return np.fmin(np.abs(slack), 1.0) + _FAILURE_PENALTY  # fmin maps NaN, an undefined term, to 1


def count_generations(problem: ConstraintProblem) -> int:
    return min(12 + 3 * len(problem.graph.unknowns), 150)


def estimate_population_cost(problem: ConstraintProblem) -> float:
    """Return the estimated milliseconds of `evolve_population`."""
    return count_generations(problem) * (0.1 + problem.tape.node_count / 500)


def evolve_population(problem: ConstraintProblem, seed: int, deadline: Deadline) -> list[float]:
    """Return the best point found. At an even `seed`, parameters that are assumed non-negative start at 1."""
    generator, unknown_count = np.random.default_rng(seed), len(problem.graph.unknowns)
    nodes, grid = collect_descendants([problem.assumptions, problem.target]), _build_grid(problem)
    is_integer = np.array([i in problem.graph.integer_indices for i in range(unknown_count)])
    members = np.arange(_POPULATION_SIZE)

    def draw_values(indices: Any) -> Any:
        values = generator.choice(grid, indices.shape)
        return np.where(is_integer[indices], np.ceil(np.abs(values)), values)

    points = draw_values(np.repeat(np.arange(unknown_count)[:, None], _POPULATION_SIZE, axis=1))
    for condition in get_conjuncts(problem.assumptions):
        if condition.op in (">", ">=") and (unknown := condition.args[0]).op == "unknown":
            points[unknown.data] = np.abs(points[unknown.data]) if seed % 2 else 1.0
    losses = _compute_losses(problem, nodes, points)
    for generation in range(1, count_generations(problem)):
        if losses.min() <= 0 or deadline.is_expired():
            break
        trials = points.copy()
        for count in (_POPULATION_SIZE, _POPULATION_SIZE // 2, _POPULATION_SIZE // 4):  # one to three mutations
            indices, mutants = generator.integers(unknown_count, size=count), generator.permutation(members)[:count]
            trials[indices, mutants] = draw_values(indices)
        trial_losses = _compute_losses(problem, nodes, trials)
        points, losses = np.where(trial_losses <= losses, trials, points), np.minimum(trial_losses, losses)
        if generation % _SELECTION_PERIOD == 0:
            survivors = np.tile(np.argsort(losses, kind="stable")[: _POPULATION_SIZE // 2], 2)
            points, losses = points[:, survivors], losses[survivors]
    zero_counts = (points == 0).sum(axis=0)  # zeros simplify a counterexample, but make an example degenerate
    order = np.lexsort((zero_counts if problem.query.target is None else -zero_counts, losses))
    return list(points[:, order[0]].tolist())


def _build_grid(problem: ConstraintProblem) -> FloatArray:
    parts = t.list_subterms(t.make_term("and", problem.query.statement.hypotheses))
    numbers = [float(part.data) for part in parts if part.op == "num" and part.data.height_bits() < 40]
    literals = [x for x in numbers if x not in _GRID_VALUES][:_MAX_LITERALS]
    return np.array([*_GRID_VALUES, *literals, *[x / 2 for x in literals if abs(x) < 1]])  # for a strict small bound


def _compute_losses(problem: ConstraintProblem, nodes: list[Node], points: FloatArray) -> Any:
    """Return a loss for each column of `points`. It is at most 0 exactly if the assumptions and the target hold."""
    values: dict[Node, Any] = problem.tape.constants.copy()
    with np.errstate(all="ignore"):
        for node in nodes:
            if node.op == "unknown":
                values[node] = points[node.data]
            elif node.support:
                values[node] = _ARRAY_OPERATIONS[node.op](*[values[arg] for arg in node.args])
        losses = _ASSUMPTION_WEIGHT * values[problem.assumptions] + _compute_relative_violation(problem.target, values)
    return np.broadcast_to(losses, points.shape[1:])


def _compute_relative_violation(condition: Node, values: dict[Node, Any]) -> Any:
    """Return a violation in [0, 1] that is relative to the two sides, so that scaling them to zero does not help."""
    if condition.op in ("and", "or"):
        parts = [_compute_relative_violation(part, values) for part in condition.args]
        return sum(parts) / max(len(parts), 1) if condition.op == "and" else reduce(np.minimum, parts, 1.0)
    slack = condition.args[0]
    magnitude = sum(np.abs(values[side]) for side in slack.args) if slack.op == "-" else 0.0
    magnitude = np.where(magnitude > np.abs(values[slack]), magnitude, 1 + np.abs(values[slack]))
    relative = np.fmin((np.abs(values[slack]) + 1e-6) / magnitude, 1.0)
    return np.where(values[condition] > 0, np.where(np.abs(values[slack]) > _TOLERANCE, relative, 0.5), 0.0)
