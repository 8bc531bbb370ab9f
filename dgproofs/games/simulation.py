"""Simulate Algorithm 1 of the paper, in blocks of rounds so that memory does not grow with the horizon."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from dgproofs.games.oracles.base import RELATIVE_ROUNDING_ERROR, Game, Loss, Minimum
from dgproofs.games.protocol import Adversary, Learner, get_block_round_count
from dgproofs.kernel.errors import BadInput
from dgproofs.numerics.domains import Vector


@dataclass(frozen=True, eq=False)
class CumulativeTotals:
    """The player's total loss and the adversary's total weights after some rounds."""

    rounds: int
    loss: float
    weights: Vector


@dataclass(frozen=True, eq=False)
class Transcript:
    checkpoints: tuple[CumulativeTotals, ...]
    """At about 200 rounds, spaced both linearly and geometrically, and at the last."""
    last_play: Vector
    absolute_loss_sum: float
    """The sum of the losses' absolute values."""


def simulate_game(
    game: Game,
    learner_game: Game,
    learner: Learner,
    adversary: Adversary,
    rounds: int,
    record_weights: Callable[[Vector], None] | None,
) -> Transcript:
    """Play `rounds` rounds of `game`, and pass each block of weights to `record_weights`.

    The learner's losses refer to `learner_game`. Every array that either side receives or returns is copied.
    """
    checkpoint_rounds = {*np.geomspace(1, rounds, 100).round().astype(int), *np.linspace(1, rounds, 100).astype(int)}
    totals, checkpoints, absolute_loss_sum = CumulativeTotals(0, 0.0, np.zeros(game.environment_count)), [], 0.0
    for stop in sorted({rounds, *map(int, checkpoint_rounds)}):
        while totals.rounds < stop:
            weights, points = _play_block(
                learner_game, learner, adversary, min(get_block_round_count(game), stop - totals.rounds)
            )
            for t in np.flatnonzero(~game.domain.contains_points(points)):
                raise BadInput(f"in round {totals.rounds + t + 1:,} the learner played a point outside B")
            if record_weights:
                record_weights(weights)
            losses = game.evaluate_losses(weights, points)
            absolute_loss_sum += float(np.abs(losses).sum())
            weight_sums = totals.weights + np.ascontiguousarray(weights.T).sum(axis=1)  # enables pairwise summation
            totals = CumulativeTotals(totals.rounds + len(losses), totals.loss + float(losses.sum()), weight_sums)
        checkpoints.append(totals)
    return Transcript(tuple(checkpoints), points[-1].copy(), absolute_loss_sum)


def estimate_rounding_error(game: Game, transcript: Transcript, minimum: Minimum) -> float:
    """Estimate the floating-point error of the regret, from the summation and from the rounding of the points."""
    point_error = RELATIVE_ROUNDING_ERROR / 10 * float(np.linalg.norm(minimum.point))
    gradient_bound = game.compute_max_gradient_norm(minimum.point) + max(map(abs, game.curvature)) * point_error
    return (
        RELATIVE_ROUNDING_ERROR * (transcript.absolute_loss_sum + abs(minimum.value))
        + transcript.checkpoints[-1].rounds * gradient_bound * point_error
    )


def _play_block(game: Game, learner: Learner, adversary: Adversary, rounds: int) -> tuple[Vector, Vector]:
    weights, points = np.empty((rounds, game.environment_count)), np.empty((rounds, game.dimension))
    play, respond, update = learner.play, adversary.respond, learner.update
    for t, point in enumerate(points):
        point[:] = play()
        weights[t] = respond(point.copy())
        update(Loss(game, weights[t].copy()))
    return weights, points
