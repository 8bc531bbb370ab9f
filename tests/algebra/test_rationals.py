from decimal import ROUND_CEILING, ROUND_FLOOR, Context
from fractions import Fraction

import pytest
from flint import fmpq
from hypothesis import given
from hypothesis import strategies as st

from dgproofs.algebra import rationals

VALUES = st.builds(lambda x, k: x * Fraction(10) ** k, st.fractions(max_denominator=10**6), st.integers(-400, 400))


@given(VALUES, st.integers(1, 30))
def test_round_outward_agrees_with_decimal_module(value, digits):
    contexts = (Context(prec=digits, rounding=mode) for mode in (ROUND_FLOOR, ROUND_CEILING))
    expected = [Fraction(context.divide(value.numerator, value.denominator)) for context in contexts]
    number = rationals.convert_to_fmpq(value)
    assert [*map(rationals.convert_to_fraction, rationals.round_outward(number, number, digits))] == expected


@given(VALUES.map(abs).map(rationals.convert_to_fmpq), st.integers(1, 30))
def test_bound_sqrt_encloses_root_to_last_digit(square, digits):
    lower, upper = (rationals.bound_sqrt(square, digits, up=up) for up in (False, True))
    assert lower**2 <= square <= upper**2
    assert upper - lower in (0, rationals.get_decimal_unit(lower, digits))
    assert rationals.bound_sqrt(square**2, digits, up=True) == square


@pytest.mark.parametrize(("value", "expected"), [(0, fmpq(1, 100)), (999, 1), (1000, 10), (-0.5, fmpq(1, 1000))])
def test_get_decimal_unit_counts_significant_digits(value, expected):
    assert rationals.get_decimal_unit(value, 3) == expected


def test_find_short_rational_requires_all_digits():
    assert rationals.find_short_rational(fmpq(333333333333, 10**12), 12) == fmpq(1, 3)
    assert rationals.find_short_rational(fmpq(333333333, 10**9), 12) is None
    assert rationals.approximate_rational(3.14159265, 200) == fmpq(355, 113)
