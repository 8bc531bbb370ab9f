"""The oracle interface of a game in floats, which learners and adversaries use."""

from abc import ABC, abstractmethod
from copy import copy, deepcopy
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from dgproofs.games.instances import Instance
from dgproofs.numerics.domains import Ball, Domain, Simplex, Space, Vector

RELATIVE_ROUNDING_ERROR = 1e-13
"""A result below this fraction of its operands' magnitude is indistinguishable from 0."""


@dataclass(frozen=True, eq=False)
class Minimum:
    """The minimum of a loss on B lies in [`lower`, `value`], and `point` attains `value`."""

    point: Vector
    value: float
    lower: float


class Game(ABC):
    """E environments on a set B. A playable loss is Σ weights_e·f_e, with weights ≥ −α that sum to 1."""

    def __init__(
        self, instance: Instance, alpha: float, environment_count: int, dimension: int, domain: Domain
    ) -> None:
        self.instance = instance
        self.alpha = alpha
        self.environment_count = environment_count
        self.dimension = dimension
        self.domain = domain
        self.extreme_weights: Vector = (1 + environment_count * alpha) * np.eye(environment_count) - alpha
        """The playable weights are the convex hull of these rows."""

    @abstractmethod
    def values(self, point: Vector) -> Vector:
        """Return each environment's risk at `point`."""

    @abstractmethod
    def gradients(self, point: Vector) -> Vector:
        """Return each environment's gradient at `point`, as a row."""

    @abstractmethod
    def compute_curvature_bounds(self, weights: Vector) -> tuple[float, float]:
        """Bound, over B, the least and the greatest Hessian eigenvalue of the loss with `weights`."""

    @abstractmethod
    def minimiser(self, weights: Vector, tilt: Vector | None = None, start: Vector | None = None) -> Vector:
        """Minimise Σ `weights`[e]·f_e(β) − `tilt`·β on B: locally, from `start`, unless `has_exact_oracle`."""

    @property
    def has_exact_oracle(self) -> bool:
        """Whether `minimiser` is global for every playable loss."""
        return True

    def find_minimum(self, weights: Vector) -> Minimum:
        """Find the best fixed β for `weights`."""
        point = self.minimiser(weights)
        value = float(weights @ self.values(point))
        return Minimum(point, value, value)

    def evaluate_losses(self, weights: Vector, points: Vector) -> Vector:
        """Evaluate the loss of each row of `weights` at the same row of `points`."""
        return np.array([row @ self.values(point) for row, point in zip(weights, points, strict=True)])

    def evaluate_loss_gradients(self, weights: Vector, points: Vector) -> Vector:
        """Evaluate the gradient of the loss of each row of `weights` at the same row of `points`."""
        return np.array([row @ self.gradients(point) for row, point in zip(weights, points, strict=True)])

    @cached_property
    def curvature(self) -> tuple[float, float]:
        """Bounds on the Hessian's eigenvalues for every playable loss. Below 0, a loss may not be convex."""
        min_curvatures, max_curvatures = zip(*map(self.compute_curvature_bounds, self.extreme_weights), strict=True)
        return min(min_curvatures), max(max_curvatures)

    @cached_property
    def bounded_domain(self) -> Ball | Simplex:
        """A bounded subset of B that contains the best fixed β of every run: B itself, if that is bounded."""
        if not isinstance(self.domain, Space):
            return self.domain
        centre = self.minimiser(self.extreme_weights.mean(axis=0))
        return Ball(centre, self.compute_max_gradient_norm(centre) / self.curvature[0] or 1.0)

    @cached_property
    def gradient_bound(self) -> float:
        """A bound on the gradient norm of every playable loss, on `bounded_domain`."""
        radius = self.bounded_domain.radius if isinstance(self.bounded_domain, Ball) else 1.0
        radius += RELATIVE_ROUNDING_ERROR * float(
            np.linalg.norm(self.bounded_domain.centre)
        )  # if g = 0, the radius is rounding error
        return self.compute_max_gradient_norm(self.bounded_domain.centre) + max(map(abs, self.curvature)) * radius

    def compute_max_gradient_norm(self, point: Vector) -> float:
        """Return the largest gradient norm of a playable loss at `point`."""
        return float(np.linalg.norm(self.extreme_weights @ self.gradients(point), axis=1).max())

    def restrict_to_bounded_domain(self) -> "Game":
        """Return the same game with `bounded_domain` as its B."""
        bounded = copy(self)
        bounded.domain = self.bounded_domain
        return bounded

    def copy_read_only(self) -> "Game":
        """Return a copy for user code. It shares no array with this game, and writing to its own arrays raises."""
        immutable = self.instance, getattr(self, "environments", None)
        memo: dict[int, object] = {id(value): value for value in immutable}
        duplicate = deepcopy(self, memo)
        for value in memo.values():
            if isinstance(value, np.ndarray):
                value.setflags(write=False)
        return duplicate


class SmoothGame(Game):
    """A game whose curvature bounds hold on the whole space, as Theorem 1 requires."""

    @abstractmethod
    def evaluate_hessians(self, point: Vector) -> Vector:
        """Return each environment's Hessian at `point`."""


class Loss:
    """One round's loss f_t = Σ weights_e·f_e."""

    __slots__ = ("game", "weights")

    def __init__(self, game: Game, weights: Vector) -> None:
        self.game = game
        self.weights = weights

    def value(self, point: Vector) -> float:
        return float(self.weights.dot(self.game.values(np.asarray(point, dtype=float))))

    def gradient(self, point: Vector) -> Vector:
        gradient: Vector = self.weights.dot(self.game.gradients(np.asarray(point, dtype=float)))
        return gradient
