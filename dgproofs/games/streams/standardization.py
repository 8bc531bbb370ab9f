"""Centre and scale the columns of a loss minimisation problem, without changing its minimum."""

import math
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy.sparse import csc_array, csr_array, diags_array, eye_array, vstack
from scipy.sparse.linalg import norm

from dgproofs.games.streams.least_squares import orthonormalize_columns
from dgproofs.learners import Loss
from dgproofs.learners.vector_ops import Array


@dataclass(frozen=True, eq=False)
class StandardizedProblem:
    """Minimise Σ ℓ(features·v, targets) + |ridge_rows·v|²/2 over v.

    The original weights are offset + transform·v, and their total loss is `loss_scale` times this objective.
    `magnitudes` is each column's norm before centring over its norm after.
    """

    loss: Loss
    features: Any
    targets: Array
    ridge_rows: Any
    transform: Any
    offset: Array
    loss_scale: float
    magnitudes: Array

    def evaluate_objective(self, point: Array) -> float:
        values, _ = self.loss.evaluate_with_derivatives(self.features @ point, self.targets)
        return float(values.sum() + np.sum((self.ridge_rows @ point) ** 2) / 2)

    def recover_weights(self, point: Array) -> Array:
        return np.asarray(self.offset + self.transform @ point)

    def stack_rows(self, row_weights: Array | None = None) -> Any:
        """Return the features, each row times its entry of `row_weights`, above the ridge rows."""
        features = self.features if row_weights is None else diags_array(row_weights) @ self.features
        return vstack([features, self.ridge_rows], format="csr")

    def orthonormalize(self) -> "StandardizedProblem":
        """Return the same problem in an orthonormal basis, which is dense but has no near-collinear columns."""
        matrix = self.stack_rows()
        basis, _ = orthonormalize_columns(matrix, np.zeros(matrix.shape[0]), self.magnitudes)
        basis *= math.sqrt(len(self.targets))
        return replace(
            self,
            features=csr_array(self.features @ basis),
            ridge_rows=csr_array(self.ridge_rows @ basis),
            transform=self.transform @ basis,
            magnitudes=np.ones(basis.shape[1]),
        )


def standardize_problem(features: Any, targets: Array, loss: Loss) -> StandardizedProblem:
    """Drop the zero columns of `features`, centre those that exclude 0, and scale all by their median magnitude.

    Centring needs a constant column to absorb the shift, and no ridge term, which would penalise that shift.
    A column whose range includes 0 has no offset to remove, and stays sparse. Regression targets are treated alike.
    """
    row_count, dimension = features.shape
    minima, maxima = (extreme.toarray().ravel() for extreme in (features.min(axis=0), features.max(axis=0)))
    nonzero = np.flatnonzero((minima != 0) | (maxima != 0))
    columns, minima, maxima = csc_array(features[:, nonzero]), minima[nonzero], maxima[nonzero]
    transform = eye_array(dimension, format="csc")[:, nonzero]
    original_norms, offset = norm(columns, axis=0), np.zeros(dimension)
    column_values = np.split(columns.data, columns.indptr[1:-1])  # views
    constant_columns = np.flatnonzero(minima == maxima)
    if len(constant_columns) and loss.ridge == 0:
        intercept, shifts = constant_columns[0], np.zeros((1, len(nonzero)))
        for index in np.flatnonzero(((minima > 0) | (maxima < 0)) & (minima < maxima)):
            shifts[0, index] = np.median(column_values[index])
            column_values[index] -= shifts[0, index]
        transform = transform - transform[:, [intercept]] @ csr_array(shifts / maxima[intercept])
        if not loss.is_classification:
            offset[nonzero[intercept]] = np.median(targets) / maxima[intercept]
            targets = targets - np.median(targets)
    scales = diags_array(1 / np.hypot([*map(_get_median_magnitude, column_values)], math.sqrt(loss.ridge)))
    target_scale = _get_median_magnitude(targets)
    loss_scale = target_scale**2 if loss.name == "squared" else target_scale
    transform = csr_array(transform @ scales * target_scale)
    ridge_rows = transform[nonzero if loss.ridge else slice(0)] * math.sqrt(loss.ridge * row_count / loss_scale)
    magnitudes = original_norms / np.maximum(norm(columns, axis=0), np.finfo(np.float64).tiny)
    return StandardizedProblem(
        loss, csr_array(columns @ scales), targets / target_scale, ridge_rows, transform, offset, loss_scale, magnitudes
    )


def _get_median_magnitude(values: Array) -> float:
    """Return the median of the nonzero |values|, or 1. Unlike the maximum, an outlier does not move it."""
    magnitudes = np.abs(values[values != 0])
    return float(np.median(magnitudes)) if len(magnitudes) else 1.0
