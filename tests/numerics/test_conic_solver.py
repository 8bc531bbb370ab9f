import numpy as np
import pytest
from scipy import sparse

from dgproofs.numerics.conic_solver import ConicProgram, list_triangle_entries, solve_conic_program
from dgproofs.numerics.deadline import NO_DEADLINE


@pytest.mark.parametrize("solver", ["clarabel", "scs"])
def test_solver_finds_largest_eigenvalue(solver):
    matrix = np.array([[2.0, 1, 5], [1, -1, 3], [5, 3, 0]])
    i, j, factors = list_triangle_entries(3, solver)
    program = ConicProgram(np.ones(1), sparse.csc_matrix(-1.0 * (i == j)[:, None]), -factors * matrix[i, j], 0, 0, [3])
    solution = solve_conic_program(program, solver, NO_DEADLINE, 1e-8, 1000)
    assert solution.status == "solved"
    assert solution.primal[0] == pytest.approx(np.linalg.eigvalsh(matrix)[-1], abs=1e-5)
