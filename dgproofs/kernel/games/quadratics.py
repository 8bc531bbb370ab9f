"""Exact quadratics, and two-sided bounds on the minimum of their maximum."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, TypeAlias

from flint import arb, fmpq, fmpq_mat

from dgproofs.kernel.errors import require_true
from dgproofs.kernel.json_reader import parse_rational, require_list, require_table
from dgproofs.kernel.psd import require_psd

Domain: TypeAlias = Literal["space", "simplex"] | fmpq
"""The set B: the whole space, the probability simplex, or the ball of this radius about 0."""


def read_vector(value: object, description: str, dimension: int) -> fmpq_mat:
    return fmpq_mat(dimension, 1, [parse_rational(entry) for entry in require_list(value, description, dimension)])


def abbreviate_rational(value: fmpq) -> str:
    """Format `value` for an error message: exactly if it is short, and otherwise to 15 digits."""
    return str(value) if value.height_bits() <= 64 else f"≈{arb(value).str(15, radius=False)}"


def compute_dot_product(left: fmpq_mat, right: fmpq_mat) -> fmpq:
    return (left.transpose() * right)[0, 0]


def build_identity_matrix(dimension: int) -> fmpq_mat:
    matrix = fmpq_mat(dimension, dimension)
    for i in range(dimension):
        matrix[i, i] = 1
    return matrix


@dataclass(frozen=True)
class ExactQuadratic:
    """βᵀ·hessian·β/2 + linear·β + constant, with a symmetric Hessian."""

    hessian: fmpq_mat
    linear: fmpq_mat
    constant: fmpq

    def evaluate_value(self, point: fmpq_mat) -> fmpq:
        return compute_dot_product(point, self.hessian * point / 2 + self.linear) + self.constant

    def evaluate_gradient(self, point: fmpq_mat) -> fmpq_mat:
        return self.hessian * point + self.linear

    def build_squared_gradient_norm(self) -> "ExactQuadratic":
        """Return ‖∇f‖², which is again a quadratic."""
        doubled_hessian = self.hessian * 2
        return ExactQuadratic(
            doubled_hessian * self.hessian, doubled_hessian * self.linear, compute_dot_product(self.linear, self.linear)
        )


def combine_quadratics(weights: Sequence[fmpq], quadratics: Sequence[ExactQuadratic]) -> ExactQuadratic:
    dimension = quadratics[0].linear.nrows()
    hessian, linear, constant = fmpq_mat(dimension, dimension), fmpq_mat(dimension, 1), fmpq(0)
    for weight, quadratic in zip(weights, quadratics, strict=True):
        if weight == 0:
            continue
        hessian, linear = hessian + quadratic.hessian * weight, linear + quadratic.linear * weight
        constant += quadratic.constant * weight
    return ExactQuadratic(hessian, linear, constant)


def build_ball_constraint(dimension: int, radius: fmpq) -> ExactQuadratic:
    """Return (‖β‖² − `radius`²)/2, which is at most 0 exactly on the ball."""
    return ExactQuadratic(build_identity_matrix(dimension), fmpq_mat(dimension, 1), -radius * radius / 2)


@dataclass(frozen=True)
class SaddleBounds:
    """min over B of max over k of q_k lies in [lower, upper].

    `point` achieves `upper`, the mixture `weights` is at least `lower` on all of B, and every minimiser is
    within √`squared_error_radius` of `point`.
    """

    lower: fmpq
    upper: fmpq
    point: fmpq_mat
    weights: list[fmpq]
    squared_error_radius: fmpq


def check_saddle_point(quadratics: Sequence[ExactQuadratic], domain: Domain, witness: object) -> SaddleBounds:
    """Check `witness` by weak duality. On B, max q_k ≥ Q = Σ weights_k·q_k + multiplier·(‖β‖² − radius²)/2.

    Q has curvature m > 0. With r its gradient at the point x, Q ≥ Q(x) − ‖r‖²/(2m) everywhere, and on the
    simplex Q ≥ Q(x) − (r·x − min r_i). Both x and any minimiser have Q ≤ upper, so each is within
    √(2(upper − lower)/m) of Q's minimiser on B.
    """
    table = require_table(witness, "a saddle point", ("point", "weights", "multiplier", "curvature", "psd"))
    dimension = quadratics[0].linear.nrows()
    point = read_vector(table["point"], "point", dimension)
    weights = read_vector(table["weights"], "weights", len(quadratics)).entries()
    multiplier, curvature = parse_rational(table["multiplier"]), parse_rational(table["curvature"])
    require_true(
        is_on_simplex(weights),
        f"saddle point: the weights must be non-negative with sum 1; {_describe_entries(weights)}",
    )
    mixture = combine_quadratics(weights, quadratics)
    if isinstance(domain, str):
        require_true(
            multiplier == 0,
            f"saddle point: only a ball has a multiplier; expected 0, got {abbreviate_rational(multiplier)}",
        )
    else:
        require_true(multiplier >= 0, f"saddle point: the multiplier is negative: {abbreviate_rational(multiplier)}")
        require_true(
            compute_dot_product(point, point) <= domain * domain,
            f"saddle point: the point is outside the ball of radius {abbreviate_rational(domain)}",
        )
        mixture = combine_quadratics([fmpq(1), multiplier], [mixture, build_ball_constraint(dimension, domain)])
    require_true(curvature > 0, f"saddle point: the curvature is not positive: {abbreviate_rational(curvature)}")
    require_psd(mixture.hessian - build_identity_matrix(dimension) * curvature, table["psd"])
    gradient = mixture.evaluate_gradient(point)
    if domain == "simplex":
        require_true(
            is_on_simplex(point.entries()),
            f"saddle point: the point is outside the simplex; {_describe_entries(point.entries())}",
        )
        max_decrease = compute_dot_product(gradient, point) - min(gradient.entries())
    else:
        max_decrease = compute_dot_product(gradient, gradient) / (2 * curvature)
    lower, upper = (
        mixture.evaluate_value(point) - max_decrease,
        max(quadratic.evaluate_value(point) for quadratic in quadratics),
    )
    return SaddleBounds(lower, upper, point, weights, 8 * (upper - lower) / curvature)


def _describe_entries(entries: list[fmpq]) -> str:
    return f"the minimum is {abbreviate_rational(min(entries))} and the sum {abbreviate_rational(sum(entries))}"


def is_on_simplex(entries: list[fmpq]) -> bool:
    return bool(min(entries) >= 0 and sum(entries) == 1)
