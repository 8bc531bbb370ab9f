"""Schedule the search over model configurations by estimated work, not by time, so that it is deterministic."""

import heapq
from collections.abc import Iterator
from contextlib import suppress
from copy import copy
from dataclasses import dataclass, replace
from itertools import count, islice, tee
from typing import Any

from flint import fmpq

from dgproofs.kernel.syntax.statement import Statement
from dgproofs.kernel.terms import Term
from dgproofs.numerics.deadline import Deadline
from dgproofs.search.models.expression_graph import UnsupportedConfiguration, collect_descendants, get_conjuncts
from dgproofs.search.models.gram_relaxation import (
    extract_rational_parameters,
    find_gram_witness,
    is_relaxation_applicable,
)
from dgproofs.search.models.greedy_assignment import find_greedy_witness
from dgproofs.search.models.grounding import ModelConfiguration
from dgproofs.search.models.hints import WitnessHint, read_hint
from dgproofs.search.models.minimization import add_grace_period, minimize_dimension
from dgproofs.search.models.multistart import run_attempt, run_population_attempt
from dgproofs.search.models.population_search import estimate_population_cost
from dgproofs.search.models.problem import ConstraintProblem, WitnessQuery, build_problem
from dgproofs.search.models.progress import SearchProgress
from dgproofs.search.models.size_enumeration import Geometry, Sizes, list_geometries
from dgproofs.search.models.size_screening import find_normalized_parameters, iter_screened_sizes
from dgproofs.search.models.structure_enumeration import has_structure, iter_structures
from dgproofs.search.models.witness_serialization import SerializedWitness, compute_witness_size, has_long_numbers

_MAX_ATTEMPTS = 1000  # per configuration
_MAX_RELAXATIONS = 40
_GRAM_SWEEP_WEIGHT = 0.03  # an infeasible relaxation is cheap, and excludes its sizes in every dimension
_GRAM_DELAY, _GRAM_COST = 70.0, 30.0  # the work before the first relaxation; one relaxation, in attempts
_SIMPLIFICATION_WORK_LIMIT = 250  # per simpler configuration, after a counterexample is found
_MAX_SIMPLIFIED_SIZE = 8000  # the local search seldom improves on a larger witness
_MAX_READABLE_SIZE = 1500  # the largest witness size for which shorter numbers are sought
_TIED_SEQUENCES_DELAY = 100.0  # the work before an example may have equal entries in its sequences
_GREEDY_DELAY = 30.0  # the work before greedy assignment, whose examples are more often degenerate
_SWEPT_GEOMETRY_COUNT = 2
_SWEEP_DELAY, _SWEEP_WEIGHT = 40.0, 0.25  # the work before the sweep over sizes, and the weight of its first pass
_STRUCTURE_DELAY = 15.0  # the work between two choices of map families and probability space
_HINT_WEIGHT = 0.05  # the weight of work that follows the hint
_UNHINTED_DELAY, _UNDEFINED_GOAL_DELAY = (
    200.0,
    2000.0,
)  # the work after which the hint, or the goal's definedness, may be dropped


@dataclass(frozen=True)
class _SearchResult:
    witness: SerializedWitness
    query: WitnessQuery
    configuration: ModelConfiguration


# A job yields the weighted work of its next step, or a result. Jobs that are less likely to succeed weigh more.
Job = Iterator[float | _SearchResult]


