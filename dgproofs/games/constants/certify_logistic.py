"""Assemble the certificate of a logistic game's constants, from points that are optimised in floats."""

from collections.abc import Sequence
from copy import copy
from fractions import Fraction
from typing import Any

import numpy as np
from flint import ctx, fmpq, fmpq_mat
from scipy.optimize import minimize

from dgproofs.algebra.rationals import bound_sqrt, build_column, convert_to_fmpq
from dgproofs.games.constants.generalized_eigenvalues import certify_threshold
from dgproofs.games.constants.saddle_points import round_weights
from dgproofs.games.constants.statement import build_constants_statement
from dgproofs.games.instances import LogisticInstance
from dgproofs.games.minimax import find_worst_case_weights
from dgproofs.games.oracles.logistic import LogisticGame
from dgproofs.games.theorem1_parameters import minimise_max_gradient_norm
from dgproofs.kernel.games import logistic
from dgproofs.kernel.games.constants import KIND
from dgproofs.kernel.json_reader import Document, create_document, parse_rational
from dgproofs.numerics.domains import Ball, Space, Vector
from dgproofs.numerics.multiprecision import GUARD_DIGITS, round_directed, serialize_enclosure


def build_logistic_certificate(instance: LogisticInstance, digits: int, alpha: Fraction | None) -> Document:
    """Return an unchecked certificate. It has the extrapolated game if `alpha` is shown to be below the critical α."""
    statement = build_constants_statement(instance)
    game, oracle = logistic.read_logistic_statement(statement), LogisticGame(instance, 0.0)
    sigma_max = certify_threshold(game.build_sigma_max_pencils(), -1, digits, "sigma_max")
    mu, L = game.ridge, [parse_rational(sigma_max[key]) for key in ("lower", "upper")]
    unconstrained = copy(oracle)
    unconstrained.domain = Space(oracle.dimension)
    minimisers = [unconstrained.minimiser(unit) for unit in oracle.extreme_weights]
    minima = np.array([oracle.values(point)[e] for e, point in enumerate(minimisers)])
    with ctx.workprec(logistic.PRECISION_BITS):
        one_round = {
            "minimisers": [_serialize_vector(build_column(point.tolist())) for point in minimisers],
            "saddle": _find_saddle_point(oracle, 0.0, minima),
        }
        lower, upper = logistic.bound_one_round_value(game, one_round["minimisers"], one_round["saddle"])
        one_round_bounds = serialize_enclosure((lower, upper), digits)
        point = _round_into_domain(oracle, minimise_max_gradient_norm(oracle)[0])
        g_squared = (
            2 * mu * max(parse_rational(one_round_bounds["lower"]), fmpq(0)),
            logistic.bound_squared_gradient_norm(game, point),
        )
        g = [
            bound_sqrt(square, digits + GUARD_DIGITS, up=up)
            for square, up in zip(g_squared, (False, True), strict=True)
        ]
        critical_entry = _bracket_critical_alpha(game, oracle, minimisers, digits)
        convex_alpha = parse_rational(critical_entry["lower"]) if critical_entry else None
        extrapolation_alpha = convert_to_fmpq(instance.alpha if alpha is None else alpha)
        if alpha is None and extrapolation_alpha == 0:
            extrapolation_alpha = (
                round_directed(convex_alpha / 2, 2 - GUARD_DIGITS, up=False) if convex_alpha else fmpq(1)
            )
        is_convex = extrapolation_alpha > 0 and (convex_alpha is None or extrapolation_alpha < convex_alpha)
        one_shot = []
        for game_alpha in [fmpq(0), extrapolation_alpha] if is_convex else [fmpq(0)]:
            saddle = _find_saddle_point(oracle, float(game_alpha), 0 * minima)
            bounds = logistic.bound_one_shot_value(game, game_alpha, convex_alpha, saddle)
            enclosure = serialize_enclosure((bounds.lower, bounds.upper), digits)
            one_shot.append({**enclosure, "alpha": str(game_alpha), "saddle": saddle})
    constant = g_squared[0] * mu / (16 * L[1] ** 2), g_squared[1] * mu / (16 * L[0] ** 2)
    return create_document(
        KIND,
        statement=statement,
        sigma_max=sigma_max,
        g={**serialize_enclosure(g, digits), "point": _serialize_vector(point)},
        theorem1_constant=serialize_enclosure(constant, digits),
        critical_alpha=critical_entry,
        one_round={**one_round_bounds, **one_round},
        one_shot=one_shot,
    )


