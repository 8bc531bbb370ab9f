"""Build the floating-point oracles of an instance."""

from fractions import Fraction

import numpy as np

from dgproofs.games.instances import (
    GraphInstance,
    Instance,
    LogisticInstance,
    Theorem2Instance,
    Theorem4Instance,
)
from dgproofs.games.oracles.base import Game
from dgproofs.games.oracles.quadratic import QuadraticGame
from dgproofs.games.oracles.quartic import QuarticGame
from dgproofs.kernel.errors import BadInput
from dgproofs.numerics.domains import Space


def build_game(instance: Instance, alpha: Fraction | None = None) -> Game:
    """Build the game with weights of at least −`alpha`; by default, the instance's own α."""
    if alpha is not None and alpha < 0:
        raise BadInput(f"alpha must be at least 0, not {alpha}")
    if (getattr(instance, "radius", None) or 1) < 1e-100:
        raise BadInput("the radius is below 1e-100 and too small for floats; rescale the instance")
    game = _construct_game(instance, float(instance.alpha if alpha is None else alpha))
    min_curvature = min(game.compute_curvature_bounds(unit)[0] for unit in np.eye(game.environment_count))
    if min_curvature < 0:
        raise BadInput(f"an environment is not convex: its Hessian has the negative eigenvalue {min_curvature:g}")
    if 0 < min_curvature < 1e-100:
        raise BadInput(
            f"the least curvature, {min_curvature:g}, is below 1e-100 and too small for floats; rescale the instance"
        )
    if isinstance(game.domain, Space) and min_curvature == 0:
        raise BadInput(
            "an environment's Hessian is singular in floats; set --ridge for a CSV and bring its features to"
            " like scales, or give --radius"
        )
    if isinstance(game.domain, Space) and game.curvature[0] <= 0:
        raise BadInput(
            f"alpha = {game.alpha:g} is not shown to be below the critical α, so a loss may have no minimum;"
            " play needs a bounded B there: give --radius"
        )
    return game


def _construct_game(instance: Instance, alpha: float) -> Game:
    if isinstance(instance, GraphInstance):
        from dgproofs.games.oracles.graph import GraphGame  # imports scipy.sparse

        return GraphGame(instance, alpha)
    if isinstance(instance, Theorem2Instance):
        return QuarticGame(instance, alpha)
    if isinstance(instance, LogisticInstance):
        from dgproofs.games.oracles.logistic import LogisticGame  # imports scipy.special

        return LogisticGame(instance, alpha)
    return QuadraticGame(
        instance, alpha, instance.convert_to_quadratic() if isinstance(instance, Theorem4Instance) else instance
    )
