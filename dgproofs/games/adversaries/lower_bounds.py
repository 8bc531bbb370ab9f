"""The adversaries that force the paper's lower bounds. Each is the one that its bundled claim defines."""

import math

import numpy as np

from dgproofs.games import certified_bounds
from dgproofs.games.instances import GraphInstance, Instance, Theorem2Instance, Theorem4Instance
from dgproofs.games.protocol import Bound, Match
from dgproofs.games.theorem1_parameters import (
    Theorem1Parameters,
    estimate_theorem1_parameters,
)
from dgproofs.kernel.errors import BadInput
from dgproofs.numerics.domains import Vector


def require_theorem1_parameters(match: Match, name: str) -> Theorem1Parameters:
    parameters = estimate_theorem1_parameters(match.game)
    if parameters is None:
        raise BadInput(
            f"Theorem 1 does not apply, so neither does the adversary {name}: it needs strongly convex"
            " quadratic or logistic environments, and a B that contains their unconstrained minimisers"
        )
    return parameters


def _require_instance_alpha(match: Match, instance_class: type[Instance], name: str) -> float:
    """Return the α of the instance, which must be an `instance_class` and playable at the game's α."""
    instance = match.game.instance
    if not isinstance(instance, instance_class):
        raise BadInput(
            f"the adversary {name} plays on {instance_class.kind} instances, and this one is {instance.kind}"
        )
    if match.game.alpha < float(instance.alpha):
        raise BadInput(f"the adversary {name} needs weights down to −{instance.alpha}, the instance's own α")
    return float(instance.alpha)


def build_theorem1_adversary(match: Match) -> "FirstMoveAdversary | PotentialAdversary":
    """Build the adversary that forces c·log T: by the potential if T ≥ (N + 1)³, and otherwise by the first move."""
    parameters = require_theorem1_parameters(match, "theorem1")
    return (
        PotentialAdversary
        if certified_bounds.is_long_horizon(parameters.mu, parameters.L, match.rounds)
        else FirstMoveAdversary
    )(match, parameters)


class FirstMoveAdversary:
    """Repeats the environment with the largest gradient norm at the learner's first move. Forces g²/(2σmax)."""

    adaptive = True

    def __init__(self, match: Match, parameters: Theorem1Parameters) -> None:
        self._game, self._rounds, self._parameters = match.game, match.rounds, parameters
        self._g = parameters.g
        self._weights: Vector | None = None

    def respond(self, point: Vector) -> Vector:
        if self._weights is None:
            norms = np.linalg.norm(self._game.gradients(point), axis=1)
            self._weights = np.eye(self._game.environment_count)[int(norms.argmax())]
            self._g = min(self._g, float(norms.max()))  # in floats, g is only an estimate from above
        return self._weights

    def bounds(self, comparator: Vector) -> list[Bound]:
        g, mu, L = self._g, self._parameters.mu, self._parameters.L
        return [
            b.to_lower_bound()
            for b in (
                certified_bounds.evaluate_theorem1_bound(g, mu, L, self._rounds),
                certified_bounds.evaluate_first_move_bound(g, L),
            )
            if b
        ]


