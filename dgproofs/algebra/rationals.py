"""Exact rational arithmetic: conversions, rational approximation, directed rounding and square-root bounds."""

from collections.abc import Iterable
from fractions import Fraction
from typing import TypeAlias

from flint import fmpq, fmpq_mat

Rational: TypeAlias = fmpq | Fraction | int | float
"""A float stands for its exact binary value."""


def convert_to_fmpq(value: Rational) -> fmpq:
    return value if isinstance(value, fmpq) else fmpq(*value.as_integer_ratio())


def convert_to_fraction(value: Rational) -> Fraction:
    return Fraction(int(value.p), int(value.q)) if isinstance(value, fmpq) else Fraction(value)


def build_matrix(rows: Iterable[Iterable[Rational]]) -> fmpq_mat:
    return fmpq_mat([[convert_to_fmpq(entry) for entry in row] for row in rows])


def build_column(entries: Iterable[Rational]) -> fmpq_mat:
    return build_matrix([entry] for entry in entries)


def approximate_rational(value: Rational, max_denominator: int) -> fmpq:
    """Return the rational nearest to `value` whose denominator is at most `max_denominator`."""
    return convert_to_fmpq(convert_to_fraction(value).limit_denominator(max_denominator))


def find_short_rational(value: fmpq, digits: int) -> fmpq | None:
    """Return a rational with a denominator of `digits`/3 digits that equals `value` to `digits` digits, or None."""
    candidate = approximate_rational(value, 10 ** (digits // 3))
    return candidate if abs(candidate - value) * 10**digits <= max(abs(value), 1) else None


def get_decimal_unit(value: Rational, digits: int) -> fmpq:
    """Return the power of 10 of the last of `digits` significant digits of `value`, where 0 counts as 1."""
    magnitude = abs(convert_to_fmpq(value)) or fmpq(1)
    exponent = len(str(magnitude.p)) - len(str(magnitude.q))  # floor(log10(magnitude)), or one more
    if magnitude < fmpq(10) ** exponent:
        exponent -= 1
    return fmpq(10) ** (exponent + 1 - digits)


def round_to_multiple(value: fmpq, unit: fmpq, *, up: bool) -> fmpq:
    """Round `value` up or down to a multiple of the positive `unit`."""
    quotient = value / unit
    return (quotient.ceil() if up else quotient.floor()) * unit


def round_to_digits(value: fmpq, digits: int, *, up: bool) -> fmpq:
    """Round `value` up or down to `digits` significant decimal digits."""
    return round_to_multiple(value, get_decimal_unit(value, digits), up=up)


def round_outward(lower: fmpq, upper: fmpq, digits: int) -> tuple[fmpq, fmpq]:
    """Return an interval that contains [`lower`, `upper`], with `digits` significant digits in each endpoint."""
    return round_to_digits(lower, digits, up=False), round_to_digits(upper, digits, up=True)


def find_exact_sqrt(square: fmpq) -> fmpq | None:
    """Return the square root of `square` if it is rational, and otherwise None."""
    product = square.p * square.q
    return fmpq(product.isqrt(), square.q) if product.is_square() else None


def bound_sqrt(square: fmpq, digits: int, *, up: bool) -> fmpq:
    """Return √`square` if it is rational, and otherwise round it up or down to `digits` significant digits."""
    if (root := find_exact_sqrt(square)) is not None:
        return root
    leading_unit = get_decimal_unit(square, 1)
    unit = (find_exact_sqrt(leading_unit) or find_exact_sqrt(leading_unit / 10)) * fmpq(10) ** (1 - digits)
    return ((square / unit**2).floor().isqrt() + int(up)) * unit
