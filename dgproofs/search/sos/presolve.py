"""Presolve: changes of variables that shrink or rescale an SOS problem, each with a lift for its identities."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import reduce

import numpy as np
from flint import fmpq, fmpz_mat

from dgproofs.algebra.linear_systems import compute_null_space
from dgproofs.algebra.polynomials import (
    Weights,
    compute_max_weighted_degree,
    compute_weighted_degree,
    count_unknown_powers,
    make_monomial,
    scale_polynomial,
)
from dgproofs.kernel.polynomials import UNIT, Monomial, Poly, Ring, combine_linearly
from dgproofs.search.sos.problem import SosBlock, SosIdentity, SosProblem
from dgproofs.search.sos.symmetry import find_scaling_symmetries

Lift = Callable[[SosIdentity], SosIdentity]
Reduction = tuple[SosProblem, Lift]


def presolve_problem(problem: SosProblem) -> Reduction:
    """Return the presolved `problem`, and the function that lifts its identities to the original."""
    lifts: list[Lift] = []
    for reduce_problem in (_eliminate_translations, _eliminate_scaling):
        while (reduction := reduce_problem(problem)) is not None:
            problem, lifts = reduction[0], [reduction[1], *lifts]
    problem, unscale = _rescale_unknowns(problem)
    return problem, lambda identity: reduce(lambda lifted, lift: lift(lifted), [unscale, *lifts], identity)


def _substitute_unknowns(ring: Ring, poly: Poly, values: Mapping[int, Poly]) -> Poly:
    images = {
        atom: reduce(
            ring.multiply_polynomials,
            [values.get(unknown, make_monomial(unknown)) for unknown in ring.pairs.get(atom, (atom,))],
        )
        for atom in {atom for monomial in poly for atom in monomial}
    }
    return combine_linearly(
        (c, reduce(ring.multiply_polynomials, [images[atom] for atom in m], UNIT)) for m, c in poly.items()
    )


def _substitute_in_problem(problem: SosProblem, values: Mapping[int, Poly]) -> SosProblem:
    inequalities, equations = (
        tuple(_substitute_unknowns(problem.ring, poly, values) for poly in polys)
        for polys in (problem.inequalities, problem.equations)
    )
    return replace(problem, inequalities=inequalities, equations=equations)


def _make_substitution_lift(ring: Ring, values: Mapping[int, Poly]) -> Lift:
    def lift_identity(identity: SosIdentity) -> SosIdentity:
        squares = [
            (SosBlock(block.factors, tuple(_substitute_unknowns(ring, poly, values) for poly in block.basis)), matrix)
            for block, matrix in identity.squares
        ]
        return SosIdentity(
            tuple(squares), tuple(_substitute_unknowns(ring, poly, values) for poly in identity.multipliers)
        )

    return lift_identity


def _eliminate_translations(problem: SosProblem) -> Reduction | None:
    """Set one unknown to zero for each translation that leaves the constraints of `problem` invariant."""
    ring = problem.ring
    derivatives: dict[tuple[int, Monomial, bool], dict[int, fmpq]] = {}  # each term of a constraint's derivative
    for i, poly in enumerate(problem.polys):
        for monomial, coefficient in poly.items():
            for index, atom in enumerate(monomial):
                rest, pair = monomial[:index] + monomial[index + 1 :], ring.pairs.get(atom)
                for shifted_unknown, remaining_vector in (
                    [(pair[0], pair[1:]), (pair[1], pair[:1])] if pair else [(atom, ())]
                ):
                    derivative = derivatives.setdefault((i, (*remaining_vector, *rest), shifted_unknown < 0), {})
                    derivative[shifted_unknown] = derivative.get(shifted_unknown, 0) + coefficient
    unknowns = sorted(
        problem.unknowns, key=lambda unknown: sum(unknown in derivative for derivative in derivatives.values())
    )
    shifts = compute_null_space(
        [[derivative.get(unknown, 0) for unknown in unknowns] for derivative in derivatives.values()], len(unknowns)
    )
    if not shifts:
        return None
    inverse_map = {
        unknown: combine_linearly(
            [(1, make_monomial(unknown)), *[(-s[j], make_monomial(unknowns[free])) for free, s in shifts.items()]]
        )
        for j, unknown in enumerate(unknowns)
    }
    return _substitute_in_problem(problem, {unknowns[free]: {} for free in shifts}), _make_substitution_lift(
        ring, inverse_map
    )


def _eliminate_scaling(problem: SosProblem) -> Reduction | None:
    """Dehomogenize `problem`: set to 1 a positive real that has weight 1 under a scaling symmetry."""
    positive = {
        monomial[0]: i
        for i in sorted(problem.strict_indices - {problem.goal_index})
        for monomial, coefficient in problem.inequalities[i].items()
        if len(problem.inequalities[i]) == len(monomial) == 1 and coefficient > 0 and monomial[0] in problem.unknowns
    }
    scaling_basis = find_scaling_symmetries(problem) if positive else []
    for real in sorted(positive, key=lambda atom: -sum(m.count(atom) for poly in problem.polys for m in poly)):
        # The first row of the Hermite form gives the real the least positive weight of any scaling.
        for min_weight, *rest in (
            fmpz_mat([[scaling[real], *scaling.values()] for scaling in scaling_basis]).hnf().tolist()[:1]
        ):
            if min_weight == 1:
                weights = dict(zip(problem.unknowns, map(int, rest), strict=True))
                return _substitute_in_problem(problem, {real: UNIT}), _make_homogenization_lift(
                    problem, weights, positive[real]
                )
    return None


def _make_homogenization_lift(problem: SosProblem, weights: Weights, unit_index: int) -> Lift:
    ring = problem.ring
    (((real,), coefficient),) = problem.inequalities[unit_index].items()

    def make_homogeneous(poly: Poly, grade: int) -> Poly:
        return {
            tuple(sorted(m + (real,) * (grade - compute_weighted_degree(ring, weights, m)))): c for m, c in poly.items()
        }

    def lift_identity(identity: SosIdentity) -> SosIdentity:
        basis_grades = [compute_max_weighted_degree(ring, weights, block.basis) for block, _ in identity.squares]
        grades = [
            2 * basis_grade
            + sum(compute_max_weighted_degree(ring, weights, [problem.inequalities[i]]) for i in block.factors)
            for basis_grade, (block, _) in zip(basis_grades, identity.squares, strict=True)
        ]
        pairs = [
            (compute_max_weighted_degree(ring, weights, [e]), m)
            for e, m in zip(problem.equations, identity.multipliers, strict=True)
        ]
        max_grade = max(
            grades
            + [
                grade + compute_max_weighted_degree(ring, weights, [multiplier])
                for grade, multiplier in pairs
                if multiplier
            ]
        )
        squares = [
            (
                SosBlock(
                    block.factors + (unit_index,) * (max_grade - grade),
                    tuple(make_homogeneous(poly, basis_grade) for poly in block.basis),
                ),
                matrix / coefficient ** (max_grade - grade),
            )
            for basis_grade, grade, (block, matrix) in zip(basis_grades, grades, identity.squares, strict=True)
        ]
        return SosIdentity(
            tuple(squares), tuple(make_homogeneous(multiplier, max_grade - grade) for grade, multiplier in pairs)
        )

    return lift_identity


def estimate_log2(number: fmpq) -> int:
    """Return log₂ |`number`|, to within 1."""
    return int(number.p.bit_length() - number.q.bit_length())


def _rescale_unknowns(problem: SosProblem) -> Reduction:
    """Scale each unknown by the power of 4 that best equilibrates the coefficients within each constraint."""
    rows = [np.eye(len(problem.unknowns), len(problem.unknowns) + 1) / 2]  # regularization towards scale 1
    for poly in filter(None, problem.polys):
        counts = [(count_unknown_powers(problem.ring, monomial), -estimate_log2(c)) for monomial, c in poly.items()]
        table = np.array([[*[count[unknown] for unknown in problem.unknowns], size] for count, size in counts])
        rows.append((table - table.mean(axis=0)) * np.sqrt(2 / len(poly)))
    table = np.vstack(rows)
    bits = np.linalg.lstsq(table[:, :-1], table[:, -1])[0]
    scales = {u: fmpq(4) ** round(b / 2) for u, b in zip(problem.unknowns, bits, strict=True) if abs(b) > 1.3}
    forward_map, inverse_map = (
        {unknown: scale_polynomial(make_monomial(unknown), scale**sign) for unknown, scale in scales.items()}
        for sign in (1, -1)
    )
    return _substitute_in_problem(problem, forward_map), _make_substitution_lift(problem.ring, inverse_map)
