"""Check certificates of a game's constants. Every matrix that is tested is built here, from the statement."""

from collections.abc import Sequence
from dataclasses import dataclass
from decimal import ROUND_CEILING, ROUND_FLOOR, Context, Decimal
from fractions import Fraction
from typing import Any, Protocol

from flint import fmpq, fmpq_mat

from dgproofs.kernel.errors import BadInput, require_true
from dgproofs.kernel.games.quadratics import (
    Domain,
    ExactQuadratic,
    SaddleBounds,
    abbreviate_rational,
    build_identity_matrix,
    check_saddle_point,
    combine_quadratics,
    compute_dot_product,
    read_vector,
)
from dgproofs.kernel.json_reader import Document, parse_rational, require_index, require_list, require_table
from dgproofs.kernel.psd import require_psd

KIND = "game-constants"
CONSTANT_KEYS = ("sigma_min", "sigma_max", "g", "theorem1_constant", "critical_alpha")
MAX_DIMENSION = 500

Pencil = tuple[fmpq_mat, fmpq_mat]


def convert_to_fraction(value: fmpq) -> Fraction:
    return Fraction(int(value.p), int(value.q))


def round_to_decimal(value: Fraction, digits: int, *, up: bool) -> Decimal:
    """Round `value` up or down to `digits` significant decimal digits."""
    context = Context(prec=digits, rounding=ROUND_CEILING if up else ROUND_FLOOR)
    return context.divide(value.numerator, value.denominator)


def format_exact_number(value: Fraction) -> str:
    """Format `value` exactly: as a decimal if it terminates, and otherwise as p/q."""
    decimal = round_to_decimal(value, value.numerator.bit_length() + value.denominator.bit_length(), up=False)
    return f"{decimal:f}" if decimal == value else str(fmpq(value.numerator, value.denominator))


@dataclass(frozen=True)
class Enclosure:
    """A closed interval. An endpoint of None stands for +∞."""

    lower: Fraction | None
    upper: Fraction | None

    def to_json(self) -> dict[str, Any]:
        endpoints = {"lower": self.lower, "upper": self.upper}
        return {key: None if endpoint is None else format_exact_number(endpoint) for key, endpoint in endpoints.items()}

    def describe(self, digits: int = 6) -> str:
        lower, upper = (
            "∞" if endpoint is None else f"{round_to_decimal(endpoint, digits, up=up):g}"
            for endpoint, up in ((self.lower, False), (self.upper, True))
        )
        return f"= {lower}" if lower == upper else f"in [{lower}, {upper}]"


class AnyGameStatement(Protocol):
    """What the statement of every kind of game has."""

    @property
    def environments(self) -> Sequence[object]: ...
    @property
    def dimension(self) -> int: ...
    @property
    def domain(self) -> Domain: ...


@dataclass(frozen=True)
class GameStatement:
    environments: tuple[ExactQuadratic, ...]
    domain: Domain

    @property
    def dimension(self) -> int:
        return int(self.environments[0].linear.nrows())

    def build_sigma_min_pencils(self) -> list[Pencil]:
        """Return the pencils H_e − t·I, which are PSD up to t = σmin."""
        return [(f.hessian, build_identity_matrix(self.dimension)) for f in self.environments]

    def build_sigma_max_pencils(self) -> list[Pencil]:
        """Return the pencils −H_e − t·I, which are PSD up to t = −σmax."""
        return [(-hessian, identity_matrix) for hessian, identity_matrix in self.build_sigma_min_pencils()]

    def build_critical_alpha_pencils(self) -> list[Pencil]:
        """Return the pencils H_e − t·(ΣH − E·H_e), which are PSD up to the critical α."""
        total = self._sum_environments().hessian
        return [(f.hessian, total - f.hessian * len(self.environments)) for f in self.environments]

    def build_extreme_losses(self, alpha: fmpq) -> list[ExactQuadratic]:
        """Return (1 + Eα)·f_e − α·Σf for each e: the losses whose convex hull is playable."""
        total, weight_scale = self._sum_environments(), 1 + len(self.environments) * alpha
        return [combine_quadratics([weight_scale, -alpha], [f, total]) for f in self.environments]

    def _sum_environments(self) -> ExactQuadratic:
        return combine_quadratics([fmpq(1)] * len(self.environments), self.environments)


@dataclass(frozen=True)
class OneShotGame:
    """min over B of the largest playable loss, for weights of at least −alpha."""

    alpha: Fraction
    value: Enclosure
    saddle: SaddleBounds


