"""Define bit operations on 64-bit words. Compiled code replaces each by one instruction."""

from typing import Any

import numpy as np


def find_lowest_bit(word: Any) -> Any:
    value = int(word)
    return np.int64((value & -value).bit_length() - 1)


def count_bits(word: Any) -> int:
    return (int(word) & 0xFFFF_FFFF_FFFF_FFFF).bit_count()
