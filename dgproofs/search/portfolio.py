"""The strategy portfolio for one claim: definedness, then a proof or a counterexample, then the vacuity check."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from math import inf

from dgproofs.kernel import terms as t
from dgproofs.kernel.claim_checker import check_claim
from dgproofs.kernel.proofs import rules as s
from dgproofs.kernel.syntax.statement import read_statement
from dgproofs.kernel.terms import Term
from dgproofs.numerics.deadline import NO_DEADLINE, Deadline, SearchTimeout
from dgproofs.search.context import CounterexampleFound, SearchContext
from dgproofs.search.diagnostics import describe_failure, find_false_hint
from dgproofs.search.failures import NotApplicable, ProofSearchFailed
from dgproofs.search.obligations import discharge_obligations
from dgproofs.search.series.strategies import SERIES_STRATEGIES
from dgproofs.search.strategy import Goal, GoalProof, ProofStrategy, Strategy, run_strategies
from dgproofs.search.synthesis.strategies import BOUND_STRATEGIES, GOAL_STRATEGIES, HINTED_STRATEGIES
from dgproofs.search.tableau.branch import iter_nested_steps
from dgproofs.search.tableau_strategy import prove_by_tableau
from dgproofs.search.vacuity import find_contradiction
from dgproofs.search.workers.messages import SearchOutcome, SearchTask

INITIAL_COUNTEREXAMPLE_SECONDS = 0.05  # of counterexample search before the proof search
INITIAL_PROOF_TIMEOUT_SECONDS = 1.0  # of proof search before the second counterexample search
MIN_ORACLE_CALLS_FOR_PEP = 4  # for which the Gram relaxation is tried first
_ORACLE_OPERATORS = ("grad", "proj", "prox")
# By round: the fraction of the remaining time and the maximum seconds, for an example and then for a contradiction.
# The example search restarts in each round, so it gets one long round; `require_example = false` skips that round.
_EXAMPLE_SCHEDULE = (((0.15, 1.0), (0.3, 5.0)), ((0.85, inf), (0.95, inf)))
UNDEFINED_COUNTEREXAMPLE_SECONDS = 2.0  # of counterexample search if definedness is not shown and a proof is expected
_GOAL_ADVICE = "Give hints under `proof` (an intermediate step, a case, an invariant) or under `witness`"
_DEFINEDNESS_ADVICE = "Assume what it needs, earlier in `assume`"


def search_claim(task: SearchTask) -> Iterator[SearchOutcome]:
    """Yield successively better outcomes for `task`; the last one is the result."""
    lemmas = {name: read_statement(document["statement"]) for name, document in task.lemmas.items()}
    statement = read_statement(task.statement)
    context = SearchContext(task, statement, Deadline.from_timeout(task.timeout_seconds), lemmas)
    if statement.minimized is not None:
        from dgproofs.search.synthesis.best_constants import iter_minimum_brackets  # only `minimize` claims need it

        yield from iter_minimum_brackets(context, search_claim)
        return
    goal = statement.goal
    try:
        discharge_obligations(context, "foundation", statement.foundation, "may be read too early by a definition")
    except ProofSearchFailed as error:
        yield SearchOutcome(None, describe_failure(error, _DEFINEDNESS_ADVICE))
        return
    # A counterexample defines every term itself, so it needs no definedness proofs.
    if goal is not None and (outcome := _find_initial_counterexample(context, goal)):
        yield outcome
        return
    try:
        discharge_obligations(context, "defined", statement.definedness, "may be undefined")
    except ProofSearchFailed as error:
        yield SearchOutcome(None, describe_failure(error, _DEFINEDNESS_ADVICE))
        deadline = context.deadline.take_fraction(1, UNDEFINED_COUNTEREXAMPLE_SECONDS)
        if goal is not None and (outcome := _find_counterexample(context, goal, deadline)):
            yield outcome
        return
    if goal is not None:
        yield from _decide_goal(context, goal)
    elif statement.objective is not None:
        yield from _iter_brackets(context, Goal(statement.objective, description="the bound"))


def _iter_brackets(context: SearchContext, goal: Goal) -> Iterator[SearchOutcome]:
    """Yield the outcomes of each bound strategy, up to the first that does not decline."""
    reasons, has_outcome = [], False
    for strategy in BOUND_STRATEGIES:
        deadline = context.deadline.take_fraction(strategy.time_fraction, strategy.max_seconds)
        try:
            for outcome in strategy.run(context, goal, deadline):
                has_outcome = True
                yield outcome
            return
        except (ProofSearchFailed, SearchTimeout) as error:
            reasons.append(f"{strategy.name}: {str(error) or 'timed out'}")
    if not has_outcome:
        yield SearchOutcome(None, f"no bound was found. Tried {'; '.join(reasons)}.")


def _find_counterexample(context: SearchContext, goal: Term, deadline: Deadline) -> SearchOutcome | None:
    counterexample = context.find_model(t.negate_formula(goal), deadline)
    return None if counterexample is None else SearchOutcome(context.build_certificate(counterexample=counterexample))


def _find_initial_counterexample(context: SearchContext, goal: Term) -> SearchOutcome | None:
    if context.task.expect == "refuted":
        return _find_counterexample(context, goal, context.deadline.take_fraction(0.6))
    if "proof" in context.task.hints:
        return None
    return _find_counterexample(context, goal, context.deadline.take_fraction(0.1, INITIAL_COUNTEREXAMPLE_SECONDS))


def _decide_goal(context: SearchContext, goal: Term) -> Iterator[SearchOutcome]:
    strategies, deadline = _list_goal_strategies(context), context.deadline.take_fraction(0.9)
    stated_goal = Goal(goal, text=context.task.statement["goal"])
    if "proof" not in context.task.hints and context.task.expect != "refuted":
        context.counterexample_retry_time = Deadline.from_timeout(INITIAL_PROOF_TIMEOUT_SECONDS)
    try:
        result = run_strategies(strategies, context, stated_goal, deadline)
        if note := _describe_subgradient_dependence(context, result):
            yield SearchOutcome(None, note)
            context.opaque_functions = _collect_non_smooth_functions(context)
            try:
                result = run_strategies(strategies, context, stated_goal, deadline)
            except ProofSearchFailed:
                return
            if _describe_subgradient_dependence(context, result):
                return
    except CounterexampleFound as interruption:
        yield SearchOutcome(context.build_certificate(counterexample=interruption.counterexample))
    except ProofSearchFailed as error:
        false_hint = find_false_hint(context, error, context.deadline.take_fraction(0.6))
        diagnosis = context.describe_witness_hint_error(t.negate_formula(goal))
        yield false_hint or SearchOutcome(None, describe_failure(error, _GOAL_ADVICE, diagnosis))
        deadline = context.deadline.take_fraction(1, UNDEFINED_COUNTEREXAMPLE_SECONDS if false_hint else inf)
        if outcome := _find_counterexample(context, goal, deadline):
            yield outcome
        elif false_hint is None:
            remark = f"; {context.model_progress.describe_search()}{diagnosis}"
            yield SearchOutcome(None, describe_failure(error, _GOAL_ADVICE, remark))
    else:
        context.counterexample_retry_time = NO_DEADLINE
        yield from (replace(outcome, found_hints=result.hints) for outcome in _check_vacuity(context, result))


def _collect_non_smooth_functions(context: SearchContext) -> frozenset[t.Symbol]:
    declarations = context.statement.declarations.items()
    return frozenset(
        symbol for symbol, entry in declarations if symbol.sort == t.FUNCTION and not entry.is_differentiable
    )


def _describe_subgradient_dependence(context: SearchContext, result: GoalProof) -> str:
    """Return the kernel's note if it withholds its verdict because `result` equates two subgradients."""
    steps = list(iter_nested_steps(result.proof))
    may_equate_points = any(
        isinstance(step, s.Lemma)
        or (isinstance(step, s.Rewrite) and step.equation.args[0].sort != t.INT)
        or (isinstance(step, s.Fact) and step.name == "congruence" and step.terms[0].op == "grad")
        for step in steps
    )
    if not (may_equate_points and _collect_non_smooth_functions(context)):
        return ""
    return check_claim(context.build_certificate(proof=result.proof)).note


