"""Refine the lower and upper bounds of one case until they are within tolerance of the numerical optimum."""

from collections.abc import Iterator
from contextlib import suppress

import numpy as np
from flint import fmpq

from dgproofs.kernel.syntax.statement import Statement
from dgproofs.kernel.terms import Term
from dgproofs.numerics.deadline import Deadline
from dgproofs.search.pep.active_set_guessing import guess_active_equations
from dgproofs.search.pep.central_path import (
    is_central_path_suitable,
)
from dgproofs.search.pep.central_rounding import CentralRounder
from dgproofs.search.pep.constraint_generation import (
    MAX_SMALL_ORDER,
    Relaxation,
    estimate_coordinate_scale,
    iter_relaxations,
    select_initial_rows,
)
from dgproofs.search.pep.constraint_matrix import ConstraintMatrix
from dgproofs.search.pep.derivations import UnsupportedProblem
from dgproofs.search.pep.dual_certificate import DualBound, find_dual_bound
from dgproofs.search.pep.grounding import Grounding
from dgproofs.search.pep.primal_certificate import PrimalBound, find_primal_bound
from dgproofs.search.pep.problem import GramProblem
from dgproofs.search.pep.sdp import FloatArray, IndexArray

RELATIVE_ROUNDING_LOSS = 1e-6  # the fraction of the value that each bound gives up for rounding
RELATIVE_GAP_TOLERANCE = 3e-5  # a bound this close to the numerical optimum is not refined
MAX_RESOLVED_ORDER = 64  # above this order, Clarabel and SCS do not improve on the central path
MAX_REDUCED_ROUNDS = 2  # of constraint generation for a large active-set guess
VIOLATION_TOLERANCES = (1e-7, 1e-9, 1e-10)  # for the omitted rows, in each pass


