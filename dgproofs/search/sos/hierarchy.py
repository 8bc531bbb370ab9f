"""The SOS hierarchy: for each basis, solve the SDP, reduce it to its face, sparsify and round."""

import logging
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cache

import numpy as np

from dgproofs.algebra.groebner import TruncatedGroebnerBasis
from dgproofs.numerics.deadline import Deadline
from dgproofs.search.sos.basis_selection import BasisEnumerator
from dgproofs.search.sos.facial_reduction import restrict_by_zeros, restrict_to_face
from dgproofs.search.sos.feasibility import Point, find_rational_zeros
from dgproofs.search.sos.presolve import presolve_problem
from dgproofs.search.sos.problem import SosIdentity, SosProblem
from dgproofs.search.sos.rounding import round_solution
from dgproofs.search.sos.sdp_assembly import SosProgram, assemble_program, prune_to_newton_polytope
from dgproofs.search.sos.sdp_solver import SosSolution, maximize_min_eigenvalue, minimize_weighted_trace
from dgproofs.search.sos.symmetry import compute_linear_weights

MAX_ENTRIES = 250_000  # of all matrices, before pruning
MAX_SOLVED_ENTRIES = 24_000
FEASIBILITY_CHECK_MIN_ENTRIES = 300  # a smaller program costs less than the feasibility check
CONE_OVERHEAD_ENTRIES = 10  # the fixed cost of a cone
MAX_ROWS = 4000
MAX_REDUCTIONS = 10
INFEASIBLE_MARGIN = -1e-6  # a margin below this exceeds the rounding error
INTERIOR_MARGIN = 1e-10

_logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class SosBudget:
    deadline: Deadline
    work_limit: float  # the total matrix entries of the programs to solve
    failures: set[object]  # fingerprints of programs that failed without a timeout, shared between searches


def iter_identities(problem: SosProblem, budget: SosBudget, is_feasible: Callable[[], bool]) -> Iterator[SosIdentity]:
    """Yield identities of `problem` that use the goal or a positive product, by increasing degree.

    Stop if `is_feasible`, which is called before any program but a small first one is solved.
    """
    problem, lift = presolve_problem(problem)
    get_zeros = cache(lambda: find_rational_zeros(problem))
    for index, program in enumerate(_iter_programs(problem, budget.deadline, budget.work_limit)):
        if (index or program.coefficient_map.shape[1] > FEASIBILITY_CHECK_MIN_ENTRIES) and is_feasible():
            return
        if program.fingerprint in budget.failures:
            continue
        if (identity := _find_exact_identity(program, get_zeros, budget.deadline)) is not None:
            yield lift(identity)
        elif not budget.deadline.is_expired():
            budget.failures.add(program.fingerprint)


def _find_exact_identity(
    program: SosProgram, get_zeros: Callable[[], list[Point]], deadline: Deadline
) -> SosIdentity | None:
    """Solve `program` and, if it is feasible, try successively costlier ways to make its solution exact."""
    if (solution := maximize_min_eigenvalue(program, deadline)) is None or solution.margin < INFEASIBLE_MARGIN:
        return None
    identity = _reduce_and_round(program, solution, deadline, sparsify=True)
    if identity is None and (face := restrict_by_zeros(program, get_zeros())) is not None:
        identity = _reduce_and_round(face, maximize_min_eigenvalue(face, deadline), deadline, sparsify=True)
    if identity is None and (face := restrict_to_face(program, solution, irrational=True)) is not None:
        identity = _reduce_and_round(face, maximize_min_eigenvalue(face, deadline), deadline, sparsify=True)
    return identity or _find_sparse_certificate(program, deadline)


def _iter_programs(problem: SosProblem, deadline: Deadline, work_limit: float) -> Iterator[SosProgram]:
    """Yield the distinct pruned programs within the size limits. Enumeration also counts against `work_limit`."""
    weights = compute_linear_weights(problem)
    ideal, seen_bases, seen_programs = TruncatedGroebnerBasis(problem.ring, problem.equations, weights), set(), set()
    for blocks in BasisEnumerator(problem, weights, ideal):
        if deadline.is_expired() or work_limit <= 0:
            return
        basis_key = tuple((block.factors, *map(tuple, block.basis)) for block in blocks)
        entries = sum(len(block.basis) ** 2 for block in blocks)
        work_limit -= CONE_OVERHEAD_ENTRIES + len(blocks)
        if basis_key in seen_bases or entries > min(MAX_ENTRIES, 4 * work_limit):
            continue
        seen_bases.add(basis_key)
        work_limit -= entries / 10
        program = prune_to_newton_polytope(assemble_program(problem, ideal, blocks))
        if program is None or program.coefficient_map.shape[1] > min(MAX_SOLVED_ENTRIES, work_limit):
            continue
        program_key = tuple((cone.block.factors, *map(tuple, cone.block.basis)) for cone in program.cones)
        if program_key not in seen_programs and len(set(program.coefficient_map.indices)) <= MAX_ROWS:
            _logger.debug("trying cones of sizes %s", [cone.size for cone in program.cones])
            seen_programs.add(program_key)
            work_limit -= program.coefficient_map.shape[1] + CONE_OVERHEAD_ENTRIES * len(program.cones)
            yield program


def _reduce_and_round(
    program: SosProgram, solution: SosSolution | None, deadline: Deadline, *, sparsify: bool
) -> SosIdentity | None:
    for _ in range(MAX_REDUCTIONS):
        if solution is None:
            break
        _logger.debug("margin %.1e on cones of sizes %s", solution.margin, [cone.size for cone in program.cones])
        if solution.margin < INFEASIBLE_MARGIN:
            break
        if solution.margin > INTERIOR_MARGIN:
            identity = (
                _find_sparse_certificate(program, deadline)
                if sparsify and solution.margin > -INFEASIBLE_MARGIN
                else None
            )
            if (identity := identity or round_solution(program, solution, deadline)) is not None:
                return identity
        face = restrict_to_face(program, solution, irrational=False) or restrict_to_face(
            program, solution, irrational=True
        )
        if face is None:
            break
        program, solution = face, maximize_min_eigenvalue(face, deadline)
    return None


def _find_sparse_certificate(program: SosProgram, deadline: Deadline) -> SosIdentity | None:
    """Return an identity on the cones that a minimum-trace solution of `program` uses; each factor adds cost."""
    if len(program.cones) <= 3:
        return None
    positive = [program.problem.is_positive(cone.block) for cone in program.cones]
    normalization_weights = positive if any(positive) else list(map(program.is_goal_or_positive_cone, program.cones))
    costs = [1 + len(cone.block.factors) + np.sqrt(i + 2) / 50 for i, cone in enumerate(program.cones)]
    solution = minimize_weighted_trace(program, list(map(float, normalization_weights)), costs, deadline)
    if solution is None:
        return None
    pairs = zip(program.cones, solution.matrices, solution.slacks, strict=True)
    cones = tuple(cone for cone, x, z in pairs if np.trace(x) > max(np.linalg.eigvalsh(z)[0], 1e-9))
    sparse_program = (
        prune_to_newton_polytope(replace(program, cones=cones)) if len(cones) < len(program.cones) else None
    )
    return (
        None
        if sparse_program is None
        else _reduce_and_round(
            sparse_program, maximize_min_eigenvalue(sparse_program, deadline), deadline, sparsify=False
        )
    )
