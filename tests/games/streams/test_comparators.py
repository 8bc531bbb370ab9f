from pathlib import Path

import numpy as np
import pytest
from scipy.sparse import csr_array

from dgproofs.games.streams import Dataset, best_fixed, comparators, least_squares, read_csv
from dgproofs.games.streams.comparators import ComparatorNotOptimal
from dgproofs.learners import Loss

LOSS_NAMES = ["hinge", "logistic", "absolute", "squared"]
RNG = np.random.default_rng(0)
A, B = RNG.integers(-500, 500, size=(2, 200)).astype(float)
ONES, GROUP = np.ones(200), np.arange(200) % 2.0
TARGETS = np.sign(A + B + 100 + 300 * RNG.normal(size=200))
BASE_COLUMNS = [ONES, A, B]

# Each pair has the same column space, and so the same minimum.
EQUIVALENT_COLUMNS = {
    "seconds": ([ONES, A + 1.7e9, B], BASE_COLUMNS),
    "milliseconds": ([ONES, A + 1.7e12, B], BASE_COLUMNS),
    "tiny": ([ONES, A * 1e-13, B], BASE_COLUMNS),
    "huge": ([ONES, A * 1e20, B * 1e-20], BASE_COLUMNS),
    "constant-last": ([A - 1.7e9, B, -3 * ONES, 0 * ONES], BASE_COLUMNS),
    "near-collinear": ([ONES, A * 1e8, A * 1e8 + B], BASE_COLUMNS),
    "collinear-up-to-rounding": ([ONES, A / 10 + 1.7e9, A / 10, B], BASE_COLUMNS),
    "no-intercept": ([A * 1e-13, B * 1e9], [A, B]),
    "no-intercept-two-timestamps": ([A + 1.7e9, A + 1.7e9 + B], [A / 1.7e9 + 1, B]),
    "one-hot-intercept": ([GROUP, 1 - GROUP, A + 1.7e9], [ONES, GROUP, A]),
}


def compute_minimum(columns, loss, targets=TARGETS):
    stream = Dataset("data", csr_array(np.column_stack(columns)), targets).stream(loss)
    return stream.evaluate_losses(stream.comparator).sum()


@pytest.mark.parametrize("name", ["timestamp", "elapsed"])
def test_best_fixed_reaches_least_squares_minimum_with_time_column(name):
    stream = (
        read_csv(Path(__file__).parent / "data" / f"{name}-feature.csv", "y").with_intercept().stream(Loss("squared"))
    )
    assert stream.evaluate_losses(stream.comparator).sum() == pytest.approx(202.6, abs=0.05)


@pytest.mark.parametrize("loss", LOSS_NAMES)
@pytest.mark.parametrize("case", EQUIVALENT_COLUMNS)
def test_best_fixed_is_invariant_under_change_of_basis(case, loss):
    actual, expected = (compute_minimum(columns, Loss(loss)) for columns in EQUIVALENT_COLUMNS[case])
    assert actual == pytest.approx(expected, rel=1e-4 if loss == "logistic" else 2e-6)


@pytest.mark.parametrize("loss", LOSS_NAMES)
def test_best_fixed_with_ridge_uses_difference_of_timestamps(loss):
    # A rotation preserves the ridge term, and the ridge term of the huge column's weight is negligible.
    actual = compute_minimum([ONES, 1.7e9 - B, 1.7e9 + B], Loss(loss, 0.1))
    assert actual == pytest.approx(compute_minimum([1e6 * ONES, np.sqrt(2) * B], Loss(loss, 0.1)), rel=1e-4)


@pytest.mark.parametrize(("loss", "power"), [("absolute", 1), ("squared", 2)])
@pytest.mark.parametrize(("scale", "shift"), [(1e-12, 0), (1e15, 0), (1, 1.7e9)])
def test_best_fixed_is_equivariant_in_targets(loss, power, scale, shift):
    actual = compute_minimum(BASE_COLUMNS, Loss(loss), scale * TARGETS + shift) / scale**power
    assert actual == pytest.approx(compute_minimum(BASE_COLUMNS, Loss(loss)), rel=2e-6)


@pytest.mark.parametrize("loss", ["hinge", "logistic"])
def test_best_fixed_ignores_correctly_classified_outlier(loss):
    columns = [np.append(column, value) for column, value in zip(BASE_COLUMNS, [1, 1e12, 0], strict=True)]
    actual = compute_minimum(columns, Loss(loss), np.append(TARGETS, 1))
    assert actual == pytest.approx(compute_minimum(BASE_COLUMNS, Loss(loss)), rel=1e-4)


@pytest.mark.parametrize("loss", LOSS_NAMES)
def test_best_fixed_accepts_exact_fit(loss):
    assert (
        compute_minimum(BASE_COLUMNS, Loss(loss), np.sign(A + 0.5) if Loss(loss).is_classification else A / 7 + 3)
        < 2e-4
    )
    assert compute_minimum(np.eye(5)[:, :2], Loss(loss), np.array([1.0, -1.0])) < 2e-4


@pytest.mark.parametrize("ridge", [0, 0.1])
@pytest.mark.parametrize("loss", LOSS_NAMES)
def test_best_fixed_agrees_without_dense_factorization(loss, ridge, monkeypatch):
    expected = compute_minimum([ONES, A + 1.7e9, B], Loss(loss, ridge))
    monkeypatch.setattr(least_squares, "MAX_FACTORED_COLUMNS", 0)
    assert compute_minimum([ONES, A + 1.7e9, B], Loss(loss, ridge)) == pytest.approx(expected, rel=1e-4)


@pytest.mark.parametrize("loss", LOSS_NAMES)
def test_best_fixed_rejects_weights_that_floats_cannot_evaluate(loss):
    with pytest.raises(ComparatorNotOptimal, match="optimality test"):
        compute_minimum([ONES, A + 2.0**55, B], Loss(loss), np.sign(A + B + 0.5) * (1 - 2 * (A % 19 == 0)))


@pytest.mark.parametrize("multipliers", [0 * TARGETS, TARGETS])
def test_best_fixed_rejects_wrong_solver_result(multipliers, monkeypatch):
    monkeypatch.setattr(comparators, "_solve_linear_program", lambda *_: (np.zeros(3), multipliers))
    with pytest.raises(ComparatorNotOptimal):
        best_fixed(np.column_stack(BASE_COLUMNS), TARGETS, Loss("hinge"))
