"""Multiprecision linear algebra: vectors are arrays of mpmath numbers, and FLINT multiplies and solves."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import flint
import mpmath
import numpy as np
from flint import arb, arb_mat, fmpq, fmpq_mat
from numpy.typing import NDArray

from dgproofs.algebra.rationals import round_outward, round_to_digits

MpVector = NDArray[np.object_]

GUARD_DIGITS = 3
"""Digits kept beyond those requested, so that g²σmin/(16σmax²) still has them all."""


@contextmanager
def set_working_precision(digits: int) -> Iterator[None]:
    with mpmath.workdps(digits), flint.ctx.workdps(digits):
        yield


def build_mp_vector(entries: Iterable[Any]) -> MpVector:
    """Build a vector from `entries`, which are floats or FLINT balls, whose midpoints are used."""
    return np.array([mpmath.mpf(x.mid() if isinstance(x, arb) else x) for x in entries], dtype=object)


def convert_to_arb_column(vector: MpVector) -> arb_mat:
    return arb_mat(len(vector), 1, list(vector))


def multiply_matrix_vector(matrix: arb_mat, vector: MpVector) -> MpVector:
    return build_mp_vector((matrix * convert_to_arb_column(vector)).entries())


def solve_linear_system(matrix: arb_mat, right_hand_sides: arb_mat) -> arb_mat:
    """Solve `matrix`·X = `right_hand_sides`. Raise ZeroDivisionError if it is singular at this precision."""
    return matrix.solve(right_hand_sides, algorithm="approx").mid()


def convert_mpf_to_fmpq(number: Any) -> fmpq:
    """Return the exact value of `number`, an mpmath number or a FLINT ball of radius 0."""
    sign, mantissa, exponent, _ = number._mpf_
    return fmpq(-int(mantissa) if sign else int(mantissa)) * fmpq(2) ** int(exponent)


def convert_to_float_matrix(matrix: fmpq_mat) -> NDArray[np.float64]:
    return np.array([float(entry) for entry in matrix.entries()]).reshape(matrix.nrows(), -1)


def round_directed(value: fmpq, digits: int, *, up: bool) -> fmpq:
    """Round `value` up or down to `digits` significant digits and the guard digits."""
    return round_to_digits(value, digits + GUARD_DIGITS, up=up)


def round_enclosure(lower: fmpq, upper: fmpq, digits: int) -> tuple[fmpq, fmpq]:
    """Round [`lower`, `upper`] outward, unless it is a single short fraction."""
    if lower == upper and lower.height_bits() <= 4 * digits + 64:
        return lower, upper
    return round_outward(lower, upper, digits + GUARD_DIGITS)


def serialize_enclosure(endpoints: Sequence[fmpq], digits: int) -> dict[str, str]:
    """Return the keys `lower` and `upper` of a certificate's entry, rounded outward."""
    return dict(zip(("lower", "upper"), map(str, round_enclosure(endpoints[0], endpoints[1], digits)), strict=True))
