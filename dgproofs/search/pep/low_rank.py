"""Lower the dimension of a nearly optimal point: truncate its factor, and restore feasibility by Gauss–Newton steps."""

from collections.abc import Iterator

import numpy as np
from scipy import sparse
from scipy.linalg import lapack

from dgproofs.numerics.deadline import Deadline
from dgproofs.search.pep.interior_point import Iterate, NormalizedSdp
from dgproofs.search.pep.sdp import FloatArray

MAX_UNKNOWNS = 450
MAX_STEPS = 40


def factor_gram_matrix(gram: FloatArray) -> FloatArray:
    """Return a factor of `gram` with orthogonal columns of decreasing length."""
    eigenvalues, eigenvectors = np.linalg.eigh(gram)
    factor: FloatArray = (eigenvectors * np.sqrt(abs(eigenvalues)))[:, ::-1]
    return factor


def iter_factors(
    sdp: NormalizedSdp, iterate: Iterate, allowed_loss: float, deadline: Deadline
) -> Iterator[tuple[FloatArray, FloatArray]]:
    """Yield strictly feasible factors of X, each with its scalars, by increasing dimension.

    The last is the factor of `iterate`, and the objective of the others is at most `allowed_loss` lower.
    """
    factor = factor_gram_matrix(iterate.gram)
    eigenvalues = np.sum(factor**2, axis=0)
    ranks = [int((eigenvalues > threshold * eigenvalues[0]).sum()) for threshold in (1e-3, 1e-6)]
    for dimension in sorted({1, 2, *ranks, ranks[0] + 1}):
        if dimension < sdp.order and dimension * sdp.order <= MAX_UNKNOWNS and not deadline.is_expired():
            point = _restore_feasibility(sdp, iterate, factor[:, :dimension], allowed_loss)
            if point is not None:
                yield point
    yield factor, iterate.scalars


def _restore_feasibility(
    sdp: NormalizedSdp, iterate: Iterate, factor: FloatArray, allowed_loss: float
) -> tuple[FloatArray, FloatArray] | None:
    """Move `factor` until each row has a margin, by least-norm corrections of the rows that lack it."""
    scalars, stacked = iterate.scalars, sdp.matrices.reshape(-1, sdp.order)
    stacked = stacked.tocsr() if sparse.issparse(stacked) else stacked
    slacks = sdp.evaluate_rows(iterate.gram, scalars)
    margins = np.where(sdp.equality_mask, 0, np.minimum(slacks, np.quantile(slacks, 0.1)) / 10)
    margins[0], tolerances = slacks[0] - allowed_loss / 2, np.where(sdp.equality_mask, 1e-3 * allowed_loss, margins / 2)
    tolerances[0], errors = allowed_loss / 2, list[float]()
    for _ in range(MAX_STEPS):
        residuals = sdp.evaluate_rows(factor @ factor.T, scalars) - margins
        violations = np.where(sdp.equality_mask, abs(residuals), np.maximum(-residuals, 0))
        if (violations <= tolerances).all():
            return factor, scalars
        errors.append(float(np.linalg.norm(violations)))
        if len(errors) > 6 and not min(errors[-6:]) < 0.5 * min(errors[:-6]):
            return None
        mask = sdp.equality_mask | (residuals < 0)
        jacobian = np.hstack([2 * (stacked @ factor).reshape(len(mask), -1)[mask], sdp.scalars[mask]])
        normal_matrix = jacobian.T @ jacobian + (1e-14 + 1e-2 * errors[-1]) * np.eye(jacobian.shape[1])
        _, step, is_indefinite = lapack.dposv(normal_matrix, -jacobian.T @ residuals[mask])
        if is_indefinite:
            return None
        factor, scalars = factor + step[: factor.size].reshape(factor.shape), scalars + step[factor.size :]
    return None
