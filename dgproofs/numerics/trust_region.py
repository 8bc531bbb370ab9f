"""Solve the trust-region subproblem: minimise any quadratic on a ball, or a strongly convex one on the whole space."""

import math

import numpy as np
from scipy.linalg.lapack import dposv, dsyevd

from dgproofs.numerics.domains import Ball, Domain, Vector


def minimise_quadratic(hessian: Vector, linear: Vector, origin: Vector, domain: Domain) -> Vector:
    """Return the β in `domain` that minimises xᵀ·`hessian`·x/2 + `linear`·x, where x = β − `origin`."""
    _, step, failed = dposv(hessian, linear)
    point: Vector = origin - step
    if not isinstance(domain, Ball):
        return origin - np.linalg.lstsq(hessian, linear)[0] if failed else point
    offset = point - domain.centre
    if not failed and offset.dot(offset) <= domain.radius**2:
        return point
    return domain.centre + _solve_trust_region_subproblem(
        hessian, linear + hessian.dot(domain.centre - origin), domain.radius
    )


def _solve_trust_region_subproblem(hessian: Vector, linear: Vector, radius: float) -> Vector:
    """Return x = −(H + νI)⁻¹b for the least ν ≥ max(0, −λmin) with ‖x‖ ≤ `radius`."""
    eigenvalues, basis, _ = dsyevd(hessian)
    coefficients = linear.dot(basis)
    shifted_eigenvalues = eigenvalues - min(eigenvalues[0], 0.0)
    # From this lower bound, Newton's method on the secular equation 1/‖x(ν)‖ = 1/radius converges monotonically.
    shift = max(float((np.abs(coefficients) / radius - shifted_eigenvalues).max()), 1e-150)
    for _ in range(100):
        x = -coefficients / (shifted_eigenvalues + shift)
        norm = math.sqrt(x.dot(x))
        if norm <= radius * (1 + 1e-14):
            break
        shift += (norm / radius - 1) * norm**2 / x.dot(x / (shifted_eigenvalues + shift))
    if eigenvalues[0] < 0 and norm < radius * (1 - 1e-14):  # the hard case: follow negative curvature
        x[0] = math.copysign(math.sqrt(radius**2 - x[1:].dot(x[1:])), x[0])
    return np.asarray(basis.dot(x))
