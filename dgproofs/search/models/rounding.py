"""Round a floating-point solution to an exact witness that the kernel accepts."""

import math
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from fractions import Fraction
from itertools import combinations, islice, product

from flint import fmpq

from dgproofs.kernel.errors import BadInput, Rejected
from dgproofs.kernel.models.exact_reals import Irrational, Number
from dgproofs.numerics.deadline import Deadline
from dgproofs.search.models.autodiff import ExactEvaluator, Tape
from dgproofs.search.models.equation_solving import Pivot, eliminate_unknowns, substitute_unknowns
from dgproofs.search.models.expression_graph import Node
from dgproofs.search.models.implicants import Implicant
from dgproofs.search.models.local_solver import maximize_min_slack
from dgproofs.search.models.problem import ConstraintProblem
from dgproofs.search.models.witness_serialization import SerializedWitness, build_checked_witness, compute_witness_size

_MAX_BASE_POINTS = 40

ExactAssignment = dict[int, Number]


def find_rational_point(pivot: Pivot, reference: ExactAssignment, free_indices: list[int]) -> ExactAssignment:
    """Return values close to `reference` at which the root of `pivot` is rational, or else `reference`.

    The secant from one rational point of a quadric towards `reference` intersects it in a second rational point, so an
    equation such as ‖x‖² = 1 needs no square root.
    """
    if any(isinstance(value, Irrational) for value in reference.values()):
        return reference
    for candidate in islice(_iter_small_points(free_indices), _MAX_BASE_POINTS):
        with suppress(Rejected, ZeroDivisionError):
            root = ExactEvaluator(reference | candidate).evaluate_node(pivot.formula)
            if not isinstance(root, Irrational):
                base = reference | candidate | {pivot.unknown_index: root}
                forward_value, backward_value = (
                    ExactEvaluator(_interpolate_points(base, reference, fmpq(step))).evaluate_node(pivot.equation)
                    for step in (1, -1)
                )
                if isinstance(forward_value, Irrational) or isinstance(backward_value, Irrational):
                    break
                intersection = _interpolate_points(
                    base, reference, (backward_value - forward_value) / (backward_value + forward_value)
                )
                return intersection if ExactEvaluator(intersection).evaluate_node(pivot.equation) == 0 else reference
    return reference


def _interpolate_points(base: ExactAssignment, reference: ExactAssignment, step: fmpq) -> ExactAssignment:
    return {i: value + step * (reference[i] - value) for i, value in base.items()}


def _iter_small_points(free_indices: list[int]) -> Iterator[ExactAssignment]:
    zeros = dict.fromkeys(free_indices, fmpq(0))
    for size in range(len(free_indices) + 1):
        for indices, values in product(islice(combinations(free_indices, size), 4), product((1, -1, 2), repeat=size)):
            yield zeros | dict(zip(indices, map(fmpq, values), strict=True))


# A positive entry bounds the denominator; −k asks for k decimal places.
_PRECISIONS = (1, 2, 4, 12, -2, 100, -3, -4, 10_000, -5, -6, -7, -8, -10, -12, -14, -17, -24)
_ACTIVE_TOLERANCE = 1e-6
_MAX_KERNEL_CHECKS = 4
_MAX_PRODUCTS = 12  # with nested roots, arithmetic on longer sums takes exponential time

FixedValues = Mapping[int, Fraction]


def round_to_precision(x: float, precision: int) -> Fraction:
    return Fraction(x).limit_denominator(precision) if precision > 0 else round(Fraction(x), -precision)


def convert_to_rational(x: Fraction | float) -> fmpq:
    return fmpq(*x.as_integer_ratio())


