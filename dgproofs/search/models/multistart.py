"""Multistart local search: sample a start point, optimize it in floats, and round the result."""

from random import Random
from typing import TypeVar

from flint import fmpq

from dgproofs.numerics.deadline import Deadline
from dgproofs.search.models.autodiff import ExactEvaluator, Tape
from dgproofs.search.models.expression_graph import Node, collect_descendants, get_conjuncts
from dgproofs.search.models.implicants import Implicant, orient_disequality, select_relations
from dgproofs.search.models.local_solver import maximize_min_slack
from dgproofs.search.models.minimization import minimize_witness
from dgproofs.search.models.population_search import evolve_population
from dgproofs.search.models.problem import ConstraintProblem
from dgproofs.search.models.rounding import WitnessRounder, convert_to_rational, round_to_precision
from dgproofs.search.models.witness_serialization import SerializedWitness, build_checked_witness

Choice = TypeVar("Choice")

# The lengths of these cycles are coprime, so that each combination occurs.
_START_SCALES = (1.0, 1.0, 0.3, 3.0, 1.0, 10.0, 0.05, 1.0, 100.0, 1.0, 1e4)
_STRICT_SLACK_BOUNDS = (1e-2, 1e-4, 1e-2, 1e-7, 1e-2, 1e-10, 1e-15)  # lower bounds on the slacks of strict assumptions
_RANDOM_CHOICE_PROBABILITIES = (0.0, 0.1, 0.5)
_SLACK_NORMALIZATIONS = ("sides", "sides", "none", "sides", "addends")
_START_KINDS = ("small", "normal", "corner", "normal", "uneven", "corner", "normal", "uneven")


def run_attempt(problem: ConstraintProblem, seed: int, deadline: Deadline) -> SerializedWitness | None:
    """Run one attempt at `problem`. `seed` determines the start point and the normalization of the slacks."""
    generator, start_kind = Random(seed), _select_cyclically(_START_KINDS, seed)
    is_example = problem.query.target is None
    if start_kind == "small" or (is_example and start_kind == "corner"):
        start_kind, point = "small", sample_small_start(problem, generator)
    else:
        point = sample_normal_start(
            problem, generator, _select_cyclically(_START_SCALES, seed), 2.0 if start_kind == "uneven" else 0.0
        )
    if start_kind == "small" and problem.tape.evaluate_nodes(point)[problem.assumptions]:
        point = run_newton_sweep(problem, point, deadline)
    return _solve_from_start(problem, point, seed, generator, start_kind == "corner", deadline)


def run_population_attempt(problem: ConstraintProblem, seed: int, deadline: Deadline) -> SerializedWitness | None:
    """Run one attempt from the best point of an evolutionary search."""
    point = evolve_population(problem, seed, deadline) if problem.graph.unknowns else []
    values = problem.tape.evaluate_nodes(point)
    if problem.grounder.has_samples and not values[problem.assumptions] + values[problem.target]:
        # Moving the point would fit it more closely to the samples, which does not help its residuals.
        exact_point = [convert_to_rational(round_to_precision(x, 10**6)) for x in point]
        return build_checked_witness(problem, ExactEvaluator(dict(enumerate(exact_point))))
    return _solve_from_start(problem, point, 0, Random(seed), False, deadline)


def _solve_from_start(
    problem: ConstraintProblem, point: list[float], seed: int, generator: Random, is_corner: bool, deadline: Deadline
) -> SerializedWitness | None:
    is_example, values = problem.query.target is None, problem.tape.evaluate_nodes(point)
    violation = values[problem.assumptions] + values[problem.target]
    if not point:
        return build_checked_witness(problem, ExactEvaluator({})) if violation < 1e-3 else None
    is_feasible_dyadic = is_example and not violation and all((4 * x).is_integer() for x in point)
    if (
        is_feasible_dyadic
        and (
            witness := build_checked_witness(problem, ExactEvaluator(dict(enumerate(map(convert_to_rational, point)))))
        )
        is not None
    ):
        return witness
    random_choice_probability = _select_cyclically(_RANDOM_CHOICE_PROBABILITIES, seed) if violation else 0.0
    assumptions = Implicant(tuple(select_relations(problem.assumptions, values, generator, random_choice_probability)))
    target = Implicant(
        tuple(
            orient_disequality(part, values)
            for part in select_relations(problem.target, values, generator, 2 * random_choice_probability)
        )
    )
    if violation or is_corner:
        point = _maximize_target_slack(
            assumptions, target, _find_feasible_point(assumptions, point, seed, deadline), seed, deadline
        )
        values = problem.tape.evaluate_nodes(point)
    implicant = Implicant(
        tuple(orient_disequality(relation, values) for relation in (*target.relations, *assumptions.relations))
    )
    if not implicant.compute_margin(point) and target.compute_margin(point):
        point = implicant.maximize_margin(point, list(range(len(point))), deadline)
    return (
        minimize_witness(WitnessRounder(problem, implicant, deadline), point)
        if implicant.compute_margin(point)
        else None
    )


def _select_cyclically(choices: tuple[Choice, ...], seed: int) -> Choice:
    return choices[seed % len(choices)]


