"""The strategies that the portfolio runs, in this order, for claims without `proof` hints."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import partial
from typing import Any

from dgproofs.kernel import terms as t
from dgproofs.kernel.errors import BadInput
from dgproofs.kernel.proofs.rules import Proof
from dgproofs.kernel.terms import Term
from dgproofs.numerics.deadline import Deadline, SearchTimeout
from dgproofs.search.context import SearchContext
from dgproofs.search.failures import NotApplicable, ProofSearchFailed
from dgproofs.search.hint_interpreter import HintInterpreter
from dgproofs.search.induction.candidates import iter_goal_invariants
from dgproofs.search.strategy import BoundStrategy, Goal, GoalProof, ProofStrategy, Strategy, run_strategies
from dgproofs.search.synthesis.definedness import add_defined_signs, refute_violation
from dgproofs.search.synthesis.expectation_potentials import iter_expectation_lemmas
from dgproofs.search.synthesis.induction_schema import INDEX
from dgproofs.search.synthesis.potential_search import GENERATORS, PotentialGenerator, PotentialSearch, list_horizons
from dgproofs.search.synthesis.potentials import iter_simple_potentials
from dgproofs.search.synthesis.scope import Scope
from dgproofs.search.tableau.preprocessing import process_formula_queue
from dgproofs.search.tableau_prover import SHORT_SCHEDULE_LENGTH
from dgproofs.search.workers.messages import SearchOutcome

MAX_HINT_LENGTH = 100_000
Prover = Callable[[SearchContext, Goal, Deadline], GoalProof]


def _list_invariants(context: SearchContext, goal: Goal) -> list[Term]:
    if not (invariants := list(iter_goal_invariants(context.statement, goal.term))):
        raise NotApplicable("the goal has no horizon")
    return invariants


def _prove_by_short_schedule(context: SearchContext, goal: Goal, deadline: Deadline) -> GoalProof:
    deadline = deadline.take_fraction(1 / (len(_list_invariants(context, goal)) + 1.5))
    refutation = HintInterpreter(context.statement, deadline, stage_count=SHORT_SCHEDULE_LENGTH).prove_formula(
        context.create_root_branch(), goal.term, goal.description, context.task.hints.get("defined"), "proof", goal.text
    )
    return GoalProof(refutation.proof, refutation.uses_assumption)


def _prove_from_candidates(
    context: SearchContext, goal: Goal, candidates: list[list[Term]], deadline: Deadline
) -> GoalProof:
    """Prove `goal` from the first of `candidates`, each a list of lemmas, that the tableau prover establishes."""
    for i, lemmas in enumerate(candidates):
        interpreter = HintInterpreter(context.statement, deadline.take_fraction(1 / (len(candidates) + 0.1 - i)))
        with suppress(ProofSearchFailed):
            branch = context.create_root_branch().assume_formula(t.negate_formula(goal.term), is_goal=True)
            for lemma in lemmas:
                branch.add_cut(lemma, interpreter.prove_formula(context.create_root_branch(), lemma, "the goal"))
            process_formula_queue(branch)
            interpreter.close_branch(branch, [], "the goal")
            refutation = branch.extract_refutation()
            return GoalProof(refutation.proof, refutation.uses_assumption, _build_hints(context, lemmas))
    raise ProofSearchFailed(f"no proof was found from `{context.statement.format_term(candidates[0][-1])}`")


def _build_hints(context: SearchContext, invariants: list[Term]) -> tuple[Any, ...]:
    """Return a hint for each of `invariants`, or none if one has no source form."""
    texts = [context.statement.format_term(invariant, MAX_HINT_LENGTH) for invariant in invariants]
    try:
        for text in texts:
            context.statement.parse_expression("proof", text, t.FORMULA)
    except BadInput:
        return ()
    return tuple({"induct" if x.op == "all" else "have": text} for x, text in zip(invariants, texts, strict=True))


def _prove_by_goal_induction(context: SearchContext, goal: Goal, deadline: Deadline) -> GoalProof:
    return _prove_from_candidates(context, goal, [[x] for x in _list_invariants(context, goal)], deadline)


def _has_expectation(goal: Goal) -> bool:
    return any(part.op == "expectation" for part in t.list_subterms(goal.term))


def _prove_by_mean_potential(context: SearchContext, goal: Goal, deadline: Deadline) -> GoalProof:
    scope = Scope.from_branch(context.create_root_branch(), deadline)
    if not _has_expectation(goal) or not (candidates := list(iter_expectation_lemmas(scope, goal.term))):
        raise NotApplicable("the goal bounds no expectation by a term in the initial state")
    return _prove_from_candidates(context, goal, candidates, deadline)


def _prove_by_potential(
    generators: Sequence[PotentialGenerator], context: SearchContext, goal: Goal, deadline: Deadline
) -> GoalProof:
    if _has_expectation(goal):
        raise NotApplicable("the goal has an expectation")
    scope = Scope.from_branch(context.create_root_branch(), deadline, t.negate_formula(goal.term))
    invariants = PotentialSearch(generators, context.statement.format_term).prove_formula(scope, goal.term)
    refutation = scope.branch.extract_refutation()
    return GoalProof(refutation.proof, refutation.uses_assumption, _build_hints(context, invariants))


def _prove_by_invariant_hints(context: SearchContext, goal: Goal, deadline: Deadline) -> GoalProof:
    """Treat `induct` hints without `by`, as `--print-hints` writes them, as the candidates of the potential search."""
    hints = context.task.hints.get("proof")
    if not isinstance(hints, list) or not all(isinstance(hint, dict) and set(hint) == {"induct"} for hint in hints):
        raise NotApplicable("the hints are not all invariants")
    potentials = []
    with suppress(BadInput):  # the hint interpreter reports it
        for hint in hints:
            invariant = context.statement.parse_expression("proof", hint["induct"], t.FORMULA)
            if invariant.op == "all" and (body := t.instantiate_body(invariant.args[2], INDEX)).op in ("<", "<="):
                potentials.append(t.make_difference(*body.args))
    if not potentials or len(potentials) > 1:
        raise NotApplicable("the hints do not give exactly one inequality as an invariant")
    return _prove_by_potential([lambda *_: iter(potentials)], context, goal, deadline)


def _suppress_failure(run: Prover) -> Prover:
    """Return `run` as a first attempt, whose failure a later and longer attempt reports."""

    def run_silently(context: SearchContext, goal: Goal, deadline: Deadline) -> GoalProof:
        try:
            return run(context, goal, deadline)
        except (ProofSearchFailed, SearchTimeout):
            raise NotApplicable("the first attempt found no proof") from None

    return run_silently


def _prove_by_signs(context: SearchContext, goal: Goal, deadline: Deadline) -> GoalProof:
    violation = t.negate_formula(goal.term)
    scope = Scope.from_branch(context.create_root_branch(goal.hypothesis_count), deadline, violation)
    add_defined_signs(scope, goal.term.symbols)
    if not refute_violation(scope, violation):
        raise NotApplicable("the signs of its sums, powers and recursions do not imply the condition")
    return GoalProof(scope.branch.extract_refutation().proof)


def _bound_objective(context: SearchContext, goal: Goal, deadline: Deadline) -> Iterator[SearchOutcome]:
    from dgproofs.search.global_bounds import iter_global_brackets
    from dgproofs.search.pep import bracket_supremum  # deferred: only `maximize` claims need these modules

    def prove_bound(bound: Term, limit: Deadline) -> Proof | None:
        hints = context.task.hints.get("proof")
        with suppress(ProofSearchFailed):
            if hints is None and has_horizon:
                return run_strategies(GOAL_STRATEGIES, context, Goal(bound), limit).proof
        with suppress(ProofSearchFailed):
            return context.prove_formula(bound, limit, hints).proof
        return None

    has_horizon = bool(list_horizons(goal.term))
    pep_bracket = None if has_horizon else bracket_supremum(context.statement, deadline.take_fraction(0.9))
    brackets = (
        [pep_bracket]
        if pep_bracket
        else iter_global_brackets(context.statement, goal.term, prove_bound, context.find_model, deadline)
    )
    for result in brackets:
        content: dict[str, Any] = {"contradiction": result.proof} if result.proof else {}
        if result.upper is not None:
            content = {"upper": str(result.upper), "proof": result.proof}
        if result.lower is not None:
            content |= {"lower": str(result.lower), "example": result.example}
        yield SearchOutcome(context.build_certificate(**content) if content else None, result.note)


# After performance estimation, and before the full tableau schedule.
GOAL_STRATEGIES: tuple[ProofStrategy, ...] = (
    Strategy("the potentials in the goal", partial(_prove_by_potential, [iter_simple_potentials]), 0.4),
    Strategy("the potentials under an expectation", _prove_by_mean_potential, 0.7),
    Strategy("a first short tableau schedule", _suppress_failure(_prove_by_short_schedule), max_seconds=0.6),
    Strategy("a first induction on the goal", _suppress_failure(_prove_by_goal_induction), max_seconds=0.6),
    Strategy("the search for a potential", partial(_prove_by_potential, GENERATORS), 0.6),
    Strategy("the short tableau schedule", _prove_by_short_schedule),
    Strategy("induction on the goal", _prove_by_goal_induction),
)
# For a claim with `proof` hints, before the hint interpreter.
HINTED_STRATEGIES: tuple[ProofStrategy, ...] = (
    Strategy("the invariant of the hints", _suppress_failure(_prove_by_invariant_hints), 0.4),
)
# For a definedness obligation: after the short tableau schedule, and before the full one.
DEFINEDNESS_STRATEGIES: tuple[ProofStrategy, ...] = (Strategy("sign analysis", _prove_by_signs, 0.3),)
# For `maximize` (the term is the objective) and `minimize` (it is the goal), with or without hints.
BOUND_STRATEGIES: tuple[BoundStrategy, ...] = (Strategy("bounds on the objective", _bound_objective),)
