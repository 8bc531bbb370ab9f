"""Projected online gradient descent, w ← P(w − η_t g), with four schedules for the step η_t."""

import math
from typing import NamedTuple

from dgproofs.learners.domains import Domain
from dgproofs.learners.errors import validate_non_negative, validate_positive
from dgproofs.learners.jit import register_compiled_function
from dgproofs.learners.learner import Bound, Learner
from dgproofs.learners.projection import project_euclidean
from dgproofs.learners.rounds import GRADIENT, POINT, Arena, keep_point
from dgproofs.learners.vector_ops import Array, add_scaled

_INVERSE_SQRT_TIME, _INVERSE_TIME, _INVERSE_SQRT_SQUARE_SUM, _INVERSE_SQRT_TIME_MAX_NORM = range(4)


class Schedule(NamedTuple):
    kind: int
    scale: float
    epsilon: float


@register_compiled_function
def update(schedule: Schedule, workspace: Arena) -> None:
    statistics = workspace.statistics[0]
    if statistics["square"] == 0:
        return
    if schedule.kind == _INVERSE_SQRT_TIME:
        divisor = math.sqrt(statistics["rounds"])
    elif schedule.kind == _INVERSE_TIME:
        divisor = statistics["rounds"]
    elif schedule.kind == _INVERSE_SQRT_SQUARE_SUM:
        divisor = math.sqrt(schedule.epsilon + statistics["square_sum"])
    else:
        divisor = math.sqrt(statistics["rounds"]) * max(schedule.epsilon, math.sqrt(statistics["square_max"]))
    add_scaled(workspace.vectors[POINT], -schedule.scale / divisor, workspace.vectors[GRADIENT])
    project_euclidean(workspace.region, workspace.vectors[POINT])


class _GradientDescent(Learner):
    def __init__(self, domain: Domain, kind: int, scale: float, epsilon: float = 0.0) -> None:
        domain.require_bounded(self.name)
        super().__init__(domain, Schedule(kind, scale, validate_non_negative("epsilon", epsilon)), keep_point, update)


class OGD(_GradientDescent):
    """η_t = D/(G√t), for convex losses whose gradients have norm at most G."""

    name = "ogd"

    def __init__(self, domain: Domain, gradient_bound: float) -> None:
        self.gradient_bound = validate_positive("the gradient bound", gradient_bound)
        super().__init__(domain, _INVERSE_SQRT_TIME, domain.diameter / self.gradient_bound)

    def _compute_bound(self, comparator: Array) -> Bound:
        self._get_max_gradient_norm(self.gradient_bound)
        g, d, t = self.gradient_bound, self.domain.diameter, self.rounds
        values = {"G": g, "D": d, "T": t}
        return Bound(1.5 * g * d * math.sqrt(t), "3GD√T/2", "Zinkevich 2003", "oco.ogd.regret", values)


class StronglyConvexOGD(_GradientDescent):
    """η_t = 1/(μt), for μ-strongly convex losses."""

    name = "ogd-strong"

    def __init__(self, domain: Domain, mu: float) -> None:
        self.mu = validate_positive("mu", mu)
        super().__init__(domain, _INVERSE_TIME, 1 / self.mu)

    def _compute_bound(self, comparator: Array) -> Bound:
        g, t = self._get_max_gradient_norm(), self.rounds
        return Bound(
            g * g * (1 + math.log(t)) / (2 * self.mu),
            "G²(1 + log T)/(2μ)",
            "Hazan, Agarwal, Kale 2007",
            "oco.ogd-strongly-convex.regret",
            {"G": g, "mu": self.mu, "T": t},
        )


class NormOGD(_GradientDescent):
    """η_t = σ/√(ε + Σ|g_s|²). It needs no gradient bound; σ is D/√2 by default."""

    name = "ogd-norm"

    def __init__(self, domain: Domain, sigma: float | None = None, epsilon: float = 0.0) -> None:
        super().__init__(domain, _INVERSE_SQRT_SQUARE_SUM, _resolve_sigma(domain, sigma), epsilon)

    def _compute_bound(self, comparator: Array) -> Bound:
        root = math.sqrt(self._state.epsilon + self._get_statistic("square_sum"))
        value = compute_bound_factor(self.domain.compute_max_distance(comparator), self._state.scale) * root
        return Bound(float(value), "(D²/(2σ) + σ)√(Σ|g|²)", "Duchi, Hazan, Singer 2011")


class MaxOGD(_GradientDescent):
    """η_t = σ/(√t · max(ε, max |g_s|)): the 1/√t schedule with the largest gradient so far for G."""

    name = "ogd-max"

    def __init__(self, domain: Domain, sigma: float | None = None, epsilon: float = 0.0) -> None:
        super().__init__(domain, _INVERSE_SQRT_TIME_MAX_NORM, _resolve_sigma(domain, sigma), epsilon)

    def _compute_bound(self, comparator: Array) -> Bound:
        root = max(self._state.epsilon, self._get_max_gradient_norm()) * math.sqrt(self.rounds)
        value = compute_bound_factor(self.domain.compute_max_distance(comparator), self._state.scale) * root
        return Bound(float(value), "(D²/(2σ) + σ)G√T", "Zinkevich 2003")


def _resolve_sigma(domain: Domain, sigma: float | None) -> float:
    return domain.diameter / math.sqrt(2) if sigma is None else validate_positive("sigma", sigma)


def compute_bound_factor(distance: float | Array, sigma: float) -> float | Array:
    """Return D²/(2σ) + σ, where D = `distance` bounds the distance from each iterate to the comparator."""
    return distance**2 / (2 * sigma) + sigma