def find_witness(
    statement: Statement,
    target: Term | None,
    hint: dict[str, Any] | None,
    deadline: Deadline,
    progress: SearchProgress | None = None,
) -> SerializedWitness | None:
    """Return a kernel-checked witness at which `target` is true; with no `target`, an example of the assumptions.

    Only `deadline` can change the result. Minimization may exceed it by GRACE_PERIOD_SECONDS. `progress` records what
    a search for a `target` tried.
    """
    conclusion = statement.goal if statement.goal is not None else statement.objective
    query = WitnessQuery(statement, target, () if conclusion is None else (conclusion,), WitnessHint())
    scheduler = _Scheduler(deadline, SearchProgress() if progress is None or target is None else progress)
    if hint is not None:
        scheduler.add_query(replace(query, hint=read_hint(statement, hint)), 0.0, _HINT_WEIGHT)
    scheduler.add_query(query, 0.0 if hint is None else _UNHINTED_DELAY)
    if target is None:
        scheduler.add_query(replace(query, defined_terms=()), _UNDEFINED_GOAL_DELAY)
    result = scheduler.run_jobs()
    if result is None:
        return None
    if target is None or has_structure(query):
        return result.witness
    witness = minimize_dimension(result.query, result.witness, add_grace_period(deadline))
    configuration = replace(result.configuration, dimension=max(witness["dimension"], 1))
    return _simplify_configuration(result.query, configuration, witness, deadline)


class _Scheduler:
    """A weighted fair queue: it steps the job with the least weighted work after that step."""

    def __init__(self, deadline: Deadline, progress: SearchProgress) -> None:
        self.deadline, self.progress, self._virtual_time = deadline, progress, 0.0
        self._jobs: list[tuple[float, int, Job]] = []
        self._sequence_numbers = count()

    def add_job(self, job: Job, delay: float = 0.0) -> None:
        heapq.heappush(self._jobs, (self._virtual_time + delay, next(self._sequence_numbers), job))

    def add_query(self, query: WitnessQuery, delay: float, weight: float = 1.0) -> None:
        if is_relaxation_applicable(query):
            self.add_job(self._spawn_relaxation_jobs(query), delay + _GRAM_DELAY)
        if has_structure(query):
            self.add_job(self._sweep_structures(query, weight), delay)
            return
        geometry_choices = list_geometries(query)
        if query.target is not None:
            for rank, geometry in enumerate(geometry_choices[:_SWEPT_GEOMETRY_COUNT], 1):
                self.add_job(self._sweep_sizes(query, geometry, weight * rank**2), delay + rank * _SWEEP_DELAY)
        has_sequences = any(symbol.arity for symbol in query.statement.symbols.values())
        modes = ("free", "constant", "shared") if query.target is None and has_sequences else ("free",)
        sources = iter(tee(iter_screened_sizes(query, self.deadline), len(geometry_choices) * len(modes)))
        for position, mode in enumerate(modes):
            mode_weight = weight * (1 + position)
            ranked = [
                (mode_weight * rank**1.2, geometry, next(sources)) for rank, geometry in enumerate(geometry_choices, 1)
            ]
            self.add_job(self._spawn_attempt_jobs(query, ranked, mode), delay + position * _TIED_SEQUENCES_DELAY)

    def run_jobs(self) -> _SearchResult | None:
        while self._jobs and not self.deadline.is_expired():
            self._virtual_time, _, job = heapq.heappop(self._jobs)
            step = next(job, None)
            if isinstance(step, _SearchResult):
                return step
            if step is not None:
                self.add_job(job, step)
        return None

    def _spawn_attempt_jobs(
        self, query: WitnessQuery, ranked: list[tuple[float, Geometry, Iterator[Sizes]]], mode: str
    ) -> Job:
        """Add jobs for each choice of sizes in the first geometry of `ranked`, and one for the other geometries."""
        (weight, geometry, source), *remaining_geometries = ranked
        job_count = 0
        for sizes in source:
            problem = _try_build_problem(
                query, ModelConfiguration(sizes, *geometry, sequence_mode=mode), self.deadline, self.progress
            )
            cost = 1.0 if problem is None else problem.cost
            if remaining_geometries:
                self.add_job(self._spawn_attempt_jobs(query, remaining_geometries, mode), weight * (20 + 2 * cost))
                remaining_geometries = []
            if problem is not None:
                job_count += 1
                self.add_job(_run_attempts(problem, weight * job_count**0.7, self.deadline, self.progress))
                if query.target is None:
                    self.add_job(_run_greedy_assignment(problem, weight * job_count**0.7, self.deadline))
            yield 1.5 * weight * cost

    def _sweep_sizes(self, query: WitnessQuery, geometry: Geometry, weight: float) -> Job:
        """Run one evolutionary search at each choice of sizes, which reaches long horizons early; then repeat each."""
        for position, sizes in enumerate(iter_screened_sizes(query, self.deadline), 1):
            problem = _try_build_problem(query, ModelConfiguration(sizes, *geometry), self.deadline)
            if problem is None:
                yield weight
                continue
            attempts = _run_population_attempts(problem, 4 * weight * position, self.deadline, self.progress)
            cost = estimate_population_cost(problem) + problem.cost
            yield _SWEEP_WEIGHT * weight * cost
            step = next(attempts)
            yield step if isinstance(step, _SearchResult) else 0.0
            self.add_job(attempts, 4 * weight * position * cost)

    def _sweep_structures(self, query: WitnessQuery, weight: float) -> Job:
        """Add a sweep over the sizes for each geometry, probability space and choice of map families."""
        (sizes,) = tee(iter_screened_sizes(query, self.deadline), 1)
        for rank, structure in enumerate(iter_structures(query), 1):
            self.add_job(self._spawn_structure_jobs(query, structure, copy(sizes), weight * rank**0.7))
            yield weight * _STRUCTURE_DELAY

    def _spawn_structure_jobs(
        self, query: WitnessQuery, structure: ModelConfiguration, source: Iterator[Sizes], weight: float
    ) -> Job:
        job_count = 0
        for sizes in source:
            problem = _try_build_problem(query, replace(structure, sizes=sizes), self.deadline, self.progress)
            if problem is None:
                yield 5 * weight
                continue
            job_count += 1
            cost = weight * job_count * estimate_population_cost(problem)
            self.add_job(_run_population_attempts(problem, 2 * weight * job_count, self.deadline, self.progress))
            self.add_job(_run_attempts(problem, 2 * weight * job_count, self.deadline, self.progress), cost)
            yield 2 * cost

    def _spawn_relaxation_jobs(self, query: WitnessQuery) -> Job:
        """Solve the Gram relaxation at each choice of sizes with normalized parameters, and add a job for others."""
        job_count = 0
        for sizes in iter_screened_sizes(query, self.deadline):
            problem = _try_build_problem(replace(query, target=None), ModelConfiguration(sizes), self.deadline)
            if problem is not None:
                job_count += 1
                tried: list[dict[str, fmpq]] = []
                example = find_normalized_parameters(query.statement, sizes, self.deadline)
                yield from _run_relaxation(query, sizes, example, tried, self.deadline)
                self.add_job(_run_relaxations(query, problem, tried, job_count, self.deadline))
                yield _GRAM_SWEEP_WEIGHT * job_count * problem.cost
            yield 1.0


