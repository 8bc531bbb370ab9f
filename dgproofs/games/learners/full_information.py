"""Full-information learners, which use the environments' oracles: ERM, FTPL, Group DRO and minimax."""

import math

import numpy as np

from dgproofs.games import certified_bounds, isotropic
from dgproofs.games.minimax import solve_minimax
from dgproofs.games.oracles.base import Loss
from dgproofs.games.oracles.quadratic import QuadraticGame
from dgproofs.games.protocol import Bound, ClaimBound, LearnerFactory, Match, get_block_round_count
from dgproofs.games.theorem1_parameters import estimate_theorem1_parameters, minimise_max_norm
from dgproofs.kernel.errors import BadInput
from dgproofs.numerics.domains import Space, Vector

LOCAL_ORACLE_NOTE = "the oracle is local: on this game it may miss the minimum"


class FollowTheLeader:
    """ERM: the minimiser of the losses so far. It starts where g is attained, or else at the centre of B."""

    def __init__(self, match: Match) -> None:
        self._game, self._rounds = match.game, match.rounds
        self._parameters = estimate_theorem1_parameters(match.game)
        self._leader = self._parameters.centre if self._parameters else match.game.domain.centre
        self._weight_sums = np.zeros(match.game.environment_count)
        self._buffered_rounds: list[tuple[Vector, Vector]] = []
        self._block_round_count, self._accumulated_round_count, self._regret_bound = (
            get_block_round_count(match.game),
            0,
            0.0,
        )
        self.notes = () if match.game.has_exact_oracle else (LOCAL_ORACLE_NOTE,)

    def play(self) -> Vector:
        return self._leader

    def update(self, loss: Loss) -> None:
        if len(self._buffered_rounds) == self._block_round_count:
            self._accumulate_bound()
        self._buffered_rounds.append((loss.weights, self._leader))
        self._weight_sums += loss.weights
        self._leader = self._game.minimiser(self._weight_sums, None, self._leader)

    def _accumulate_bound(self) -> None:
        """Add the buffered rounds to the regret bound. Evaluating a block costs little more than one round."""
        if (mu := self._game.curvature[0]) > 0:
            gradients = self._game.evaluate_loss_gradients(*map(np.array, zip(*self._buffered_rounds, strict=True)))
            self._regret_bound += certified_bounds.evaluate_erm_summands(
                gradients, self._accumulated_round_count + 1, mu
            )
        self._accumulated_round_count += len(self._buffered_rounds)
        self._buffered_rounds.clear()

    def bounds(self, comparator: Vector) -> list[Bound]:
        if self._game.curvature[0] <= 0:
            return []
        self._accumulate_bound()
        name, parameters = "ERM, Σ‖∇f_t‖²/(2tσmin)", self._parameters
        run_bound = ClaimBound(name, self._regret_bound, "proved", certified_bounds.ERM_REGRET_CLAIM)
        if parameters and self._game.alpha == 0:
            return [
                run_bound,
                certified_bounds.evaluate_erm_value_bound(
                    parameters.g, parameters.mu, parameters.L, self._rounds
                ).to_upper_bound(),
            ]
        if isinstance(self._game.domain, Space):
            return [run_bound]
        # The bundled claim is about leaders that B does not constrain.
        return [Bound(name, self._regret_bound, "cited", "Rosenfeld, Ravikumar and Risteski, section 4.1")]


class FollowThePerturbedLeader:
    """FTPL on the bounded domain: the minimiser of the losses so far, minus a fresh random linear term."""

    def __init__(self, match: Match) -> None:
        self._game, self._rounds, self._rng = match.game.restrict_to_bounded_domain(), match.rounds, match.rng
        self._noise_scale = match.game.gradient_bound * math.sqrt(125 * match.game.dimension * match.rounds)
        self._weight_sums = np.zeros(match.game.environment_count)
        self.notes = () if match.game.has_exact_oracle else (LOCAL_ORACLE_NOTE,)

    def play(self) -> Vector:
        return self._game.minimiser(self._weight_sums, self._rng.exponential(self._noise_scale, self._game.dimension))

    def update(self, loss: Loss) -> None:
        self._weight_sums += loss.weights

    def bounds(self, comparator: Vector) -> list[Bound]:
        game = self._game
        if not game.has_exact_oracle:
            return []
        value = (
            22.4 * game.dimension**1.5 * game.bounded_domain.diameter * game.gradient_bound * math.sqrt(self._rounds)
        )
        return [Bound("FTPL, 22.4·d^1.5·DG√T", value, "cited", "Suggala and Netrapalli, 2020", "upper", True)]


class GroupDro:
    """The solution of the one-shot game, min over β of the largest environment's risk, in every round."""

    def __init__(self, match: Match) -> None:
        self._point = solve_minimax(match.game.minimiser, match.game.values, match.game.environment_count)

    def play(self) -> Vector:
        return self._point

    def update(self, loss: Loss) -> None:
        """Ignore `loss`, since the play is constant."""


class Minimax:
    """The optimal player when every Hessian is σI: β_t = c + a_t·Σ(m_s − c) over the past minimisers m_s.

    c is the centre of the smallest ball that contains every playable minimiser.
    """

    def __init__(self, match: Match) -> None:
        game = match.game
        sigma = isotropic.find_common_curvature(game.environments) if isinstance(game, QuadraticGame) else None
        if sigma is None:
            raise BadInput("the minimax learner needs quadratic environments whose Hessians all equal σI")
        minimisers = -game.gradients(np.zeros(game.dimension)) / float(sigma)
        extreme_minimisers = game.extreme_weights @ minimisers
        if not game.domain.contains_points(extreme_minimisers).all():
            raise BadInput("the minimax learner needs a B that contains every playable loss's minimiser")
        self._centre = minimise_max_norm(
            np.array([np.eye(game.dimension)] * game.environment_count), -extreme_minimisers
        )
        self._offsets, self._offset_sum = minimisers - self._centre, np.zeros(game.dimension)
        shrinkage_sum = 0.0
        for self._shrinkage in isotropic.iter_shrinkage_factors(match.rounds, 1.0):
            shrinkage_sum += self._shrinkage
        self._game_value = game.compute_max_gradient_norm(self._centre) ** 2 / (2 * float(sigma)) * shrinkage_sum

    def play(self) -> Vector:
        point: Vector = self._centre + self._shrinkage * self._offset_sum
        return point

    def update(self, loss: Loss) -> None:
        self._offset_sum += loss.weights.dot(self._offsets)
        self._shrinkage *= 2 / (1 + math.sqrt(1 + 4 * self._shrinkage))  # a_t from a_{t−1} = a_t + a_t²

    def bounds(self, comparator: Vector) -> list[Bound]:
        return [Bound("the game's value V_T", self._game_value, "cited", isotropic.SOURCE)]


LEARNER_FACTORIES: dict[str, LearnerFactory] = {
    "ftl": FollowTheLeader,
    "ftpl": FollowThePerturbedLeader,
    "group-dro": GroupDro,
    "minimax": Minimax,
}