def _find_saddle_point(oracle: LogisticGame, alpha: float, offsets: Vector) -> dict[str, Any]:
    scale = 1 + oracle.environment_count * alpha

    def evaluate_extreme_losses(point: Vector) -> Vector:
        values = oracle.values(point)
        return np.asarray(scale * values - alpha * values.sum() - offsets)

    weights = find_worst_case_weights(
        lambda w: oracle.minimiser(scale * w - alpha), evaluate_extreme_losses, len(offsets)
    )
    point, multiplier = oracle.minimiser(scale * weights - alpha), 0.0
    if isinstance(oracle.domain, Ball) and point @ point > (1 - 1e-9) * oracle.domain.radius**2:
        multiplier = max(0.0, -float((scale * weights - alpha) @ oracle.gradients(point) @ point / (point @ point)))
    return {
        "point": _serialize_vector(_round_into_domain(oracle, point)),
        "weights": [*map(str, round_weights(weights))],
        "multiplier": str(convert_to_fmpq(multiplier)),
    }


def _bracket_critical_alpha(
    game: logistic.LogisticStatement, oracle: LogisticGame, minimisers: Sequence[Vector], digits: int
) -> dict[str, Any] | None:
    if all(rows == game.environments[0] for rows in game.environments):
        return None
    threshold = certify_threshold(game.build_convexity_pencils(), 1, digits, "the critical α")
    e, point, vector = _find_least_convex_point(oracle, minimisers)
    witness = {
        "environment": e,
        "point": _serialize_vector(_round_into_domain(oracle, point)),
        "vector": _serialize_vector(build_column(vector.tolist())),
    }
    upper = logistic.bound_critical_alpha(game, witness)
    return {
        "lower": threshold["lower"],
        "psd": threshold["psd"],
        "upper": None if upper is None else str(round_directed(upper, digits, up=True)),
        "witness": None if upper is None else witness,
    }


def _find_least_convex_point(oracle: LogisticGame, minimisers: Sequence[Vector]) -> tuple[int, Vector, Vector]:
    """Search locally for the environment, point and direction whose extreme loss is concave at the least α."""

    def find_top_eigenpair(point: Vector) -> tuple[float, int, Vector]:
        hessians = oracle.evaluate_hessians(oracle.domain.project_point(point))
        whitening = np.linalg.inv(np.linalg.cholesky(hessians))
        whitened_totals = whitening @ hessians.sum(axis=0) @ whitening.transpose(0, 2, 1)
        e = int(np.linalg.eigvalsh(whitened_totals)[:, -1].argmax())
        values, vectors = np.linalg.eigh(whitened_totals[e])
        return float(values[-1]), e, whitening[e].T @ vectors[:, -1]

    starts = [scale * point for point in minimisers[:10] for scale in (1, 4, 16, 64)]
    start = max([oracle.domain.centre, *starts], key=lambda point: find_top_eigenpair(point)[0])
    point = minimize(lambda x: -find_top_eigenpair(x)[0], start, method="Nelder-Mead", options={"maxfev": 200}).x
    _, e, vector = find_top_eigenpair(point)
    return e, point, vector


def _round_into_domain(oracle: LogisticGame, point: Vector) -> fmpq_mat:
    if isinstance(oracle.domain, Ball):
        point = Ball(oracle.domain.centre, oracle.domain.radius * (1 - 1e-14)).project_point(point)
    return build_column(point.tolist())


def _serialize_vector(vector: fmpq_mat) -> list[str]:
    return [*map(str, vector.entries())]