def _run_relaxations(
    query: WitnessQuery,
    example_problem: ConstraintProblem,
    tried: list[dict[str, fmpq]],
    weight: float,
    deadline: Deadline,
) -> Job:
    """Solve one relaxation for each distinct set of parameters among the solutions of `example_problem`."""
    for seed in range(_MAX_RELAXATIONS):
        yield weight * _GRAM_COST * example_problem.cost
        with suppress(UnsupportedConfiguration):
            example = run_attempt(example_problem, seed, deadline)
            yield from _run_relaxation(query, example_problem.grounder.configuration.sizes, example, tried, deadline)


def _run_relaxation(
    query: WitnessQuery,
    sizes: Sizes,
    example: SerializedWitness | None,
    tried: list[dict[str, fmpq]],
    deadline: Deadline,
) -> Iterator[_SearchResult]:
    """Solve the relaxation at the parameters of `example`, unless they are in `tried`, and add them to `tried`."""
    values = None if example is None else extract_rational_parameters(query, example)
    if values is not None and values not in tried:
        tried.append(values)
        if (witness := find_gram_witness(query, ModelConfiguration(sizes), values, deadline)) is not None:
            yield _SearchResult(witness, query, ModelConfiguration(sizes, witness["dimension"], "sampled"))


def _try_build_problem(
    query: WitnessQuery, configuration: ModelConfiguration, deadline: Deadline, progress: SearchProgress | None = None
) -> ConstraintProblem | None:
    try:
        return build_problem(query, configuration, deadline)
    except (UnsupportedConfiguration, RecursionError) as error:
        if progress is not None and not deadline.is_expired():
            progress.record_refusal("a term is nested too deeply" if isinstance(error, RecursionError) else str(error))
        return None


