"""Rank reduction: find low-dimensional interior points by local search from a truncated SVD."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from scipy import sparse

from dgproofs.numerics.deadline import Deadline
from dgproofs.search.pep.constraint_matrix import ConstraintMatrix
from dgproofs.search.pep.sdp import FloatArray, GramPoint
from dgproofs.search.pep.strict_feasibility import InteriorPoint

MAX_UNKNOWNS = 150
MAX_ROWS = 1500


def iter_low_rank_points(
    constraints: ConstraintMatrix, interior: InteriorPoint, deadline: Deadline
) -> Iterator[InteriorPoint]:
    """Yield strictly feasible points of increasing dimension, below the dimension of `interior`."""
    start, rows = interior.point, np.flatnonzero(constraints.nontrivial_mask)
    left_vectors, singular_values, _ = np.linalg.svd(start.factor, full_matrices=False)
    for dimension in range(1, len(singular_values) if len(rows) <= MAX_ROWS else 0):
        if len(left_vectors) * dimension + len(start.scalars) > MAX_UNKNOWNS:
            return
        leading = (left_vectors * singular_values)[:, :dimension]
        random_projection = start.factor @ np.random.default_rng(0).normal(size=(start.factor.shape[1], dimension))
        for factor in (leading, random_projection / np.sqrt(dimension)):
            if deadline.is_expired():
                return
            point = _maximize_min_slack(constraints, interior, GramPoint(factor, start.scalars))
            if (constraints.evaluate_rows(point) > 1e-9 * constraints.compute_row_magnitudes(point))[
                constraints.nontrivial_mask & ~interior.tight_mask
            ].all():
                yield replace(interior, point=point)
                break


def _maximize_min_slack(constraints: ConstraintMatrix, interior: InteriorPoint, start: GramPoint) -> GramPoint:
    """Maximize from `start` the minimum ratio of a row's slack to its slack at `interior`."""
    from scipy import optimize  # deferred: slow to import, and only counterexamples need it

    rows, (size, dimension) = np.flatnonzero(constraints.nontrivial_mask), start.factor.shape
    sdp, tight = constraints.build_sdp(rows, np.ones(size)), interior.tight_mask[rows]
    units = np.where(tight, 1, constraints.evaluate_rows(interior.point)[rows])
    entries = sdp.quadratic.tocoo()
    i, j = np.divmod(entries.col, size)
    indices = np.concatenate([entries.row * size + i, entries.row * size + j]), np.concatenate([j, i])
    gradient_operator = sparse.csr_array((np.tile(entries.data, 2), indices), (len(rows) * size, size))
    scalars = sdp.scalars.toarray()

    def unpack_point(z: FloatArray) -> GramPoint:
        return GramPoint(z[: size * dimension].reshape(size, dimension), z[size * dimension : -1])

    def compute_jacobian(z: FloatArray) -> FloatArray:
        gradients = (gradient_operator @ unpack_point(z).factor).reshape(len(rows), -1)
        return np.column_stack([gradients / units[:, None], scalars / units[:, None], tight - 1.0])

    def compute_slacks(z: FloatArray) -> FloatArray:
        result: FloatArray = constraints.evaluate_rows(unpack_point(z))[rows] / units - z[-1] * ~tight
        return result

    z = np.concatenate([start.factor.ravel(), start.scalars, [-1]])
    equality_rows = np.flatnonzero(tight)[_select_independent_rows(compute_jacobian(z)[tight])]
    solver_constraints = [
        {
            "type": kind,
            "fun": lambda z, part=part: compute_slacks(z)[part],
            "jac": lambda z, part=part: compute_jacobian(z)[part],
        }
        for kind, part in (("ineq", np.flatnonzero(~tight)), ("eq", equality_rows))
        if len(part)
    ]
    objective_gradient = -np.eye(len(z))[-1]
    limits = [(None, None)] * (len(z) - 1) + [(None, 0.5)]
    options = {"maxiter": 40, "ftol": 1e-6}
    return unpack_point(
        optimize.minimize(
            lambda z: -z[-1],
            z,
            jac=lambda _: objective_gradient,
            method="SLSQP",
            bounds=limits,
            constraints=solver_constraints,
            options=options,
        ).x
    )


def _select_independent_rows(rows: FloatArray) -> np.ndarray:
    """Return the mask of the `rows` that are linearly independent of the earlier ones."""
    keep = np.zeros(len(rows), dtype=bool)
    for k in range(len(rows)):
        keep[k] = True
        keep[k] = np.linalg.matrix_rank(rows[keep], 1e-8) == keep.sum()
    return keep
