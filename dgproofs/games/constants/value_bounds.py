"""Bound V_T, the value of the interpolation game, from its certified constants."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import Any, Literal, cast

from flint import arb, fmpq

from dgproofs.algebra.rationals import (
    bound_sqrt,
    convert_to_fmpq,
    convert_to_fraction,
    round_to_digits,
)
from dgproofs.games import certified_bounds, isotropic
from dgproofs.games.constants import value_inputs
from dgproofs.games.instances import Instance, QuadraticInstance, Theorem2Instance
from dgproofs.games.protocol import BoundStatus
from dgproofs.kernel.errors import Rejected
from dgproofs.kernel.games.constants import Enclosure, GameConstants, GameStatement
from dgproofs.numerics.multiprecision import GUARD_DIGITS, convert_mpf_to_fmpq, round_enclosure, set_working_precision

MAX_EXACT_VALUE_ROUNDS = 10
"""The known value's fraction doubles in length with each round."""
MAX_ISOTROPIC_VALUE_ROUNDS = 10**6
MAX_RESCALED_DIMENSION = 64
_UPPER_BOUND_KEYS = ("erm", "erm_rescaled", "linear")


@dataclass(frozen=True)
class ValueBound:
    """V_T is at least, at most or exactly a number in this enclosure."""

    name: str
    side: Literal["lower", "upper", "exact"]
    enclosure: Enclosure
    status: BoundStatus
    source: str

    def to_json(self) -> dict[str, Any]:
        labels = {"name": self.name, "side": self.side, "status": self.status, "source": self.source}
        return {**labels, "proved_here": self.status == "proved", **self.enclosure.to_json()}


def compute_value_bounds(checked: GameConstants, instance: Instance, rounds: int, digits: int) -> dict[str, ValueBound]:
    """Return the applicable bounds by key. A proved one is a claim's term at the constants' conservative endpoints."""
    if not checked.theorem1_applies:
        return {}
    claims = dict(_iter_claim_bounds(checked, instance, rounds, digits))
    bounds = {
        key: ValueBound(
            claim.name,
            "upper" if key in _UPPER_BOUND_KEYS else "lower",
            _build_rounded_enclosure(convert_to_fmpq(claim.lower), convert_to_fmpq(claim.upper), digits),
            "proved",
            claim.claim,
        )
        for key, claim in claims.items()
        if claim
    }
    sigma = isotropic.find_common_curvature(instance.environments) if isinstance(instance, QuadraticInstance) else None
    if sigma and rounds <= MAX_ISOTROPIC_VALUE_ROUNDS:
        bounds["known"] = _compute_isotropic_value(checked, convert_to_fmpq(sigma), rounds, digits)
    return bounds


def enclose_game_value(bounds: dict[str, ValueBound]) -> Enclosure:
    """Enclose V_T by the proved `bounds`. It is at least 0, which a constant adversary forces."""
    lower_bounds = [
        _get_finite_endpoints(b.enclosure)[0] for b in bounds.values() if b.status == "proved" and b.side == "lower"
    ]
    upper_bounds = [_get_finite_endpoints(bounds[key].enclosure)[1] for key in _UPPER_BOUND_KEYS if key in bounds]
    return Enclosure(max([Fraction(0), *lower_bounds]), min(upper_bounds, default=None))


