"""Run the search's inner loops in the interpreter until numba is worth its start-up time.

Loading numba takes about a second, and compiling several more. Both tiers run the same source on 64-bit integers.
"""

import time
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import wraps
from typing import Any, TypeVar, cast

import numpy as np

F = TypeVar("F", bound=Callable[..., Any])
_MAX_INTERPRETER_SECONDS = 0.4


@dataclass
class _Registry:
    """The inner loops of this process, their compiled versions, and the CPU time spent interpreting them."""

    signatures: dict[Callable[..., Any], str] = field(default_factory=dict)
    compiled: dict[Callable[..., Any], Callable[..., Any]] = field(default_factory=dict)
    interpreter_seconds: float = 0


_REGISTRY = _Registry()


def compile_lazily(signature: str) -> Callable[[F], F]:
    """Return a decorator for a function that is interpreted until `compile_functions` compiles it for `signature`."""

    def register_function(function: F) -> F:
        _REGISTRY.signatures[function] = signature

        @wraps(function)
        def call_function(*arguments: Any) -> Any:
            if compiled_function := _REGISTRY.compiled.get(function):
                return compiled_function(*arguments)
            start_time = time.thread_time()
            with np.errstate(over="ignore"):  # bitsets and the random generator wrap around
                result = function(*arguments)
            _REGISTRY.interpreter_seconds += time.thread_time() - start_time
            return result

        return cast(F, call_function)

    return register_function


def is_compiled() -> bool:
    return bool(_REGISTRY.compiled)


def is_interpreter_exhausted() -> bool:
    """Return whether the interpreter has used its CPU time limit, and nothing has been compiled yet."""
    return not is_compiled() and _REGISTRY.interpreter_seconds >= _MAX_INTERPRETER_SECONDS


def compile_functions() -> None:
    """Compile each registered function, or load it from numba's cache."""
    from dgproofs.graphs.numba_backend import compile_function

    for function, signature in _REGISTRY.signatures.items():
        if function not in _REGISTRY.compiled:
            _REGISTRY.compiled[function] = compile_function(function, signature)
