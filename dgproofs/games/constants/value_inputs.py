"""Compute, in exact arithmetic, the quantities of a quadratic game that only the bounds on its value need."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np
from flint import fmpq, fmpq_mat

from dgproofs.algebra.rationals import build_matrix, convert_to_fmpq
from dgproofs.games.constants.generalized_eigenvalues import certify_threshold
from dgproofs.games.constants.saddle_points import find_saddle_point, round_weights
from dgproofs.games.urn_parameters import compute_whitening_basis, maximise_gradient_variance, maximise_urn_factor
from dgproofs.kernel.errors import Rejected
from dgproofs.kernel.games.constants import GameStatement, check_threshold
from dgproofs.kernel.games.quadratics import ExactQuadratic, combine_quadratics, compute_dot_product
from dgproofs.numerics.domains import Vector
from dgproofs.numerics.multiprecision import convert_to_float_matrix, round_enclosure


@dataclass(frozen=True)
class RescaledGame:
    """The game in the coordinates z of β = basis·z, which has the same regrets, with checked curvature bounds."""

    environments: tuple[ExactQuadratic, ...]
    mu: fmpq
    L: fmpq


def bracket_one_round_value(game: GameStatement, mu: fmpq, digits: int) -> tuple[fmpq, fmpq]:
    """Bracket V₁ by a saddle point that the kernel checks. The minima are exact, or rounded in the safe direction."""
    exact_minima = (f.evaluate_value(f.hessian.solve(-f.linear)) for f in game.environments)
    minima = [round_enclosure(minimum, minimum, 2 * digits + 40) for minimum in exact_minima]
    excesses = [
        replace(f, constant=f.constant - upper) for f, (_, upper) in zip(game.environments, minima, strict=True)
    ]
    bounds, _ = find_saddle_point(excesses, game.domain, digits, mu / 2, "the one-round value")
    return max(bounds.lower, fmpq(0)), bounds.upper + max(upper - lower for lower, upper in minima)


def whiten_game(game: GameStatement) -> RescaledGame | None:
    """Return `game` in coordinates where its mean Hessian is about the identity, or None if floats fail."""
    with suppress(ArithmeticError, ValueError, Rejected), np.errstate(all="raise", under="ignore"):
        basis = build_matrix(compute_whitening_basis(_stack_hessians(game.environments)).tolist())
        transposed = basis.transpose()
        environments = tuple(
            ExactQuadratic(transposed * f.hessian * basis, transposed * f.linear, f.constant) for f in game.environments
        )
        statement = GameStatement(environments, "space")
        (mu, _), (_, L) = (
            check_threshold(pencils, certify_threshold(pencils, sign, 6, "curvature"), "curvature", sign)
            for pencils, sign in ((statement.build_sigma_min_pencils(), 1), (statement.build_sigma_max_pencils(), -1))
        )
        if mu > 0:  # so the basis is invertible
            return RescaledGame(environments, mu, L)
    return None


def bound_squared_gradient_norm(game: RescaledGame) -> fmpq:
    """Return an upper bound on g² of `game`, on the whole space."""
    squared_norms = [f.build_squared_gradient_norm() for f in game.environments]
    return find_saddle_point(squared_norms, "space", 3, game.mu**2 / 2, "g")[0].upper


def certify_urn_parameters(game: RescaledGame, rounds: int) -> tuple[fmpq, fmpq]:
    """Return G² = Σπ_e‖∇f_e(m_π)‖², exactly for weights π that are optimised in floats, and an s > κ."""
    environments, kappa = game.environments, game.L / game.mu
    weights, ratio = [fmpq(1, len(environments))] * len(environments), fmpq(2)
    with suppress(ArithmeticError, ValueError), np.errstate(all="raise", under="ignore"):  # any π and s are valid
        gradients = np.array(
            [convert_to_float_matrix(v)[:, 0] for v in _evaluate_leader_gradients(environments, weights)]
        )
        hessians = _stack_hessians(environments)
        float_weights, _ = maximise_gradient_variance(hessians, gradients)
        weights = round_weights(float_weights.round(6))
        float_kappa = float(min(kappa, fmpq(10**100)))
        ratio = convert_to_fmpq(maximise_urn_factor(float_kappa, rounds)[0] / float_kappa)
    pairs = zip(weights, _evaluate_leader_gradients(environments, weights), strict=True)
    return sum((weight * compute_dot_product(v, v) for weight, v in pairs), fmpq(0)), ratio * kappa


def _evaluate_leader_gradients(environments: Sequence[ExactQuadratic], weights: Sequence[fmpq]) -> list[fmpq_mat]:
    mixture = combine_quadratics(weights, environments)
    leader = mixture.hessian.solve(-mixture.linear)
    return [f.evaluate_gradient(leader) for f in environments]


def _stack_hessians(environments: Sequence[ExactQuadratic]) -> Vector:
    return np.array([convert_to_float_matrix(f.hessian) for f in environments])
