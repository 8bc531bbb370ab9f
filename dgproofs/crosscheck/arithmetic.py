"""The numbers of the interpreter: floats of a given precision. Vectors are tuples, and integers stay exact."""

from collections.abc import Callable
from fractions import Fraction
from functools import cache
from typing import Any

import mpmath

from dgproofs.crosscheck.source import Undefined

GUARD_DIGITS = 40


@cache
def _create_context(digits: int) -> Any:
    """Return an mpmath context of its own, so that the global precision is neither read nor changed."""
    context = mpmath.mp.clone()
    context.dps = digits
    return context


class FloatArithmetic:
    """mpmath floats. Two numbers that agree to `digits` digits count as equal."""

    def __init__(self, digits: int) -> None:
        self.context = _create_context(digits + GUARD_DIGITS)
        self.tolerance = self.context.mpf(10) ** -digits

    def convert_rational(self, value: Fraction | int) -> Any:
        return self.context.mpf(value.numerator) / value.denominator

    def compute_sign(self, left: Any, right: Any) -> int:
        """Return the sign of `left` − `right`."""
        difference = left - right
        if not isinstance(difference, int) and abs(difference) <= self.tolerance * max(1, abs(left), abs(right)):
            return 0
        return int(difference > 0) - int(difference < 0)

    def divide_numbers(self, numerator: Any, denominator: Any) -> Any:
        if self.compute_sign(denominator, 0) == 0:
            raise Undefined
        return numerator / self.context.mpf(denominator)

    def apply_function(self, name: str, x: Any) -> Any:
        """Apply sqrt, log or exp."""
        sign = self.compute_sign(x, 0)
        if (name == "log" and sign <= 0) or (name == "sqrt" and sign < 0) or (name == "exp" and abs(x) > 10**9):
            raise Undefined
        return 0 if (name, sign) == ("sqrt", 0) else getattr(self.context, name)(x)

    def differentiate_function(self, function: Callable[[Any], Any], point: Any) -> Any:
        return self.context.diff(function, point)

    def convert_to_float(self, value: Any) -> Any:
        return value
