"""Entry points of performance estimation: bracket the supremum of an objective, or prove a goal."""

from dataclasses import dataclass, replace
from typing import Any

from flint import fmpq

from dgproofs.kernel import terms as t
from dgproofs.kernel.claim_checker import build_negated_goal
from dgproofs.kernel.proofs.positivstellensatz import STRICT_RELATIONS
from dgproofs.kernel.proofs.rules import Cases, Proof
from dgproofs.kernel.syntax.statement import Statement
from dgproofs.kernel.terms import Term
from dgproofs.numerics.deadline import Deadline, SearchTimeout
from dgproofs.search.failures import NotApplicable, ProofSearchFailed
from dgproofs.search.pep.bound_refinement import BoundRefiner
from dgproofs.search.pep.case_splitting import CaseSplit, build_case_tree, combine_case_proofs, iter_leaves
from dgproofs.search.pep.constraint_generation import iter_relaxations, select_initial_rows
from dgproofs.search.pep.constraint_matrix import ConstraintMatrix
from dgproofs.search.pep.derivations import ProblemTooLarge, UnsupportedProblem
from dgproofs.search.pep.dual_certificate import find_dual_bound
from dgproofs.search.pep.problem import GramProblem

MAX_RELATIVE_WIDTH = fmpq(1, 10_000)
UNBOUNDED_NOTE = (
    "the objective looks unbounded: it keeps growing with the size of the instance. Is an assumption missing?"
)


@dataclass(frozen=True)
class Bracket:
    upper: fmpq | None = None
    proof: Proof = ()  # refutes the hypotheses with objective > `upper`; without `upper`, the hypotheses alone
    lower: fmpq | None = None
    example: dict[str, Any] | None = None  # a witness at which the objective is at least `lower`
    note: str = ""


def bracket_supremum(statement: Statement, deadline: Deadline) -> Bracket | None:
    """Bracket the objective of `statement`; return None unless it is linear in inner products and function values."""
    objective = statement.objective
    if objective is None or not has_nonscalar_symbols(statement):
        return None
    try:
        root = build_case_tree(statement.hypotheses, objective, is_proving=True)
        bracket = _bracket_cases(statement, root, deadline)
        if any(problem.oracle_registry.has_identified_subgradients for problem in iter_leaves(root)):
            # The kernel withholds a bound whose proof needs that, so try independent subgradients.
            root = build_case_tree(statement.hypotheses, objective, is_proving=True, identifies_subgradients=False)
            independent = _bracket_cases(statement, root, deadline)
            if (
                bracket.lower is not None
                and independent.upper is not None
                and _is_narrow(bracket.lower, independent.upper)
            ):
                return replace(bracket, upper=independent.upper, proof=independent.proof)
    except UnsupportedProblem as error:
        note = str(error) if isinstance(error, ProblemTooLarge) else _suggest_parameter_settings(statement)
        return Bracket(note=note) if note else None
    return bracket


def _is_narrow(lower: fmpq, upper: fmpq) -> bool:
    return bool(upper - lower <= MAX_RELATIVE_WIDTH * abs(upper))


def _bracket_cases(statement: Statement, root: CaseSplit | GramProblem, deadline: Deadline) -> Bracket:
    refiners, timed_out = {problem: BoundRefiner(statement, problem) for problem in iter_leaves(root)}, False
    for finished_count, refiner in enumerate(refiners.values()):
        try:
            refiner.refine_bounds(deadline.take_fraction(1 / min(len(refiners) - finished_count, 2)))
        except SearchTimeout:
            timed_out = True
    best = max(
        filter(None, (refiner.primal_bound for refiner in refiners.values())),
        key=lambda example: example.lower,
        default=None,
    )
    lower, example = (best.lower, best.witness) if best else (None, None)
    bounds = {problem: refiner.dual_bound for problem, refiner in refiners.items() if refiner.dual_bound}
    rational_advice = "; rational coefficients may help" if any(problem.space.errors for problem in refiners) else ""
    rounding_failure = f"the numerical solution could not be made exact{rational_advice}"
    cause = "the search timed out; try a longer --timeout" if timed_out else rounding_failure
    if any(refiner.is_unattained for refiner in refiners.values()):
        cause = "the supremum seems to be approached only by instances of unbounded size"
    if lower is None and any(problem.oracle_registry.map_calls for problem in refiners):
        cause = (
            "data define a map only if its one assumption is that it is Lipschitz, cocoercive or (strongly) monotone"
        )
    if len(bounds) < len(refiners):
        is_unbounded = any(refiner.is_unbounded for refiner in refiners.values())
        return Bracket(None, (), lower, example, UNBOUNDED_NOTE if is_unbounded else f"no upper bound: {cause}")
    upper = max((bound.upper for bound in bounds.values() if bound.upper is not None), default=None)
    level = upper or fmpq(0)
    proof = combine_case_proofs(
        root, lambda problem: bounds[problem].build_proof(build_negated_goal(statement, level), level)
    )
    if upper is None:
        return Bracket(proof=proof)
    if lower is None:
        return Bracket(upper, proof, note=f"no instance: {cause}")
    return Bracket(
        upper,
        proof,
        lower,
        example,
        "" if _is_narrow(lower, upper) else f"the bracket is wide: {cause}",
    )


