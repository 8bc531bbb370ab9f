"""Maximize the minimum of a set of slacks under constraints, locally and in floats, by SLSQP."""

import warnings
from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import reduce
from operator import or_
from typing import Any

import numpy as np

from dgproofs.numerics.deadline import Deadline
from dgproofs.search.models.autodiff import FloatArray, NodeValues, Tape
from dgproofs.search.models.expression_graph import Node

TARGET_SLACK = 0.125  # sufficient for rounding
MAX_UNKNOWNS = 400
_DIVERGENCE_THRESHOLD = 1e12


class _SolverAborted(Exception):
    pass


class _ConstraintCache:
    """Values and gradients at the solver's latest point, whose last coordinate is the epigraph variable."""

    def __init__(self, nodes: list[Node], point: Sequence[float], free_indices: list[int], deadline: Deadline) -> None:
        self.nodes, self.free_indices, self.deadline, self.tape = nodes, free_indices, deadline, Tape(nodes)
        self.point = np.array(point)
        self._key, self._node_values, self._values = b"", NodeValues(), np.zeros(0)
        self._jacobian: FloatArray | None = None

    def evaluate_constraints(self, z: FloatArray) -> FloatArray:
        if z.tobytes() != self._key:
            if not np.abs(z[:-1]).max() < _DIVERGENCE_THRESHOLD or self.deadline.is_expired():
                raise _SolverAborted
            self.point[self.free_indices] = z[:-1]
            self._key, self._node_values, self._jacobian = (
                z.tobytes(),
                self.tape.evaluate_nodes(self.point.tolist()),
                None,
            )
            self._values = np.array([self._node_values[node] for node in self.nodes])
            self._values[~np.isfinite(self._values)] = -_DIVERGENCE_THRESHOLD
        return self._values

    def compute_jacobian(self, z: FloatArray) -> FloatArray:
        self.evaluate_constraints(z)
        if self._jacobian is None:
            self._jacobian = self.tape.compute_jacobian(self.nodes, self._node_values, [*self.free_indices, -1])
        return self._jacobian


def maximize_min_slack(
    point: Sequence[float],
    free_indices: list[int],
    maximized_slacks: Sequence[Node],
    lower_bounds: Mapping[Node, float],
    equations: Sequence[Node],
    deadline: Deadline | float,
    max_iterations: int = 80,
    target_slack: float = TARGET_SLACK,
) -> list[float]:
    """Maximize the minimum of `maximized_slacks`, up to `target_slack`, subject to `lower_bounds` and `equations`.

    Only the unknowns at `free_indices` change. The result may be infeasible.
    """
    from scipy.linalg import qr  # slow to import, and easy claims do not need it
    from scipy.optimize import minimize

    deadline = deadline if isinstance(deadline, Deadline) else Deadline(deadline)
    mask = sum(1 << i for i in free_indices)
    maximized_slacks, bounded_slacks, equations = (
        [node for node in group if node.support & mask] for group in (maximized_slacks, lower_bounds, equations)
    )
    nodes, inequality_count = (
        [*maximized_slacks, *bounded_slacks, *equations],
        len(maximized_slacks) + len(bounded_slacks),
    )
    used_mask = reduce(or_, [node.support for node in nodes], 0)
    free_indices = [i for i in free_indices if used_mask >> i & 1]
    if not nodes or len(free_indices) > MAX_UNKNOWNS:
        return list(point)
    cache = _ConstraintCache(nodes, point, free_indices, deadline)
    bound_values = np.array([0.0] * len(maximized_slacks) + [lower_bounds[node] for node in bounded_slacks])
    epigraph_columns = np.zeros((inequality_count, len(free_indices) + 1))
    epigraph_columns[: len(maximized_slacks), -1] = 1.0
    start, objective_gradient = np.append(cache.point[free_indices], 0.0), -np.eye(len(free_indices) + 1)[-1]
    with suppress(_SolverAborted), warnings.catch_warnings(action="ignore"):
        start[-1] = cache.evaluate_constraints(start)[: len(maximized_slacks)].min(initial=target_slack)
        constraints: list[dict[str, Any]] = []
        if inequality_count:
            constraints.append(
                {
                    "type": "ineq",
                    "fun": lambda z: (
                        cache.evaluate_constraints(z)[:inequality_count]
                        - bound_values
                        - epigraph_columns[:, -1] * z[-1]
                    ),
                    "jac": lambda z: cache.compute_jacobian(z)[:inequality_count] - epigraph_columns,
                }
            )
        if equations:  # SLSQP requires linearly independent equations
            triangle, order = qr(
                np.nan_to_num(cache.compute_jacobian(start)[inequality_count:].T), mode="r", pivoting=True
            )
            rows = inequality_count + order[: np.count_nonzero(np.abs(triangle.diagonal()) > 1e-9)]
            constraints.append(
                {
                    "type": "eq",
                    "fun": lambda z: cache.evaluate_constraints(z)[rows],
                    "jac": lambda z: cache.compute_jacobian(z)[rows],
                }
            )
        result = minimize(
            lambda z: -z[-1], start, jac=lambda _: objective_gradient, method="SLSQP", constraints=constraints,
            bounds=[(None, None)] * len(free_indices) + [(None, target_slack)],
            options={"maxiter": max_iterations, "ftol": 1e-14},
        )  # fmt: skip
        cache.evaluate_constraints(result.x)
    return list(cache.point.tolist())
