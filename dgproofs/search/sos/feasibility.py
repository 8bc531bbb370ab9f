"""Numerical feasibility of an SOS problem, by Levenberg–Marquardt from seeded starting points.

A point with slack in the strict inequalities shows that no identity exists. A rational point where the goal is
exactly tight is a zero of every square in an identity.
"""

from collections.abc import Iterator
from fractions import Fraction
from itertools import product
from math import prod

import numpy as np
from flint import fmpq

from dgproofs.algebra.polynomials import is_vector, make_monomial
from dgproofs.kernel.polynomials import Poly
from dgproofs.search.sos.problem import SosProblem
from dgproofs.search.sos.sdp_assembly import Floats

MAX_ITERATIONS = 50
MAX_DIMENSION = 5
MIN_RELATIVE_SLACK = 1e-3  # of a strict inequality, relative to the magnitudes of its terms
ROUND_OFF = 1e-13

Point = dict[int, fmpq]


def evaluate_polynomial(poly: Poly, point: Point) -> fmpq:
    return sum((prod((point[atom] for atom in monomial), start=c) for monomial, c in poly.items()), fmpq(0))


class ConstraintEvaluator:
    """Evaluates the constraints at one array: the coordinates of the vectors, then the reals."""

    def __init__(self, problem: SosProblem) -> None:
        ring, polys = problem.ring, list(problem.inequalities)
        vectors = [atom for atom in problem.unknowns if atom < 0]
        self._vector_shape = len(vectors), min(len(vectors), MAX_DIMENSION)
        for equation in problem.equations:
            polys += (
                [ring.multiply_polynomials(equation, make_monomial(v)) for v in vectors]
                if is_vector(equation)
                else [equation]
            )
        pairs = sorted({atom for poly in polys for monomial in poly for atom in monomial if atom in ring.pairs})
        self._pair_indices = np.array([[vectors.index(v) for v in ring.pairs[atom]] for atom in pairs], int).reshape(
            -1, 2
        )
        atom_indices = {atom: i for i, atom in enumerate([*pairs, *problem.unknowns[len(vectors) :]])}
        scales = [max(map(abs, poly.values()), default=1) for poly in polys]
        terms = [(i, m, float(c / scales[i])) for i, poly in enumerate(polys) for m, c in poly.items()]
        width = max([1, *[len(monomial) for _, monomial, _ in terms]])
        self._rows = np.array([i for i, _, _ in terms], int)
        self._coefficients = np.array([coefficient for _, _, coefficient in terms])
        padded = [[atom_indices[atom] for atom in m] + [len(atom_indices)] * (width - len(m)) for _, m, _ in terms]
        self._factors = np.array(padded, int).reshape(-1, width)
        self._jacobian_shape = len(polys), len(atom_indices) + 1
        self.is_strict = np.isin(np.arange(len(polys)), list(problem.strict_indices))
        self.is_equation = np.arange(len(polys)) >= len(problem.inequalities)

    def evaluate_constraints(self, x: Floats) -> tuple[Floats, Floats, Floats]:
        """Return the constraint values at `x`, the sums of the absolute values of their terms, and the Jacobian."""
        vector_count, dimension = self._vector_shape
        vectors, (left, right) = x[: vector_count * dimension].reshape(self._vector_shape), self._pair_indices.T
        factors = np.concatenate([(vectors[left] * vectors[right]).sum(axis=1), x[vector_count * dimension :], [1]])
        factors = factors[self._factors]
        prefix_products = np.cumprod(np.hstack([self._coefficients[:, None], factors]), axis=1)
        suffix_products = np.cumprod(np.hstack([np.ones((len(factors), 1)), factors[:, :0:-1]]), axis=1)[:, ::-1]
        flat_indices = self._rows[:, None] * self._jacobian_shape[1] + self._factors
        atom_jacobian = np.bincount(
            flat_indices.ravel(), (prefix_products[:, :-1] * suffix_products).ravel(), prod(self._jacobian_shape)
        ).reshape(self._jacobian_shape)
        inner = np.zeros((len(left), *self._vector_shape))
        inner[np.arange(len(left)), left] += vectors[right]
        inner[np.arange(len(left)), right] += vectors[left]
        vector_jacobian = atom_jacobian[:, : len(left)] @ inner.reshape(len(left), vector_count * dimension)
        values, magnitudes = (
            np.bincount(self._rows, terms, self._jacobian_shape[0])
            for terms in (prefix_products[:, -1], abs(prefix_products[:, -1]))
        )
        return (
            values.astype(float),
            magnitudes.astype(float),
            np.hstack([vector_jacobian, atom_jacobian[:, len(left) : -1]]),
        )

    def iter_levenberg_marquardt_steps(
        self, seed: int, lower_bounds: Floats
    ) -> Iterator[tuple[Floats, Floats, Floats]]:
        """Yield (point, values, magnitudes) that converge to the equations and to values ≥ `lower_bounds`."""
        x = np.random.default_rng(seed).normal(
            0.5, 0.7, prod(self._vector_shape) + self._jacobian_shape[1] - 1 - len(self._pair_indices)
        )
        damping, step, best_error = 0.1, np.zeros(len(x)), np.inf
        for _ in range(MAX_ITERATIONS):
            with np.errstate(all="ignore"):
                values, magnitudes, jacobian = self.evaluate_constraints(x + step)
                active = self.is_equation | (values < lower_bounds)
                error = float(np.linalg.norm((values - lower_bounds)[active]))
            if error < best_error and np.isfinite(jacobian).all():
                x, best_error, damping = x + step, error, damping / 5
                active_jacobian, residuals = jacobian[active], (values - lower_bounds)[active]
                yield x, values, magnitudes
            elif best_error == np.inf:
                return
            else:
                damping *= 8
            normal = active_jacobian.T @ active_jacobian
            step = -np.linalg.solve(
                normal + (damping * best_error + 1e-14 * normal.trace() + 1e-30) * np.eye(len(x)),
                active_jacobian.T @ residuals,
            )


