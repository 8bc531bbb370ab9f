"""Logistic environments in floats, with Newton's method as the oracle."""

import numpy as np
from scipy.special import expit

from dgproofs.games.instances import LogisticInstance
from dgproofs.games.oracles.base import Minimum, SmoothGame
from dgproofs.numerics.domains import Vector, build_ball_or_space
from dgproofs.numerics.trust_region import minimise_quadratic


class LogisticGame(SmoothGame):
    def __init__(self, instance: LogisticInstance, alpha: float) -> None:
        samples = instance.environments
        dimension = samples[0].dimension
        super().__init__(instance, alpha, len(samples), dimension, build_ball_or_space(dimension, instance.radius))
        self._ridge = float(instance.ridge)
        self._signed_rows = [np.array(s.rows, dtype=float) * np.array(s.labels)[:, None] for s in samples]
        self._moments = np.array([rows.T @ rows / len(rows) for rows in self._signed_rows])

    def values(self, point: Vector) -> Vector:
        risks = [np.logaddexp(0, -rows.dot(point)).sum() / len(rows) for rows in self._signed_rows]
        return np.asarray(np.array(risks) + self._ridge * point.dot(point) / 2)

    def gradients(self, point: Vector) -> Vector:
        negated_gradients = [expit(-rows.dot(point)).dot(rows) / len(rows) for rows in self._signed_rows]
        return np.asarray(self._ridge * point - np.array(negated_gradients))

    def evaluate_hessians(self, point: Vector) -> Vector:
        probabilities = (expit(rows.dot(point)) for rows in self._signed_rows)
        data_hessians = [
            (rows.T * (p - p * p)) @ rows / len(p) for rows, p in zip(self._signed_rows, probabilities, strict=True)
        ]
        return np.asarray(np.array(data_hessians) + self._ridge * np.eye(self.dimension))

    def compute_curvature_bounds(self, weights: Vector) -> tuple[float, float]:
        """Bound the curvature, using that the logistic loss has a second derivative between 0 and 1/4."""
        negative_part, positive_part = (
            float(np.linalg.eigvalsh(np.tensordot(np.maximum(sign * weights, 0), self._moments, 1))[-1]) / 4
            for sign in (-1, 1)
        )
        ridge = self._ridge * float(weights.sum())
        return ridge - negative_part, ridge + positive_part

    @property
    def has_exact_oracle(self) -> bool:
        return self.curvature[0] >= 0

    def minimiser(self, weights: Vector, tilt: Vector | None = None, start: Vector | None = None) -> Vector:
        linear_term = np.zeros(self.dimension) if tilt is None else tilt
        point = self.domain.centre if start is None else start
        value = weights.dot(self.values(point)) - linear_term.dot(point)
        for _ in range(200):
            gradient = weights.dot(self.gradients(point)) - linear_term
            hessian = np.einsum("e,eij->ij", weights, self.evaluate_hessians(point))
            if not self.has_exact_oracle:  # a convexified model gives a descent direction
                hessian += max(0, self._ridge * weights.sum() - np.linalg.eigvalsh(hessian)[0]) * np.eye(
                    len(linear_term)
                )
            step = minimise_quadratic(hessian, gradient, point, self.domain) - point
            if -gradient.dot(step) <= 1e-13 * (abs(value) + weights.sum()):
                return point + step
            for _ in range(50):
                trial_value = weights.dot(self.values(point + step)) - linear_term.dot(point + step)
                if trial_value <= value + gradient.dot(step) / 4:
                    break
                step /= 2
            point, value = point + step, trial_value
        return point

    def find_minimum(self, weights: Vector) -> Minimum:
        """Find the best fixed β. If the loss may not be convex, a quadratic minorant gives the lower bound."""
        local_minimum, min_curvature = super().find_minimum(weights), self.compute_curvature_bounds(weights)[0]
        if min_curvature >= 0:
            return local_minimum
        gradient = weights @ self.gradients(local_minimum.point)
        step = (
            minimise_quadratic(min_curvature * np.eye(self.dimension), gradient, local_minimum.point, self.domain)
            - local_minimum.point
        )
        return Minimum(
            local_minimum.point,
            local_minimum.value,
            local_minimum.value + float(gradient @ step + min_curvature * step @ step / 2),
        )
