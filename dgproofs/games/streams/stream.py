"""Represent a sequence of losses ℓ(w·x_t, y_t) + ridge·|w|²/2, with its comparator and problem constants."""

import math
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from dgproofs.games.streams.read_only import freeze_array, mark_read_only
from dgproofs.kernel.errors import BadInput
from dgproofs.learners import Domain, Loss, Problem, ball, box, slab
from dgproofs.learners.vector_ops import Array

DOMAIN_KINDS = ("ball", "box", "slab")


@dataclass(frozen=True, eq=False)
class Stream:
    """`features` is a read-only NumPy or SciPy sparse array with a row for each round.

    Without a `domain`, each learner gets one that is `stretch` times as wide as the comparator needs.
    """

    features: Any
    targets: Array
    loss: Loss
    comparator: Array
    domain: Domain | None = None
    stretch: float = 3.0

    def __post_init__(self) -> None:
        object.__setattr__(self, "features", freeze_array(self.features))
        object.__setattr__(self, "targets", freeze_array(self.targets))
        object.__setattr__(self, "comparator", freeze_array(self.comparator))

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.__dict__.update(state)
        self.__post_init__()  # pickle and deepcopy make arrays writable

    def shuffle_rows(self, seed: int) -> "Stream":
        permutation = np.random.RandomState(seed).permutation(len(self.targets))  # stable across NumPy versions
        return replace(self, features=mark_read_only(self.features[permutation]), targets=self.targets[permutation])

    def evaluate_losses(self, point: Array) -> Array:
        values, _ = self.loss.evaluate_with_derivatives(self.features @ point, self.targets)
        return np.asarray(values + self.loss.ridge / 2 * (point @ point))

    def build_problem(self, domain_kind: str) -> Problem:
        """Return the losses' constants on the stream's domain, or on a `domain_kind` around the comparator."""
        domain = self.domain or self._build_enclosing_domain(domain_kind)
        norms = np.sqrt((self.features * self.features).sum(axis=1))
        prediction_bounds, y = self._compute_prediction_bounds(domain, norms), np.abs(self.targets)
        derivative_bounds = {"linear": y, "squared": 2 * (prediction_bounds + y)}.get(self.loss.name, 1.0)
        gradient_bound = float(np.max(derivative_bounds * norms))
        if self.loss.ridge > 0:
            gradient_bound += self.loss.ridge * domain.compute_max_distance(np.zeros(domain.dimension))
        exp_concavity = 0.0
        if self.loss.ridge == 0 and self.loss.name == "logistic":
            exp_concavity = math.exp(-prediction_bounds.max())
        elif self.loss.ridge == 0 and self.loss.name == "squared":
            exp_concavity = 0.5 / (float(np.max(prediction_bounds + y)) or 1.0) ** 2
        hint = None if self.domain else self.comparator
        return Problem(domain, len(y), gradient_bound or 1.0, self.loss.ridge, exp_concavity, hint)

    def _build_enclosing_domain(self, domain_kind: str) -> Domain:
        u = self.comparator
        if domain_kind == "ball":
            return ball(len(u), self.stretch * (float(np.linalg.norm(u)) or 1.0))
        if domain_kind == "box":
            corner = np.full(len(u), self.stretch * (np.abs(u).max() or 1.0))
            return box(-corner, corner)
        if domain_kind == "slab":
            return slab(len(u), self.stretch * (np.abs(self.features @ u).max() or 1.0))
        raise BadInput(f"the domain is one of {', '.join(DOMAIN_KINDS)}, not {domain_kind!r:.40}")

    def _compute_prediction_bounds(self, domain: Domain, norms: Array) -> Array:
        """Return, for each round, an upper bound on |w·x| over `domain`."""
        if domain.name == "slab":
            return np.full(len(norms), domain.region.radius)
        origin = np.zeros(domain.dimension)
        box_bounds = abs(self.features) @ domain.compute_max_coordinate_distances(origin)
        return np.asarray(np.minimum(box_bounds, norms * domain.compute_max_distance(origin)))
