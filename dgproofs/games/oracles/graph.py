"""Theorem 3's game on a graph's simplex, in floats and sparse. Its oracle is local."""

from functools import cached_property

import numpy as np
from scipy.sparse.linalg import eigsh

from dgproofs.games.adjacency import build_adjacency_matrix
from dgproofs.games.instances import GraphInstance
from dgproofs.games.oracles.base import RELATIVE_ROUNDING_ERROR, Game, Minimum
from dgproofs.numerics.domains import Simplex, Vector

MAX_DESCENT_STEPS = 2000


class GraphGame(Game):
    """Every loss is a·βᵀAβ + c·‖β‖²."""

    def __init__(self, instance: GraphInstance, alpha: float) -> None:
        vertex_count, instance_alpha = len(instance.vertices), float(instance.alpha)
        super().__init__(instance, alpha, 2, vertex_count, Simplex(vertex_count))
        self._graph = instance
        self._adjacency = build_adjacency_matrix(vertex_count, instance.edges)
        if 8 * self._adjacency.nnz > vertex_count * vertex_count:
            self._adjacency = self._adjacency.toarray()
        self._coefficients = np.array(
            [[1 / (1 + instance_alpha), vertex_count / (1 + instance_alpha)], [0, (vertex_count - 1) / instance_alpha]]
        )
        """a and c, for each environment."""

    def values(self, point: Vector) -> Vector:
        values: Vector = self._coefficients.dot((point.dot(self._adjacency @ point), point.dot(point)))
        return values

    def gradients(self, point: Vector) -> Vector:
        gradients: Vector = 2 * self._coefficients.dot((self._adjacency @ point, point))
        return gradients

    @cached_property
    def _extreme_eigenvalues(self) -> Vector:
        """The least and the greatest eigenvalue of A; or, for a large graph, bounds on them."""
        if self.dimension <= 1500:
            dense = build_adjacency_matrix(self.dimension, self._graph.edges).toarray()
            return np.asarray(np.linalg.eigvalsh(dense)[[0, -1]])
        shifted = build_adjacency_matrix(self.dimension, self._graph.edges, diagonal=1)
        spectral_radius = eigsh(shifted, k=1, which="LA", v0=np.ones(self.dimension), tol=1e-4)[0][0] * 1.001 - 1
        return np.array([-spectral_radius, spectral_radius])

    def compute_curvature_bounds(self, weights: Vector) -> tuple[float, float]:
        a, c = weights.dot(self._coefficients)
        eigenvalues = 2 * (a * self._extreme_eigenvalues + c)
        eigenvalues[np.abs(eigenvalues) < RELATIVE_ROUNDING_ERROR * self._get_coefficient_magnitude(weights)] = 0
        return float(eigenvalues.min()), float(eigenvalues.max())

    def _get_coefficient_magnitude(self, weights: Vector) -> float:
        return float(np.abs(weights) @ self._coefficients[:, 1])

    @property
    def has_exact_oracle(self) -> bool:
        return self.curvature[0] >= 0

    def minimiser(self, weights: Vector, tilt: Vector | None = None, start: Vector | None = None) -> Vector:
        """Run projected gradient descent, with the Barzilai-Borwein step and an exact line search."""
        a, c = 2 * weights.dot(self._coefficients)
        point = self.domain.centre if start is None else start
        gradient = a * (self._adjacency @ point) + c * point - (0 if tilt is None else tilt)
        step_size = min_step_size = 1 / (max(map(abs, self.compute_curvature_bounds(weights))) or 1.0)
        for _ in range(MAX_DESCENT_STEPS):
            if gradient.dot(point) - gradient.min() <= 1e-9 * np.abs(gradient).max():
                break
            step = self.domain.project_point(point - step_size * gradient) - point
            gradient_change = a * (self._adjacency @ step) + c * step
            linear_decrease, step_curvature = -gradient.dot(step), step.dot(gradient_change)
            if linear_decrease <= 0:
                break
            step_fraction = 1.0 if step_curvature <= linear_decrease else linear_decrease / step_curvature
            point, gradient = point + step_fraction * step, gradient + step_fraction * gradient_change
            step_size = (
                min(step.dot(step) / step_curvature, 1e3 * min_step_size) if step_curvature > 0 else 1e3 * min_step_size
            )
        return point

    def find_minimum(self, weights: Vector) -> Minimum:
        """Bound the minimum above by multistart descent, and below by convexity or the Motzkin-Straus theorem."""
        a, c = weights.dot(self._coefficients).tolist()
        stable_set_point = np.zeros(self.dimension)
        stable_set_point[list(self._graph.stable_set)] = 1 / self._graph.lower
        starts = self.domain.centre, stable_set_point, np.eye(1, self.dimension)[0]
        point = min((self.minimiser(weights, start=x) for x in starts), key=lambda x: weights @ self.values(x))
        value, gradient = float(weights @ self.values(point)), weights @ self.gradients(point)
        lower = value - float(gradient @ point - gradient.min()) + min(self.compute_curvature_bounds(weights)[0], 0)
        if a >= 0:  # the loss is at least m·βᵀ(I + A)β + (c − m)‖β‖² for 0 ≤ m ≤ a, as β ≥ 0
            motzkin_straus_weight = max(min(a, c), 0)
            lower = max(
                lower,
                motzkin_straus_weight / self._graph.upper
                + (c - motzkin_straus_weight) / (self.dimension if c > 0 else 1),
            )
        is_tight = value - lower <= max(
            1e-8 * abs(value), RELATIVE_ROUNDING_ERROR * self._get_coefficient_magnitude(weights)
        )
        return Minimum(point, value, value if is_tight else lower)
