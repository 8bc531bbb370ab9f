"""The adversaries of the sharp lower bound: a Pólya urn of environments, and its derandomisation."""

import math
from bisect import bisect
from itertools import accumulate
from typing import cast

import numpy as np

from dgproofs.games import certified_bounds
from dgproofs.games.adversaries.lower_bounds import require_theorem1_parameters
from dgproofs.games.oracles.base import SmoothGame
from dgproofs.games.oracles.quadratic import QuadraticGame
from dgproofs.games.protocol import Bound, Match
from dgproofs.games.urn_parameters import (
    UrnParameters,
    build_urn_parameters,
    maximise_gradient_variance,
    optimise_quadratic_urn,
)
from dgproofs.numerics.domains import Vector


def optimise_urn(match: Match, name: str) -> UrnParameters:
    """Return the urn for `match`. A logistic game takes the weights of its quadratic model, and the Euclidean norm."""
    parameters, game = require_theorem1_parameters(match, name), cast(SmoothGame, match.game)
    hessians, gradients = game.evaluate_hessians(parameters.centre), game.gradients(parameters.centre)
    if isinstance(game, QuadraticGame):
        return optimise_quadratic_urn(hessians, gradients, match.rounds)
    weights = maximise_gradient_variance(hessians, gradients)[0]
    variance = float(weights @ (game.gradients(game.minimiser(weights)) ** 2).sum(axis=1))
    return build_urn_parameters(np.eye(game.dimension), parameters.mu, parameters.L, weights, variance, match.rounds)


class PolyaUrnAdversary:
    """A Pólya urn of environments, started at (s² − 1)π. It forces the sharp bound in expectation."""

    adaptive = False

    def __init__(self, match: Match) -> None:
        urn = optimise_urn(match, "urn")
        self._bound_value = urn.bound
        self._urn_counts: list[float] = ((urn.s**2 - 1) * urn.weights).tolist()
        self._rng, self._unit_weights = match.rng, list(np.eye(match.game.environment_count))

    def respond(self, point: Vector) -> Vector:
        cumulative_counts = list(accumulate(self._urn_counts))
        index = bisect(cumulative_counts, self._rng.random() * cumulative_counts[-1], hi=len(cumulative_counts) - 1)
        self._urn_counts[index] += 1
        weights: Vector = self._unit_weights[index]
        return weights

    def bounds(self, comparator: Vector) -> list[Bound]:
        return [Bound("sharper, per instance", self._bound_value, "unproved", "Pólya urn", "lower", True)]


class SharpAdversary:
    """The adversary that `dg.value.sharp` defines: it adds to the urn the environment with the greatest score."""

    adaptive = True

    def __init__(self, match: Match) -> None:
        urn = self._urn = optimise_urn(match, "sharp")
        self._game, self._rounds, self._mass = match.game, match.rounds, urn.s**2 - 1
        self._counts, self._leader = self._mass * urn.weights, match.game.minimiser(urn.weights)
        self._first_gradients = match.game.gradients(self._leader) @ urn.basis
        self._squared_norms = (self._first_gradients**2).sum(axis=1)
        self._harmonic_tail = math.fsum(1 / (urn.s**2 + t) for t in range(match.rounds))
        self._unit_weights = list(np.eye(match.game.environment_count))

    def respond(self, point: Vector) -> Vector:
        urn, n = self._urn, self._mass + 1
        kappa = urn.L / urn.mu
        theta = kappa / urn.s
        self._harmonic_tail -= 1 / n
        self._leader = self._game.minimiser(self._counts, None, self._leader)
        gradients = self._game.gradients(self._leader)
        gains = gradients @ (point - self._leader) + ((gradients @ urn.basis) ** 2).sum(axis=1) / (2 * n * urn.L)
        # ψ after each choice, without the terms that all choices share
        cross_terms = 2 * (self._first_gradients @ (self._counts @ self._first_gradients) + self._squared_norms)
        potentials = (1 - theta) * self._squared_norms / n - (1 / theta - 1) * kappa**2 * cross_terms / (n * (n + 1))
        index = int((gains + self._harmonic_tail * potentials / (2 * urn.L)).argmax())
        self._counts[index] += 1
        self._mass = n
        weights: Vector = self._unit_weights[index]
        return weights

    def bounds(self, comparator: Vector) -> list[Bound]:
        urn = self._urn
        if urn.mu * urn.s < urn.L:  # κ is beyond the range that the search covers
            return []
        return [
            certified_bounds.evaluate_sharp_bound(urn.variance, urn.mu, urn.L, urn.s, self._rounds).to_lower_bound()
        ]
