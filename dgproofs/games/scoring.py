"""Evaluate a point of a game on a ball or the whole space in exact arithmetic."""

import math
from fractions import Fraction

from flint import fmpq, fmpq_mat

from dgproofs.kernel.errors import BadInput
from dgproofs.kernel.games.constants import GameStatement, convert_to_fraction
from dgproofs.kernel.games.quadratics import combine_quadratics

_RADIUS_TOLERANCE = Fraction(1, 1000)  # the allowed relative excess of a point's norm over the radius
_SCALE_DENOMINATOR = 10**18


def compute_worst_loss(game: GameStatement, alpha: Fraction, point: list[Fraction]) -> Fraction:
    """Return the largest loss of `point` over the weights that are at least −`alpha`."""
    vector = fmpq_mat(len(point), 1, [fmpq(*entry.as_integer_ratio()) for entry in point])
    losses = game.build_extreme_losses(fmpq(*alpha.as_integer_ratio()))
    return convert_to_fraction(max(loss.evaluate_value(vector) for loss in losses))


def scale_into_domain(point: list[Fraction], dimension: int, radius: Fraction | None) -> list[Fraction]:
    """Return `point`, scaled into the ball if it is slightly outside. Raise BadInput if it is further out."""
    if len(point) != dimension:
        raise BadInput(f"the point has {len(point)} entries, but the game has dimension {dimension}")
    if radius is not None and sum(entry**2 for entry in point) > (radius * (1 + _RADIUS_TOLERANCE)) ** 2:
        raise BadInput(f"the point is outside the ball of radius {radius} by more than 0.1%")
    return _scale_into_ball(point, radius)


def build_baseline_points(dimension: int, radius: Fraction | None) -> dict[str, list[Fraction]]:
    return {
        "zero": [Fraction(0)] * dimension,
        "uniform": _scale_into_ball([Fraction(1, dimension)] * dimension, radius),
    }


def compute_erm_point(game: GameStatement, radius: Fraction | None) -> list[Fraction]:
    """Return the minimiser of the mean risk, rounded to floats and scaled into the ball."""
    total = combine_quadratics([fmpq(1)] * len(game.environments), game.environments)
    minimiser = total.hessian.solve(-total.linear).entries()
    return _scale_into_ball([Fraction(float(convert_to_fraction(entry))) for entry in minimiser], radius)


def _scale_into_ball(point: list[Fraction], radius: Fraction | None) -> list[Fraction]:
    """Multiply `point` by min(1, `radius`/‖`point`‖), rounded down to 18 decimals."""
    squared_norm = sum(entry**2 for entry in point)
    if radius is None or squared_norm <= radius**2:
        return point
    numerator = math.isqrt(int(radius**2 / squared_norm * _SCALE_DENOMINATOR**2))
    return [entry * Fraction(numerator, _SCALE_DENOMINATOR) for entry in point]
