"""Theorem 2's game in floats: β² and β⁴ + β²/(2α) on an interval, with an exact oracle."""

import numpy as np

from dgproofs.games.instances import Theorem2Instance
from dgproofs.games.oracles.base import Game
from dgproofs.numerics.domains import Vector, build_ball_or_space


class QuarticGame(Game):
    def __init__(self, instance: Theorem2Instance, alpha: float) -> None:
        super().__init__(instance, alpha, 2, 1, build_ball_or_space(1, instance.radius))
        self._radius = float(instance.radius)
        self._coefficients = np.array([[1, 0], [float(1 / (2 * instance.alpha)), 1]])
        """The coefficients of β² and β⁴, for each environment."""

    def values(self, point: Vector) -> Vector:
        values: Vector = self._coefficients.dot((point[0] ** 2, point[0] ** 4))
        return values

    def gradients(self, point: Vector) -> Vector:
        gradients: Vector = self._coefficients.dot((2 * point, 4 * point**3))
        return gradients

    def compute_curvature_bounds(self, weights: Vector) -> tuple[float, float]:
        square, quartic = weights.dot(self._coefficients).tolist()
        second_derivatives = 2 * square, 2 * square + 12 * quartic * self._radius**2
        return min(second_derivatives), max(second_derivatives)

    def minimiser(self, weights: Vector, tilt: Vector | None = None, start: Vector | None = None) -> Vector:
        """Return the best of the interval's endpoints and the roots of the derivative."""
        square, quartic = weights.dot(self._coefficients).tolist()
        linear_term = 0.0 if tilt is None else float(tilt[0])
        roots = np.roots([4 * quartic, 0, 2 * square, -linear_term]).real.tolist()
        candidates = [root for root in roots if abs(root) < self._radius] + [self._radius, -self._radius]
        return np.array([min(candidates, key=lambda x: (quartic * x * x + square) * x * x - linear_term * x)])
