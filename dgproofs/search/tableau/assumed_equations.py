"""Search for a certificate that may assume equations Z·A == Z·Y, where A is an average of Y, and read its multipliers.

The equations are false in general. The caller proves that their combination is an inequality at some point.
"""

from collections.abc import Callable, Iterable
from itertools import islice

from dgproofs.algebra.polynomials import convert_to_term
from dgproofs.kernel import terms as t
from dgproofs.kernel.polynomials import Monomial
from dgproofs.kernel.proofs import rules as s
from dgproofs.kernel.proofs.checker import list_premises
from dgproofs.kernel.terms import Term, make_node
from dgproofs.numerics.deadline import Deadline
from dgproofs.search import handelman, sos
from dgproofs.search.arithmetic.polynomial_system import Constraint
from dgproofs.search.tableau.branch import Branch, iter_nested_steps
from dgproofs.search.tableau.side_conditions import build_system

MAX_FACTORS = 12  # for one average

Differences = dict[Term, tuple[Term, Term]]  # for each assumed equation: A and Z


def multiply_terms(first: Term, second: Term) -> Term:
    """Return the product of two scalars, or the inner product of two vectors."""
    return make_node("dot" if first.sort == t.VECTOR else "*", first, second)


def build_differences(average: Term, value: Term, factors: Iterable[Term]) -> Differences:
    return {
        make_node("==", multiply_terms(average, factor), multiply_terms(value, factor)): (average, factor)
        for factor in islice(factors, MAX_FACTORS)
    }


def find_certificate(branch: Branch, differences: Differences, work_limit: float, deadline: Deadline) -> s.Proof:
    literals = [*branch.literals, *differences]
    if step := handelman.refute_linearly(branch.ring, literals + branch.squares, deadline):
        return (step,)
    system_with_squares = build_system(branch, literals + branch.squares, deadline)
    if step := handelman.refute_with_products(system_with_squares, branch.goal_formulas, 1, deadline):
        return (step,)
    system = build_system(branch, literals, deadline)
    if sos.is_numerically_feasible(system):
        return ()
    if proof := sos.refute_system(
        system, deadline.take_fraction(0.5), branch.goal_formulas, work_limit, branch.failures
    ):
        return proof
    step = handelman.refute_with_products(system_with_squares, branch.goal_formulas, 2, deadline)
    return (step,) if step else ()


def find_product_certificate(
    branch: Branch, differences: Differences, is_constant: Callable[[Term], bool], deadline: Deadline
) -> s.Proof:
    """Return a certificate by products in which each of `differences` has a multiplier that `is_constant` accepts."""
    system = build_system(branch, [*branch.literals, *branch.squares, *differences], deadline, 2, differences)

    def may_multiply(equation: Constraint, monomial: Monomial) -> bool:
        atoms = monomial if equation.source_literals[0] in differences else ()
        return all(is_constant(branch.ring.get_atom_term(atom)) for atom in atoms)

    for level in (1, 2):
        if step := handelman.refute_with_products(system, branch.goal_formulas, level, deadline, may_multiply):
            return (step,)
    return ()


def list_cited_equations(proof: s.Proof) -> list[Term]:
    return [premise for step in iter_nested_steps(proof) for premise in list_premises(step) if premise.op == "=="]


def collect_multipliers(branch: Branch, proof: s.Proof, differences: Differences) -> dict[Term, Term]:
    """Return the multiplier of each deviation in the last step of `proof` that cites one of `differences`."""
    for step in reversed([step for step in iter_nested_steps(proof) if isinstance(step, s.Combine)]):
        addends: dict[Term, list[Term]] = {}
        for part in step.parts:
            if isinstance(part, s.Multiple) and part.premise in differences:
                average, factor = differences[part.premise]
                addends.setdefault(average, []).append(t.make_product(part.multiplier, factor))
        polys = {average: branch.ring.normalize_term(t.make_sum(*terms)) for average, terms in addends.items()}
        if multipliers := {average: convert_to_term(branch.ring, poly) for average, poly in polys.items() if poly}:
            return multipliers
    return {}
