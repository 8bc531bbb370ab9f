"""The least value of a declared real for which a goal holds: a numerical estimate, then a proof and a refutation."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from typing import Any

from flint import fmpq

from dgproofs.algebra.rationals import approximate_rational, get_decimal_unit, round_to_multiple
from dgproofs.kernel import terms as t
from dgproofs.kernel.json_reader import Document, create_document
from dgproofs.kernel.syntax.statement import fix_minimized, read_statement
from dgproofs.numerics.deadline import Deadline, SearchTimeout
from dgproofs.search.context import SearchContext
from dgproofs.search.synthesis.inequalities import is_plausible
from dgproofs.search.synthesis.instances import Window, collect_instances
from dgproofs.search.synthesis.scope import Scope
from dgproofs.search.workers.messages import SearchOutcome, SearchTask

ClaimSearch = Callable[[SearchTask], Iterator[SearchOutcome]]

HORIZONS = (1, 2, 3)  # at which the estimate is computed
PROBES = tuple(map(fmpq, ("1", "2", "9/10", "999/1000", "4", "16", "256", "65536", "0", "-1")))
RELATIVE_PRECISION = 1e-6
RELATIVE_MARGINS = (1e-4, 5e-4, 1e-2, 1e-1, 0.5, 1.0, 3.0, 10.0)  # of the candidate bounds from the estimate
SIMPLE_DENOMINATORS = (12, 100, 10_000)
PROBE_SECONDS = 0.25  # of counterexample search for one value, where no linear model applies
REFINEMENT_COUNT = 6


def iter_minimum_brackets(context: SearchContext, search_claim: ClaimSearch) -> Iterator[SearchOutcome]:
    """Yield successively tighter brackets for a `minimize` claim. `search_claim` decides the goal at one value."""
    task, deadline = context.task, context.deadline
    content: dict[str, Any] = {}

    def decide_value(value: fmpq, expect: str, limit: Deadline) -> str | None:
        """Store the certificate at `value`, and return which end of the bracket it gives, if any."""
        statement = fix_minimized(task.statement, value)
        hints = {key: hint for key, hint in task.hints.items() if key != "proof" or expect == "proved"}
        fixed = replace(task, statement=statement, hints=hints, expect=expect, timeout_seconds=limit.remaining_seconds)
        documents = [outcome.certificate for outcome in search_claim(fixed) if outcome.certificate is not None]
        for key, evidence in (("upper", "proof"), ("lower", "counterexample")):
            if documents and evidence in documents[-1]:
                content.update({key: str(value), f"at_{key}": documents[-1]})
                return key
        return None

    def build_outcome() -> SearchOutcome:
        missing = [text for key, text in (("upper", "proved"), ("lower", "refuted")) if key not in content]
        note = f"the goal was not {' or '.join(missing)} at any value tried" if missing else ""
        return SearchOutcome(_build_certificate(task, content) if content else None, note)

    estimate = _estimate_minimum(context, deadline.take_fraction(0.25))
    for value in _list_candidates(estimate, 1):
        if not deadline.is_expired() and decide_value(value, "proved", deadline.take_fraction(0.4)) == "upper":
            break
    yield build_outcome()
    for value in _list_candidates(estimate, -1):
        if deadline.is_expired() or ("lower" in content and value <= fmpq(content["lower"])):
            break
        if "upper" not in content or value < fmpq(content["upper"]):
            decide_value(value, "refuted", deadline.take_fraction(0.3, 4.0))
    yield build_outcome()
    # The worst case may need a longer horizon than the estimate used, so both ends may be far from it.
    for _ in range(REFINEMENT_COUNT if {"lower", "upper"} <= content.keys() else 0):
        lower, upper = fmpq(content["lower"]), fmpq(content["upper"])
        middle = round_to_multiple((lower + upper) / 2, get_decimal_unit(upper - lower, 2), up=True)
        is_tight = float(upper - lower) <= 2 * RELATIVE_MARGINS[1] * max(abs(float(upper)), 1e-3)
        if is_tight or deadline.is_expired() or decide_value(middle, "proved", deadline.take_fraction(0.5)) is None:
            return
        yield build_outcome()


def _build_certificate(task: SearchTask, content: dict[str, Any]) -> Document:
    return create_document("claim", id=task.id, statement=task.statement, terms=[], lemmas=[], foundation=[], **content)


def _list_candidates(estimate: float, direction: int) -> list[fmpq]:
    """Return short rationals at increasing distances from `estimate`; above it, the simplest value near it first."""
    size = abs(estimate) if abs(estimate) > 1e-5 else 1.0
    near = [approximate_rational(estimate, limit) for limit in SIMPLE_DENOMINATORS]
    simple = [value for value in near if abs(float(value) - estimate) < 20 * RELATIVE_PRECISION * size][:1]
    center = float(simple[0]) if simple else estimate
    units = [get_decimal_unit(margin * size, 1) for margin in RELATIVE_MARGINS]
    levels = [
        round((center + direction * margin * size) / float(unit)) * unit
        for margin, unit in zip(RELATIVE_MARGINS, units, strict=True)
    ]
    return list(dict.fromkeys([*(simple if direction > 0 else []), *levels]))


def _estimate_minimum(context: SearchContext, deadline: Deadline) -> float:
    """Return the least value at which the goal seems to hold for short horizons, or 1 if no value is found."""
    table, statement = context.task.statement, context.statement
    naturals = [name for name, symbol in statement.symbols.items() if symbol.sort == t.INT and not symbol.signature]
    bracket: list[fmpq] = []

    def create_context(value: fmpq, horizon: int | None) -> SearchContext:
        fixed = fix_minimized(table, value)
        if horizon is not None:
            fixed = fixed | {"set": fixed["set"] | dict.fromkeys(naturals, str(horizon))}
        return SearchContext(replace(context.task, statement=fixed), read_statement(fixed), deadline, {})

    def has_multipliers(value: fmpq, horizon: int) -> bool:
        fixed = create_context(value, horizon)
        goal = fixed.statement.goal
        if goal is None or goal.op not in ("<", "<=", ">", ">="):
            return False
        scope = Scope.from_branch(fixed.create_root_branch(), deadline)
        collect_instances(scope, [goal], Window(frozenset()))
        return is_plausible(scope, goal)

    def has_no_counterexample(value: fmpq) -> bool:
        deadline.raise_if_expired()
        fixed = create_context(value, None)
        goal = t.TRUE if fixed.statement.goal is None else fixed.statement.goal
        return fixed.find_model(t.negate_formula(goal), deadline.take_fraction(1, PROBE_SECONDS)) is None

    try:
        for horizon in HORIZONS if naturals else HORIZONS[:1]:
            if not bracket or not has_multipliers(bracket[1], horizon):
                _bisect_threshold(partial(has_multipliers, horizon=horizon), bracket)
        if not bracket:
            _bisect_threshold(has_no_counterexample, bracket)
    except SearchTimeout:
        pass  # the bracket so far is the estimate
    return float(bracket[1]) if bracket else 1.0


def _bisect_threshold(holds_at: Callable[[fmpq], bool], bracket: list[fmpq]) -> None:
    """Narrow `bracket` in place to a value where `holds_at` is false and a slightly larger one where it is true."""
    upper = next((value for value in PROBES if (not bracket or value > bracket[1]) and holds_at(value)), None)
    if upper is None:
        return
    lowers = bracket[1:] or [value for value in (fmpq(0), fmpq(-1), fmpq(-256)) if value < upper]
    bracket[:] = [next((value for value in lowers if bracket or not holds_at(value)), lowers[-1]), upper]
    while float(bracket[1] - bracket[0]) > RELATIVE_PRECISION * max(abs(float(bracket[1])), 1e-2):
        middle = (bracket[0] + bracket[1]) / 2
        bracket[holds_at(middle)] = middle
