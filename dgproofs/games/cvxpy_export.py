"""Build a game's variable, risks and constraints as cvxpy expressions, with coefficients rounded to floats."""

from collections.abc import Sequence
from fractions import Fraction
from typing import Any

import cvxpy as cp
import numpy as np

from dgproofs.games.adjacency import build_adjacency_matrix

Expressions = tuple[Any, list[Any], list[Any]]
"""The variable β, the risk of each environment, and the constraints of B."""


def build_quadratic_expressions(
    coefficients: Sequence[tuple[Any, Any, Fraction]], radius: Fraction | None
) -> Expressions:
    """Build one risk for each Hessian, linear term and constant in `coefficients`."""
    beta = cp.Variable(len(coefficients[0][1]), name="beta")
    risks = [
        cp.quad_form(beta, np.array(hessian, float)) / 2 + np.array(linear, float) @ beta + float(constant)
        for hessian, linear, constant in coefficients
    ]
    return beta, risks, _build_ball_constraints(beta, radius)


def build_logistic_expressions(
    samples: Sequence[tuple[Any, Any]], ridge: Fraction, radius: Fraction | None
) -> Expressions:
    """Build one risk for each pair of rows and labels in `samples`."""
    beta = cp.Variable(len(samples[0][0][0]), name="beta")
    penalty = float(ridge) * cp.sum_squares(beta) / 2
    margins = (cp.multiply(np.array(labels, float), np.array(rows, float) @ beta) for rows, labels in samples)
    risks = [cp.mean(cp.logistic(-margin)) + penalty for margin in margins]
    return beta, risks, _build_ball_constraints(beta, radius)


def build_quartic_expressions(alpha: Fraction, radius: Fraction) -> Expressions:
    """Build Theorem 2's risks."""
    beta = cp.Variable(1, name="beta")
    square = cp.sum_squares(beta)
    risks = [square, cp.sum(cp.power(beta, 4)) + square / float(2 * alpha)]
    return beta, risks, _build_ball_constraints(beta, radius)


def build_graph_expressions(vertex_count: int, edges: Sequence[tuple[int, int]], alpha: Fraction) -> Expressions:
    """Build Theorem 3's risks, on the simplex."""
    beta = cp.Variable(vertex_count, name="beta")
    matrix = build_adjacency_matrix(vertex_count, edges, diagonal=vertex_count)
    # nI + A is diagonally dominant, so cvxpy need not test it.
    graph_risk = cp.quad_form(beta, matrix, assume_PSD=True) / (1 + float(alpha))
    norm_risk = (vertex_count - 1) / float(alpha) * cp.sum_squares(beta)
    return beta, [graph_risk, norm_risk], [beta >= 0, cp.sum(beta) == 1]


def _build_ball_constraints(beta: Any, radius: Fraction | None) -> list[Any]:
    return [] if radius is None else [cp.norm(beta) <= float(radius)]