def _find_feasible_point(assumptions: Implicant, point: list[float], seed: int, deadline: Deadline) -> list[float]:
    """Move `point` into `assumptions`; for a corner start, continue until some weak inequalities are active."""
    free_indices, equations, weak_slacks = (
        list(range(len(point))),
        assumptions.get_expressions("=="),
        assumptions.get_expressions(">="),
    )
    if not assumptions.compute_margin(point):
        if seed % 2:
            point = maximize_min_slack(
                point, free_indices, assumptions.get_expressions(">", ">="), {}, equations, deadline, max_iterations=30
            )
        else:
            point = assumptions.maximize_margin(point, free_indices, deadline)
    if _select_cyclically(_START_KINDS, seed) != "corner" or not weak_slacks:
        return point
    generator, values = Random(seed), assumptions.tape.evaluate_nodes(point)
    objective = -sum((side * generator.choice((0, 1, 4)) for side in weak_slacks), weak_slacks[0].graph.zero)
    lower_bounds = dict.fromkeys(weak_slacks, 0.0) | {
        side: min(values[side], 0.5) for side in assumptions.get_expressions(">")
    }
    return maximize_min_slack(point, free_indices, [objective], lower_bounds, equations, deadline, max_iterations=10)


def _maximize_target_slack(
    assumptions: Implicant, target: Implicant, point: list[float], seed: int, deadline: Deadline
) -> list[float]:
    """Maximize the minimum slack of `target` subject to `assumptions`.

    Most claims are homogeneous, so an unnormalized search converges to zero, where they are tight. Most seeds therefore
    normalize each slack, and some fix one unknown.
    """
    if not target.relations:
        return point
    free_indices = list(range(len(point)))
    if seed % 13 in (2, 3, 7, 11) and len(free_indices) > 1:
        free_indices.remove(Random(seed).choice(free_indices))
    maximized_slacks = [
        _normalize_slack(slack, _select_cyclically(_SLACK_NORMALIZATIONS, seed))
        for slack in target.get_expressions(">", ">=")
    ]
    lower_bounds = dict.fromkeys(assumptions.get_expressions(">="), 0.0) | dict.fromkeys(
        assumptions.get_expressions(">"), _select_cyclically(_STRICT_SLACK_BOUNDS, seed)
    )
    return maximize_min_slack(
        point,
        free_indices,
        maximized_slacks,
        lower_bounds,
        assumptions.get_expressions("==") + target.get_expressions("=="),
        deadline,
    )


def _normalize_slack(slack: Node, normalization: str) -> Node:
    """Divide `slack` by the norm of its two sides or of its addends, as `normalization` selects."""
    graph = slack.graph
    addends = [
        node for node in collect_descendants([slack], lambda node: node.op in ("+", "-")) if node.op not in ("+", "-")
    ]
    if normalization == "sides" and slack.op == "-" and graph.zero not in slack.args:
        addends = list(slack.args)
    if normalization == "none" or sum(addend is not graph.zero for addend in addends) < 2:
        return slack
    return slack / graph.apply_operator(
        "sqrt", sum((addend * addend for addend in addends), graph.make_constant(fmpq(1, 10**60)))
    )


_SMALL_VALUES = (1.0, 1.0, 2.0, 0.5, -1.0, 3.0, 0.25, -2.0, 0.0, 0.0)


def sample_small_start(problem: ConstraintProblem, generator: Random) -> list[float]:
    """Sample small values, then resample one at a time while the total violation does not increase."""
    graph = problem.graph

    def draw_value(i: int, choices: tuple[float, ...]) -> float:
        value = generator.choice(choices)
        return float(round(abs(value))) if i in graph.integer_indices else value

    point = [draw_value(i, _SMALL_VALUES[:5]) for i in range(len(graph.unknowns))]
    conditions = [*get_conjuncts(problem.assumptions), *get_conjuncts(problem.target)]
    values = problem.tape.evaluate_nodes(point)
    for _ in range(min(60, 20_000 // problem.tape.node_count)):
        violated = [condition for condition in conditions if values[condition] and condition.support]
        if not violated:
            break
        support, trial = generator.choice(violated).support, point.copy()
        i = generator.choice([i for i in range(len(point)) if support >> i & 1])
        trial[i] = draw_value(i, _SMALL_VALUES)
        trial_values = problem.tape.evaluate_nodes(trial)
        if sum(trial_values[c] for c in conditions) <= sum(values[c] for c in conditions):
            point, values = trial, trial_values
    return point


def sample_normal_start(
    problem: ConstraintProblem, generator: Random, scale: float, log_scale_deviation: float
) -> list[float]:
    """Sample normal coordinates with log-normal scales; an unknown that is assumed non-negative gets that sign."""
    point = [
        generator.gauss(0, scale) * generator.lognormvariate(0, log_scale_deviation) for _ in problem.graph.unknowns
    ]
    for condition in get_conjuncts(problem.assumptions):
        if condition.op in (">", ">=") and condition.args[0].op == "unknown":
            point[condition.args[0].data] = abs(point[condition.args[0].data])
    return point


def run_newton_sweep(problem: ConstraintProblem, point: list[float], deadline: Deadline) -> list[float]:
    """Take a Newton step on each equation in turn, in an unknown that no earlier equation uses.

    This solves a branching recurrence, on which a simultaneous update of all unknowns does not converge.
    """
    point, used_mask = point.copy(), sum(1 << i for i in problem.graph.integer_indices)
    for equation in [part.args[0] for part in get_conjuncts(problem.assumptions) if part.op == "=="]:
        if deadline.is_expired():
            break
        unused_indices, tape = (
            [i for i in range(len(point)) if (equation.support & ~used_mask) >> i & 1],
            Tape([equation]),
        )
        values = tape.evaluate_nodes(point)
        derivatives = dict(
            zip(unused_indices, tape.compute_jacobian([equation], values, unused_indices)[0].tolist(), strict=True)
        )
        if pivot_candidates := [i for i in unused_indices if abs(derivatives[i]) > 1e-9]:
            point[pivot_candidates[-1]] -= values[equation] / derivatives[pivot_candidates[-1]]
        used_mask |= equation.support
    return point