class PotentialAdversary:
    """Plays f₀ and an f₁ whose gradient at f₀'s minimiser is at least g, so that a potential never decreases.

    With p the average weight on f₁ so far, the potential is regret_t + 2c·ψ_t(p)·(H_T − H_t), where
    ψ_t(p) = (κ + 1)²·p(1 − p)·t/(t + 1) − (κ² − 1)·p. The first N rounds play the mixture p = 1/(κ + 1).
    """

    adaptive = True

    def __init__(self, match: Match, parameters: Theorem1Parameters) -> None:
        game = self._game = match.game
        self._rounds, self._parameters = match.rounds, parameters
        unit_weights = np.eye(game.environment_count)
        norms = np.array([np.linalg.norm(game.gradients(game.minimiser(unit)), axis=1) for unit in unit_weights])
        first, second = divmod(int(norms.argmax()), game.environment_count)
        self._pair, self._weight_difference = (
            (unit_weights[first], unit_weights[second]),
            unit_weights[second] - unit_weights[first],
        )
        self._g = min(parameters.g, float(norms.max()))
        self._kappa, self._warm_up_rounds = (
            parameters.L / parameters.mu,
            certified_bounds.count_warm_up_rounds(parameters.mu, parameters.L),
        )
        self._t, self._p, self._leader = 0, 1 / (self._kappa + 1), parameters.centre
        self._weight_sums = np.zeros(game.environment_count)
        self._harmonic_tail = math.fsum(1 / t for t in range(self._warm_up_rounds + 1, match.rounds + 1))
        """H_T − H_t."""

    def respond(self, point: Vector) -> Vector:
        self._t += 1
        is_warm_up = self._t <= self._warm_up_rounds
        weights: Vector = (
            self._pair[0] + self._p * self._weight_difference
            if is_warm_up
            else self._pair[self._choose_environment(point)]
        )
        self._weight_sums += weights
        return weights

    def _choose_environment(self, point: Vector) -> bool:
        """Return whether f₁ increases the potential more than f₀ does, by the proof's estimate of the added regret."""
        t, p, kappa, L = self._t, self._p, self._kappa, self._parameters.L
        self._leader = self._game.minimiser(self._weight_sums, None, self._leader)
        delta = self._weight_difference.dot(self._game.gradients(self._leader))
        regret_difference = float(delta.dot(point - self._leader)) + (1 - 2 * p) * float(delta.dot(delta)) / (2 * t * L)
        decayed_weight = (t - 1) * p / t
        potential_difference = ((kappa + 1) ** 2 * (1 - 2 * decayed_weight - 1 / t) * t / (t + 1) - (kappa**2 - 1)) / t
        self._harmonic_tail -= 1 / t
        plays_second = (
            regret_difference + self._g**2 / (8 * kappa * L) * potential_difference * self._harmonic_tail >= 0
        )
        self._p = decayed_weight + plays_second / t
        return plays_second

    def bounds(self, comparator: Vector) -> list[Bound]:
        values = self._g, self._parameters.mu, self._parameters.L, self._rounds
        return [
            b.to_lower_bound()
            for b in (
                certified_bounds.evaluate_theorem1_bound(*values),
                certified_bounds.evaluate_potential_bound(*values),
            )
            if b
        ]


class Theorem2Adversary:
    """The weights (1 + α, −α) while |β| < 1, and the first environment otherwise. Forces T/2."""

    adaptive = True

    def __init__(self, match: Match) -> None:
        alpha = _require_instance_alpha(match, Theorem2Instance, "theorem2")
        self._inner_weights, self._outer_weights = np.array([1 + alpha, -alpha]), np.array([1.0, 0.0])
        self._rounds = match.rounds

    def respond(self, point: Vector) -> Vector:
        return self._inner_weights if abs(point[0]) < 1 else self._outer_weights

    def bounds(self, comparator: Vector) -> list[Bound]:
        return [certified_bounds.evaluate_theorem2_bound(self._rounds).to_lower_bound()]


class Theorem3Adversary:
    """The weights (1 + α, −α) in every round, whose loss is βᵀ(I + A)β."""

    adaptive = False

    def __init__(self, match: Match) -> None:
        alpha = _require_instance_alpha(match, GraphInstance, "theorem3")
        self._weights = np.array([1 + alpha, -alpha])

    def respond(self, point: Vector) -> Vector:
        return self._weights


class Theorem4Adversary:
    """The loss eβ, for the sign e that maximises eβ + W_{r−1}(s + e). Forces √(T/3).

    s is the sum of the signs so far, r the rounds left, and with a = √(3T),
    W_r(s) = (3a²(s² + r) − (s⁴ + 6s²r + 3r² − 2r))/(2a³).
    """

    adaptive = True

    def __init__(self, match: Match) -> None:
        alpha = _require_instance_alpha(match, Theorem4Instance, "theorem4")
        self._weights = {1: np.array([1 + alpha, 0, -alpha]), -1: np.array([0, 1 + alpha, -alpha])}
        self._rounds = self._remaining_rounds = match.rounds
        self._sign_sum = 0

    def respond(self, point: Vector) -> Vector:
        self._remaining_rounds -= 1
        s, a_squared = self._sign_sum, 3 * self._rounds
        half_difference = s * (3 * a_squared - 2 * (s * s + 1) - 6 * self._remaining_rounds) / a_squared**1.5
        sign = 1 if point[0] + half_difference >= 0 else -1
        self._sign_sum += sign
        return self._weights[sign]

    def bounds(self, comparator: Vector) -> list[Bound]:
        return [certified_bounds.evaluate_theorem4_bound(self._rounds).to_lower_bound()]
