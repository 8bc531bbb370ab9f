"""Build seeded families of games whose constants are known by construction."""

import math
import random
from fractions import Fraction

from dgproofs.games.instances import (
    LogisticInstance,
    Quadratic,
    QuadraticInstance,
    Row,
    Sample,
    Theorem2Instance,
    Theorem4Instance,
)
from dgproofs.io.numbers import Number, parse_fraction
from dgproofs.kernel.errors import BadInput

MAX_ENTRIES = 2_000_000


def instance_q() -> QuadraticInstance:
    """Build instance Q: (β + 1)²/2 and (β − 1)²/2, so that σmin = σmax = g = 1."""
    one = Fraction(1)
    return QuadraticInstance(
        tuple(Quadratic(((one,),), (sign * one,), one / 2, name) for sign, name in ((1, "minus"), (-1, "plus")))
    )


def quadratic(size: int, seed: int = 0, *, environments: int = 3, kappa: Number = 4) -> QuadraticInstance:
    """Build random environments (β − m)ᵀH(β − m)/2 in dimension `size`, with σmin = 1 and σmax = `kappa` exactly."""
    condition_number = parse_fraction(kappa, "kappa")
    _check_family_size(size, environments, environments * size * size)
    if condition_number < 1:
        raise BadInput(f"kappa is σmax/σmin, so at least 1, not {condition_number}")
    rng = random.Random(seed)
    quadratics = []
    for e in range(environments):
        spectrum = [1 + (condition_number - 1) * Fraction(rng.randint(0, 100), 100) for _ in range(size)]
        spectrum[0], spectrum[-1] = (Fraction(1), condition_number) if e % 2 else (condition_number, Fraction(1))
        hessian = _apply_householder_reflection(
            spectrum, [rng.choice((-1, 1)) * rng.randint(1, 9) for _ in range(size)]
        )
        minimiser = [Fraction(rng.randint(-1000, 1000), 1000) for _ in range(size)]
        linear = tuple(-_compute_dot_product(row, minimiser) for row in hessian)
        quadratics.append(Quadratic(hessian, linear, -_compute_dot_product(linear, minimiser) / 2))
    origin = {"family": "quadratic", "seed": str(seed), "kappa": str(condition_number)}
    return QuadraticInstance(tuple(quadratics), origin=origin)


def logistic(size: int, seed: int = 0, *, environments: int = 3, rows: int = 40) -> LogisticInstance:
    """Build random classification samples, each labelled by its own noisy linear model; the ridge is 1/10."""
    _check_family_size(size, environments, environments * size * rows)
    rng = random.Random(seed)
    samples = []
    for _ in range(environments):
        coefficients = [Fraction(rng.randint(-20, 20), 10) for _ in range(size)]
        points = tuple(tuple(Fraction(rng.randint(-100, 100), 100) for _ in coefficients) for _ in range(rows))
        samples.append(
            Sample(points, tuple(1 if _compute_dot_product(x, coefficients) > rng.gauss(0, 1) else -1 for x in points))
        )
    return LogisticInstance(tuple(samples), Fraction(1, 10), origin={"family": "logistic", "seed": str(seed)})


def theorem2(size: int = 1, seed: int = 0, *, alpha: Number = "1/2") -> Theorem2Instance:
    """Build Theorem 2's game, on the least interval in hundredths that contains its comparator √(1 + 3/α).

    There is one such game for each `alpha`, in dimension 1, so `size` and `seed` are ignored.
    """
    exact_alpha = parse_fraction(alpha, "alpha")
    if exact_alpha <= 0:
        raise BadInput(f"Theorem 2's game needs alpha > 0, not {exact_alpha}")
    hundredths = math.isqrt(math.ceil(10_000 * (1 + 3 / exact_alpha)) - 1) + 1
    return Theorem2Instance(alpha=exact_alpha, radius=Fraction(hundredths, 100), origin={"family": "theorem2"})


def theorem4(size: int = 1, seed: int = 0, *, alpha: Number = "1/2") -> Theorem4Instance:
    """Build Theorem 4's game. There is one for each `alpha`, in dimension 1, so `size` and `seed` are ignored."""
    return Theorem4Instance(alpha=parse_fraction(alpha, "alpha"), origin={"family": "theorem4"})


def _check_family_size(size: int, environment_count: int, entry_count: int) -> None:
    if size < 1 or environment_count < 2:
        raise BadInput(f"a family needs size >= 1 and at least 2 environments, not {size} and {environment_count}")
    if entry_count > MAX_ENTRIES:
        raise BadInput(f"this instance would hold {entry_count:,} numbers; the limit is {MAX_ENTRIES:,}")


def _compute_dot_product(left: Row, right: list[Fraction]) -> Fraction:
    return sum((a * b for a, b in zip(left, right, strict=True)), Fraction(0))


def _apply_householder_reflection(spectrum: list[Fraction], normal: list[int]) -> tuple[Row, ...]:
    """Return R·diag(`spectrum`)·R for the rational reflection R = I − 2vvᵀ/vᵀv, where v is `normal`."""
    squared_norm = sum(v * v for v in normal)
    mean = _compute_dot_product(tuple(Fraction(v * v, squared_norm) for v in normal), spectrum)
    shifts = [2 * (mean - s) / squared_norm for s in spectrum]
    return tuple(
        tuple(u * v * (shifts[i] + shifts[j]) + (spectrum[i] if i == j else 0) for j, v in enumerate(normal))
        for i, u in enumerate(normal)
    )
