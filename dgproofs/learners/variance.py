"""Accumulate the moments that give V(u) = Σ (g_t·(w_t − u))² for any comparator u in hindsight."""

from typing import NamedTuple

import numpy as np

from dgproofs.learners.domains import CENTRE
from dgproofs.learners.jit import register_compiled_function
from dgproofs.learners.rounds import GRADIENT, POINT, Arena
from dgproofs.learners.vector_ops import Array, add_outer_product, add_scaled, compute_dot_difference


class Moments(NamedTuple):
    """With a = g·(w − centre): `cross` is Σ a·g followed by Σ a², and `gram` is Σ gg', or empty."""

    cross: Array
    gram: Array


def create_moments(dimension: int, *, with_gram: bool) -> Moments:
    return Moments(np.zeros(dimension + 1), np.zeros((dimension if with_gram else 0, dimension)))


@register_compiled_function
def accumulate_moments(moments: Moments, workspace: Arena) -> None:
    gradient = workspace.vectors[GRADIENT]
    a = compute_dot_difference(gradient, workspace.vectors[POINT], workspace.region.centre_and_bounds[CENTRE])
    add_scaled(moments.cross[:-1], a, gradient)
    moments.cross[-1] += a * a
    if len(moments.gram) > 0:
        add_outer_product(moments.gram, 1.0, gradient)


def compute_variance(moments: Moments, offset: Array, quadratic_term: float) -> float:
    """Return V(u) for `offset` = u − centre. `quadratic_term` is Σ (g·offset)², or an upper bound on it."""
    return max(0.0, float(moments.cross[-1] - 2 * offset @ moments.cross[:-1] + quadratic_term))
