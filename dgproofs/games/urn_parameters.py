"""Optimise the free parameters of the sharp lower bound in floats: the norm, the weights π and the scale s."""

from dataclasses import dataclass

import numpy as np

from dgproofs.numerics.domains import Vector


@dataclass(frozen=True, eq=False)
class UrnParameters:
    """In the coordinates z of β = `basis`·z, the curvature is in [`mu`, `L`], and G² at `weights` is `variance`."""

    basis: Vector
    mu: float
    L: float
    weights: Vector
    variance: float
    s: float
    bound: float


def compute_whitening_basis(hessians: Vector) -> Vector:
    """Return the triangular basis in which the mean of `hessians` is the identity."""
    return np.triu(np.linalg.inv(np.linalg.cholesky(hessians.mean(axis=0))).T)


def optimise_quadratic_urn(hessians: Vector, gradients: Vector, rounds: int) -> UrnParameters:
    """Return the better parameters of two norms, for quadratics with `hessians` and with `gradients` at one point."""
    candidates = []
    for basis in (np.eye(gradients.shape[1]), compute_whitening_basis(hessians)):
        transformed = basis.T @ hessians @ basis
        eigenvalues = np.linalg.eigvalsh(transformed)
        if eigenvalues.min() > 0:
            weights, variance = maximise_gradient_variance(transformed, gradients @ basis)
            mu, L = float(eigenvalues.min()), float(eigenvalues.max())
            candidates.append(build_urn_parameters(basis, mu, L, weights, variance, rounds))
    return max(candidates, key=lambda parameters: parameters.bound)


def build_urn_parameters(
    basis: Vector, mu: float, L: float, weights: Vector, variance: float, rounds: int
) -> UrnParameters:
    s, factor = maximise_urn_factor(min(L / mu, 1e100), rounds)
    return UrnParameters(basis, mu, L, weights, variance, s, variance / (2 * L) * factor)


def maximise_urn_factor(kappa: float, rounds: int) -> tuple[float, float]:
    """Return the s > κ of a grid that maximises (1 − κ/s)²·log(1 + T/s²), and that maximum."""
    s = kappa * (1 + np.exp(np.linspace(-1, 6, 701)))
    factors = (1 - kappa / s) ** 2 * np.log1p(rounds / s**2)
    return float(s[factors.argmax()]), float(factors.max())


def maximise_gradient_variance(hessians: Vector, gradients: Vector) -> tuple[Vector, float]:
    """Return weights π that locally maximise G² = Σπ_e‖∇f_e(m_π)‖², and G², by exponentiated gradient ascent."""

    def evaluate_variance(weights: Vector) -> tuple[float, Vector]:
        hessian = np.tensordot(weights, hessians, 1)
        leader_gradients = gradients - hessians @ np.linalg.solve(hessian, weights @ gradients)
        squared_norms = (leader_gradients**2).sum(axis=1)
        adjoint = np.linalg.solve(hessian, weights @ np.einsum("eij,ej->ei", hessians, leader_gradients))
        return float(weights @ squared_norms), squared_norms - 2 * leader_gradients @ adjoint

    weights, step = np.full(len(gradients), 1 / len(gradients)), 1.0
    variance, slopes = evaluate_variance(weights)
    for _ in range(100):
        if step < 1e-6 or not np.ptp(slopes) > 0:
            break
        trial = weights * np.exp(step * (slopes - slopes.max()) / np.ptp(slopes))
        trial_variance, trial_slopes = evaluate_variance(trial := trial / trial.sum())
        if trial_variance > variance:
            weights, variance, slopes, step = trial, trial_variance, trial_slopes, min(2 * step, 30.0)
        else:
            step /= 4
    return weights, variance
