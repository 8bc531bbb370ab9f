"""Quadratic environments in floats, with an exact oracle."""

import numpy as np

from dgproofs.algebra.rationals import build_column, build_matrix
from dgproofs.games.instances import Instance, Quadratic, QuadraticInstance
from dgproofs.games.oracles.base import SmoothGame
from dgproofs.numerics.domains import Vector, build_ball_or_space
from dgproofs.numerics.trust_region import minimise_quadratic


class QuadraticGame(SmoothGame):
    """The environments are expanded exactly about a central point, which avoids cancellation with large means."""

    def __init__(self, instance: Instance, alpha: float, quadratics: QuadraticInstance) -> None:
        self.environments = quadratics.environments
        dimension = self.environments[0].dimension
        super().__init__(
            instance, alpha, len(self.environments), dimension, build_ball_or_space(dimension, quadratics.radius)
        )
        self._hessians: Vector = np.array([f.hessian for f in self.environments], dtype=float)
        linear = np.array([f.linear for f in self.environments], dtype=float)
        self._origin = minimise_quadratic(self._hessians.sum(0), linear.sum(0), np.zeros(dimension), self.domain)
        origin_gradients, origin_values = zip(
            *(_evaluate_at_origin(f, self._origin) for f in self.environments), strict=True
        )
        self._origin_gradients: Vector = np.array(origin_gradients)
        self._origin_values: Vector = np.array(origin_values)
        self._stacked_hessians = self._hessians.reshape(-1, dimension)
        self._packed_coefficients = np.hstack(
            [self._hessians.reshape(self.environment_count, -1), self._origin_gradients]
        )

    def values(self, point: Vector) -> Vector:
        values: Vector = (self.gradients(point) + self._origin_gradients).dot(
            point - self._origin
        ) / 2 + self._origin_values
        return values

    def gradients(self, point: Vector) -> Vector:
        gradients: Vector = (
            self._stacked_hessians.dot(point - self._origin).reshape(self.environment_count, -1)
            + self._origin_gradients
        )
        return gradients

    def evaluate_hessians(self, point: Vector) -> Vector:
        return self._hessians

    def evaluate_losses(self, weights: Vector, points: Vector) -> Vector:
        gradient_sums = self.evaluate_loss_gradients(weights, points) + weights @ self._origin_gradients
        return np.asarray(
            np.einsum("td,td->t", gradient_sums, points - self._origin) / 2 + weights @ self._origin_values
        )

    def evaluate_loss_gradients(self, weights: Vector, points: Vector) -> Vector:
        hessian_products = ((points - self._origin) @ self._stacked_hessians.T).reshape(
            len(points), self.environment_count, -1
        )
        return np.asarray(np.einsum("te,ted->td", weights, hessian_products) + weights @ self._origin_gradients)

    def compute_curvature_bounds(self, weights: Vector) -> tuple[float, float]:
        extreme_eigenvalues = np.linalg.eigvalsh(np.tensordot(weights, self._hessians, 1))[[0, -1]]
        magnitude = np.abs(weights) @ np.abs(self._hessians).max(axis=(1, 2))
        extreme_eigenvalues[np.abs(extreme_eigenvalues) < 2e-15 * magnitude] = (
            0  # a singular Hessian, as at the critical α, leaves rounding error
        )
        return float(extreme_eigenvalues[0]), float(extreme_eigenvalues[1])

    def minimiser(self, weights: Vector, tilt: Vector | None = None, start: Vector | None = None) -> Vector:
        dimension = self.dimension
        coefficients = weights.dot(self._packed_coefficients)
        linear = coefficients[-dimension:] if tilt is None else coefficients[-dimension:] - tilt
        return minimise_quadratic(
            coefficients[:-dimension].reshape(dimension, dimension), linear, self._origin, self.domain
        )


def _evaluate_at_origin(f: Quadratic, origin: Vector) -> tuple[list[float], float]:
    """Return the gradient and the value of `f` at `origin`, each rounded once."""
    point, linear = build_column(origin.tolist()), build_column(f.linear)
    gradient = build_matrix(f.hessian) * point + linear
    value = ((gradient + linear).transpose() * point)[0, 0] / 2 + build_column([f.constant])[0, 0]
    return [float(entry) for entry in gradient.entries()], float(value)
