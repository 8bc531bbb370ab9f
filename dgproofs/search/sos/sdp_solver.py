"""Floating-point solution of SOS programs with Clarabel or SCS, through cvxpy."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse
from scipy.linalg.lapack import dpstrf

from dgproofs.numerics.deadline import Deadline
from dgproofs.search.sos.sdp_assembly import Floats, SosProgram

MAX_CLARABEL_CONE_SIZE = 56  # its memory grows with the fourth power of a cone's size
AUXILIARY_BLOCK_WEIGHT = 1e-3  # normalization weight of cones neither goal nor positive; bounds the solution


@dataclass(frozen=True)
class SosSolution:
    matrices: list[Floats]  # one for each cone
    slacks: list[Floats]  # the dual matrices: where one is large, every solution vanishes
    margin: float  # the least eigenvalue of the matrices


def maximize_min_eigenvalue(program: SosProgram, deadline: Deadline) -> SosSolution | None:
    """Return the solution of `program` with the largest minimum eigenvalue; on a face, it has maximal rank."""
    normalization_weights = [
        1.0 if program.is_goal_or_positive_cone(cone) else AUXILIARY_BLOCK_WEIGHT for cone in program.cones
    ]
    return _solve_dual(program, normalization_weights, None, deadline)


def minimize_weighted_trace(
    program: SosProgram, normalization_weights: Sequence[float], costs: Sequence[float], deadline: Deadline
) -> SosSolution | None:
    """Minimize Σ `costs` · trace subject to Σ `normalization_weights` · trace = 1, which favours few cones."""
    return _solve_dual(program, normalization_weights, costs, deadline)


def _select_independent_rows(coefficient_map: sparse.csc_array) -> sparse.csr_array:
    rows = sparse.csr_array(coefficient_map)
    rows = rows[np.flatnonzero(np.diff(rows.indptr))]
    if rows.shape[0] == 0:
        return sparse.csr_array((1, coefficient_map.shape[1]))
    rows = sparse.csr_array(sparse.diags_array(1 / sparse.linalg.norm(rows, axis=1)) @ rows)
    _, order, rank, _ = dpstrf((rows @ rows.T).toarray(), tol=1e-13)
    return rows[np.sort(order[:rank] - 1)]


def _solve_dual(
    program: SosProgram, normalization_weights: Sequence[float], costs: Sequence[float] | None, deadline: Deadline
) -> SosSolution | None:
    """Solve the dual of `program`, which has one variable per coefficient. Return None on failure or timeout."""
    import cvxpy as cp  # deferred: the import takes a second, and pruning often ends the search first

    sizes = np.array([cone.size for cone in program.cones])
    starts = np.cumsum([0, *sizes**2])
    identity = np.concatenate([np.eye(size).ravel() for size in sizes])
    rows = _select_independent_rows(program.coefficient_map)
    constraint_matrix = sparse.csr_array(
        sparse.vstack([sparse.csr_array([identity * np.repeat(normalization_weights, sizes**2)]), rows]).T
    )
    offset = identity * np.repeat(np.zeros(len(sizes)) if costs is None else costs, sizes**2)
    moments = cp.Variable(constraint_matrix.shape[1])
    scalar_rows = starts[:-1][sizes == 1]
    scalar_constraints = (
        [constraint_matrix[scalar_rows] @ moments + offset[scalar_rows] >= 0] if len(scalar_rows) else []
    )
    cones = {
        i: cp.PSD(cp.reshape(constraint_matrix[start:end] @ moments + offset[start:end], (size, size), order="F"))
        for i, (size, start, end) in enumerate(zip(sizes.tolist(), starts, starts[1:], strict=False))
        if size > 1
    }
    normalization = [(identity @ constraint_matrix) @ moments == 1] if costs is None else []
    problem = cp.Problem(cp.Minimize(moments[0]), [*scalar_constraints, *cones.values(), *normalization])
    if (seconds := deadline.remaining_seconds) <= 0:
        return None
    try:
        with warnings.catch_warnings(action="ignore"):
            problem.solve(**_build_solver_options(sizes.max(), seconds))
    except cp.SolverError:
        return None
    except BaseException as error:
        if type(error).__name__ != "PanicException":  # how Clarabel reports a failed eigendecomposition
            raise
        return None
    if moments.value is None or not np.isfinite(moments.value).all():
        return None
    margin = float(moments.value[0]) if costs is None else 0.0
    scalar_duals = iter(scalar_constraints[0].dual_value if scalar_constraints else [])
    duals = [cones[i].dual_value if i in cones else np.array([[next(scalar_duals)]]) for i in range(len(sizes))]
    slacks = np.split(constraint_matrix @ moments.value + offset, starts[1:-1])
    return SosSolution(
        [dual + margin * np.eye(len(dual)) for dual in duals],
        [slack.reshape(size, size) for slack, size in zip(slacks, sizes, strict=True)],
        margin,
    )


def _build_solver_options(max_cone_size: int, seconds: float) -> dict[str, Any]:
    if max_cone_size > MAX_CLARABEL_CONE_SIZE:
        return {"solver": "SCS", "eps": 1e-8, "max_iters": 3000, "time_limit_secs": seconds}
    tolerances = dict.fromkeys(("tol_gap_abs", "tol_gap_rel", "tol_feas"), 1e-12)
    return {
        "solver": "CLARABEL", "time_limit": seconds, "max_iter": 60, "max_threads": 1, "accept_unknown": True,
        "chordal_decomposition_enable": False, **tolerances,
    }  # fmt: skip