@dataclass(frozen=True)
class WitnessRounder:
    problem: ConstraintProblem
    implicant: Implicant
    deadline: Deadline

    def list_free_indices(self, fixed: FixedValues) -> list[int]:
        return [i for i in range(len(self.problem.graph.unknowns)) if i not in fixed]

    def find_witness(self, point: list[float], fixed: FixedValues) -> SerializedWitness | None:
        """Round `point`; on failure try an interior point, then the active constraints, then quadratic surds."""
        implicant, equations = self.implicant, self.implicant.get_expressions("==")
        if (witness := self._round_point(point, fixed, equations)) is not None:
            return witness
        interior_point = maximize_min_slack(
            point, self.list_free_indices(fixed), implicant.get_expressions(">", ">="), {}, equations, self.deadline
        )
        if (
            implicant.compute_margin(interior_point)
            and (witness := self._round_point(interior_point, fixed, equations)) is not None
        ):
            return witness
        values = implicant.tape.evaluate_nodes(point)
        active_slacks = sorted(
            (slack for slack in implicant.get_expressions(">=") if values[slack] < _ACTIVE_TOLERANCE),
            key=values.__getitem__,
        )
        if active_slacks and (witness := self._round_point(point, fixed, equations + active_slacks)) is not None:
            return witness
        unknowns = self.problem.graph.unknowns
        minimal_polynomials = [
            e
            for i in self.list_free_indices(fixed)[:8]
            if (e := _find_minimal_polynomial(unknowns[i], point[i])) is not None
        ]
        return self._round_point(point, fixed, minimal_polynomials + equations) if minimal_polynomials else None

    def _round_point(self, point: list[float], fixed: FixedValues, equations: list[Node]) -> SerializedWitness | None:
        """Round `point` at increasing precision, and solve `equations` exactly for their pivots."""
        graph = self.problem.graph
        constants = {graph.unknowns[i]: graph.make_constant(convert_to_rational(x)) for i, x in fixed.items()}
        pivots = eliminate_unknowns(graph, substitute_unknowns(equations, constants, point), point, self.deadline)[::-1]
        tapes = [Tape([pivot.formula]) for pivot in pivots]
        tried: list[list[float]] = []
        witnesses: list[SerializedWitness] = []
        for precision in _PRECISIONS:
            if len(tried) == _MAX_KERNEL_CHECKS or self.deadline.is_expired():
                break
            rounded = [
                fixed[i] if i in fixed else round_to_precision(x, 1 if i in graph.integer_indices else precision)
                for i, x in enumerate(point)
            ]
            float_point = list(map(float, rounded))
            for pivot, tape in zip(pivots, tapes, strict=True):
                float_point[pivot.unknown_index] = tape.evaluate_nodes(float_point)[pivot.formula]
            if float_point in tried or not self.implicant.compute_margin(float_point, is_rounded=True):
                continue
            tried.append(float_point)
            for prefer_rational in (False, True) if any(pivot.degree == 2 for pivot in pivots) else (False,):
                witnesses += filter(None, [self._solve_pivots(rounded, pivots, prefer_rational)])
            if witnesses and (all(pivot.degree == 1 for pivot in pivots) or "sqrt" not in str(witnesses[-1])):
                break
        return min(witnesses, key=compute_witness_size, default=None)

    def _solve_pivots(
        self, rounded: list[Fraction], pivots: list[Pivot], prefer_rational: bool
    ) -> SerializedWitness | None:
        graph = self.problem.graph
        evaluator, assigned_mask = (
            ExactEvaluator(dict(enumerate(map(convert_to_rational, rounded)))),
            sum(1 << i for i in graph.integer_indices),
        )
        max_products = _MAX_PRODUCTS if sum(pivot.degree == 2 for pivot in pivots) > 2 else math.inf
        try:
            for pivot in pivots:
                if prefer_rational and pivot.degree == 2:
                    free_mask = pivot.formula.support & ~assigned_mask
                    reference = {i: x for i, x in evaluator.unknowns.items() if pivot.equation.support >> i & 1}
                    evaluator.unknowns |= find_rational_point(
                        pivot, reference, [i for i in reference if free_mask >> i & 1]
                    )
                evaluator.unknowns[pivot.unknown_index] = evaluator.evaluate_node(pivot.formula, max_products)
                if self.deadline.is_expired():
                    return None
                assigned_mask |= pivot.formula.support | 1 << pivot.unknown_index
        except (Rejected, BadInput):
            return None
        return build_checked_witness(self.problem, evaluator)


def _find_minimal_polynomial(unknown: Node, x: float) -> Node | None:
    """Return a quadratic with small integer coefficients that vanishes at `x`, unless `x` is a small rational."""
    if abs(x - Fraction(x).limit_denominator(100)) > _ACTIVE_TOLERANCE:
        for a in range(1, 17):
            for b in sorted(range(-24, 25), key=abs):
                if abs((value := a * x * x + b * x) - round(value)) < _ACTIVE_TOLERANCE:
                    return a * unknown * unknown + b * unknown - round(value)
    return None
