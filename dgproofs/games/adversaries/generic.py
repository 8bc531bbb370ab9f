"""The table of adversaries by name, and the three that apply to any game."""

from collections.abc import Callable, Iterable, Iterator
from itertools import chain

import numpy as np

from dgproofs.games import certified_bounds
from dgproofs.games.adversaries import lower_bounds, urn
from dgproofs.games.oracles.base import Game
from dgproofs.games.protocol import Adversary, Bound, Match, get_block_round_count
from dgproofs.games.theorem1_parameters import estimate_one_round_value, estimate_theorem1_parameters
from dgproofs.numerics.domains import Vector


class ObliviousAdversary:
    """Plays the rows of `blocks` in order, independently of the learner."""

    adaptive = False

    def __init__(self, blocks: Iterable[Vector]) -> None:
        self._rows: Iterator[Vector] = chain.from_iterable(blocks)

    def respond(self, point: Vector) -> Vector:
        return next(self._rows)


def _iter_round_blocks(match: Match) -> Iterator[Vector]:
    """Yield the round indices, from 0, in blocks."""
    block_size = get_block_round_count(match.game)
    return (np.arange(start, start + block_size, dtype=float) for start in range(0, match.rounds, block_size))


def build_iid_adversary(match: Match) -> ObliviousAdversary:
    """Build an adversary that draws an extreme point of the playable weights uniformly in each round."""
    extreme_weights = match.game.extreme_weights
    return ObliviousAdversary(
        extreme_weights[match.rng.integers(len(extreme_weights), size=len(round_indices))]
        for round_indices in _iter_round_blocks(match)
    )


def build_drift_adversary(match: Match) -> ObliviousAdversary:
    """Build an adversary that interpolates linearly between the extreme weights, in a random order."""
    extreme_weights = match.rng.permutation(match.game.extreme_weights)
    knots = np.linspace(0, max(match.rounds - 1, 1), len(extreme_weights))
    return ObliviousAdversary(
        np.column_stack([np.interp(round_indices, knots, weights) for weights in extreme_weights.T])
        for round_indices in _iter_round_blocks(match)
    )


class GreedyAdversary:
    """Plays the extreme point of the playable weights that maximises the regret after this round."""

    adaptive = True

    def __init__(self, match: Match) -> None:
        self._game = match.game
        self._weight_sums = np.zeros(match.game.environment_count)
        self._leaders = [match.game.domain.centre] * match.game.environment_count
        self._first_regret: float | None = None

    def respond(self, point: Vector) -> Vector:
        game, candidate_sums = self._game, self._weight_sums + self._game.extreme_weights
        self._leaders = [game.minimiser(w, None, x) for w, x in zip(candidate_sums, self._leaders, strict=True)]
        regrets = game.extreme_weights.dot(game.values(point)) - game.evaluate_losses(
            candidate_sums, np.array(self._leaders)
        )
        best_index = int(regrets.argmax())
        if self._first_regret is None:
            self._first_regret = float(regrets[best_index])
        self._weight_sums = candidate_sums[best_index]
        weights: Vector = game.extreme_weights[best_index]
        return weights

    def bounds(self, comparator: Vector) -> list[Bound]:
        if self._game.curvature[0] < 0 or not self._game.has_exact_oracle:
            return []
        value = min(estimate_one_round_value(self._game), self._first_regret or 0.0)
        return [certified_bounds.evaluate_one_round_lower_bound(value).to_lower_bound()] if value > 0 else []


def select_strongest_adversary(game: Game, rounds: int) -> str:
    """Return the name of the adversary with the greatest proved lower bound on `game` at `rounds`."""
    instance = game.instance
    if instance.kind in _THEOREM_ADVERSARIES and game.alpha >= float(instance.alpha):
        return _THEOREM_ADVERSARIES[instance.kind]
    if (parameters := estimate_theorem1_parameters(game)) is None:
        return "greedy"
    g, mu, L = parameters.g, parameters.mu, parameters.L
    lower_bounds_by_name = {
        "greedy": estimate_one_round_value(game),
        "sharp": urn.optimise_urn(Match(game, rounds, np.random.default_rng(0)), "sharp").bound,
    }
    if g and certified_bounds.is_long_horizon(mu, L, rounds):
        potential_bound = certified_bounds.evaluate_potential_bound(g, mu, L, rounds)
        lower_bounds_by_name["theorem1"] = float(potential_bound.lower) if potential_bound else 0.0
    return max(lower_bounds_by_name, key=lower_bounds_by_name.__getitem__)


_THEOREM_ADVERSARIES = {"theorem2": "theorem2", "graph": "theorem3", "theorem4": "theorem4"}
ADVERSARIES: dict[str, Callable[[Match], Adversary]] = {
    "strongest": lambda match: ADVERSARIES[select_strongest_adversary(match.game, match.rounds)](match),
    "sharp": urn.SharpAdversary,
    "theorem1": lower_bounds.build_theorem1_adversary,
    "urn": urn.PolyaUrnAdversary,
    "theorem2": lower_bounds.Theorem2Adversary,
    "theorem3": lower_bounds.Theorem3Adversary,
    "theorem4": lower_bounds.Theorem4Adversary,
    "greedy": GreedyAdversary,
    "iid": build_iid_adversary,
    "drift": build_drift_adversary,
}
