"""Parse the numbers in options, files and Python arguments as exact fractions."""

import re
from decimal import Decimal
from fractions import Fraction

from dgproofs.kernel.errors import BadInput

MAX_DIGITS = 4000

Number = Fraction | Decimal | int | float | str

_NUMBER_PATTERN = re.compile(r"[-+]?(?:[0-9]+/0*[1-9][0-9]*|(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]{1,3})?)")


def parse_fraction(value: object, description: str) -> Fraction:
    """Parse `value` exactly: 0.1, "0.1" and "1/10" are all one tenth. Errors name it by `description`."""
    if not isinstance(value, Fraction):
        text = str(value).strip()
        if len(text) > MAX_DIGITS or not _NUMBER_PATTERN.fullmatch(text):
            raise BadInput(f"{description} must be a number such as 3, 0.25 or 1/4, not {text!r:.40}")
        value = Fraction(text)
    numerator_bits, denominator_bits = value.numerator.bit_length(), value.denominator.bit_length()
    if numerator_bits - denominator_bits > 333 or numerator_bits + denominator_bits > 3 * MAX_DIGITS:
        raise BadInput(f"{description} must be below 1e100 in size, with at most {MAX_DIGITS:,} digits")
    return value
