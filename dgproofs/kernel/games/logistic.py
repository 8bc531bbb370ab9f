"""Check the constants of a game whose risks are f_e(β) = mean of log(1 + exp(−z·β)) + ridge·‖β‖²/2.

Each row z is an example times its label. The loss has a second derivative in (0, 1/4], so with M_e the mean of z·zᵀ,
ridge·I ⪯ ∇²f_e ⪯ ridge·I + M_e/4. The upper bound is attained at 0, and the lower one approached along almost every
ray. Transcendental values are enclosed by Arb.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from flint import arb, arb_mat, ctx, fmpq, fmpq_mat

from dgproofs.kernel.errors import BadInput, require_true
from dgproofs.kernel.games.constants import (
    CONSTANT_KEYS,
    MAX_DIMENSION,
    Enclosure,
    GameConstants,
    OneShotGame,
    Pencil,
    build_enclosure,
    check_threshold,
    contains_minimisers,
    convert_to_fraction,
    read_endpoints,
    require_enclosure,
)
from dgproofs.kernel.games.quadratics import (
    Domain,
    SaddleBounds,
    build_identity_matrix,
    compute_dot_product,
    is_on_simplex,
    read_vector,
)
from dgproofs.kernel.json_reader import Document, parse_rational, require_index, require_list, require_table
from dgproofs.kernel.psd import require_psd

PRECISION_BITS = 192
MAX_EXPONENT = 2**14


def get_endpoints(ball: arb) -> tuple[fmpq, fmpq]:
    """Return rationals that enclose `ball`. A magnitude below 2^−1000 is rounded outward."""
    require_true(ball.is_finite() and abs(ball) < arb(2) ** MAX_EXPONENT, "a logistic value is too large to enclose")
    unit = 2**1000
    with ctx.workprec(PRECISION_BITS):
        lower, upper = (ball * unit).lower(), (ball * unit).upper()
        return fmpq(lower.floor().lower().unique_fmpz(), unit), fmpq(upper.ceil().upper().unique_fmpz(), unit)


@dataclass(frozen=True)
class LogisticStatement:
    """Its methods compute with Arb at the current precision."""

    environments: tuple[fmpq_mat, ...]
    ridge: fmpq
    domain: Domain

    @property
    def dimension(self) -> int:
        return int(self.environments[0].ncols())

    @cached_property
    def curvature_ranges(self) -> list[fmpq_mat]:
        """M_e/4 for each environment."""
        return [rows.transpose() * rows / (4 * rows.nrows()) for rows in self.environments]

    def build_sigma_max_pencils(self) -> list[Pencil]:
        identity = build_identity_matrix(self.dimension)
        return [(-matrix - identity * self.ridge, identity) for matrix in self.curvature_ranges]

    def build_convexity_pencils(self) -> list[Pencil]:
        """Return ridge·I − t·Σ_{j≠e} M_j/4, which is below the Hessian of (1 + Et)·f_e − t·Σf everywhere."""
        first, *others = self.curvature_ranges
        total, ridge_matrix = sum(others, first), build_identity_matrix(self.dimension) * self.ridge
        return [(ridge_matrix, total - matrix) for matrix in self.curvature_ranges]

    def evaluate_risk(self, e: int, point: fmpq_mat) -> tuple[arb, arb_mat]:
        """Enclose the value and the gradient of environment `e` at `point`."""
        rows = self.environments[e]
        margins = [arb(margin) for margin in (rows * point).entries()]
        value = sum((-margin).exp().log1p() for margin in margins) / len(margins)
        slopes = arb_mat(len(margins), 1, [1 / (1 + margin.exp()) for margin in margins])
        gradient = arb_mat(point * self.ridge) - arb_mat(rows.transpose()) * slopes / len(margins)
        return value + self.ridge * compute_dot_product(point, point) / 2, gradient

    def evaluate_curvature(self, e: int, point: fmpq_mat, direction: fmpq_mat) -> arb:
        """Enclose the second derivative of environment `e` at `point` along `direction`."""
        rows = self.environments[e]
        pairs = zip((rows * point).entries(), (rows * direction).entries(), strict=True)
        total = sum(arb(slope * slope) / (2 + 2 * arb(margin).cosh()) for margin, slope in pairs)
        return total / rows.nrows() + self.ridge * compute_dot_product(direction, direction)


def read_logistic_statement(value: object) -> LogisticStatement:
    table = require_table(value, "the statement", ("loss", "environments", "ridge", "radius"))
    samples = [require_list(rows, "an environment") for rows in require_list(table["environments"], "environments")]
    dimension = len(require_list(samples[0][0], "a row")) if samples and all(samples) else 0
    if not 1 <= dimension <= MAX_DIMENSION:
        raise BadInput(f"a game needs rows in each environment, and a dimension from 1 to {MAX_DIMENSION}")
    environments = tuple(fmpq_mat([read_vector(row, "a row", dimension).entries() for row in rows]) for rows in samples)
    ridge, radius = parse_rational(table["ridge"]), None if table["radius"] is None else parse_rational(table["radius"])
    require_true(ridge > 0 and (radius is None or radius > 0), "the ridge and the radius must be positive")
    return LogisticStatement(environments, ridge, "space" if radius is None else radius)


def check_logistic_constants(document: Document) -> GameConstants:
    """Return the constants that `document` establishes for the game that it states."""
    keys = ("format", "version", "kind", "statement", *CONSTANT_KEYS[1:], "one_round", "one_shot")
    require_table(document, "the certificate", keys)
    game = read_logistic_statement(document["statement"])
    mu, L = game.ridge, check_threshold(game.build_sigma_max_pencils(), document["sigma_max"], "sigma_max", -1)
    require_true(L[0] > 0, "sigma_max is not shown to be positive")
    with ctx.workprec(PRECISION_BITS):
        one_round, table = read_endpoints(document["one_round"], "one_round", "minimisers", "saddle")
        require_enclosure(one_round, bound_one_round_value(game, table["minimisers"], table["saddle"]), "one_round")

        # By strong convexity ‖∇f_e‖² ≥ 2·ridge·(f_e − min f_e), so g² ≥ 2·ridge times the one-round value.
        g, table = read_endpoints(document["g"], "g", "point")
        point = _read_point(game, table["point"])
        g_squared = 2 * mu * max(one_round[0], fmpq(0)), bound_squared_gradient_norm(game, point)
        require_true(g[0] >= 0, "g: the lower bound is negative")
        require_enclosure((g[0] ** 2, g[1] ** 2), g_squared, "g²")
        constant, _ = read_endpoints(document["theorem1_constant"], "theorem1_constant")
        derived_bounds = g_squared[0] * mu / (16 * L[1] ** 2), g_squared[1] * mu / (16 * L[0] ** 2)
        require_enclosure(constant, derived_bounds, "theorem1_constant")

        convex_alpha, critical_alpha = _check_critical_alpha(game, document["critical_alpha"])
        one_shot = []
        for entry in require_list(document["one_shot"], "one_shot"):
            endpoints, table = read_endpoints(entry, "a one-shot game", "alpha", "saddle")
            saddle = bound_one_shot_value(game, alpha := parse_rational(table["alpha"]), convex_alpha, table["saddle"])
            require_enclosure(endpoints, (saddle.lower, saddle.upper), "a one-shot game's value")
            one_shot.append(OneShotGame(convert_to_fraction(alpha), build_enclosure(endpoints), saddle))
    return GameConstants(
        statement=game,
        sigma_min=build_enclosure([mu, mu]),
        sigma_max=build_enclosure(L),
        g=build_enclosure(g),
        theorem1_constant=build_enclosure(constant),
        critical_alpha=critical_alpha,
        g_squared=build_enclosure(g_squared),
        theorem1_applies=contains_minimisers(game.domain, point, g[1], mu),
        one_shot=tuple(one_shot),
        one_round_value=build_enclosure(one_round),
    )


def bound_squared_gradient_norm(game: LogisticStatement, point: fmpq_mat) -> fmpq:
    """Return an upper bound on the largest ‖∇f_e‖² at `point`."""
    gradients = (game.evaluate_risk(e, point)[1] for e in range(len(game.environments)))
    return max(get_endpoints(compute_squared_norm(gradient))[1] for gradient in gradients)


def bound_one_round_value(game: LogisticStatement, minimisers: object, witness: object) -> tuple[fmpq, fmpq]:
    """Bracket min over B of max over e of f_e − min f_e. At any point, f_e − ‖∇f_e‖²/(2·ridge) ≤ min f_e ≤ f_e."""
    minima = []
    for e, entry in enumerate(require_list(minimisers, "minimisers", len(game.environments))):
        value, gradient = game.evaluate_risk(e, read_vector(entry, "a minimiser", game.dimension))
        minima.append(value.union(value - compute_squared_norm(gradient) / (2 * game.ridge)))
    saddle = _check_saddle_point(game, fmpq(0), game.ridge, minima, witness)
    return saddle.lower, saddle.upper


def bound_one_shot_value(
    game: LogisticStatement, alpha: fmpq, convex_alpha: fmpq | None, witness: object
) -> SaddleBounds:
    """Bracket the one-shot game. An extreme loss has a curvature of at least ridge·(1 − `alpha`/`convex_alpha`)."""
    require_true(
        alpha >= 0 and (convex_alpha is None or alpha < convex_alpha),
        "a one-shot game's α must be at least 0, and below the lower bound of the critical α",
    )
    curvature = game.ridge if convex_alpha is None else game.ridge * (1 - alpha / convex_alpha)
    return _check_saddle_point(game, alpha, curvature, [arb(0)] * len(game.environments), witness)


def bound_critical_alpha(game: LogisticStatement, witness: object) -> fmpq | None:
    """Return an α past which the extreme loss of the `witness` has a negative second derivative, or None."""
    table = require_table(witness, "critical_alpha's witness", ("environment", "point", "vector"))
    e = require_index(table["environment"], len(game.environments), "critical_alpha's environment")
    point, direction = _read_point(game, table["point"]), read_vector(table["vector"], "vector", game.dimension)
    curvatures = [game.evaluate_curvature(j, point, direction) for j in range(len(game.environments))]
    decrease = sum(curvatures) - len(curvatures) * curvatures[e]
    return get_endpoints(curvatures[e] / decrease)[1] if decrease > 0 else None


def compute_squared_norm(vector: arb_mat) -> arb:
    return sum((entry * entry for entry in vector.entries()), arb(0))


def _check_critical_alpha(game: LogisticStatement, claim: object) -> tuple[fmpq | None, Enclosure]:
    if claim is None:
        is_equal = all(rows == game.environments[0] for rows in game.environments)
        require_true(is_equal, "the critical α is shown to be infinite only if all the environments are equal")
        return None, Enclosure(None, None)
    table = require_table(claim, "critical_alpha", ("lower", "upper", "psd", "witness"))
    lower, pencils = parse_rational(table["lower"]), game.build_convexity_pencils()
    require_true(lower > 0, "critical_alpha: the lower bound is not positive")
    for (a, b), witness in zip(pencils, require_list(table["psd"], "psd", len(pencils)), strict=True):
        require_psd(a - b * lower, witness)
    if table["upper"] is None:
        require_true(table["witness"] is None, "critical_alpha: a witness needs an upper bound")
        return lower, Enclosure(convert_to_fraction(lower), None)
    upper, derived = parse_rational(table["upper"]), bound_critical_alpha(game, table["witness"])
    require_true(derived is not None and derived <= upper, "critical_alpha: the witness does not show the upper bound")
    return lower, build_enclosure([lower, upper])


def _read_point(game: LogisticStatement, value: object) -> fmpq_mat:
    point = read_vector(value, "point", game.dimension)
    is_inside = isinstance(game.domain, str) or compute_dot_product(point, point) <= game.domain**2
    require_true(is_inside, "a point is outside the ball")
    return point


def _check_saddle_point(
    game: LogisticStatement, alpha: fmpq, curvature: fmpq, offsets: Sequence[arb], witness: object
) -> SaddleBounds:
    """Bracket min over B of max over e of (1 + Eα)·f_e − α·Σf − `offsets`[e], by weak duality as for quadratics."""
    table = require_table(witness, "a saddle point", ("point", "weights", "multiplier"))
    point, multiplier, count = _read_point(game, table["point"]), parse_rational(table["multiplier"]), len(offsets)
    weights = read_vector(table["weights"], "weights", count).entries()
    require_true(is_on_simplex(weights), "saddle point: the weights must be non-negative with sum 1")
    require_true(
        multiplier == 0 if isinstance(game.domain, str) else multiplier >= 0,
        "saddle point: the multiplier must be non-negative on a ball, and otherwise 0",
    )
    risks, gradients = zip(*(game.evaluate_risk(e, point) for e in range(count)), strict=True)
    scale, total = 1 + count * alpha, sum(risks)
    values = [risk * scale - total * alpha - offset for risk, offset in zip(risks, offsets, strict=True)]
    mixture, residual = arb(0), arb_mat(point * multiplier)
    for weight, value, gradient in zip(weights, values, gradients, strict=True):
        mixture, residual = mixture + value * weight, residual + gradient * arb(scale * weight - alpha)
    if not isinstance(game.domain, str):
        mixture += multiplier * (compute_dot_product(point, point) - game.domain**2) / 2
    lower = get_endpoints(mixture - compute_squared_norm(residual) / (2 * (curvature + multiplier)))[0]
    upper = max(get_endpoints(value)[1] for value in values)
    return SaddleBounds(lower, upper, point, weights, 8 * (upper - lower) / (curvature + multiplier))
