"""The interfaces of learners and adversaries, and the bounds that they report."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Literal, Protocol, runtime_checkable

import numpy as np

from dgproofs.games.oracles.base import Game, Loss
from dgproofs.numerics.domains import Vector

BLOCK_ROUNDS = 4096

BoundStatus = Literal["proved", "cited", "unproved"]
"""Proved here, by the bundled claim named as the source; someone else's theorem; or argued on paper only."""


@dataclass(frozen=True)
class Bound:
    """A bound on this run's regret. A violated one fails the run, unless it holds only in expectation."""

    name: str
    value: float
    status: BoundStatus
    source: str
    side: Literal["upper", "lower"] = "upper"
    in_expectation: bool = False

    def to_json(self) -> dict[str, Any]:
        return {
            "name": self.name,
            "value": self.value,
            "status": self.status,
            "source": self.source,
            "side": self.side,
            "in_expectation": self.in_expectation,
        }


class ClaimBound(Bound):
    """A bound whose value is evaluated from the bundled claim `source`, after its certificate is replayed."""


@dataclass(frozen=True)
class Match:
    """What a learner or an adversary knows before the first round. Each has its own random generator."""

    game: Game
    rounds: int
    rng: np.random.Generator


class Learner(Protocol):
    """A learner may also implement `HasBounds`, and may have `notes`, a sequence of sentences for the report."""

    def play(self) -> Vector:
        """Return this round's β, a point of B."""

    def update(self, loss: Loss) -> None:
        """Observe this round's `loss`."""


class Adversary(Protocol):
    adaptive: bool
    """Whether it depends on the play. If so, no upper bound that holds only in expectation applies."""

    def respond(self, point: Vector) -> Vector:
        """Return this round's weights."""


@runtime_checkable
class HasBounds(Protocol):
    """A learner or an adversary that reports bounds on the regret of the completed run."""

    def bounds(self, comparator: Vector) -> Sequence[Bound]:
        """Return the bounds. This is called once, after the last round, with the best fixed β as `comparator`."""


LearnerFactory = Callable[[Match], Learner]
"""Builds a learner for one run, or raises BadInput if the game is outside its assumptions."""


def get_block_round_count(game: Game) -> int:
    """Return how many rounds of `game` to buffer, so that their gradients fit in a few megabytes."""
    return max(1, min(BLOCK_ROUNDS, 2**18 // (game.environment_count * game.dimension)))
