"""Estimate Theorem 1's parameters in floats, for the learners and adversaries that are tuned by them."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from dgproofs.games.minimax import solve_minimax
from dgproofs.games.oracles.base import Game, SmoothGame
from dgproofs.numerics.domains import MEMBERSHIP_TOLERANCE, Ball, Vector


@dataclass(frozen=True, eq=False)
class Theorem1Parameters:
    """σmin, σmax, g, and the point `centre` at which the largest gradient norm of the environments attains g."""

    mu: float
    L: float
    g: float
    centre: Vector


@lru_cache(maxsize=1)
def estimate_theorem1_parameters(game: Game) -> Theorem1Parameters | None:
    """Return None unless the environments are strongly convex and B is shown to contain every mixture's minimiser."""
    if not isinstance(game, SmoothGame):
        return None
    min_curvatures, max_curvatures = zip(
        *map(game.compute_curvature_bounds, np.eye(game.environment_count)), strict=True
    )
    if min(min_curvatures) <= 0:
        return None
    centre, g = minimise_max_gradient_norm(game)
    required_radius = float(np.linalg.norm(centre)) + g / min(min_curvatures)
    if isinstance(game.domain, Ball) and required_radius > game.domain.radius * (1 + MEMBERSHIP_TOLERANCE):
        return None
    return Theorem1Parameters(min(min_curvatures), max(max_curvatures), g, centre)


def minimise_max_gradient_norm(game: SmoothGame) -> tuple[Vector, float]:
    """Return a point that locally minimises the environments' largest gradient norm, and that norm."""
    centre = game.minimiser(np.full(game.environment_count, 1 / game.environment_count))
    g = _compute_max_gradient_norm(game, centre)
    for _ in range(20):  # the Gauss-Newton method, whose first step is exact for quadratics
        step = minimise_max_norm(game.evaluate_hessians(centre), game.gradients(centre))
        trials = (centre + step / 2**halvings for halvings in range(8))
        trial = next((x for x in trials if _compute_max_gradient_norm(game, x) < g * (1 - 1e-12)), None)
        if trial is None:
            break
        centre, g = trial, _compute_max_gradient_norm(game, trial)
    return centre, g


def estimate_one_round_value(game: Game) -> float:
    """Estimate V₁, the minimum over β of the largest f_e(β) − min f_e, from above."""
    units = np.eye(game.environment_count)
    minima = np.array([game.values(game.minimiser(unit))[e] for e, unit in enumerate(units)])
    point = solve_minimax(game.minimiser, lambda x: game.values(x) - minima, game.environment_count)
    return max(0.0, float((game.values(point) - minima).max()))


def _compute_max_gradient_norm(game: Game, point: Vector) -> float:
    return float(np.linalg.norm(game.gradients(point), axis=1).max())


def minimise_max_norm(matrices: Vector, shifts: Vector) -> Vector:
    """Return the x that minimises the largest ‖`matrices`[e]·x + `shifts`[e]‖."""

    def solve_weighted_least_squares(weights: Vector) -> Vector:
        roots = np.sqrt(weights)[:, None]
        stacked = (roots[:, None] * matrices).reshape(-1, shifts.shape[1])
        return np.asarray(np.linalg.lstsq(stacked, -(roots * shifts).ravel())[0], dtype=float)

    return solve_minimax(
        solve_weighted_least_squares, lambda x: ((matrices @ x + shifts) ** 2).sum(axis=1), len(shifts)
    )
