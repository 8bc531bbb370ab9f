"""Find strictly feasible points, which stay feasible under rounding."""

from dataclasses import dataclass, replace

import numpy as np

from dgproofs.numerics.deadline import Deadline
from dgproofs.search.pep.constraint_generation import MAX_ROUNDS, add_most_violated_rows, remove_invariances
from dgproofs.search.pep.constraint_matrix import ConstraintMatrix
from dgproofs.search.pep.sdp import FloatArray, GramPoint, IndexArray, Mask
from dgproofs.search.pep.sdp_solver import solve_sdp

ZERO_SLACK_TOLERANCE = 1e-7


class EqualityProjector:
    """The least-norm correction of the scalars that makes `rows` zero."""

    def __init__(self, constraints: ConstraintMatrix, rows: IndexArray) -> None:
        self._constraints, self.rows = constraints, rows
        self._pseudoinverse = np.linalg.pinv(constraints.scalars[rows].toarray())

    def project_scalars(self, vectors: FloatArray, scalars: FloatArray) -> FloatArray:
        return (
            scalars - self._pseudoinverse @ self._constraints.evaluate_at_vectors(vectors, scalars)[self.rows]
            if len(self.rows)
            else scalars
        )

    def project_point(self, point: GramPoint) -> GramPoint:
        return replace(point, scalars=self.project_scalars(self._constraints.vectors @ point.factor, point.scalars))


@dataclass(frozen=True)
class InteriorPoint:
    """A relative interior point. Rows in `tight_mask` are implicit equations, implied by those of `projector`."""

    point: GramPoint
    tight_mask: Mask
    projector: EqualityProjector


def _solve_feasibility(
    constraints: ConstraintMatrix, rows: IndexArray, scale: FloatArray, reference: GramPoint | None, deadline: Deadline
) -> InteriorPoint | None:
    """Return a relative interior point of `rows`, with at most about 4 times the trace of `reference`."""
    sdp = remove_invariances(constraints.build_sdp(rows, scale))
    if reference is not None:
        sdp = sdp.add_trace_limit(4 * float(np.sum((reference.factor / scale[:, None]) ** 2)) + 1e-3)
    solution = solve_sdp(sdp, deadline, maximise=False, refine=False)
    if solution.status in ("infeasible", "failed"):
        return None
    zero_slack_mask = (
        constraints.evaluate_rows(solution.point)
        <= ZERO_SLACK_TOLERANCE * constraints.compute_row_magnitudes(solution.point)
    ) | constraints.equality_mask
    projector = EqualityProjector(constraints, rows[(zero_slack_mask & constraints.nontrivial_mask)[rows]])
    sample = projector.project_point(constraints.random_point)
    tight_mask = (
        zero_slack_mask
        & constraints.nontrivial_mask
        & (abs(constraints.evaluate_rows(sample)) < 1e-11 * constraints.compute_row_magnitudes(sample))
    )
    tight_mask[projector.rows] = True
    return InteriorPoint(projector.project_point(solution.point), tight_mask, projector)


def find_interior_point(
    constraints: ConstraintMatrix,
    rows: IndexArray,
    scale: FloatArray,
    optimum: GramPoint | None,
    allowed_loss: float,
    deadline: Deadline,
) -> InteriorPoint | None:
    """Return an interior point; with `optimum`, a strictly feasible mixture that loses about `allowed_loss`."""
    for _ in range(MAX_ROUNDS):
        if (interior := _solve_feasibility(constraints, rows, scale, optimum, deadline)) is None:
            return None
        point, slacks, strict_mask = (
            interior.point,
            constraints.evaluate_rows(interior.point),
            constraints.nontrivial_mask & ~interior.tight_mask,
        )
        if optimum is not None:
            optimum = interior.projector.project_point(optimum)
            point = _mix_points(constraints, optimum, point, strict_mask, allowed_loss)
            if constraints.evaluate_rows(optimum)[0] - constraints.evaluate_rows(point)[0] > 5 * allowed_loss:
                alternative = _mix_points(
                    constraints,
                    optimum,
                    _solve_with_margin(constraints, rows, scale, optimum, interior, deadline),
                    strict_mask,
                    allowed_loss,
                )
                if (
                    constraints.evaluate_rows(alternative)[0] > constraints.evaluate_rows(point)[0]
                    and (constraints.evaluate_rows(alternative)[strict_mask] > 0).all()
                ):
                    point = alternative
        violated_mask = strict_mask & (constraints.evaluate_rows(point) <= 0)
        extended_rows = add_most_violated_rows(
            constraints,
            rows,
            violated_mask * (1 - slacks / (constraints.compute_row_magnitudes(interior.point) + 1e-300)),
        )
        if len(extended_rows) == len(rows):
            return replace(interior, point=replace(point, factor=compute_triangular_factor(point.factor)))
        rows = extended_rows
    return None


def compute_triangular_factor(factor: FloatArray) -> FloatArray:
    """Rotate the rows of `factor` so that the k-th has at most k non-zero coordinates."""
    used = np.flatnonzero(factor.any(axis=1))
    result = np.zeros((len(factor), min(len(used), factor.shape[1])))
    if result.size:
        result[used] = np.transpose(np.linalg.qr(factor[used].T, mode="r"))
    return result


def _mix_points(
    constraints: ConstraintMatrix, optimum: GramPoint, interior_point: GramPoint, strict_mask: Mask, allowed_loss: float
) -> GramPoint:
    values, slacks = constraints.evaluate_rows(optimum), constraints.evaluate_rows(interior_point)
    violated_mask = strict_mask & (values < 0) & (slacks > 0)
    min_weight = 2 * (values[violated_mask] / (values[violated_mask] - slacks[violated_mask])).max(initial=0)
    weight = min(max(min_weight, allowed_loss / max(values[0] - slacks[0], allowed_loss)), 1)
    factor = np.hstack([np.sqrt(1 - weight) * optimum.factor, np.sqrt(weight) * interior_point.factor])
    return GramPoint(factor, (1 - weight) * optimum.scalars + weight * interior_point.scalars)


def _solve_with_margin(
    constraints: ConstraintMatrix,
    rows: IndexArray,
    scale: FloatArray,
    optimum: GramPoint,
    interior: InteriorPoint,
    deadline: Deadline,
) -> GramPoint:
    """Re-solve with each inequality tightened by 10 times the largest relative violation at `optimum`."""
    strict_mask, sizes = (
        constraints.nontrivial_mask & ~interior.tight_mask,
        constraints.compute_row_magnitudes(optimum) + 1e-300,
    )
    max_violation = (-constraints.evaluate_rows(optimum) / sizes)[strict_mask].max(initial=1e-10)
    sdp = remove_invariances(constraints.build_sdp(rows, scale))
    solution = solve_sdp(
        replace(sdp, constants=sdp.constants - (10 * max_violation * sizes * strict_mask)[rows]), deadline
    )
    return interior.projector.project_point(solution.point)
