"""Guess the equations that are active at a numerical optimum. Imposing them gives a smaller problem.

Each instance of the smaller problem is an instance of the claim, so a wrong guess costs only time.
"""

from collections.abc import Iterator

import numpy as np

from dgproofs.kernel import terms as t
from dgproofs.kernel.registry import CLASSES
from dgproofs.kernel.terms import Term, make_node
from dgproofs.search.pep.constraint_matrix import ConstraintMatrix
from dgproofs.search.pep.interpolation_constraints import ConstraintFamily
from dgproofs.search.pep.sdp import FloatArray, GramPoint

ACTIVE_TOLERANCE = 1e-4


def guess_active_equations(constraints: ConstraintMatrix, point: GramPoint) -> list[tuple[Term, ...]]:
    """Return sets of equations that nearly hold at `point`, the most restrictive first."""
    families, vectors = constraints.problem.families, constraints.vectors @ point.factor
    functions = [
        family for family in families if family.template.values and CLASSES[family.template.class_name].is_convex
    ]
    curvature_equations, loose_curvature_equations = (
        [e for f in functions for e in _guess_curvature_equations(constraints, f, point, tolerance)]
        for tolerance in (ACTIVE_TOLERANCE, 100 * ACTIVE_TOLERANCE)
    )
    displacements = {
        e: size
        for family in families
        if family.fact == "projection"
        for e, size in _iter_projection_displacements(family, vectors)
    }
    fixed_point_equations = [equation for equation, size in displacements.items() if size < ACTIVE_TOLERANCE / 100]
    return list(
        dict.fromkeys(
            tuple(guess)
            for guess in (
                [*curvature_equations, *displacements],
                curvature_equations + fixed_point_equations,
                loose_curvature_equations + fixed_point_equations,
                fixed_point_equations,
                curvature_equations,
            )
            if guess
        )
    )


def _iter_projection_displacements(family: ConstraintFamily, vectors: FloatArray) -> Iterator[tuple[Term, float]]:
    """Yield proj(K, x) == x for each projection of `family`, with its relative squared displacement."""
    queries, first_rows = np.unique(family.pairs[:, 0], return_index=True)
    inputs, outputs = vectors[family.vector_indices[first_rows, 0]], vectors[family.vector_indices[first_rows, 1]]
    displacements = np.sum((inputs - outputs) ** 2, axis=1) / (np.mean(np.sum(outputs**2, axis=1)) + 1e-300)
    points = [family.samples[i].point for i in queries]
    return zip(
        [make_node("==", make_node("proj", family.leading_arguments[0], x), x) for x in points],
        displacements,
        strict=True,
    )


def _guess_curvature_equations(
    constraints: ConstraintMatrix, family: ConstraintFamily, point: GramPoint, tolerance: float
) -> list[Term]:
    """Return ∇f(y) = ∇f(x) + μ(y − x) for the pairs of `family` at which it holds within `tolerance`."""
    mu, (points, gradients), pair_mask = (
        family.leading_arguments[1],
        zip(*family.samples, strict=True),
        family.initial_mask,
    )
    x, gx, y, gy = (constraints.vectors[family.vector_indices[pair_mask, slot]] @ point.factor for slot in range(4))
    curvature_term = float(
        constraints.problem.constants.compute_bounds(constraints.problem.space.ring.normalize_term(mu))[0]
    ) * (y - x)
    if CLASSES[family.template.class_name].is_differentiable:
        residuals, sizes = np.sum((gy - gx - curvature_term) ** 2, axis=1), np.sum(gx**2 + gy**2, axis=1)
    else:  # without smoothness the subgradient at y is not unique, so compare values
        values = point.scalars[
            [[constraints.scalar_columns[atom,] for atom in pair] for pair in family.value_atoms[pair_mask].tolist()]
        ]
        residuals = values[:, 1] - values[:, 0] - np.sum((gx + curvature_term / 2) * (y - x), axis=1)
        sizes = np.linalg.norm(gx + curvature_term, axis=1) * np.linalg.norm(y - x, axis=1)
    groups, equations = list(range(len(points))), []
    for i, j in family.pairs[pair_mask][residuals < tolerance * (sizes + sizes.mean())].tolist():
        if groups[i] != groups[j]:
            groups = [groups[i] if group == groups[j] else group for group in groups]
            gradient = t.make_sum(gradients[i], t.make_product(mu, t.make_difference(points[j], points[i])))
            equations.append(make_node("==", gradients[j], gradient))
    return equations