def has_nonscalar_symbols(statement: Statement) -> bool:
    return any(symbol.sort not in t.SCALARS or t.VECTOR in symbol.arguments for symbol in statement.symbols.values())


def _suggest_parameter_settings(statement: Statement) -> str:
    """Return the `--set` options for the free parameters of a claim about functions or sets, or ""."""
    symbols = statement.symbols.values()
    names = [symbol.name for symbol in symbols if symbol.sort in t.SCALARS and not symbol.signature]
    if not names or not any(symbol.sort in (t.FUNCTION, t.SET) or t.VECTOR in symbol.arguments for symbol in symbols):
        return ""
    return f"fix {' and '.join(names)} with " + " ".join(f"--set {name}=…" for name in names)


GOAL_TOLERANCE = 1e-7  # a numerical value this close to the goal's bound may equal it


def prove_by_gram_relaxation(statement: Statement, goal: Term, deadline: Deadline) -> Proof:
    """Refute the hypotheses with the negation of `goal`, a comparison or a conjunction of comparisons.

    Raise NotApplicable or ProofSearchFailed with the reason.
    """
    if not has_nonscalar_symbols(statement):
        raise NotApplicable("the claim has no vectors")
    try:
        return _refute_negated_goal(statement, t.negate_formula(goal), deadline)
    except UnsupportedProblem as error:
        raise NotApplicable(str(error)) from None
    except SearchTimeout:
        raise ProofSearchFailed("the Gram relaxation timed out", is_timeout=True) from None


def _refute_negated_goal(statement: Statement, negated_goal: Term, deadline: Deadline) -> Proof:
    if negated_goal.op == "or":
        return (
            Cases(negated_goal, tuple(_refute_negated_goal(statement, case, deadline) for case in negated_goal.args)),
        )
    if negated_goal.op not in ("<", "<=", ">", ">="):
        raise UnsupportedProblem("the goal is not an inequality or a conjunction of inequalities")
    larger_side, smaller_side = negated_goal.args if negated_goal.op in (">", ">=") else negated_goal.args[::-1]
    has_constant_bound = smaller_side.op == "num"
    objective, level = (
        (larger_side, smaller_side.data)
        if has_constant_bound
        else (t.make_difference(larger_side, smaller_side), fmpq(0))
    )

    def refute_case(problem: GramProblem) -> Proof:
        constraints, target = ConstraintMatrix(problem), float(level) ** (1 + problem.is_objective_squared)
        for relaxation in iter_relaxations(constraints, *select_initial_rows(constraints), GOAL_TOLERANCE, deadline):
            slack = min(target - relaxation.value, 1 + abs(target))
            if relaxation.is_bounded and slack > -GOAL_TOLERANCE * (1 + abs(target)):
                dual_bound = find_dual_bound(constraints, relaxation, max(slack / 8, 1e-12), deadline)
                if dual_bound and (
                    dual_bound.upper is None
                    or dual_bound.upper < level
                    or (dual_bound.upper == level and negated_goal.op in STRICT_RELATIONS)
                ):
                    return dual_bound.build_proof(negated_goal, level)
                break
        raise ProofSearchFailed("the Gram relaxation does not imply the goal")

    return combine_case_proofs(
        build_case_tree(statement.hypotheses, objective, is_proving=True, identifies_subgradients=False), refute_case
    )
