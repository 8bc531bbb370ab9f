"""Run a user's learner on a stream, through the interface that `play` gives it."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from dgproofs.games.learners.adapter import UnsupportedProblem, convert_learner_errors
from dgproofs.games.learners.registry import is_gradient_learner
from dgproofs.games.streams.stream import Stream
from dgproofs.games.user_code import LEARNER_METHODS, ValidatedLearner, construct_participant
from dgproofs.learners import Loss
from dgproofs.numerics.domains import Ball, Box, Simplex, Vector


@dataclass(frozen=True)
class StreamGame:
    """The attributes of a `Game` that a stream has too. It has no environments, and so no oracles."""

    dimension: int
    domain: Ball | Box | Simplex
    gradient_bound: float

    @property
    def bounded_domain(self) -> Ball | Box | Simplex:
        return self.domain


@dataclass(frozen=True)
class StreamMatch:
    game: StreamGame
    rounds: int
    rng: np.random.Generator


@dataclass(frozen=True, eq=False)
class ExampleLoss:
    """One round's loss, on the example with `features` and `target`."""

    features: Vector
    target: float
    loss: Loss

    def value(self, point: Vector) -> float:
        return self._evaluate_prediction(point)[0] + self.loss.ridge * float(np.dot(point, point)) / 2

    def gradient(self, point: Vector) -> Vector:
        return np.asarray(self._evaluate_prediction(point)[1] * self.features + self.loss.ridge * np.asarray(point))

    def _evaluate_prediction(self, point: Vector) -> tuple[float, float]:
        values, derivatives = self.loss.evaluate_with_derivatives(
            np.array([self.features @ np.asarray(point, dtype=float)]), np.array([self.target])
        )
        return float(values[0]), float(derivatives[0])


def compute_user_regret(stream: Stream, code: Any, seed: int) -> float:
    """Return the regret of the learner `code` on `stream`, on the stream's domain or the ball that `ogd` gets."""
    problem = stream.build_problem("ball")
    game = StreamGame(problem.domain.dimension, problem.domain.geometry, problem.gradient_bound)
    match = StreamMatch(game, len(stream.targets), np.random.default_rng(seed))
    learner = construct_participant(code, match, LEARNER_METHODS)
    if is_gradient_learner(learner):
        if learner.domain.dimension != game.dimension:
            raise UnsupportedProblem(f"the learner has dimension {learner.domain.dimension}, not {game.dimension}")
        with convert_learner_errors():
            total_loss = float(learner.run(stream.features, stream.targets, stream.loss).sum())
    else:
        player, total_loss = ValidatedLearner(learner, game.dimension, game.domain), 0.0
        for t, target in enumerate(stream.targets):
            row = stream.features[t : t + 1]
            loss = ExampleLoss((row.toarray() if hasattr(row, "toarray") else row)[0], float(target), stream.loss)
            total_loss += loss.value(player.play())
            player.update(loss)
    return total_loss - float(stream.evaluate_losses(stream.comparator).sum())
