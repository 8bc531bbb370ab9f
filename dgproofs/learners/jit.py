"""Compile functions with numba, and cache the machine code on disk."""

from collections.abc import Callable
from functools import cache
from hashlib import sha256
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.extending import register_jitable

F = TypeVar("F", bound=Callable[..., Any])

# Sums may be reordered, so that they vectorise; infinities and NaN keep their meaning.
_NUMBA_OPTIONS = {"fastmath": {"reassoc", "contract", "nsz"}, "error_model": "numpy", "no_cfunc_wrapper": True}
_DISPATCHERS: list[object] = []  # they own the machine code


def register_compiled_function(function: F) -> F:
    """Make `function` callable from compiled code. For Python it stays an ordinary function.

    Reference counting is off, as it would dominate the time of a small round, so `function` cannot allocate arrays.
    """
    return cast(F, register_jitable(_nrt=False, **_NUMBA_OPTIONS)(function))


def register_allocating_function(function: F) -> F:
    """Register `function` like `register_compiled_function`, but let it allocate arrays. It must not return one."""
    return cast(F, register_jitable(_nrt=True, **_NUMBA_OPTIONS)(function))


@cache
def _compute_source_digest() -> str:
    files = sorted(Path(__file__).parent.rglob("*.py"))
    return sha256(b"".join(file.read_bytes() for file in files)).hexdigest()[:12]


def compile_entry_point(function: F, name: str, *example_arguments: object) -> F:
    """Compile `function` for the types of `example_arguments`. Calls skip the type check, so callers must convert.

    numba invalidates its cache only when the function's own file changes, and all closures of a function share one
    cache index. A unique `name` with a digest of the package's source solves both problems.
    """
    function.__qualname__ = f"{name}_{function.__name__}_{_compute_source_digest()}"
    try:
        dispatcher = numba.njit(cache=True, nogil=True, **_NUMBA_OPTIONS)(function)
    except RuntimeError:  # neither the package directory nor the user's cache directory is writable
        dispatcher = numba.njit(nogil=True, **_NUMBA_OPTIONS)(function)
    _DISPATCHERS.append(dispatcher)
    return cast(F, dispatcher.compile(tuple(map(numba.typeof, example_arguments))))
