"""The entry points of the SOS search: convert a system to a problem, and its identities to a proof."""

from collections.abc import Collection
from functools import cache
from itertools import islice
from math import inf

from flint import fmpq

from dgproofs.algebra.polynomials import get_total_degree
from dgproofs.kernel.polynomials import UNIT
from dgproofs.kernel.proofs.rules import Proof
from dgproofs.kernel.terms import Term
from dgproofs.numerics.deadline import Deadline
from dgproofs.search.arithmetic.polynomial_system import Constraint, PolynomialSystem
from dgproofs.search.sos.feasibility import is_satisfiable
from dgproofs.search.sos.hierarchy import SosBudget, iter_identities
from dgproofs.search.sos.problem import SosProblem
from dgproofs.search.sos.proof_reconstruction import ProofReconstructor
from dgproofs.search.sos.redundancy import remove_redundant_inequalities

MAX_BOUNDARY_DEPTH = 4  # of nested boundary cases
MAX_IDENTITIES = 3  # whose boundary cases are tried
MAX_UNKNOWNS = 120
MAX_TERMS = 20_000
MAX_BITS = 300  # of a coefficient, so that products of several do not overflow a float


def refute_system(
    system: PolynomialSystem,
    deadline: Deadline,
    goal_formulas: Collection[Term] = (),
    work_limit: float = inf,
    failures: set[object] | None = None,
) -> Proof | None:
    """Return a refutation of `system`, or None if none is found by `deadline`.

    One of `goal_formulas` gets its own multiplier. `work_limit` bounds the total entries of the solved matrices, so
    unlike `deadline` it ends a search reproducibly. `failures` caches the failed programs between calls.
    """
    budget = SosBudget(deadline, work_limit, set() if failures is None else failures)

    def refute_at_depth(system: PolynomialSystem, depth: int) -> Proof | None:
        for constraint in system.constraints:
            if constraint.relation == ">" and not constraint.poly:
                return (system.build_combine_step([system.build_product_part([constraint], fmpq(1))]),)
        if depth > MAX_BOUNDARY_DEPTH or _is_oversized(system):
            return None
        inequalities = remove_redundant_inequalities(system.ring, [c for c in system.constraints if c.relation != "=="])
        reconstructor = _build_reconstructor(system, inequalities, goal_formulas)
        candidates = islice(
            iter_identities(reconstructor.problem, budget, cache(lambda: is_numerically_feasible(system))),
            MAX_IDENTITIES,
        )
        return next(
            filter(
                None,
                (reconstructor.reconstruct_proof(i, lambda case: refute_at_depth(case, depth + 1)) for i in candidates),
            ),
            None,
        )

    return refute_at_depth(system, 0)


def is_numerically_feasible(system: PolynomialSystem) -> bool:
    """Return True if `system` has a numerical solution with slack, so is irrefutable. False is inconclusive."""
    inequalities = [c for c in system.constraints if c.relation != "=="]
    return not _is_oversized(system) and is_satisfiable(_build_reconstructor(system, inequalities, ()).problem)


def _is_oversized(system: PolynomialSystem) -> bool:
    polys = [constraint.poly for constraint in system.constraints]
    unknowns = {u for poly in polys for m in poly for atom in m for u in system.ring.pairs.get(atom, (atom,))}
    bits = max((c.height_bits() for poly in polys for c in poly.values()), default=0)
    return len(unknowns) > MAX_UNKNOWNS or sum(map(len, polys)) > MAX_TERMS or bits > MAX_BITS


def _build_reconstructor(
    system: PolynomialSystem, inequalities: list[Constraint], goal_formulas: Collection[Term]
) -> ProofReconstructor:
    def get_goal_priority(i: int) -> tuple[bool, bool, int, int]:
        poly, is_from_goal = (
            inequalities[i].poly,
            any(literal in goal_formulas for literal in inequalities[i].source_literals[:1]),
        )
        return is_from_goal, i in strict and get_total_degree(poly) > 1, get_total_degree(poly), len(poly)

    inequalities = inequalities or [Constraint(UNIT, ">", ())]
    equations = [c for c in system.constraints if c.relation == "=="]
    strict = frozenset(i for i, c in enumerate(inequalities) if c.relation == ">")
    goal = max(range(len(inequalities)), key=get_goal_priority)
    problem = SosProblem(
        system.ring, tuple(c.poly for c in inequalities), strict, tuple(c.poly for c in equations), goal
    )
    return ProofReconstructor(system, problem, inequalities, equations)
