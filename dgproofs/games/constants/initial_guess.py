"""Minimise the maximum of convex quadratics over B in floats, with cvxpy, as the initial guess for refinement."""

import warnings
from collections.abc import Sequence

import cvxpy as cp
import numpy as np

from dgproofs.algebra.rationals import (
    convert_to_fraction,
)
from dgproofs.kernel.games.quadratics import Domain, ExactQuadratic
from dgproofs.numerics.domains import Simplex, Vector, build_ball_or_space
from dgproofs.numerics.multiprecision import convert_to_float_matrix
from dgproofs.numerics.trust_region import minimise_quadratic


def compute_initial_guess(quadratics: Sequence[ExactQuadratic], domain: Domain) -> tuple[Vector, Vector]:
    """Return the worst-case weights and the point; uniform ones if floats fail, since refinement still converges."""
    dimension = quadratics[0].linear.nrows()
    with warnings.catch_warnings(), np.errstate(all="raise", under="ignore"):
        warnings.simplefilter("ignore")  # an inaccurate solution is still a usable initial guess
        try:
            weights, point = _solve_conic_program(quadratics, domain)
            return _remove_small_entries(weights), _remove_small_entries(point) if domain == "simplex" else point
        except (cp.SolverError, ArithmeticError, ValueError):
            return Simplex(len(quadratics)).centre, Simplex(dimension).centre


def _remove_small_entries(weights: Vector) -> Vector:
    """Zero the small entries of `weights`, which an interior-point solver leaves in place of zeros."""
    thresholded = np.where(weights > 1e-5 * weights.max(), weights, 0)
    return np.asarray(thresholded / thresholded.sum())


def _solve_conic_program(quadratics: Sequence[ExactQuadratic], domain: Domain) -> tuple[Vector, Vector]:
    """Solve with Clarabel, which needs good scaling: β = centre + basis·z, where the mean Hessian is the identity."""
    hessians = np.array([convert_to_float_matrix(quadratic.hessian) for quadratic in quadratics])
    linear = np.array([convert_to_float_matrix(quadratic.linear)[:, 0] for quadratic in quadratics])
    dimension = linear.shape[1]
    if domain == "simplex":
        centre = Simplex(dimension).centre
    else:
        region = build_ball_or_space(dimension, None if isinstance(domain, str) else convert_to_fraction(domain))
        centre = minimise_quadratic(hessians.mean(axis=0), linear.mean(axis=0), np.zeros(dimension), region)
    gradients = hessians @ centre + linear
    centre_values = (gradients + linear) @ centre / 2 + [float(quadratic.constant) for quadratic in quadratics]
    basis = np.linalg.inv(np.linalg.cholesky(hessians.mean(axis=0))).T
    scale = float(((gradients @ basis) ** 2).sum(axis=1).max()) or 1.0
    basis *= np.sqrt(scale)

    z, max_value = cp.Variable(dimension), cp.Variable()
    epigraph_constraints = []
    for hessian, gradient, centre_value in zip(hessians, gradients, centre_values - centre_values.max(), strict=True):
        values, vectors = np.linalg.eigh(basis.T @ hessian @ basis / scale)
        quadratic_term = cp.sum_squares((vectors * np.sqrt(np.maximum(values, 0))).T @ z) / 2
        epigraph_constraints.append(quadratic_term + gradient @ basis / scale @ z + centre_value / scale <= max_value)
    beta = centre + basis @ z
    domain_constraints = [] if isinstance(domain, str) else [cp.norm(beta / float(domain)) <= 1]
    if domain == "simplex":
        domain_constraints = [dimension * beta >= 0, cp.sum(beta) == 1]
    cp.Problem(cp.Minimize(max_value), epigraph_constraints + domain_constraints).solve(solver=cp.CLARABEL)
    if z.value is None:
        raise ValueError("Clarabel returned no solution")
    return np.array([constraint.dual_value for constraint in epigraph_constraints], dtype=float).ravel(), beta.value
