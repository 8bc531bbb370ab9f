"""Adapt the learners of `dgproofs.learners` to a game, deriving their domain and tuning from the instance."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np

from dgproofs import learners
from dgproofs.games import certified_bounds
from dgproofs.games.oracles.base import Game, Loss
from dgproofs.games.protocol import Bound, Match
from dgproofs.kernel.errors import BadInput
from dgproofs.learners.tuning import LEARNERS
from dgproofs.numerics.domains import Ball, Space, Vector

_CURVATURE_TOLERANCE = 1e-12


class UnsupportedProblem(BadInput):
    """The problem is outside a learner's assumptions."""


@contextmanager
def convert_learner_errors(context: str = "") -> Iterator[None]:
    """Convert a learner's exception into BadInput, with `context` before its message."""
    try:
        yield
    except learners.OutsideAssumptions as error:
        raise UnsupportedProblem(f"{context}{error}") from None
    except learners.BadValue as error:
        raise BadInput(f"{context}{error}") from None


def convert_learner_bound(bound: learners.Bound) -> Bound:
    """Add the status to a learner's `bound`. A proved one takes its value from the bundled claim."""
    if bound.claim is None:
        return Bound(bound.formula, bound.value, "cited", bound.source)
    return certified_bounds.evaluate_claim_bound(bound.formula, bound.claim, **bound.values).to_upper_bound()


class GradientLearnerAdapter:
    """Plays a learner from `dgproofs.learners` on the gradients of the game's losses."""

    def __init__(self, learner: learners.Learner, game: Game) -> None:
        if learner.domain.dimension != game.dimension:
            raise BadInput(f"the learner has dimension {learner.domain.dimension}, and the game {game.dimension}")
        min_curvature, max_curvature = game.curvature
        self.learner = learner
        self.notes: list[str] = []
        if min_curvature < -_CURVATURE_TOLERANCE * abs(max_curvature):
            self.notes.append(
                f"{learner.name} assumes convex losses, which this game lacks at α = {game.alpha:g}, so it has no bound"
            )
        with convert_learner_errors():
            self.point = learner.play()

    def play(self) -> Vector:
        return self.point

    def update(self, loss: Loss) -> None:
        self.learner.update(loss.gradient(self.point))
        self.point = self.learner.play()

    def bounds(self, comparator: Vector) -> Sequence[Bound]:
        with convert_learner_errors():
            return [convert_learner_bound(self.learner.bound(comparator))] if not self.notes else []


class UserTunedLearnerAdapter(GradientLearnerAdapter):
    """Plays a learner object whose domain and parameters the user chose, so that its bound may not apply."""

    def __init__(self, learner: learners.Learner, game: Game) -> None:
        super().__init__(learner, game)
        mu = max(game.curvature[0], 0.0) * (1 + 1e-9)
        if learner.rounds:
            self.notes.append(f"{learner.name} had played {learner.rounds:,} rounds before, so it has no bound")
        elif getattr(learner, "mu", 0.0) > mu:
            self.notes.append(f"{learner.name} is tuned for more curvature than the game's {mu:g}, so it has no bound")
        elif isinstance(learner, learners.ONS):
            self.notes.append("the exp-concavity given to ons is not checked against this game, so it has no bound")

    def bounds(self, comparator: Vector) -> Sequence[Bound]:
        try:
            return super().bounds(comparator)
        except UnsupportedProblem as error:
            self.notes.append(f"{error}, so {self.learner.name} has no bound")
            return []


def build_tuned_learner(name: str, match: Match, **options: Any) -> GradientLearnerAdapter:
    """Build the learner `name`, with the domain and the parameters that theory gives for `match`."""
    with convert_learner_errors():
        return GradientLearnerAdapter(learners.tuned(name, _build_problem(name, match), **options), match.game)


def _build_problem(name: str, match: Match) -> learners.Problem:
    game = match.game
    min_curvature, max_curvature = game.curvature
    domain, gradient_bound = _build_learner_domain(name, game), game.gradient_bound
    if isinstance(game.bounded_domain, Ball):  # a box's corners lie outside the ball
        gradient_bound += max(max_curvature, -min_curvature) * max(0.0, domain.radius - game.bounded_domain.radius)
    mu = min_curvature if min_curvature > _CURVATURE_TOLERANCE * max_curvature else 0.0
    return learners.Problem(domain, match.rounds, gradient_bound or 1.0, mu)


def _build_learner_domain(name: str, game: Game) -> learners.Domain:
    """Return the game's bounded domain or, for a coordinate-wise learner, its bounding box if that lies in B."""
    bounded_domain = game.bounded_domain
    if not isinstance(bounded_domain, Ball):
        return learners.simplex(game.dimension)
    is_coordinatewise = LEARNERS[name] in (learners.AdaGrad, learners.MetaGradCoordinate)
    if is_coordinatewise and (isinstance(game.domain, Space) or game.dimension == 1):
        return learners.box(
            np.subtract(bounded_domain.centre, bounded_domain.radius),
            np.add(bounded_domain.centre, bounded_domain.radius),
        )
    return learners.ball(game.dimension, bounded_domain.radius, bounded_domain.centre)
