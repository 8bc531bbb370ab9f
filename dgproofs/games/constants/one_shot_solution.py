"""Convert a checked one-shot game of Proposition 1 or 2 into its value, parameters and worst-case weights."""

from dataclasses import dataclass
from fractions import Fraction
from typing import Any

from dgproofs.algebra.rationals import (
    bound_sqrt,
    convert_to_fraction,
)
from dgproofs.kernel.games.constants import Enclosure, OneShotGame, format_exact_number
from dgproofs.numerics.multiprecision import round_enclosure


@dataclass(frozen=True)
class OneShotSolution:
    """`parameters` encloses the minimiser. Against `weights`, no β in B has a loss below the value's lower bound.

    The weights are exact and sum to 1. They need not be unique.
    """

    alpha: Fraction
    value: Enclosure
    parameters: tuple[Enclosure, ...]
    weights: tuple[Fraction, ...]

    def to_json(self) -> dict[str, Any]:
        return {
            "alpha": format_exact_number(self.alpha),
            "value": self.value.to_json(),
            "parameters": [entry.to_json() for entry in self.parameters],
            "weights": [format_exact_number(weight) for weight in self.weights],
        }


def build_one_shot_solution(game: OneShotGame, digits: int) -> OneShotSolution:
    saddle, alpha = game.saddle, game.alpha
    error_radius = bound_sqrt(saddle.squared_error_radius, 6, up=True)
    intervals = (
        round_enclosure(entry - error_radius, entry + error_radius, digits) for entry in saddle.point.entries()
    )
    weight_scale = 1 + len(saddle.weights) * alpha
    weights = tuple(weight_scale * convert_to_fraction(weight) - alpha for weight in saddle.weights)
    return OneShotSolution(
        alpha, game.value, tuple(Enclosure(*map(convert_to_fraction, pair)) for pair in intervals), weights
    )
