"""Scaling and sign symmetries of an SOS problem. An identity can be assumed invariant under them."""

from collections.abc import Iterable

from flint import nmod_mat

from dgproofs.algebra.linear_systems import compute_integer_kernel
from dgproofs.algebra.polynomials import Weights, compute_weighted_degree, count_unknown_powers
from dgproofs.kernel.polynomials import Poly
from dgproofs.search.sos.problem import SosProblem


def _list_exponent_vectors(problem: SosProblem, poly: Poly) -> list[tuple[int, ...]]:
    counts = [count_unknown_powers(problem.ring, monomial) for monomial in poly]
    return [tuple(count[unknown] for unknown in problem.unknowns) for count in counts]


def _collect_exponent_differences(problem: SosProblem, polys: Iterable[Poly]) -> set[tuple[int, ...]]:
    tables = [_list_exponent_vectors(problem, poly) for poly in polys]
    return {tuple(a - b for a, b in zip(row, table[0], strict=True)) for table in tables for row in table[1:]}


def find_scaling_symmetries(problem: SosProblem) -> list[Weights]:
    """Return a basis of the weights under which every constraint of `problem` is homogeneous."""
    solutions = compute_integer_kernel(
        sorted(_collect_exponent_differences(problem, problem.polys)), len(problem.unknowns)
    )
    return [dict(zip(problem.unknowns, solution, strict=True)) for solution in solutions]


def find_sign_symmetries(problem: SosProblem) -> list[Weights]:
    """Return a basis of the sign changes (weight 1) that preserve each inequality, and each equation up to sign."""
    rows = _collect_exponent_differences(problem, problem.equations).union(
        *[_list_exponent_vectors(problem, p) for p in problem.inequalities]
    )
    width = len(problem.unknowns)
    solutions, count = nmod_mat(len(rows), width, [entry for row in sorted(rows) for entry in row], 2).nullspace()
    return [dict(zip(problem.unknowns, map(int, row), strict=True)) for row in solutions.transpose().tolist()[:count]]


def compute_linear_weights(problem: SosProblem) -> Weights:
    """Return weight 1 for each vector, 2 for each real that occurs linearly like an inner product, and otherwise 0.

    Most lemmas are linear in the weighted unknowns, with coefficients that are polynomial in the others, the
    parameters.
    """
    ring = problem.ring
    weights = {unknown: int(unknown < 0) for unknown in problem.unknowns}
    monomials = {monomial for poly in problem.polys for monomial in poly}
    reals = [unknown for unknown in problem.unknowns if unknown > 0]
    for real in sorted(reals, key=lambda atom: -ring.get_atom_term(atom).depth):
        is_uninterpreted = ring.get_atom_term(real).op not in ("var", "sqrt", "/")
        occurs_linearly = all(
            m.count(real) == 1 and not compute_weighted_degree(ring, weights, m) for m in monomials if real in m
        )
        weights[real] = 2 if occurs_linearly and (is_uninterpreted or problem.unknowns[0] < 0) else 0
    return weights
