"""Construct a learner by name, with the parameters that theory prescribes for a problem."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from dgproofs.learners.adagrad import AdaGrad
from dgproofs.learners.domains import SLAB, Domain
from dgproofs.learners.errors import (
    BadValue,
    OutsideAssumptions,
    validate_count,
    validate_non_negative,
    validate_positive,
)
from dgproofs.learners.learner import Learner
from dgproofs.learners.maler import Maler
from dgproofs.learners.metagrad.coordinate import MetaGradCoordinate
from dgproofs.learners.metagrad.full import MetaGrad
from dgproofs.learners.metagrad.sketch import MetaGradSketch
from dgproofs.learners.names import LEARNER_OPTIONS
from dgproofs.learners.ogd import OGD, MaxOGD, NormOGD, StronglyConvexOGD
from dgproofs.learners.ons import ONS
from dgproofs.learners.optimistic_ftrl import OptimisticFTRL, StronglyConvexOptimisticFTRL
from dgproofs.learners.vector_ops import Array


@dataclass(frozen=True, eq=False)
class Problem:
    """Constants that hold for every loss on the whole domain. A curvature of zero means that there is none.

    `hint` estimates the comparator; only its distance from the centre is used.
    """

    domain: Domain
    horizon: int
    gradient_bound: float
    strong_convexity: float = 0.0
    exp_concavity: float = 0.0
    hint: Array | None = None

    def compute_distances(self, order: float) -> tuple[float, float]:
        """Return the distances from the centre to the comparator and to the boundary, in the norm `order` (2 or ∞)."""
        boundary_distance = self.domain.radius if order == 2 else self.domain.width / 2
        hint_distance = 0.0 if self.hint is None else float(np.linalg.norm(self.hint - self.domain.centre, order))
        return hint_distance or (1.0 if self.domain.region.kind == SLAB else boundary_distance), boundary_distance


def _compute_step_scale(problem: Problem, order: float) -> float:
    """Return the σ that minimises D²/(2σ) + σ, where D bounds the distance from an iterate to the comparator."""
    return sum(problem.compute_distances(order)) / math.sqrt(2)


def _get_strong_convexity(problem: Problem) -> float:
    if problem.strong_convexity <= 0:
        raise OutsideAssumptions(f"it needs strongly convex losses; got μ = {problem.strong_convexity:g}")
    return problem.strong_convexity


def _compute_exp_concavity(problem: Problem) -> float:
    """Return the exp-concavity of `problem`. A μ-strongly convex loss is μ/G²-exp-concave."""
    alpha = max(problem.exp_concavity, problem.strong_convexity / problem.gradient_bound**2)
    if alpha < 1e-100:
        raise OutsideAssumptions(f"it needs exp-concave losses with α >= 1e-100; got α = {alpha:g} on this domain")
    return alpha


_THEORETICAL_PARAMETERS: dict[type[Learner], Callable[[Problem], dict[str, Any]]] = {
    OGD: lambda p: {"gradient_bound": p.gradient_bound},
    NormOGD: lambda p: {"sigma": _compute_step_scale(p, 2)},
    MaxOGD: lambda p: {"sigma": _compute_step_scale(p, 2)},
    StronglyConvexOGD: lambda p: {"mu": _get_strong_convexity(p)},
    AdaGrad: lambda p: {"sigma": _compute_step_scale(p, math.inf)},
    ONS: lambda p: {"gradient_bound": p.gradient_bound, "exp_concavity": _compute_exp_concavity(p)},
    OptimisticFTRL: lambda p: {"nu": 2 * p.domain.diameter * p.gradient_bound},
    StronglyConvexOptimisticFTRL: lambda p: {"mu": _get_strong_convexity(p)},
    MetaGrad: lambda p: {"sigma": p.compute_distances(2)[0]},
    MetaGradCoordinate: lambda p: {"sigma": p.compute_distances(math.inf)[0]},
    MetaGradSketch: lambda p: {"sigma": p.compute_distances(2)[0]},
    Maler: lambda p: {"gradient_bound": p.gradient_bound, "horizon": p.horizon},
}
LEARNERS = {learner.name: learner for learner in _THEORETICAL_PARAMETERS}

# The options that keep a learner's bound valid, with their validators. `scale` multiplies theory's sigma.
_OPTION_VALIDATORS: dict[str, Callable[[str, float], object] | None] = {
    "sigma": validate_positive,
    "scale": validate_positive,
    "nu": validate_positive,
    "epsilon": validate_non_negative,
    "m": validate_count,
    "closed_interval": None,
    "whole_width": None,
}


def check_options(name: str, options: Mapping[str, object]) -> None:
    """Raise BadValue for an unknown learner `name`, or for one of `options` that is unknown or out of range."""
    if name not in LEARNERS:
        raise BadValue(f"there is no learner {name!r:.40}; choose from {', '.join(LEARNERS)}")
    allowed_options = LEARNER_OPTIONS[name]
    for key, value in options.items():
        if key not in allowed_options:
            raise BadValue(f"{name} has no option {key!r:.40}; it has {', '.join(allowed_options) or 'none'}")
        validator = _OPTION_VALIDATORS[key]
        if not isinstance(value, int | float) or isinstance(value, bool) != (validator is None):
            raise BadValue(f"{key} must be {'a number' if validator else 'true or false'}, not {value!r:.40}")
        if validator:
            validator(key, value)


def tuned(name: str, problem: Problem, **options: Any) -> Learner:
    """Return the learner `name`, with the theoretical parameters for `problem` except those in `options`."""
    check_options(name, options)
    learner_class: Any = LEARNERS[name]
    if learner_class not in (MetaGrad, MetaGradSketch):
        problem.domain.require_bounded(name)
    try:
        parameters = _THEORETICAL_PARAMETERS[learner_class](problem) | options
    except OutsideAssumptions as error:
        raise OutsideAssumptions(f"{name} does not apply: {error}") from None
    if "scale" in parameters:
        parameters["sigma"] *= parameters.pop("scale")
    learner: Learner = learner_class(problem.domain, **parameters)
    return learner
