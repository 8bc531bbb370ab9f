"""Refine worst-case weights to any precision, by Newton's method on the dual of a min-max of quadratics.

The dual variables are the weights and, on a ball, a multiplier. The dual function is the least value of their
mixture. It is concave, its gradient is the quadratics' values at the mixture's minimiser, and its Hessian is
−G·H⁻¹·Gᵀ for the quadratics' gradients G. Damping keeps a step defined when the best weights are not unique.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import mpmath
import numpy as np
from flint import arb, arb_mat, fmpq_mat

from dgproofs.games.constants.active_set import minimise_on_face, minimise_on_simplex
from dgproofs.kernel.games.quadratics import Domain, ExactQuadratic, build_ball_constraint
from dgproofs.numerics.multiprecision import (
    MpVector,
    build_mp_vector,
    convert_mpf_to_fmpq,
    convert_to_arb_column,
    multiply_matrix_vector,
    solve_linear_system,
)


@dataclass(frozen=True, eq=False)
class DualIterate:
    """The minimiser of one mixture, and the dual function's derivatives there."""

    duals: MpVector
    point: MpVector
    values: MpVector
    negated_hessian: arb_mat
    magnitude: Any
    """The magnitude of the summed terms, which scales their rounding error."""

    @property
    def dual_value(self) -> Any:
        return self.duals.dot(self.values)


class DualFunction:
    def __init__(self, quadratics: Sequence[ExactQuadratic], domain: Domain) -> None:
        self.weight_count, self.domain = len(quadratics), domain
        if not isinstance(domain, str):
            quadratics = [*quadratics, build_ball_constraint(quadratics[0].linear.nrows(), domain)]
        self.hessians = [arb_mat(quadratic.hessian) for quadratic in quadratics]
        self.linear = np.array([build_mp_vector(arb_mat(quadratic.linear).entries()) for quadratic in quadratics])
        self.constants = build_mp_vector(arb(quadratic.constant) for quadratic in quadratics)

    def evaluate_iterate(self, duals: MpVector, initial_point: MpVector) -> DualIterate:
        terms = [hessian * arb(dual) for dual, hessian in zip(duals, self.hessians, strict=True) if dual]
        mixture_hessian, linear = sum(terms[1:], terms[0]), duals.dot(self.linear)
        if self.domain == "simplex":
            point = minimise_on_simplex(mixture_hessian, linear, initial_point, len(initial_point))
        else:
            point = -build_mp_vector(solve_linear_system(mixture_hessian, convert_to_arb_column(linear)).entries())
        gradients = np.array([multiply_matrix_vector(hessian, point) for hessian in self.hessians]) + self.linear
        nonconstant_values = (gradients + self.linear).dot(point) / 2
        gradient_columns = arb_mat(gradients.T.tolist())
        if self.domain == "simplex":
            point_derivatives = minimise_on_face(
                mixture_hessian, gradient_columns, np.flatnonzero(point).tolist(), len(point)
            )
        else:
            point_derivatives = solve_linear_system(mixture_hessian, gradient_columns)
        magnitude = max(abs(nonconstant_values[: self.weight_count]) + abs(self.constants[: self.weight_count]))
        return DualIterate(
            duals,
            point,
            nonconstant_values + self.constants,
            gradient_columns.transpose() * point_derivatives,
            magnitude,
        )

    def estimate_duality_gap(self, iterate: DualIterate) -> Any:
        """Estimate the largest quadratic's value at the nearest point of B, minus the dual function."""
        gap = max(iterate.values[: self.weight_count]) - iterate.duals[: self.weight_count].dot(
            iterate.values[: self.weight_count]
        )
        if isinstance(self.domain, str):
            return gap
        excess = iterate.values[-1]
        return gap + abs(iterate.duals[-1] * excess) + max(excess, 0) * iterate.magnitude / -self.constants[-1]

    def compute_newton_step(self, iterate: DualIterate) -> MpVector:
        """Return the step to the maximiser of the damped quadratic model at `iterate`."""
        model, damping = arb_mat(iterate.negated_hessian), self.estimate_duality_gap(iterate) / 1000
        for k in range(len(iterate.duals)):
            min_damping = abs(build_mp_vector([model[k, k]])[0]) * mpmath.sqrt(mpmath.eps)
            scaled_damping = (
                damping if k < self.weight_count else damping * (self.constants[-1] / iterate.magnitude) ** 2
            )
            model[k, k] += arb(min_damping + scaled_damping)
        linear = -iterate.values - multiply_matrix_vector(model, iterate.duals)
        return np.asarray(minimise_on_simplex(model, linear, iterate.duals, self.weight_count) - iterate.duals)


def refine_duals(quadratics: Sequence[ExactQuadratic], domain: Domain, duals: MpVector, point: MpVector) -> DualIterate:
    """Run Newton ascent from `duals` until the duality gap reaches the working precision or stops decreasing."""
    dual = DualFunction(quadratics, domain)
    iterate = dual.evaluate_iterate(duals / duals[: dual.weight_count].sum(), point)
    for _ in range(200):
        tolerance = iterate.magnitude * mpmath.eps * 10**6
        if dual.estimate_duality_gap(iterate) <= tolerance:
            break
        step = dual.compute_newton_step(iterate)
        for halvings in range(60):
            scaled_step = step / 2**halvings
            trial = dual.evaluate_iterate(np.maximum(iterate.duals + scaled_step, 0), iterate.point)
            if trial.dual_value - iterate.dual_value >= scaled_step.dot(iterate.values) / 100 - tolerance:
                break
        if trial.dual_value - iterate.dual_value <= tolerance and dual.estimate_duality_gap(
            trial
        ) >= dual.estimate_duality_gap(iterate):
            break
        iterate = trial
    return iterate


def refine_on_working_set(
    quadratics: Sequence[ExactQuadratic], domain: Domain, duals: MpVector, point: MpVector
) -> tuple[MpVector, MpVector]:
    """Return refined duals and their point. A Newton step is cubic in the quadratics, so it uses a working set.

    The set starts as the support of `duals`, and gains the quadratics that exceed its maximum until there are none.
    """
    count, batch_size = len(quadratics), len(point) + 2
    weights, multipliers = duals[:count].copy(), [] if isinstance(domain, str) else [*duals[count:], mpmath.mpf(0)][:1]
    if not weights.any():
        weights[: 2 * batch_size] = mpmath.mpf(1)
    indices = [k for k in range(count) if weights[k] > 0 or count <= 2 * batch_size]
    while True:
        working_duals = build_mp_vector([*(weights[indices] / weights.sum()), *multipliers])
        iterate = refine_duals([quadratics[k] for k in indices], domain, working_duals, point)
        weights[indices], multipliers, point = (
            iterate.duals[: len(indices)],
            [*iterate.duals[len(indices) :]],
            iterate.point,
        )
        if len(indices) < count:
            exact_point = fmpq_mat([[convert_mpf_to_fmpq(entry)] for entry in build_mp_vector(point)])
            values = [quadratic.evaluate_value(exact_point) for quadratic in quadratics]
            maximum = max(values[k] for k in indices)
            if violated := sorted((k for k in range(count) if values[k] > maximum), key=values.__getitem__):
                indices += violated[-batch_size:]
                continue
        return build_mp_vector([*weights, *multipliers]), point