def is_satisfiable(problem: SosProblem) -> bool:
    """Return True if a numerical solution of `problem` with slack is found. False is inconclusive."""
    evaluator = ConstraintEvaluator(problem)
    strict, equal = evaluator.is_strict, evaluator.is_equation
    for seed, (high, low) in enumerate([(0.1, 0.01), (0.1, 0), (0.01, 0.001), (0.01, 0)]):
        for _, values, magnitudes in evaluator.iter_levenberg_marquardt_steps(
            seed, np.where(strict, high, np.where(equal, 0, low))
        ):
            residuals = np.where(equal, abs(values), -values) - ROUND_OFF * magnitudes
            if (residuals <= 0).all() and (values > MIN_RELATIVE_SLACK * magnitudes + 1e-6)[strict].all():
                return True
    return False


def find_rational_zeros(problem: SosProblem) -> list[Point]:
    """Return rational points that satisfy the constraints of `problem` with strict inequalities relaxed."""
    if not problem.unknowns or problem.unknowns[0] < 0:
        return []
    evaluator, zeros = ConstraintEvaluator(problem), []
    for seed in range(12):
        for x, _, _ in list(evaluator.iter_levenberg_marquardt_steps(seed, np.zeros(len(evaluator.is_strict))))[-1:]:
            for scale, max_denominator in product([1, x[np.argmax(abs(x))] or 1], [30, 1000]):
                ratios = [
                    Fraction(value).limit_denominator(max_denominator).as_integer_ratio() for value in x / abs(scale)
                ]
                point = {atom: fmpq(*ratio) for atom, ratio in zip(problem.unknowns, ratios, strict=True)}
                is_feasible = all(evaluate_polynomial(poly, point) >= 0 for poly in problem.inequalities)
                if (
                    is_feasible
                    and point not in zeros
                    and not any(evaluate_polynomial(poly, point) for poly in problem.equations)
                ):
                    zeros.append(point)
    return zeros