@dataclass(frozen=True)
class GameConstants:
    statement: AnyGameStatement
    sigma_min: Enclosure
    sigma_max: Enclosure
    g: Enclosure
    theorem1_constant: Enclosure
    critical_alpha: Enclosure
    g_squared: Enclosure
    theorem1_applies: bool
    """Whether B is shown to contain every mixture's unconstrained minimiser, as Theorem 1 assumes."""
    one_shot: tuple[OneShotGame, ...]
    one_round_value: Enclosure | None = None
    """min over B of max over e of f_e − min f_e, where the certificate shows it."""

    @property
    def enclosures(self) -> dict[str, Enclosure]:
        """The constants, by their keys in the certificate."""
        values = self.sigma_min, self.sigma_max, self.g, self.theorem1_constant, self.critical_alpha
        return dict(zip(CONSTANT_KEYS, values, strict=True))

    def to_json(self) -> dict[str, Any]:
        return {
            "kind": KIND,
            "environments": len(self.statement.environments),
            "dimension": self.statement.dimension,
            **{key: enclosure.to_json() for key, enclosure in self.enclosures.items()},
            "theorem1_applies": self.theorem1_applies,
            "one_shot": [{"alpha": format_exact_number(s.alpha), "value": s.value.to_json()} for s in self.one_shot],
        }

    def describe(self) -> str:
        shape = f"{len(self.statement.environments)} environments in dimension {self.statement.dimension}"
        return f"{shape}: " + ", ".join(f"{key} {enclosure.describe()}" for key, enclosure in self.enclosures.items())


def read_game_statement(value: object) -> GameStatement:
    table = require_table(value, "the statement", ("environments", "domain"))
    entries = require_list(table["environments"], "environments")
    tables = [require_table(entry, "an environment", ("hessian", "linear", "constant")) for entry in entries]
    dimension = len(require_list(tables[0]["linear"], "linear")) if tables else 0
    if not 1 <= dimension <= MAX_DIMENSION:
        raise BadInput(f"a game needs an environment, and a dimension from 1 to {MAX_DIMENSION}, not {dimension}")
    environments: list[ExactQuadratic] = []
    for environment in tables:
        rows = [
            read_vector(row, "a row", dimension).entries()
            for row in require_list(environment["hessian"], "hessian", dimension)
        ]
        hessian = fmpq_mat(rows)
        require_true(hessian == hessian.transpose(), f"the Hessian of environment {len(environments)} is not symmetric")
        linear = read_vector(environment["linear"], "linear", dimension)
        environments.append(ExactQuadratic(hessian, linear, parse_rational(environment["constant"])))
    domain = table["domain"]
    if domain not in ("space", "simplex"):
        domain = parse_rational(
            require_table(domain, 'a domain other than "space" or "simplex"', ("radius",))["radius"]
        )
        require_true(domain > 0, f"the radius is not positive: {abbreviate_rational(domain)}")
    return GameStatement(tuple(environments), domain)


def check_game_constants(document: Document) -> GameConstants:
    """Return the constants that `document` establishes for the game that it states."""
    require_table(document, "the certificate", ("format", "version", "kind", "statement", *CONSTANT_KEYS, "one_shot"))
    require_true(document["kind"] == KIND, f"the certificate's kind is {document['kind']!r:.40}; expected {KIND}")
    game = read_game_statement(document["statement"])
    mu = check_threshold(game.build_sigma_min_pencils(), document["sigma_min"], "sigma_min", 1)
    L = check_threshold(game.build_sigma_max_pencils(), document["sigma_max"], "sigma_max", -1)
    require_true(
        mu[0] > 0 and L[0] > 0,
        f"sigma_min {_format_interval(mu)} and sigma_max {_format_interval(L)} are not shown to be positive",
    )

    g, witness = read_endpoints(document["g"], "g", "saddle")
    g_saddle = check_saddle_point(
        [f.build_squared_gradient_norm() for f in game.environments], game.domain, witness["saddle"]
    )
    g_squared = max(g_saddle.lower, fmpq(0)), g_saddle.upper
    require_true(g[0] >= 0, f"g: the lower bound {abbreviate_rational(g[0])} is negative")
    require_enclosure((g[0] ** 2, g[1] ** 2), g_squared, "g²")

    constant, _ = read_endpoints(document["theorem1_constant"], "theorem1_constant")
    derived_bounds = g_squared[0] * mu[0] / (16 * L[1] ** 2), g_squared[1] * mu[1] / (16 * L[0] ** 2)
    require_enclosure(constant, derived_bounds, "theorem1_constant")

    return GameConstants(
        statement=game,
        sigma_min=build_enclosure(mu),
        sigma_max=build_enclosure(L),
        g=build_enclosure(g),
        theorem1_constant=build_enclosure(constant),
        critical_alpha=_check_critical_alpha(game, document["critical_alpha"]),
        g_squared=build_enclosure(g_squared),
        theorem1_applies=contains_minimisers(game.domain, g_saddle.point, g[1], mu[0]),
        one_shot=tuple(_check_one_shot_game(game, entry) for entry in require_list(document["one_shot"], "one_shot")),
    )


