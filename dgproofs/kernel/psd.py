"""Check positive semidefiniteness of a rational matrix from a factorization with a diagonally dominant residual."""

from flint import fmpq_mat

from dgproofs.kernel.errors import require_true
from dgproofs.kernel.json_reader import parse_rational, require_list, require_table
from dgproofs.kernel.resource_limits import charge_rational, multiply_matrices, sum_rationals


def require_psd(matrix: fmpq_mat, witness: object) -> None:
    """Check that `matrix` M is symmetric and M − Σ w_k c_k c_kᵀ is diagonally dominant, with every w_k ≥ 0.

    `witness` is {"weights": [w_k], "columns": [c_k]}. A short column omits its leading zeros.
    """
    size = matrix.nrows()
    require_true(matrix == matrix.transpose(), "the matrix is not symmetric")
    table = require_table(witness, "a PSD witness", ("weights", "columns"))
    weights = [parse_rational(weight) for weight in require_list(table["weights"], "weights")]
    columns = [require_list(column, "a column") for column in require_list(table["columns"], "columns", len(weights))]
    require_true(all(weight >= 0 for weight in weights), "a PSD witness has a negative weight; expected weights >= 0")
    require_true(max(map(len, [columns, *columns])) <= size, f"a PSD witness is larger than its matrix of size {size}")
    residual = matrix
    if columns:
        rows = [[0] * (size - len(column)) + [parse_rational(entry) for entry in column] for column in columns]
        scaled = [[charge_rational(weight * entry) for entry in row] for weight, row in zip(weights, rows, strict=True)]
        residual = matrix - multiply_matrices(fmpq_mat(rows).transpose(), fmpq_mat(scaled))
    for i, row in enumerate(residual.tolist()):
        require_true(2 * row[i] >= sum_rationals(map(abs, row)), f"row {i} of the residual is not diagonally dominant")
