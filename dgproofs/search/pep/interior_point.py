"""A primal-dual interior-point method for Gram SDPs (HKM direction, Mehrotra's corrector), with constraint generation.

Clarabel factors a matrix with a row for each entry of X. This method factors the Schur complement, which has a row for
each constraint in the working set, so it is much faster on a dense X. It stops on the central path, where both the
point and the weights are strictly feasible and can be rounded as they are.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse
from scipy.linalg import lapack

from dgproofs.numerics.deadline import Deadline
from dgproofs.search.pep.sdp import FloatArray, IndexArray, Mask

MAX_ITERATIONS = 80
MAX_DENSE_ENTRIES = 60_000  # up to this size, a dense matrix of the rows is faster than a sparse one
MAX_CHUNK_ENTRIES = 2_000_000  # of the intermediate products of the Schur complement
REGULARIZATION = 1e-14  # of the equilibrated Newton system, whose active rows are linearly dependent
FEASIBILITY_GAP, MAX_HOLDS = 1e-2, 3  # below this relative gap, μ is held for some steps while a row is violated
DIVERGENT_MEAN_TRACE = 1e3  # the iterates are taken to diverge above this mean squared length
MIN_CENTERING = 0.02  # the least ratio of consecutive targets for μ


@dataclass(frozen=True)
class NormalizedSdp:
    """Maximize row 0 of matrices · vec(X) + scalars · s + constants, where the other rows are ≥ 0 or = 0."""

    order: int
    matrices: Any  # dense or CSR; each row is a flattened symmetric matrix
    scalars: FloatArray  # of full column rank
    constants: FloatArray
    equality_mask: Mask

    def evaluate_rows(self, gram: FloatArray, scalars: FloatArray) -> FloatArray:
        values: FloatArray = self.matrices @ gram.ravel() + self.scalars @ scalars + self.constants
        return values


@dataclass(frozen=True)
class Iterate:
    gram: FloatArray
    scalars: FloatArray
    rows: IndexArray  # the working set, without the objective
    weights: FloatArray  # of `rows`
    primal_value: float
    dual_value: float
    gap: float  # of complementarity
    is_primal_feasible: bool  # strictly, in all rows
    is_dual_feasible: bool  # strictly


class _WorkingSet:
    """The rows that the Newton system holds, with the equations first."""

    def __init__(self, sdp: NormalizedSdp, rows: IndexArray) -> None:
        self.rows, self.order, self.scalars = rows, sdp.order, sdp.scalars[rows]
        self.matrices = matrices = sdp.matrices[rows]
        if sparse.issparse(matrices) and len(rows) * sdp.order**2 <= MAX_DENSE_ENTRIES:
            self.matrices = matrices = matrices.toarray()
        self.transposed = matrices.T
        self._chunks = []
        if sparse.issparse(matrices):
            step = max(MAX_CHUNK_ENTRIES // sdp.order**2, 1)
            for start in range(0, len(rows), step):
                entries = matrices[start : start + step].tocoo()
                (i, j), count = np.divmod(entries.col, sdp.order), entries.shape[0]
                shape = (sdp.order * count, sdp.order)
                self._chunks.append(sparse.csr_array((entries.data, (i * count + entries.row, j)), shape))

    def combine_rows(self, weights: FloatArray) -> FloatArray:
        matrix: FloatArray = (self.transposed @ weights).reshape(self.order, self.order)
        return matrix

    def build_schur_complement(self, left: FloatArray, right: FloatArray) -> FloatArray:
        """Return the matrix of ⟨A_i, left · A_j · right⟩ over the rows i and j."""
        n = self.order
        if not self._chunks:
            products = left @ (self.matrices.reshape(-1, n) @ right).reshape(-1, n, n)
            complement: FloatArray = self.matrices @ products.reshape(-1, n * n).T
            return complement
        blocks = []
        for chunk in self._chunks:
            images = (left @ (chunk @ right).reshape(n, -1)).reshape(n, -1, n)
            blocks.append(self.matrices @ images.transpose(0, 2, 1).reshape(n * n, -1))
        return np.hstack(blocks)


def iter_central_path(
    sdp: NormalizedSdp, initial_rows: IndexArray, relative_gap: float, deadline: Deadline
) -> Iterator[Iterate]:
    """Yield the iterates until a factorization fails. `initial_rows` has every equation, and not the objective."""
    n, identity = sdp.order, np.eye(sdp.order)
    working = _WorkingSet(sdp, initial_rows[np.argsort(~sdp.equality_mask[initial_rows], kind="stable")])
    equation_count = int(sdp.equality_mask[initial_rows].sum())
    objective = _WorkingSet(sdp, np.array([0])).combine_rows(np.ones(1))
    gram, dual_matrix, scalars = identity, identity, np.zeros(sdp.scalars.shape[1])
    weights: FloatArray = (np.arange(len(initial_rows)) >= equation_count).astype(np.float64)
    slacks = np.ones(len(initial_rows) - equation_count)
    hold_count = 0
    for _ in range(MAX_ITERATIONS):
        deadline.raise_if_expired()
        values = sdp.evaluate_rows(gram, scalars)
        gap = float(np.vdot(gram, dual_matrix) + slacks @ weights[equation_count:])
        mu = gap / (n + len(slacks))
        implied_matrix = -(objective + working.combine_rows(weights))
        scalar_residual = -sdp.scalars[0] - weights @ working.scalars
        dual_value = sdp.constants[0] + weights @ sdp.constants[working.rows]
        violated_mask = (values <= 0) & ~sdp.equality_mask
        violated_mask[0] = False
        equation_residual = abs(values[working.rows[:equation_count]]).max(initial=0)
        is_feasible = not violated_mask.any() and equation_residual < 1e-2 * mu
        yield Iterate(
            gram,
            scalars,
            working.rows,
            weights,
            values[0],
            dual_value,
            gap,
            is_feasible,
            abs(scalar_residual).max(initial=0) < 1e-9 and not lapack.dpotrf(implied_matrix - dual_matrix / 2)[1],
        )
        violated_mask[working.rows] = False
        if violated_mask.any() and gap < abs(dual_value):
            candidates = np.flatnonzero(violated_mask)
            added = candidates[np.argsort(values[candidates])[:n]]
            added_slacks = np.maximum(-values[added], 100 * mu)
            working = _WorkingSet(sdp, np.concatenate([working.rows, added]))
            slacks, weights = np.append(slacks, added_slacks), np.append(weights, mu / added_slacks)
            implied_matrix = -(objective + working.combine_rows(weights))
            scalar_residual = -sdp.scalars[0] - weights @ working.scalars
        primal_residual = values[working.rows]
        primal_residual[equation_count:] -= slacks
        residuals = primal_residual, implied_matrix - dual_matrix, scalar_residual
        min_mu = relative_gap * abs(dual_value) / (n + len(slacks))
        # At a small μ the Newton system is too ill-conditioned for long steps, so feasibility must come earlier.
        is_held = (
            not is_feasible
            and np.trace(gram) < DIVERGENT_MEAN_TRACE * n
            and gap < FEASIBILITY_GAP * abs(dual_value)
            and hold_count < MAX_HOLDS
        )
        hold_count, min_mu = (hold_count + 1, max(mu, min_mu)) if is_held else (0, min_mu)
        try:
            step = _compute_step(working, gram, dual_matrix, slacks, weights[equation_count:], mu, min_mu, residuals)
        except np.linalg.LinAlgError:
            return
        gram, scalars, slacks = gram + step.gram, scalars + step.scalars, slacks + step.slacks
        dual_matrix, weights = dual_matrix + step.dual_matrix, weights + step.weights


@dataclass(frozen=True)
class _Step:
    gram: FloatArray
    scalars: FloatArray
    slacks: FloatArray
    dual_matrix: FloatArray
    weights: FloatArray

    def scale_by(self, primal: float, dual: float) -> "_Step":
        return _Step(
            primal * self.gram,
            primal * self.scalars,
            primal * self.slacks,
            dual * self.dual_matrix,
            dual * self.weights,
        )


def _compute_step(
    working: _WorkingSet,
    gram: FloatArray,
    dual_matrix: FloatArray,
    slacks: FloatArray,
    weights: FloatArray,
    mu: float,
    min_mu: float,
    residuals: tuple[FloatArray, FloatArray, FloatArray],
) -> _Step:
    """Return one predictor-corrector step. `slacks` and `weights` are those of the inequalities."""
    primal_residual, dual_residual, scalar_residual = residuals
    row_count, first = len(working.rows), len(working.rows) - len(slacks)
    gram_whitener, dual_whitener = _invert_cholesky_factor(gram), _invert_cholesky_factor(dual_matrix)
    inverse, ratios = dual_whitener.T @ dual_whitener, slacks / weights
    system = np.zeros((row_count + len(scalar_residual),) * 2, order="F")
    system[:row_count, :row_count] = working.build_schur_complement(gram, inverse)
    system[:row_count, row_count:], system[row_count:, :row_count] = working.scalars, working.scalars.T
    diagonal = np.einsum("ii->i", system)
    diagonal[first:row_count] += ratios
    units = np.sqrt(abs(diagonal[:row_count])) + 1e-100
    units = np.append(units, np.linalg.norm(working.scalars / units[:, None], axis=0) + 1e-100)
    system /= units
    system /= units[:, None]
    diagonal[:row_count] += REGULARIZATION
    diagonal[row_count:] = -REGULARIZATION
    factors, pivots, is_singular = lapack.dgetrf(system, overwrite_a=True)
    if is_singular:
        raise np.linalg.LinAlgError

    def solve_direction(gram_target: FloatArray, slack_target: FloatArray, refinement_count: int) -> _Step:
        gram_step, slack_step = gram_target - gram @ dual_residual @ inverse, slack_target
        solution, error = np.zeros(len(system)), np.empty(len(system))
        dual_step = dual_residual
        for _ in range(1 + refinement_count):
            error[:row_count] = -primal_residual - working.matrices @ gram_step.ravel()
            error[:row_count] -= working.scalars @ solution[row_count:]
            error[first:row_count] += slack_step
            error[row_count:] = scalar_residual - solution[:row_count] @ working.scalars
            correction = lapack.dgetrs(factors, pivots, error / units)[0] / units
            combination = working.combine_rows(correction[:row_count])
            solution, dual_step = solution + correction, dual_step - combination
            gram_step = gram_step + gram @ combination @ inverse
            slack_step = slack_step - ratios * correction[first:row_count]
        return _Step((gram_step + gram_step.T) / 2, solution[row_count:], slack_step, dual_step, solution[:row_count])

    def compute_lengths(step: _Step, fraction: float) -> tuple[float, float]:
        primal = _compute_shrink_rate(gram_whitener, step.gram, step.slacks / slacks)
        dual = _compute_shrink_rate(dual_whitener, step.dual_matrix, step.weights[first:] / weights)
        return fraction / max(primal, fraction), fraction / max(dual, fraction)

    predictor = solve_direction(-gram, -slacks, 0)
    primal_length, dual_length = compute_lengths(predictor, 1)
    trial = predictor.scale_by(primal_length, dual_length)
    predicted_gap = float(np.vdot(gram + trial.gram, dual_matrix + trial.dual_matrix))
    predicted_gap += float((slacks + trial.slacks) @ (weights + trial.weights[first:]))
    target = mu * min(max((predicted_gap / (mu * (len(gram) + len(slacks)))) ** 2, MIN_CENTERING), 1)
    if target < min_mu:  # only centre the iterate, which removes the remaining infeasibility
        target, predictor = min_mu, predictor.scale_by(max(1 - min_mu / mu, 0), 1)
    corrector = solve_direction(
        (target * np.eye(len(gram)) - predictor.gram @ predictor.dual_matrix) @ inverse - gram,
        (target - predictor.slacks * predictor.weights[first:]) / weights - slacks,
        2,
    )
    return corrector.scale_by(*compute_lengths(corrector, 0.9 + 0.08 * min(primal_length, dual_length)))


def _invert_cholesky_factor(matrix: FloatArray) -> FloatArray:
    factor, is_indefinite = lapack.dpotrf(matrix, lower=True)
    if is_indefinite or not np.isfinite(factor[-1, -1]):
        raise np.linalg.LinAlgError
    inverse: FloatArray = lapack.dtrtri(factor, lower=True)[0]
    return inverse


def _compute_shrink_rate(whitener: FloatArray, matrix_step: FloatArray, relative_steps: FloatArray) -> float:
    """Return the reciprocal of the step length at which the matrix or an entry reaches the boundary of its cone."""
    eigenvalues = lapack.dsyev(whitener @ matrix_step @ whitener.T, compute_v=False)[0]
    return -float(min(eigenvalues[0], relative_steps.min(initial=0)))