def contains_minimisers(domain: Domain, point: fmpq_mat, g: fmpq, mu: fmpq) -> bool:
    """Every mixture's gradient at `point` is at most `g`, so its minimiser is within `g`/`mu` of `point`."""
    if isinstance(domain, str):
        return domain == "space"
    slack = domain - g / mu
    return bool(slack >= 0 and compute_dot_product(point, point) <= slack * slack)


def check_threshold(pencils: Sequence[Pencil], claim: object, description: str, sign: int) -> Sequence[fmpq]:
    """Check the claimed endpoints of `sign`·t*, where t* is the greatest t at which every A − t·B ⪰ 0.

    t* ≥ t if each has a PSD witness. t* ≤ t if for one of them vᵀBv > 0 and vᵀ(A − t·B)v ≤ 0.
    """
    endpoints, table = read_endpoints(claim, description, "psd", "environment", "vector")
    feasible_bound, limiting_bound = sorted(sign * endpoint for endpoint in endpoints)
    for (a, b), witness in zip(
        pencils, require_list(table["psd"], f"{description}'s witnesses", len(pencils)), strict=True
    ):
        require_psd(a - b * feasible_bound, witness)
    a, b = pencils[require_index(table["environment"], len(pencils), f"{description}'s environment")]
    v = read_vector(table["vector"], f"{description}'s vector", a.nrows())
    require_true(
        compute_dot_product(v, b * v) > 0 and compute_dot_product(v, (a - b * limiting_bound) * v) <= 0,
        f"{description}'s vector does not bound it: expected vᵀBv > 0 ≥ vᵀ(A − t·B)v"
        f" at t = {abbreviate_rational(limiting_bound)}",
    )
    return endpoints


def _check_critical_alpha(game: GameStatement, claim: object) -> Enclosure:
    if claim is not None:
        return build_enclosure(check_threshold(game.build_critical_alpha_pencils(), claim, "critical_alpha", 1))
    has_equal_hessians = all(f.hessian == game.environments[0].hessian for f in game.environments)
    require_true(has_equal_hessians, "the critical α is infinite only if all the Hessians are equal")
    return Enclosure(None, None)


def _check_one_shot_game(game: GameStatement, claim: object) -> OneShotGame:
    endpoints, table = read_endpoints(claim, "a one-shot game", "alpha", "saddle")
    alpha = parse_rational(table["alpha"])
    require_true(alpha >= 0, f"a one-shot game has a negative α: {abbreviate_rational(alpha)}")
    saddle = check_saddle_point(game.build_extreme_losses(alpha), game.domain, table["saddle"])
    require_enclosure(endpoints, (saddle.lower, saddle.upper), "a one-shot game's value")
    return OneShotGame(convert_to_fraction(alpha), build_enclosure(endpoints), saddle)


def read_endpoints(claim: object, description: str, *keys: str) -> tuple[Sequence[fmpq], Document]:
    table = require_table(claim, description, ("lower", "upper", *keys))
    endpoints = parse_rational(table["lower"]), parse_rational(table["upper"])
    require_true(
        endpoints[0] <= endpoints[1],
        f"{description} has its lower bound above its upper bound: {_format_interval(endpoints)}",
    )
    return endpoints, table


def require_enclosure(claimed: Sequence[fmpq], derived: Sequence[fmpq], description: str) -> None:
    require_true(
        claimed[0] <= derived[0] and derived[1] <= claimed[1],
        f"{description} is claimed more tightly than shown: {_format_interval(claimed)} must contain"
        f" {_format_interval(derived)}",
    )


def _format_interval(endpoints: Sequence[fmpq]) -> str:
    return f"[{', '.join(map(abbreviate_rational, endpoints))}]"


def build_enclosure(endpoints: Sequence[fmpq]) -> Enclosure:
    return Enclosure(convert_to_fraction(endpoints[0]), convert_to_fraction(endpoints[1]))
