"""Compile inner loops with numba, and define two intrinsics that it does not expose."""

import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, TypeVar, cast

import numba
from numba.extending import intrinsic, overload

from dgproofs.graphs.bits import count_bits, find_lowest_bit

F = TypeVar("F", bound=Callable[..., Any])


def compile_function(function: F, signature: str) -> F:
    """Compile `function` for `signature`, with a cache on disk if one is writable."""
    with _propagate_interrupt():
        try:
            return cast(F, numba.njit(signature, cache=True, error_model="numpy")(function))
        except RuntimeError:  # neither the package's directory nor the user's cache is writable
            return cast(F, numba.njit(signature, error_model="numpy")(function))


@contextmanager
def _propagate_interrupt() -> Iterator[None]:
    """Raise KeyboardInterrupt after the block if Ctrl-C arrived in it: LLVM's callbacks discard exceptions."""
    is_main_thread = threading.current_thread() is threading.main_thread()
    if not is_main_thread or signal.getsignal(signal.SIGINT) is not signal.default_int_handler:
        yield
        return
    is_interrupted = False

    def handle_interrupt(_signal_number: int, _frame: object) -> None:
        nonlocal is_interrupted
        is_interrupted = True
        raise KeyboardInterrupt

    signal.signal(signal.SIGINT, handle_interrupt)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, signal.default_int_handler)
        if is_interrupted:
            raise KeyboardInterrupt


def _define_cttz(_typing_context: Any, word: Any) -> Any:
    def emit_instruction(context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        return builder.cttz(arguments[0], context.get_constant(numba.boolean, False))

    return numba.int64(word), emit_instruction


def _define_ctpop(_typing_context: Any, word: Any) -> Any:
    return numba.int64(word), lambda _context, builder, _signature, arguments: builder.ctpop(arguments[0])


_cttz: Callable[[Any], int] = intrinsic(_define_cttz)
_ctpop: Callable[[Any], int] = intrinsic(_define_ctpop)
overload(find_lowest_bit)(lambda word: lambda word: _cttz(word))
overload(count_bits)(lambda word: lambda word: _ctpop(word))