class BoundRefiner:
    """The best bounds so far. They remain valid when `refine_bounds` raises SearchTimeout."""

    def __init__(self, statement: Statement, problem: GramProblem) -> None:
        self.dual_bound: DualBound | None = None
        self.primal_bound: PrimalBound | None = None
        self.is_unbounded = False
        self.is_unattained = False  # whether the objective approaches its supremum only as the instance grows
        self._statement, self._problem = statement, problem
        self._tried_guesses: set[tuple[Term, ...]] = set()

    def refine_bounds(self, deadline: Deadline) -> None:
        """Solve at decreasing violation tolerances, rescaling the coordinates by the previous solution."""
        constraints = ConstraintMatrix(self._problem)
        rows, scale = select_initial_rows(constraints)
        if is_central_path_suitable(constraints) and self._round_central_point(constraints, rows, scale, deadline):
            return
        for violation_tolerance in VIOLATION_TOLERANCES:
            for i, relaxation in enumerate(iter_relaxations(constraints, rows, scale, violation_tolerance, deadline)):
                if self.dual_bound is None or relaxation.is_final:  # an early bound stands if the time runs out
                    self._improve_upper_bound(constraints, relaxation, deadline)
                if relaxation.solution.status == "infeasible":
                    return
                if relaxation.is_bounded and (i == 0 or relaxation.is_final):
                    self._try_active_set_guesses(constraints, relaxation, deadline)
                if self._is_lower_bound_tight(relaxation):
                    self._improve_upper_bound(constraints, relaxation, deadline)
                    break
            self._improve_lower_bound(constraints, relaxation, deadline)
            self.is_unbounded = (
                not relaxation.is_bounded and self.dual_bound is None and violation_tolerance == VIOLATION_TOLERANCES[0]
            )
            if not relaxation.is_bounded or (
                self._is_lower_bound_tight(relaxation) and self._is_upper_bound_tight(relaxation)
            ):
                return
            rows, scale = relaxation.rows, estimate_coordinate_scale(relaxation)

    def _round_central_point(
        self, constraints: ConstraintMatrix, initial_rows: IndexArray, scale: FloatArray, deadline: Deadline
    ) -> bool:
        """Round both bounds from the central path, and return whether no other solve is likely to improve them."""
        rounder = CentralRounder(constraints, initial_rows, scale, deadline)
        self.primal_bound = rounder.find_lower_bound(self._statement)
        self.dual_bound = rounder.find_upper_bound()
        if self.dual_bound is None or self.primal_bound is None:
            return False
        lower, upper = map(self._convert_to_row_units, (self.primal_bound.lower, self.dual_bound.upper))
        is_tight = upper - lower <= 3 * RELATIVE_GAP_TOLERANCE * abs(upper)
        self.is_unattained = rounder.is_divergent and not is_tight and not rounder.is_optimal(lower)
        return is_tight or len(scale) > (MAX_SMALL_ORDER if self.is_unattained else MAX_RESOLVED_ORDER)

    def _convert_to_row_units(self, endpoint: fmpq | None) -> float:
        """Convert `endpoint` to the units of the objective row, which may be the objective's square."""
        return -np.inf if endpoint is None else float(endpoint) ** (1 + self._problem.is_objective_squared)

    def _is_lower_bound_tight(self, relaxation: Relaxation) -> bool:
        return (
            relaxation.is_bounded
            and self.primal_bound is not None
            and _is_gap_closed(self._convert_to_row_units(self.primal_bound.lower), relaxation.value)
        )

    def _is_upper_bound_tight(self, relaxation: Relaxation) -> bool:
        return self.dual_bound is not None and _is_gap_closed(
            relaxation.value, self._convert_to_row_units(self.dual_bound.upper)
        )

    def _improve_upper_bound(self, constraints: ConstraintMatrix, relaxation: Relaxation, deadline: Deadline) -> None:
        if relaxation.is_bounded and not self._is_upper_bound_tight(relaxation):
            candidate = find_dual_bound(constraints, relaxation, _compute_allowed_loss(relaxation), deadline)
            if candidate and (
                self.dual_bound is None
                or self._convert_to_row_units(candidate.upper) < self._convert_to_row_units(self.dual_bound.upper)
            ):
                self.dual_bound = candidate

    def _improve_lower_bound(self, constraints: ConstraintMatrix, relaxation: Relaxation, deadline: Deadline) -> None:
        if not self._is_lower_bound_tight(relaxation):
            candidate = find_primal_bound(
                self._statement, constraints, relaxation, _compute_allowed_loss(relaxation), deadline
            )
            if candidate and (self.primal_bound is None or candidate.lower > self.primal_bound.lower):
                self.primal_bound = candidate

    def _try_active_set_guesses(
        self, constraints: ConstraintMatrix, relaxation: Relaxation, deadline: Deadline
    ) -> None:
        guesses = [] if self._problem.has_deep_roots else guess_active_equations(constraints, relaxation.solution.point)
        for equations in guesses:
            if equations not in self._tried_guesses and not self._is_lower_bound_tight(relaxation):
                self._tried_guesses.add(equations)
                with suppress(UnsupportedProblem):
                    reduced_constraints = ConstraintMatrix(_add_equations(self._problem, equations))
                    for reduced_relaxation in _solve_reduced_problem(reduced_constraints, relaxation.value, deadline):
                        self._improve_lower_bound(reduced_constraints, reduced_relaxation, deadline)


def _add_equations(problem: GramProblem, equations: tuple[Term, ...]) -> GramProblem:
    return GramProblem(
        Grounding([*problem.grounding.formulas, *equations], problem.objective, False), problem.objective
    )


def _solve_reduced_problem(constraints: ConstraintMatrix, value: float, deadline: Deadline) -> Iterator[Relaxation]:
    """Yield the final relaxation of `constraints`, unless its optimum falls below `value`."""
    for round_index, relaxation in enumerate(
        iter_relaxations(constraints, *select_initial_rows(constraints), VIOLATION_TOLERANCES[0], deadline)
    ):
        if (
            (
                round_index >= MAX_REDUCED_ROUNDS
                and not relaxation.is_final
                and relaxation.solution.max_block_order > MAX_SMALL_ORDER
            )
            or not relaxation.is_bounded
            or relaxation.value < value - 1e-3 * abs(value)
        ):
            return
        if relaxation.is_final:
            yield relaxation


def _is_gap_closed(low: float, high: float) -> bool:
    return bool(np.isfinite(low)) and high - low <= RELATIVE_GAP_TOLERANCE * abs(high) + 1e-11 * (low == 0 or high == 0)


def _compute_allowed_loss(relaxation: Relaxation) -> float:
    return (
        RELATIVE_ROUNDING_LOSS * (abs(relaxation.value) + 1e-12)
        if np.isfinite(relaxation.value)
        else RELATIVE_ROUNDING_LOSS
    )
