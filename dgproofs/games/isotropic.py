"""The known value of the game whose Hessians all equal σI: V_T = g²/(2σ)·Σa_t. It is cited, not proved."""

from collections.abc import Iterator, Sequence
from fractions import Fraction
from typing import Any

from dgproofs.games.instances import Quadratic

SOURCE = "Koolen, Malek and Bartlett, 2014"


def find_common_curvature(environments: Sequence[Quadratic]) -> Fraction | None:
    """Return σ if it is positive and every Hessian of `environments` is σI, and otherwise None."""
    sigma = environments[0].hessian[0][0]
    rows = (enumerate(f.hessian) for f in environments)
    is_isotropic = all(
        entry == sigma * (i == j) for hessian_rows in rows for i, row in hessian_rows for j, entry in enumerate(row)
    )
    return sigma if is_isotropic and sigma > 0 else None


def iter_shrinkage_factors(rounds: int, one: Any) -> Iterator[Any]:
    """Yield a_T = 1/T, then a_{t−1} = a_t + a_t², down to a_1, in the number type of `one`."""
    a = one / rounds
    yield a
    for _ in range(rounds - 1):
        a += a * a
        yield a
