"""Resource limits that bound the time and memory of one check.

Work is counted in steps of at most about a microsecond, not timed, so a rejection is the same on every machine.
"""

import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from threading import Lock

from flint import fmpq, fmpq_mat, fmpz

from dgproofs.kernel.errors import BadInput

BASE_STEP_LIMIT = 2_000_000
STEPS_PER_BYTE = 10
MAX_BITS = 400_000
RESERVED_STACK_FRAMES = 5000  # more than any input within the nesting limits needs
SMALL_NUMBER_BITS = 128  # numbers up to this bit length have no extra cost


@dataclass
class _WorkCounter:
    step_limit: int
    step_count: int = 0


_active_counter: ContextVar[_WorkCounter | None] = ContextVar("meter", default=None)
_recursion_limit_lock = Lock()  # all threads share the limit


@contextmanager
def reserve_stack_frames() -> Iterator[None]:
    """Raise the recursion limit for the block, so that the caller's stack depth does not decide what is accepted."""
    with _recursion_limit_lock:
        sys.setrecursionlimit(sys.getrecursionlimit() + RESERVED_STACK_FRAMES)
    try:
        yield
    finally:
        with _recursion_limit_lock:
            sys.setrecursionlimit(sys.getrecursionlimit() - RESERVED_STACK_FRAMES)


@contextmanager
def limit_work(byte_count: int = 0) -> Iterator[None]:
    """Limit the work on a certificate of `byte_count` bytes. A nested block shares the counter of the outermost one."""
    if _active_counter.get() is not None:
        yield
        return
    token = _active_counter.set(_WorkCounter(BASE_STEP_LIMIT + STEPS_PER_BYTE * byte_count))
    try:
        with reserve_stack_frames():
            yield
    finally:
        _active_counter.reset(token)


@contextmanager
def suspend_limit() -> Iterator[None]:
    """Exempt the block from the active limit. It is for work that no input controls."""
    token = _active_counter.set(None)
    try:
        yield
    finally:
        _active_counter.reset(token)


def charge_steps(steps: int) -> None:
    """Add `steps` to the active work counter, and raise BadInput if it exceeds its limit."""
    if counter := _active_counter.get():
        counter.step_count += steps
        if counter.step_count > counter.step_limit:
            raise BadInput(f"the check exceeds the limit of {counter.step_limit:,} steps of work")


def compute_arithmetic_cost(bits: int) -> int:
    """Return the extra steps of one operation on numbers of `bits` bits."""
    return bits // 96 + (bits >> 11) ** 2


def charge_rational(number: fmpq) -> fmpq:
    """Charge for the bit length of `number`, check it against MAX_BITS, and return `number`."""
    if (bits := number.height_bits()) > SMALL_NUMBER_BITS:
        if bits > MAX_BITS:
            raise BadInput(f"a number of {bits:,} bits exceeds the limit of {MAX_BITS:,} bits")
        charge_steps(compute_arithmetic_cost(bits))
    return number


def sum_rationals(numbers: Iterable[fmpq]) -> fmpq:
    result = fmpq(0)
    for number in numbers:
        result = charge_rational(result + number)
    return result


def multiply_matrices(left: fmpq_mat, right: fmpq_mat) -> fmpq_mat:
    """Return `left` · `right`, charging in advance for the bit length of the common denominators."""
    bits = 0
    for entries in (left.entries(), right.entries()) if _active_counter.get() else ():
        common_denominator = fmpz(1)
        charge_steps(len(entries))
        for denominator in {int(entry.q) for entry in entries}:
            common_denominator = charge_rational(fmpq(common_denominator.lcm(denominator))).p
        bits += common_denominator.bit_length() + max(map(fmpq.height_bits, entries), default=0)
    charge_steps(left.nrows() * right.ncols() * (1 + compute_arithmetic_cost(bits)) * (1 + left.ncols() // 32))
    return left * right
