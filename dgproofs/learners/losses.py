"""Evaluate the loss of a linear prediction: f(w) = ℓ(w·x, y) + ridge·|w|²/2."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cache

import numpy as np

from dgproofs.learners.errors import BadValue, validate_non_negative
from dgproofs.learners.jit import compile_entry_point, register_compiled_function
from dgproofs.learners.vector_ops import Array

LOSS_NAMES = ("hinge", "logistic", "absolute", "squared", "linear")
HINGE, LOGISTIC, ABSOLUTE, SQUARED, LINEAR = range(5)


@dataclass(frozen=True, slots=True)
class Loss:
    """ℓ(z, y) is max(0, 1 − yz), log(1 + exp(−yz)), |y − z|, (y − z)² or yz, in the order of LOSS_NAMES."""

    name: str
    ridge: float = 0.0
    kind: int = field(init=False, repr=False)

    def __post_init__(self) -> None:
        if self.name not in LOSS_NAMES:
            raise BadValue(f"unknown loss {self.name!r}; the losses are {', '.join(LOSS_NAMES)}")
        object.__setattr__(self, "ridge", validate_non_negative("ridge", self.ridge))
        object.__setattr__(self, "kind", LOSS_NAMES.index(self.name))

    @property
    def is_classification(self) -> bool:
        """Whether the targets are labels, −1 or 1."""
        return self.kind <= LOGISTIC

    def evaluate_with_derivatives(self, predictions: Array, targets: Array) -> tuple[Array, Array]:
        """Return ℓ(z, y) and ∂ℓ/∂z for each pair of `predictions` and `targets`, without the ridge term."""
        values, derivatives = np.array([predictions, targets], np.float64).reshape(2, -1)
        _load_entry_point()(self.kind, values, derivatives)
        return values, derivatives


@register_compiled_function
def evaluate_loss(kind: int, z: float, y: float) -> tuple[float, float]:
    """Return ℓ(z, y) and ∂ℓ/∂z for the loss `kind`. At a non-differentiable point the subgradient is 0."""
    if kind == HINGE:
        return (1 - y * z, -y) if y * z < 1 else (0.0, 0.0)
    if kind == LOGISTIC:
        exponential = math.exp(-abs(z))
        return max(-y * z, 0.0) + math.log1p(exponential), -y * (exponential if y * z > 0 else 1.0) / (1 + exponential)
    if kind == ABSOLUTE:
        return abs(z - y), 0.0 if z == y else math.copysign(1.0, z - y)
    if kind == SQUARED:
        return (z - y) * (z - y), 2 * (z - y)
    return y * z, y


def _evaluate_in_place(kind: int, z: Array, y: Array) -> None:
    for t in range(len(z)):
        z[t], y[t] = evaluate_loss(kind, z[t], y[t])


@cache
def _load_entry_point() -> Callable[[int, Array, Array], None]:
    return compile_entry_point(_evaluate_in_place, "losses", 0, np.empty(0), np.empty(0))
