"""Round both bounds of a Gram problem from points of its central path."""

from itertools import islice

import numpy as np

from dgproofs.kernel.syntax.statement import Statement
from dgproofs.numerics.deadline import Deadline
from dgproofs.search.pep.central_path import (
    CentralSolution,
    Normalization,
    follow_central_path,
    normalize_sdp,
    sparsify_weights,
)
from dgproofs.search.pep.constraint_generation import Relaxation
from dgproofs.search.pep.constraint_matrix import ConstraintMatrix
from dgproofs.search.pep.dual_certificate import DualBound, find_dual_bound, select_dual_bound
from dgproofs.search.pep.dual_rounding import iter_central_multipliers
from dgproofs.search.pep.interior_point import DIVERGENT_MEAN_TRACE, Iterate
from dgproofs.search.pep.low_rank import factor_gram_matrix, iter_factors
from dgproofs.search.pep.primal_certificate import PrimalBound, select_primal_bound
from dgproofs.search.pep.primal_rounding import PrimalRounder
from dgproofs.search.pep.sdp import FloatArray, IndexArray
from dgproofs.search.pep.sdp_solver import GramSolution
from dgproofs.search.pep.strict_feasibility import EqualityProjector, InteriorPoint

MAX_RELATIVE_GAP = 4e-5  # between an iterate that is rounded at once and the optimum
TRACE_LIMITS = (1e2, 1e4, 1e6)  # on the mean squared length, in the solves that follow a divergent one


class CentralRounder:
    """Solves the problem of `constraints` when it is created."""

    def __init__(
        self, constraints: ConstraintMatrix, initial_rows: IndexArray, scale: FloatArray, deadline: Deadline
    ) -> None:
        self._constraints, self._deadline = constraints, deadline
        self._rows = np.union1d([0], np.flatnonzero(constraints.nontrivial_mask))
        self._program = constraints.build_sdp(self._rows, scale)
        self._invariances = self._program.find_invariances()
        self._normalization = normalize_sdp(self._program.drop_coordinates(self._invariances[0]))
        self._initial_rows = np.searchsorted(self._rows, initial_rows[1:])
        self._solution = None
        if (normalization := self._normalization) is not None:
            self._solution = follow_central_path(
                normalization.sdp, self._initial_rows, normalization.relative_gap, deadline
            )

    @property
    def is_divergent(self) -> bool:
        """Whether the iterates grow without limit, as they do where the supremum is not attained."""
        return self._solution is not None and bool(np.diag(self._solution.last.gram).mean() > DIVERGENT_MEAN_TRACE)

    def is_optimal(self, value: float) -> bool:
        """Return whether `value` of the objective's row is near the numerical optimum."""
        if self._normalization is None or self._solution is None:
            return False
        return _is_near(value / self._normalization.row_units[0], self._solution)

    def find_upper_bound(self) -> DualBound | None:
        normalization, solution = self._normalization, self._solution
        if normalization is None or solution is None or not (solution.has_converged or solution.primal):
            return None
        gap, value = normalization.relative_gap, solution.last.dual_value * normalization.row_units[0]
        if not np.isfinite(value) or abs(solution.last.dual_value) < 1e-9:
            return None
        if solution.dual and _is_near(solution.dual.dual_value, solution):
            preferred_rows = np.flatnonzero(self._constraints.initial_mask[self._rows])
            dual = sparsify_weights(normalization.sdp, solution.dual, preferred_rows, gap, self._deadline)
            weights = normalization.restore_weights(dual)
            used = np.flatnonzero(weights)
            program = normalization.program.select_rows(used)
            multipliers = iter_central_multipliers(
                self._constraints, self._rows[used], program, weights[used], self._invariances, gap * abs(value) / 2
            )
            if (bound := select_dual_bound(self._constraints.problem, multipliers)) is not None:
                return bound
        # No weights are strictly feasible, so facial reduction must come first.
        last, used = solution.last, np.sort(np.append(solution.last.rows, 0))
        if not np.isfinite(last.gram).all():
            return None
        point = normalization.restore_point(factor_gram_matrix(last.gram), last.scalars)
        optimum = GramSolution("solved", point, normalization.restore_weights(last)[used], len(last.gram))
        program = self._program.select_rows(used)
        relaxation = Relaxation(self._rows[used], program, optimum, value, is_bounded=True, is_final=True)
        return find_dual_bound(self._constraints, relaxation, gap * abs(value) / 2, self._deadline)

    def find_lower_bound(self, statement: Statement) -> PrimalBound | None:
        normalization, solution = self._normalization, self._solution
        if normalization is None or solution is None or abs(solution.last.dual_value) < 1e-9:
            return None
        candidates = [(normalization, solution.primal)] if solution.primal else []
        for limit in TRACE_LIMITS if self.is_divergent else ():
            if any(_is_near(iterate.primal_value, solution) for _, iterate in candidates):
                break
            limited = normalize_sdp(normalization.program.add_trace_limit(limit * normalization.sdp.order))
            if limited is not None:
                rows = np.append(self._initial_rows, len(self._rows))
                primal = follow_central_path(limited.sdp, rows, limited.relative_gap, self._deadline).primal
                candidates += [(limited, primal)] if primal else []
        candidates.sort(key=lambda pair: -pair[1].primal_value * pair[0].row_units[0])
        return next(filter(None, (self._round_point(statement, *pair) for pair in candidates)), None)

    def _round_point(self, statement: Statement, normalization: Normalization, iterate: Iterate) -> PrimalBound | None:
        constraints, loss = self._constraints, normalization.relative_gap * abs(iterate.primal_value)
        rounder, tight_mask = PrimalRounder(constraints), constraints.equality_mask & constraints.nontrivial_mask
        projector = EqualityProjector(constraints, np.flatnonzero(tight_mask))
        points = (
            InteriorPoint(projector.project_point(normalization.restore_point(*factor)), tight_mask, projector)
            for factor in iter_factors(normalization.sdp, iterate, 2 * loss, self._deadline)
        )
        rounding_loss = loss * normalization.row_units[0] / 2
        assignments = (a for point in points for a in islice(rounder.iter_assignments(point, rounding_loss), 2))
        return select_primal_bound(statement, constraints.problem, assignments)


def _is_near(value: float, solution: CentralSolution) -> bool:
    return abs(value - solution.last.dual_value) <= MAX_RELATIVE_GAP * abs(solution.last.dual_value)
