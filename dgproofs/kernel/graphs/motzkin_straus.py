"""Check Theorem 3's game on a graph: two strongly convex environments that extrapolate to βᵀ(I + A)β."""

from dataclasses import dataclass
from fractions import Fraction
from typing import Any

from dgproofs.kernel.errors import require_true
from dgproofs.kernel.json_reader import parse_rational, require_list, require_table


@dataclass(frozen=True)
class CheckedGame:
    """Environment e is βᵀ(identity[e]·I + adjacency[e]·A)β, and its Hessian is at least sigma[e]·I."""

    alpha: Fraction
    identity: tuple[Fraction, ...]
    adjacency: tuple[Fraction, ...]
    sigma: tuple[Fraction, ...]

    def to_json(self) -> dict[str, Any]:
        pairs = {"identity": self.identity, "adjacency": self.adjacency, "sigma": self.sigma}
        return {"alpha": str(self.alpha), **{key: list(map(str, pair)) for key, pair in pairs.items()}}

    def describe(self) -> str:
        return f"its game at α = {self.alpha} is strongly convex and extrapolates to βᵀ(I+A)β"


def check_game(value: object, max_degree: int) -> CheckedGame:
    """Check (1 + α)f₁ − αf₂ = βᵀ(I + A)β, and each sigma.

    The Hessian 2(aI + bA) less σI is diagonally dominant, so PSD, if σ ≤ 2(a − |b|·max_degree).
    """
    table = require_table(value, "the game", ("alpha", "identity", "adjacency", "sigma"))
    alpha = _read_fraction(table["alpha"])
    identity, adjacency, sigma = (
        tuple(map(_read_fraction, require_list(table[key], key, 2))) for key in ("identity", "adjacency", "sigma")
    )
    require_true(alpha > 0, f"game: alpha is {alpha}; expected alpha > 0")
    for first, second in (identity, adjacency):
        require_true(
            (1 + alpha) * first - alpha * second == 1,
            f"game: {first} and {second} do not extrapolate to the coefficient 1 at alpha = {alpha}",
        )
    for a, b, modulus in zip(identity, adjacency, sigma, strict=True):
        max_modulus = 2 * (a - abs(b) * max_degree)
        require_true(
            0 < modulus <= max_modulus, f"game: strong convexity is {modulus}; expected a value in (0, {max_modulus}]"
        )
    return CheckedGame(alpha, identity, adjacency, sigma)


def _read_fraction(value: object) -> Fraction:
    number = parse_rational(value)
    require_true(
        number.height_bits() <= 4096, f"game: a number has {number.height_bits()} bits; the limit is 4,096 bits"
    )
    return Fraction(int(number.p), int(number.q))