def _iter_claim_bounds(
    checked: GameConstants, instance: Instance, rounds: int, digits: int
) -> Iterator[tuple[str, certified_bounds.BoundEnclosure | None]]:
    (g_lower, g_upper), (mu, _), (_, L) = map(_get_finite_endpoints, (checked.g, checked.sigma_min, checked.sigma_max))
    game, one_round = checked.statement, checked.one_round_value
    if isinstance(game, GameStatement):
        with suppress(Rejected):  # the other bounds do not need V₁
            bracket = value_inputs.bracket_one_round_value(game, convert_to_fmpq(mu), min(digits, 12))
            one_round = _build_rounded_enclosure(*bracket, min(digits, 12))
    if one_round:
        lower, upper = _get_finite_endpoints(one_round)
        yield "one_round", certified_bounds.evaluate_one_round_lower_bound(max(lower, Fraction(0)))
        yield "linear", certified_bounds.evaluate_one_round_upper_bound(upper, rounds)
    if isinstance(instance, Theorem2Instance):  # its σmax holds only on B
        return
    yield "paper", certified_bounds.evaluate_theorem1_bound(g_lower, mu, L, rounds)
    yield "first_move", certified_bounds.evaluate_first_move_bound(g_lower, L)
    yield "potential", certified_bounds.evaluate_potential_bound(g_lower, mu, L, rounds)
    yield "erm", certified_bounds.evaluate_erm_value_bound(g_upper, mu, L, rounds)
    if not isinstance(game, GameStatement) or not g_lower:
        return
    original = value_inputs.RescaledGame(game.environments, convert_to_fmpq(mu), convert_to_fmpq(L))
    whitened = value_inputs.whiten_game(game) if game.dimension <= MAX_RESCALED_DIMENSION and mu < L else None
    sharp_bounds = [_evaluate_sharp_bound(rescaled, rounds) for rescaled in (original, whitened) if rescaled]
    yield "sharper", max(sharp_bounds, key=lambda bound: bound.lower)
    if whitened and game.domain == "space":  # on a ball, ERM's first play in the other norm may be outside B
        with suppress(Rejected):
            g = bound_sqrt(value_inputs.bound_squared_gradient_norm(whitened), 6, up=True)
            bound = certified_bounds.evaluate_erm_value_bound(
                convert_to_fraction(g), convert_to_fraction(whitened.mu), convert_to_fraction(whitened.L), rounds
            )
            yield "erm_rescaled", replace(bound, name="ERM's worst case, rescaled")


def _evaluate_sharp_bound(game: value_inputs.RescaledGame, rounds: int) -> certified_bounds.BoundEnclosure:
    variance, s = value_inputs.certify_urn_parameters(game, rounds)
    values = round_to_digits(variance, 15, up=False), game.mu, game.L, round_to_digits(s, 6, up=True)
    variance_bound, mu, L, scale = map(convert_to_fraction, values)
    return certified_bounds.evaluate_sharp_bound(variance_bound, mu, L, scale, rounds)


def _compute_isotropic_value(checked: GameConstants, sigma: fmpq, rounds: int, digits: int) -> ValueBound:
    low, high = (convert_to_fmpq(endpoint) / (2 * sigma) for endpoint in _get_finite_endpoints(checked.g_squared))
    if rounds <= MAX_EXACT_VALUE_ROUNDS and low == high:
        exact_value = convert_to_fraction(low * sum(isotropic.iter_shrinkage_factors(rounds, fmpq(1))))
        enclosure = Enclosure(exact_value, exact_value)
    else:
        with set_working_precision(digits + GUARD_DIGITS + 25):
            enclosure = _convert_ball_to_enclosure(
                arb(low).union(arb(high)) * sum(isotropic.iter_shrinkage_factors(rounds, arb(1))), digits
            )
    return ValueBound("known value", "exact", enclosure, "cited", isotropic.SOURCE)


def _convert_ball_to_enclosure(ball: arb, digits: int) -> Enclosure:
    return _build_rounded_enclosure(convert_mpf_to_fmpq(ball.lower()), convert_mpf_to_fmpq(ball.upper()), digits)


def _build_rounded_enclosure(lower: fmpq, upper: fmpq, digits: int) -> Enclosure:
    return Enclosure(*map(convert_to_fraction, round_enclosure(lower, upper, digits)))


def _get_finite_endpoints(enclosure: Enclosure) -> tuple[Fraction, Fraction]:
    return cast(Fraction, enclosure.lower), cast(Fraction, enclosure.upper)
