"""Provide in-place vector operations. As loops they allocate nothing, and compile quickly."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from dgproofs.learners.jit import register_compiled_function

Array = NDArray[np.float64]
Records = NDArray[Any]


def create_records(size: int, *names: str) -> Records:
    """Return `size` zeroed records with the float fields `names`: scalars that compiled code can modify."""
    return np.zeros(size, np.dtype([(name, np.float64) for name in names]))


@register_compiled_function
def compute_dot(x: Array, y: Array) -> float:
    total = 0.0
    for i in range(len(x)):
        total += x[i] * y[i]
    return total


@register_compiled_function
def compute_squared_distance(x: Array, y: Array) -> float:
    total = 0.0
    for i in range(len(x)):
        total += (x[i] - y[i]) * (x[i] - y[i])
    return total


@register_compiled_function
def compute_dot_difference(g: Array, x: Array, y: Array) -> float:
    """Return g·(x − y)."""
    total = 0.0
    for i in range(len(g)):
        total += g[i] * (x[i] - y[i])
    return total


@register_compiled_function
def assign_scaled(target: Array, factor: float, x: Array) -> None:
    """Set `target` to factor·x."""
    for i in range(len(target)):
        target[i] = factor * x[i]


@register_compiled_function
def add_scaled(target: Array, factor: float, x: Array) -> None:
    """Add factor·x to `target`."""
    for i in range(len(target)):
        target[i] += factor * x[i]


@register_compiled_function
def fill_zeros(target: Array) -> None:
    for i in range(len(target)):
        target[i] = 0.0


@register_compiled_function
def add_outer_product(matrix: Array, factor: float, x: Array) -> None:
    """Add factor·xx' to `matrix`."""
    for i in range(len(x)):
        row_factor = factor * x[i]
        if row_factor != 0:
            for j in range(len(x)):
                matrix[i, j] += row_factor * x[j]
