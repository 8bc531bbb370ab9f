"""Build a model in exact arithmetic by assigning one unknown at a time, without backtracking."""

from collections.abc import Iterator
from contextlib import suppress
from itertools import pairwise

from flint import fmpq

from dgproofs.kernel.errors import BadInput, Rejected
from dgproofs.kernel.models.exact_reals import Irrational
from dgproofs.numerics.deadline import Deadline
from dgproofs.search.models.autodiff import ExactEvaluator
from dgproofs.search.models.equation_solving import compute_numerator
from dgproofs.search.models.expression_graph import RELATIONS, Node, get_conjuncts
from dgproofs.search.models.problem import ConstraintProblem
from dgproofs.search.models.witness_serialization import SerializedWitness, build_checked_witness

_DEFAULT_VALUES = (fmpq(1), fmpq(1, 2), fmpq(2), fmpq(-1), fmpq(0))
_MAX_PRODUCTS = 12  # of irrational terms in one operation; nested square roots otherwise take exponential time
_MAX_ROOTS = 8


def find_greedy_witness(problem: ConstraintProblem, deadline: Deadline) -> SerializedWitness | None:
    """Give each unknown a value that satisfies the constraints in which it is the last unknown.

    No float is involved, so the scale of the values and the number of unknowns do not matter.
    """
    constraints: dict[int, list[Node]] = {}
    for constraint in (*get_conjuncts(problem.assumptions), *get_conjuncts(problem.target)):
        constraints.setdefault(constraint.support.bit_length() - 1, []).append(constraint)
    evaluator = ExactEvaluator({})
    for index, unknown in enumerate(problem.graph.unknowns):
        own_constraints = constraints.get(index, [])
        for value in _iter_candidates(evaluator, unknown, own_constraints):
            if deadline.is_expired():
                return None
            is_admissible = value.q == 1 or index not in problem.graph.integer_indices
            if is_admissible and evaluator.try_assignment(index, value, own_constraints, _MAX_PRODUCTS):
                break
        else:
            return None
    return build_checked_witness(problem, evaluator)


def _iter_candidates(evaluator: ExactEvaluator, unknown: Node, constraints: list[Node]) -> Iterator[fmpq]:
    """Yield small numbers, then values around and at the roots of the `constraints` that are linear in `unknown`."""
    yield from _DEFAULT_VALUES
    roots: list[fmpq] = []
    for constraint in constraints:
        coefficients = compute_numerator(constraint.args[0], unknown) if constraint.op in RELATIONS else []
        if len(coefficients) == 2:
            with suppress(Rejected, BadInput):
                root = evaluator.evaluate_node(-coefficients[0] / coefficients[1], _MAX_PRODUCTS)
                if not isinstance(root, Irrational) and root not in roots:
                    roots.append(root)
        if len(roots) == _MAX_ROOTS:
            break
    for root in roots:
        yield from (fmpq(root.floor() + 1), fmpq(root.ceil() - 1))
    yield from ((low + high) / 2 for low, high in pairwise(sorted(roots)))
    yield from roots
    yield fmpq(unknown.data + 3)  # differs for each unknown, which satisfies pairwise separation constraints
