"""Witness minimization: drop redundant coordinates, and fix unknowns greedily at small rationals."""

import math
from dataclasses import replace
from fractions import Fraction
from random import Random
from typing import Any

from dgproofs.numerics.deadline import Deadline
from dgproofs.search.models.local_solver import TARGET_SLACK
from dgproofs.search.models.problem import WitnessQuery
from dgproofs.search.models.rounding import FixedValues, WitnessRounder, round_to_precision
from dgproofs.search.models.witness_serialization import (
    SerializedWitness,
    compute_witness_size,
    has_only_small_rationals,
    is_valid_witness,
)

_MAX_REDUCED_DIMENSION = 12  # each coordinate costs one kernel check


def minimize_dimension(query: WitnessQuery, witness: SerializedWitness, deadline: Deadline) -> SerializedWitness:
    """Drop each coordinate of `witness` whose removal the kernel accepts."""
    has_only_vector_lists = "proofs" not in witness and not any(s.arguments for s in query.statement.symbols.values())
    if has_only_vector_lists and query.hint.dimension is None and witness["dimension"] <= _MAX_REDUCED_DIMENSION:
        for axis in reversed(range(witness["dimension"])):
            if witness["dimension"] > 1 and not deadline.is_expired():
                reduced = {"dimension": witness["dimension"] - 1, "values": _drop_coordinate(witness["values"], axis)}
                witness = reduced if is_valid_witness(query, reduced) else witness
    return witness


def _drop_coordinate(value: Any, axis: int, is_matrix: bool = False) -> Any:
    """Remove coordinate `axis` from each vector (a list of strings) and each Hessian in `value`."""
    if isinstance(value, dict):
        return {key: _drop_coordinate(part, axis, key == "hessian") for key, part in value.items()}
    if isinstance(value, list):
        is_indexed_by_axis = is_matrix or all(isinstance(entry, str) for entry in value)
        return [_drop_coordinate(entry, axis) for i, entry in enumerate(value) if not is_indexed_by_axis or i != axis]
    return value


GRACE_PERIOD_SECONDS = 0.6  # time after the deadline for minimizing a witness that is already found
_FIXING_WORK_LIMIT = 60_000  # nodes times solver runs in one pass
_MAX_FIXING_PASSES = 3
_CONSTANT_CANDIDATES = (("number", 0), ("number", 1))
_ROUNDING_CANDIDATES = (
    ("integer", 1), ("denominator", 4), ("power", 1), ("denominator", 12), ("digits", 1), ("digits", 2),
    ("denominator", 100), ("digits", 3), ("digits", 4), ("digits", 5),
)  # fmt: skip


def add_grace_period(deadline: Deadline) -> Deadline:
    return Deadline(deadline.instant + GRACE_PERIOD_SECONDS)


def minimize_witness(rounder: WitnessRounder, point: list[float]) -> SerializedWitness | None:
    """Return the smallest witness found from the feasible `point`. An example is not pushed towards zero."""
    best, is_example = rounder.find_witness(point, {}), rounder.problem.query.target is None
    if best is not None and is_example and has_only_small_rationals(best):
        return best
    if best is not None:
        rounder = replace(rounder, deadline=add_grace_period(rounder.deadline))
    starts = _build_start_points(rounder, point)
    for seed in range(1 if is_example or rounder.implicant.tape.node_count > 500 else _MAX_FIXING_PASSES):
        candidate = rounder.find_witness(*_fix_unknowns_greedily(rounder, starts[seed % len(starts)], seed))
        best = min(filter(None, [candidate, best]), key=compute_witness_size, default=None)
        if best is None or has_only_small_rationals(best):
            break
    return best


def _build_start_points(rounder: WitnessRounder, point: list[float]) -> list[list[float]]:
    """Return start points: `point` at unit scale, feasible for a homogeneous claim, and with a larger margin."""
    implicant, max_norm = rounder.implicant, max(map(abs, point)) or 1.0
    scaled = [x / max_norm for x in point]
    interior_point = max(
        point,
        implicant.maximize_margin(point, rounder.list_free_indices({}), rounder.deadline),
        key=implicant.compute_margin,
    )
    return (
        [scaled, interior_point]
        if not 0.1 < max_norm < 10 and implicant.compute_margin(scaled)
        else [interior_point, point]
    )


def _fix_unknowns_greedily(rounder: WitnessRounder, point: list[float], seed: int) -> tuple[list[float], FixedValues]:
    """Fix each unknown at the simplest value that keeps the implicant feasible; `seed` permutes the order."""
    implicant, integer_indices = rounder.implicant, rounder.problem.graph.integer_indices
    order = rounder.list_free_indices({})
    if seed:
        Random(seed).shuffle(order)
    order.sort(key=lambda i: i not in integer_indices)
    margin = min(implicant.compute_margin(point), TARGET_SLACK)
    min_margin, remaining_solves = margin / 1000, _FIXING_WORK_LIMIT // (implicant.tape.node_count + 300)
    fixed: dict[int, Fraction] = {}
    tried = set()
    for candidate_rule in (
        _ROUNDING_CANDIDATES if rounder.problem.query.target is None else _CONSTANT_CANDIDATES + _ROUNDING_CANDIDATES
    ):
        for i in order:
            for value in () if i in fixed else _list_candidate_values(point[i], *candidate_rule):
                if (i, value) in tried or (i in integer_indices and value.denominator > 1):
                    continue
                if rounder.deadline.is_expired():
                    return point, fixed
                tried.add((i, value))
                trial = [*point[:i], float(value), *point[i + 1 :]]
                is_feasible = implicant.compute_margin(trial, is_rounded=True) > min_margin
                if not is_feasible and remaining_solves > 0:
                    remaining_solves -= 1
                    trial = implicant.maximize_margin(
                        trial, rounder.list_free_indices({**fixed, i: value}), rounder.deadline, margin
                    )
                    is_feasible = implicant.compute_margin(trial, is_rounded=True) > min_margin
                if is_feasible:
                    point, fixed[i] = trial, value
                    break
    return point, fixed


def _list_candidate_values(x: float, kind: str, precision: int) -> list[Fraction]:
    if kind == "number":
        return [Fraction(precision)]
    if kind == "denominator":
        return [round_to_precision(x, precision)]
    power = Fraction(10) ** math.floor(math.log10(abs(x) or 1))
    if kind == "power":
        return [power if x > 0 else -power]
    step = max(power, Fraction(1)) if kind == "integer" else power / 10 ** (precision - 1)
    rounded_down = math.floor(Fraction(x) / step) * step
    return sorted((rounded_down, rounded_down + step), key=lambda value: abs(value - x))[: 2 if precision == 1 else 1]
