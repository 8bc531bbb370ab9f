"""Typeset rationals: exactly if they are short, else as leading digits with an ellipsis."""

from flint import fmpq

from dgproofs.claims.witness_view import format_decimal
from dgproofs.exporters.formulas.layout_tree import MINUS, Box, make_operator, make_row

_MAX_FRACTION_DENOMINATOR = 1000  # a terminating decimal with a larger denominator reads better as a decimal


def is_ratio(value: fmpq, digits: int) -> bool:
    """Return whether `value` is printed as an integer or a fraction."""
    short = value.p.bit_length() + value.q.bit_length() <= digits * 10 // 3
    return bool(short and (value.q <= _MAX_FRACTION_DENOMINATOR or not is_exact_decimal(value, 12)))


def is_exact_decimal(value: fmpq, digits: int) -> bool:
    """Return whether `digits` significant digits represent `value` exactly."""
    return format_decimal(value, digits, "ROUND_DOWN") == format_decimal(value, digits, "ROUND_UP")


def typeset_rational(value: fmpq, digits: int) -> Box:
    if value < 0:
        return make_row(MINUS, typeset_rational(-value, digits))
    if is_ratio(value, digits):
        numerator, denominator = Box("number", str(value.p)), Box("number", str(value.q))
        return numerator if value.q == 1 else Box("fraction", "", (numerator, denominator))
    if is_exact_decimal(value, 12):
        return typeset_decimal(format_decimal(value, 12))
    return typeset_decimal(format_decimal(value, 8, "ROUND_DOWN"), "…")


def typeset_decimal(text: str, suffix: str = "") -> Box:
    """Typeset a decimal literal such as -1.5e-9."""
    mantissa, _, exponent = text.replace("-", "−").replace("+", "").partition("e")
    digits = Box("number", mantissa.rstrip("0").rstrip(".") if "." in mantissa and not suffix else mantissa + suffix)
    if not exponent:
        return digits
    return make_row(digits, make_operator("·"), Box("power", "", (Box("number", "10"), Box("number", exponent))))