def _run_attempts(problem: ConstraintProblem, weight: float, deadline: Deadline, progress: SearchProgress) -> Job:
    for seed in range(_MAX_ATTEMPTS if problem.graph.unknowns else 1):
        yield weight * problem.cost if seed else weight * problem.cost / 4
        with suppress(UnsupportedConfiguration):
            if (witness := run_attempt(problem, seed, deadline)) is not None:
                yield _SearchResult(witness, problem.query, problem.grounder.configuration)
        if not deadline.is_expired():
            progress.record_attempt(problem.grounder.configuration.sizes)


def _run_population_attempts(
    problem: ConstraintProblem, weight: float, deadline: Deadline, progress: SearchProgress
) -> Job:
    """Run evolutionary searches. Each step runs one, and yields the weighted work of the next."""
    for seed in range(_MAX_ATTEMPTS if problem.graph.unknowns else 1):
        with suppress(UnsupportedConfiguration):
            if (witness := run_population_attempt(problem, seed, deadline)) is not None:
                yield _SearchResult(witness, problem.query, problem.grounder.configuration)
        if not deadline.is_expired():
            progress.record_attempt(problem.grounder.configuration.sizes)
        yield weight * (estimate_population_cost(problem) + problem.cost)


def _run_greedy_assignment(problem: ConstraintProblem, weight: float, deadline: Deadline) -> Job:
    """Run one greedy assignment; at once if an equation has `exp` or `log`, since rounding seldom satisfies those."""
    equations = [constraint for constraint in get_conjuncts(problem.assumptions) if constraint.op == "=="]
    is_transcendental = any(node.op in ("exp", "log") for node in collect_descendants(equations))
    yield 0.0 if is_transcendental else weight * (_GREEDY_DELAY + problem.tape.node_count / 50)
    with suppress(UnsupportedConfiguration):
        if (witness := find_greedy_witness(problem, deadline)) is not None:
            yield _SearchResult(witness, problem.query, problem.grounder.configuration)


def _simplify_configuration(
    query: WitnessQuery, configuration: ModelConfiguration, witness: SerializedWitness, deadline: Deadline
) -> SerializedWitness:
    """Retry with fewer dimensions, with quadratics in place of samples, or for shorter numbers."""
    if compute_witness_size(witness) > _MAX_SIMPLIFIED_SIZE:
        return witness
    for dimension, functions, sets in list_geometries(query):
        if dimension < configuration.dimension or (
            dimension == configuration.dimension and functions == "quadratic" != configuration.function_template
        ):
            for alternative in _iter_alternative_witnesses(
                query, ModelConfiguration(configuration.sizes, dimension, functions, sets), deadline
            ):
                return alternative
    if has_long_numbers(witness) and compute_witness_size(witness) < _MAX_READABLE_SIZE:
        return min(
            [witness, *islice(_iter_alternative_witnesses(query, configuration, deadline), 2)], key=compute_witness_size
        )
    return witness


def _iter_alternative_witnesses(
    query: WitnessQuery, configuration: ModelConfiguration, deadline: Deadline
) -> Iterator[SerializedWitness]:
    """Yield the witnesses of a few attempts at `configuration` with unused seeds."""
    if (problem := _try_build_problem(query, configuration, deadline)) is not None:
        for seed in range(_MAX_ATTEMPTS, _MAX_ATTEMPTS + min(12, 1 + int(_SIMPLIFICATION_WORK_LIMIT / problem.cost))):
            with suppress(UnsupportedConfiguration):
                if not deadline.is_expired() and (witness := run_attempt(problem, seed, deadline)):
                    yield witness
