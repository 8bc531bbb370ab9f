"""Bracket an arbitrary objective: estimate its maximum by multistart search, then certify bounds near the estimate."""

import math
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import islice, product
from random import Random
from typing import Any

from flint import fmpq

from dgproofs.algebra.rationals import approximate_rational, get_decimal_unit
from dgproofs.kernel import terms as t
from dgproofs.kernel.proofs.rules import Proof
from dgproofs.kernel.syntax.statement import Statement
from dgproofs.kernel.terms import Term, make_node
from dgproofs.numerics.deadline import Deadline
from dgproofs.search.models.autodiff import Tape
from dgproofs.search.models.expression_graph import UnsupportedConfiguration
from dgproofs.search.models.grounding import ModelConfiguration
from dgproofs.search.models.hints import WitnessHint
from dgproofs.search.models.implicants import Implicant, select_relations
from dgproofs.search.models.local_solver import maximize_min_slack
from dgproofs.search.models.multistart import sample_normal_start
from dgproofs.search.models.problem import ConstraintProblem, WitnessQuery, build_problem
from dgproofs.search.models.size_enumeration import list_geometries
from dgproofs.search.models.size_screening import iter_screened_sizes
from dgproofs.search.pep.primal_certificate import PrimalBound, check_primal_bound
from dgproofs.search.pep.strategy import UNBOUNDED_NOTE, Bracket

UNBOUNDED_THRESHOLD = 1e9  # a larger local maximum is treated as unbounded
START_COUNT, MAX_SIZE_CHOICES, MAX_GEOMETRIES = 24, 12, 3


def estimate_maximum(statement: Statement, objective: Term, deadline: Deadline) -> float | None:
    """Return the largest value of `objective` found at a feasible point. The value is not certified."""
    query = WitnessQuery(statement, None, (objective,), WitnessHint())
    local_maxima: list[float] = []
    for sizes, geometry in product(
        islice(iter_screened_sizes(query, deadline), MAX_SIZE_CHOICES), list_geometries(query)[:MAX_GEOMETRIES]
    ):
        with suppress(UnsupportedConfiguration, RecursionError):
            problem = build_problem(query, ModelConfiguration(sizes, *geometry), deadline)
            seeds = (seed for seed in range(START_COUNT if problem.graph.unknowns else 1) if not deadline.is_expired())
            local_maxima += [_find_local_maximum(problem, objective, seed, deadline) for seed in seeds]
    return max(filter(math.isfinite, local_maxima), default=None)


def _find_local_maximum(problem: ConstraintProblem, objective: Term, seed: int, deadline: Deadline) -> float:
    generator, objective_node = Random(seed), problem.grounder.ground_term(objective)
    point = sample_normal_start(problem, generator, (1.0, 0.3, 3.0, 10.0)[seed % 4], 0.0)
    implicant = Implicant(
        tuple(select_relations(problem.assumptions, problem.tape.evaluate_nodes(point), generator, 0.3))
    )
    lower_bounds = dict.fromkeys(implicant.get_expressions(">=", ">"), 0.0)
    point = maximize_min_slack(
        point,
        list(range(len(point))),
        [objective_node],
        lower_bounds,
        implicant.get_expressions("=="),
        deadline,
        target_slack=2 * UNBOUNDED_THRESHOLD,
    )
    values = Tape([problem.assumptions, objective_node]).evaluate_nodes(point)
    return values[objective_node] if values[problem.assumptions] < 1e-9 else math.nan


Prover = Callable[[Term, Deadline], Proof | None]  # a goal and a deadline
WitnessFinder = Callable[[Term | None, Deadline], dict[str, Any] | None]  # a target and a deadline

RELATIVE_MARGINS = (1e-5, 1e-3, 1e-1, 1.0)  # of the candidate bounds from the numerical maximum
MAX_EXACT_DENOMINATOR, WITNESS_TIMEOUT_SECONDS = 100, 2.0


def iter_global_brackets(
    statement: Statement, objective: Term, prove_goal: Prover, find_witness: WitnessFinder, deadline: Deadline
) -> Iterator[Bracket]:
    """Yield successively tighter brackets of `objective`."""
    maximum = estimate_maximum(statement, objective, deadline.take_fraction(0.2))
    is_unbounded = maximum is not None and maximum > UNBOUNDED_THRESHOLD
    best: PrimalBound | None = None
    for level in [
        *([] if maximum is None else [fmpq(1000)] if is_unbounded else _list_candidate_bounds(maximum, -1)),
        None,
    ]:
        witness = find_witness(
            None if level is None else make_node(">=", objective, t.make_number(level)),
            deadline.take_fraction(0.1, WITNESS_TIMEOUT_SECONDS),
        )
        if witness is not None and (best := check_primal_bound(statement, objective, witness)) is not None:
            break
    bracket = Bracket(lower=best.lower, example=best.witness) if best else Bracket()
    yield replace(
        bracket, note=UNBOUNDED_NOTE if is_unbounded else "no upper bound was proved; try a longer --timeout, or hints"
    )
    if best is not None:
        maximum = float(best.lower) if maximum is None else max(maximum, float(best.lower))
    for level in [] if maximum is None or is_unbounded else _list_candidate_bounds(maximum, 1):
        if (
            proof := prove_goal(make_node("<=", objective, t.make_number(level)), deadline.take_fraction(0.3))
        ) is not None:
            yield replace(bracket, upper=level, proof=proof, note="" if best else "no instance was found")
            return


def _list_candidate_bounds(maximum: float, direction: int) -> list[fmpq]:
    """Return short rationals at increasing distances from `maximum`: above it if `direction` is 1, below it if -1."""
    simple_fraction, size = (
        approximate_rational(maximum, MAX_EXACT_DENOMINATOR),
        abs(maximum) if abs(maximum) > 1e-7 else 1.0,
    )
    units = [get_decimal_unit(margin * size, 1) for margin in RELATIVE_MARGINS]
    levels = [(round(maximum / float(unit)) + direction) * unit for unit in units]
    return [simple_fraction, *levels] if abs(float(simple_fraction) - maximum) < 1e-7 * size else levels
