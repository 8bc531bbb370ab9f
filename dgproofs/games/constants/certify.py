"""Assemble the certificate of a game's constants."""

from fractions import Fraction
from typing import Any

from flint import fmpq

from dgproofs.algebra.psd_factorization import compute_exact_ldl, compute_rounded_cholesky
from dgproofs.algebra.rationals import (
    bound_sqrt,
    convert_to_fmpq,
)
from dgproofs.games.constants.generalized_eigenvalues import certify_threshold
from dgproofs.games.constants.saddle_points import find_saddle_point
from dgproofs.games.constants.statement import build_constants_statement
from dgproofs.games.instances import Instance, LogisticInstance, QuadraticInstance, Theorem2Instance
from dgproofs.kernel.errors import BadInput
from dgproofs.kernel.games.constants import KIND, GameStatement, read_game_statement
from dgproofs.kernel.json_reader import Document, create_document, parse_rational
from dgproofs.numerics.multiprecision import GUARD_DIGITS, round_directed, serialize_enclosure


def build_constants_certificate(instance: Instance, digits: int, alpha: Fraction | None = None) -> Document:
    """Return an unchecked certificate. Its extrapolated game is at `alpha`, if that keeps the losses convex.

    Without an α here or in `instance`, the game is at half the critical α, or at 1 if that is infinite.
    """
    if isinstance(instance, LogisticInstance):
        from dgproofs.games.constants.certify_logistic import build_logistic_certificate  # imports SciPy

        return build_logistic_certificate(instance, digits, alpha)
    statement = build_constants_statement(instance)
    if isinstance(instance, Theorem2Instance):
        return create_document(KIND, statement=statement)
    game = read_game_statement(statement)
    _require_definite_hessians(game, instance)
    sigma_min_entry = certify_threshold(game.build_sigma_min_pencils(), 1, digits, "sigma_min")
    sigma_max_entry = certify_threshold(game.build_sigma_max_pencils(), -1, digits, "sigma_max")
    mu, L = _read_endpoints(sigma_min_entry), _read_endpoints(sigma_max_entry)
    has_equal_hessians = all(f.hessian == game.environments[0].hessian for f in game.environments)
    critical_entry = (
        None
        if has_equal_hessians
        else certify_threshold(game.build_critical_alpha_pencils(), 1, digits, "the critical α")
    )
    critical_alpha = _read_endpoints(critical_entry)[0] if critical_entry else None

    squared_norms = [f.build_squared_gradient_norm() for f in game.environments]
    g_saddle, witness = find_saddle_point(squared_norms, game.domain, digits, mu[0] ** 2, "g")
    g_squared = max(g_saddle.lower, fmpq(0)), g_saddle.upper
    g = (
        bound_sqrt(g_squared[0], digits + GUARD_DIGITS, up=False),
        bound_sqrt(g_squared[1], digits + GUARD_DIGITS, up=True),
    )
    constant = g_squared[0] * mu[0] / (16 * L[1] ** 2), g_squared[1] * mu[1] / (16 * L[0] ** 2)

    extrapolation_alpha = convert_to_fmpq(instance.alpha if alpha is None else alpha)
    if alpha is None and extrapolation_alpha == 0:
        extrapolation_alpha = (
            fmpq(1) if critical_alpha is None else round_directed(critical_alpha / 2, 2 - GUARD_DIGITS, up=False)
        )
    alphas = (
        [fmpq(0), extrapolation_alpha]
        if extrapolation_alpha > 0 and (critical_alpha is None or extrapolation_alpha <= critical_alpha)
        else [fmpq(0)]
    )
    return create_document(
        KIND,
        statement=statement,
        sigma_min=sigma_min_entry,
        sigma_max=sigma_max_entry,
        g={**serialize_enclosure(g, digits), "saddle": witness},
        theorem1_constant=serialize_enclosure(constant, digits),
        critical_alpha=critical_entry,
        one_shot=[_certify_one_shot_game(game, game_alpha, critical_alpha, mu[0], digits) for game_alpha in alphas],
    )


def _certify_one_shot_game(
    game: GameStatement, alpha: fmpq, critical_alpha: fmpq | None, mu: fmpq, digits: int
) -> dict[str, Any]:
    """Certify the one-shot game at `alpha`.

    An extreme loss's Hessian is affine in α and PSD at `critical_alpha`, so its curvature is at least
    σmin·(1 − α/`critical_alpha`).
    """
    curvature_fraction = 1 if critical_alpha is None else 1 - alpha / critical_alpha
    curvature = round_directed(mu * (curvature_fraction or 1) / 2, 0, up=False)
    bounds, witness = find_saddle_point(
        game.build_extreme_losses(alpha), game.domain, digits, curvature, "a one-shot game", curvature_fraction == 0
    )
    return {**serialize_enclosure((bounds.lower, bounds.upper), digits), "alpha": str(alpha), "saddle": witness}


def _require_definite_hessians(game: GameStatement, instance: Instance) -> None:
    for e, f in enumerate(game.environments):
        factors = compute_rounded_cholesky(f.hessian) or compute_exact_ldl(f.hessian)
        if factors is None or len(factors["weights"]) < game.dimension:
            name = (isinstance(instance, QuadraticInstance) and instance.environments[e].name) or e + 1
            if factors is None:
                raise BadInput(f"environment {name!r} is not convex: its Hessian has a negative eigenvalue")
            raise BadInput(f"environment {name!r} has a singular Hessian, so σmin = 0; for a CSV, set --ridge above 0")


def _read_endpoints(entry: dict[str, Any]) -> tuple[fmpq, fmpq]:
    return parse_rational(entry["lower"]), parse_rational(entry["upper"])
