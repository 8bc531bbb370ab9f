"""Solve a conic program in floats by Clarabel or SCS. Only the solver that runs is imported.

The program is: minimize costs · x subject to right_hand_side − matrix · x ∈ K, where K is the product of a zero cone,
a non-negative orthant and PSD cones, in this order.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from dgproofs.numerics.deadline import Deadline

MAX_CLARABEL_ENTRIES = 12_000_000  # Clarabel keeps a dense square of each PSD cone's triangle

FloatArray = NDArray[np.float64]
IndexArray = NDArray[np.int64]
SolverName = Literal["clarabel", "scs"]
Status = Literal["solved", "inaccurate", "infeasible", "failed"]

_CLARABEL_STATUSES: dict[str, Status] = {
    "Solved": "solved", "AlmostSolved": "solved", "PrimalInfeasible": "infeasible",
    "AlmostPrimalInfeasible": "infeasible", "InsufficientProgress": "inaccurate", "NumericalError": "inaccurate",
    "MaxIterations": "inaccurate",
}  # fmt: skip
_SCS_STATUSES: dict[int, Status] = {1: "solved", 2: "solved", -2: "infeasible"}


@dataclass(frozen=True)
class ConicProgram:
    """The rows of each PSD cone are the entries that `list_triangle_entries` gives for the solver."""

    costs: FloatArray
    matrix: sparse.csc_matrix
    right_hand_side: FloatArray
    equation_count: int
    inequality_count: int
    psd_orders: Sequence[int]


@dataclass(frozen=True)
class ConicSolution:
    status: Status
    primal: FloatArray
    dual: FloatArray  # one entry for each row; for an infeasible program, the certificate of that


def select_solver(psd_orders: Sequence[int]) -> SolverName:
    """Return Clarabel, unless its memory for cones of `psd_orders` would exceed MAX_CLARABEL_ENTRIES."""
    return "scs" if sum((n * (n + 1) // 2) ** 2 for n in psd_orders) > MAX_CLARABEL_ENTRIES else "clarabel"


def list_triangle_entries(order: int, solver: SolverName) -> tuple[IndexArray, IndexArray, FloatArray]:
    """Return the indices i ≤ j of the rows of a PSD cone, in the order of `solver`, and the factor of each entry."""
    i, j = np.triu_indices(order) if solver == "scs" else np.tril_indices(order)[::-1]
    return i, j, np.where(i == j, 1, np.sqrt(2))


def solve_conic_program(
    program: ConicProgram, solver: SolverName, deadline: Deadline, tolerance: float, max_iterations: int
) -> ConicSolution:
    """Return the last iterate of `solver`, which stops at `deadline`. Raise SearchTimeout if that has passed."""
    deadline.raise_if_expired()
    run_solver = _run_scs if solver == "scs" else _run_clarabel
    return run_solver(program, max(deadline.remaining_seconds, 1e-3), tolerance, max_iterations)


def _run_clarabel(program: ConicProgram, seconds: float, tolerance: float, max_iterations: int) -> ConicSolution:
    import clarabel

    settings = clarabel.DefaultSettings()
    settings.verbose, settings.time_limit, settings.max_threads, settings.max_iter = False, seconds, 1, max_iterations
    settings.tol_gap_abs = settings.tol_gap_rel = settings.tol_feas = tolerance
    settings.chordal_decomposition_enable = False
    cones = [
        clarabel.ZeroConeT(program.equation_count),
        clarabel.NonnegativeConeT(program.inequality_count),
        *map(clarabel.PSDTriangleConeT, program.psd_orders),
    ]
    quadratic_costs = sparse.csc_matrix((len(program.costs),) * 2)
    solver = clarabel.DefaultSolver(
        quadratic_costs, program.costs, program.matrix, program.right_hand_side, cones, settings
    )
    try:
        solution = solver.solve()
    except BaseException as error:
        if type(error).__name__ != "PanicException":  # how Clarabel reports a failed eigendecomposition
            raise
        return ConicSolution("failed", np.zeros(len(program.costs)), np.zeros(len(program.right_hand_side)))
    status = _CLARABEL_STATUSES.get(str(solution.status), "failed")
    return ConicSolution(status, np.array(solution.x), np.array(solution.z))


def _run_scs(program: ConicProgram, seconds: float, tolerance: float, max_iterations: int) -> ConicSolution:
    import scs

    solution = scs.solve(
        {"c": program.costs, "A": program.matrix, "b": program.right_hand_side},
        {"z": program.equation_count, "l": program.inequality_count, "s": list(program.psd_orders)},
        verbose=False,
        eps_abs=tolerance,
        eps_rel=tolerance,
        time_limit_secs=min(seconds, 1e9),
        max_iters=max_iterations,
    )
    return ConicSolution(_SCS_STATUSES.get(solution["info"]["status_val"], "failed"), solution["x"], solution["y"])