def _list_goal_strategies(context: SearchContext) -> list[ProofStrategy]:
    if "proof" in context.task.hints:
        return [*HINTED_STRATEGIES, Strategy("the hints", partial(prove_by_tableau, hints_key="proof"))]
    return [
        Strategy("performance estimation", _prove_by_gram_relaxation, 0.55),
        *SERIES_STRATEGIES,
        *GOAL_STRATEGIES,
        Strategy("the tableau", partial(prove_by_tableau, hints_key="defined"), 0.95),
    ]


def _prove_by_gram_relaxation(context: SearchContext, goal: Goal, deadline: Deadline) -> GoalProof:
    """Prove `goal` by performance estimation if the claim has too many oracle calls for the tableau prover."""
    parts = t.list_subterms(t.make_term("and", [*context.statement.hypotheses, goal.term]))
    if sum(part.op in _ORACLE_OPERATORS and not part.loose for part in parts) < MIN_ORACLE_CALLS_FOR_PEP:
        raise NotApplicable(f"the claim has fewer than {MIN_ORACLE_CALLS_FOR_PEP} oracle calls")
    from dgproofs.search.pep import prove_by_gram_relaxation

    return GoalProof(prove_by_gram_relaxation(context.statement, goal.term, deadline))


def _check_vacuity(context: SearchContext, result: GoalProof) -> Iterator[SearchOutcome]:
    """Yield the certificate of `result`, then one with an example of the hypotheses or with their contradiction."""
    proof = result.proof
    if not result.uses_goal:
        yield SearchOutcome(context.build_certificate(contradiction=proof))
        return
    note = "no example of the assumptions was found{}; give one as `witness`"
    yield SearchOutcome(context.build_certificate(proof=proof), note.format(""))
    for example_limits, contradiction_limits in _EXAMPLE_SCHEDULE[: 2 if context.task.require_example else 1]:
        if (example := context.find_model(None, context.deadline.take_fraction(*example_limits))) is not None:
            yield SearchOutcome(context.build_certificate(proof=proof, example=example))
            return
        deadline = context.deadline.take_fraction(*contradiction_limits)
        if (contradiction := find_contradiction(context.statement, context.create_root_branch(), deadline)) is not None:
            yield SearchOutcome(context.build_certificate(contradiction=contradiction))
            return
    yield SearchOutcome(context.build_certificate(proof=proof), note.format(context.describe_witness_hint_error(None)))
