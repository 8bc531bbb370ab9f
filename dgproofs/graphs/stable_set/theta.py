"""Round the dual of a semidefinite program to an exact certificate for Lovász's ϑ or Schrijver's ϑ′."""

import warnings
from typing import Any

import numpy as np
from flint import fmpq_mat
from numpy.typing import NDArray

from dgproofs.algebra.psd_factorization import compute_rounded_cholesky
from dgproofs.graphs.graph import Graph
from dgproofs.numerics.deadline import Deadline

_SCALE = 2**24
_MARGIN = 1e-3


def find_theta_certificate(
    graph: Graph, lower: int, *, schrijver: bool, deadline: Deadline
) -> tuple[int, dict[str, Any]] | None:
    """Return an upper bound and its certificate, stopping at `lower`. Reaching `deadline` only weakens the bound."""
    import cvxpy as cp  # only the worker process needs it

    size, is_edge = graph.size, graph.build_adjacency_matrix()
    is_non_edge = ~is_edge & ~np.eye(size, dtype=bool)
    gram = cp.Variable((size, size), symmetric=True)
    cone = gram >> 0
    constraints = [cone, cp.trace(gram) == 1]
    if is_edge.any():
        constraints.append(gram[np.nonzero(np.triu(is_edge))] == 0)
    if schrijver and is_non_edge.any():
        constraints.append(gram[np.nonzero(np.triu(is_non_edge))] >= 0)
    problem = cp.Problem(cp.Maximize(cp.sum(gram)), constraints)

    best_matrix = None
    for tolerance in (1e-3, 1e-4, 1e-5, 1e-6):
        time_limit = np.clip(deadline.remaining_seconds, 0.01, 1e9)
        with warnings.catch_warnings(action="ignore"):  # "inaccurate": the rounding repairs that
            try:
                problem.solve(solver=cp.SCS, eps=tolerance, time_limit_secs=float(time_limit), warm_start=True)
            except cp.SolverError:
                break
        if cone.dual_value is None or not np.isfinite(cone.dual_value).all():
            break
        matrix = _round_dual(cone.dual_value, is_non_edge, schrijver)
        best_matrix = matrix if best_matrix is None or matrix[0, 0] < best_matrix[0, 0] else best_matrix
        # Only the floor counts. The solver's value is trusted only to 10 · size · tolerance.
        target_bound = max(lower, problem.value - 10 * size * tolerance)
        if 1 + best_matrix[0, 0] // _SCALE <= target_bound or deadline.is_expired():
            break
    if best_matrix is None:
        return None
    rows = [[int(entry) for entry in row] for row in best_matrix.tolist()]
    witness = compute_rounded_cholesky(fmpq_mat(rows))
    return (1 + rows[0][0] // _SCALE, {"scale": _SCALE, "matrix": rows, "psd": witness}) if witness else None


def _round_dual(dual: NDArray[np.float64], is_non_edge: NDArray[np.bool_], schrijver: bool) -> NDArray[np.float64]:
    """Round `dual` to integers, enforce its constraints, and set a diagonal that makes it positive definite."""
    matrix: NDArray[np.float64] = np.rint((dual + dual.T) * (_SCALE / 2))
    matrix[is_non_edge] = np.minimum(matrix[is_non_edge], -_SCALE) if schrijver else -_SCALE
    np.fill_diagonal(matrix, 0)
    np.fill_diagonal(matrix, int(_MARGIN * _SCALE - np.linalg.eigvalsh(matrix)[0]))
    return matrix
