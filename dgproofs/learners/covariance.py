"""Apply and update a second-order learner's covariance Σ = A⁻¹, in dense or low-rank form."""

from typing import NamedTuple

from dgproofs.learners.errors import OutsideAssumptions
from dgproofs.learners.jit import register_compiled_function
from dgproofs.learners.vector_ops import Array, add_outer_product, add_scaled, assign_scaled, compute_dot, fill_zeros

MAX_DIMENSION = 2000


class Covariance(NamedTuple):
    """Σ is `rows` itself if `variance` is 0, and otherwise variance·I − rows'rows."""

    rows: Array
    variance: float


def check_dimension_limit(learner_name: str, dimension: int) -> None:
    if dimension > MAX_DIMENSION:
        raise OutsideAssumptions(
            f"{learner_name} keeps d × d matrices, and d = {dimension} exceeds its limit of {MAX_DIMENSION}; "
            "use metagrad-sketch or metagrad-coordinate"
        )


@register_compiled_function
def apply_covariance(covariance: Covariance, x: Array, product: Array) -> None:
    """Set `product` to Σx."""
    rows = covariance.rows
    if covariance.variance == 0:
        fill_zeros(product)
        for i in range(len(x)):
            factor = x[i]
            if factor != 0:
                for j in range(len(x)):
                    product[j] += factor * rows[i, j]
    else:
        assign_scaled(product, covariance.variance, x)
        for i in range(len(rows)):
            add_scaled(product, -compute_dot(rows[i], x), rows[i])


@register_compiled_function
def apply_newton_step(
    matrix: Array, point: Array, gradient: Array, weight: float, step_size: float, scratch: Array
) -> None:
    """With q = weight·gradient, apply A += qq' (Sherman-Morrison on Σ), then point −= step_size·Σq."""
    apply_covariance(Covariance(matrix, 0.0), gradient, scratch)
    assign_scaled(scratch, weight, scratch)
    damping = 1 / (1 + weight * compute_dot(gradient, scratch))
    add_outer_product(matrix, -damping, scratch)
    add_scaled(point, -step_size * damping, scratch)


@register_compiled_function
def set_isotropic_covariance(matrix: Array, variance: float) -> None:
    """Set `matrix` to variance·I."""
    for i in range(len(matrix)):
        fill_zeros(matrix[i])
        matrix[i, i] = variance
