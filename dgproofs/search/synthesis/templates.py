"""Potentials with unknown coefficients: the goal's excess plus a combination of features, found by a sampled SDP."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import combinations_with_replacement

import numpy as np
from flint import fmpq

from dgproofs.algebra.rationals import approximate_rational
from dgproofs.kernel import terms as t
from dgproofs.kernel.terms import Term, make_node
from dgproofs.numerics.conic_solver import FloatArray
from dgproofs.numerics.deadline import Deadline
from dgproofs.search.failures import NotApplicable
from dgproofs.search.parametric.model import LinearModel
from dgproofs.search.parametric.sampled_program import Block, build_blocks, build_table, solve_blocks
from dgproofs.search.synthesis.coefficient_basis import Column, build_columns
from dgproofs.search.synthesis.horizon import HorizonProblem
from dgproofs.search.synthesis.induction_schema import INDEX, add_offset, evaluate_at
from dgproofs.search.synthesis.potentials import Excess, iter_shifted_terms
from dgproofs.search.synthesis.scope import Scope
from dgproofs.search.synthesis.subterms import deduplicate_terms, list_closed_subterms

STEP_SAMPLES, OTHER_SAMPLES = 12, 6
MAX_STATE_VECTORS = 4
DENOMINATORS = (1, 2, 4, 12, 100, 10_000)  # of a rounded coefficient, in the order of preference


def iter_template_potentials(problem: HorizonProblem, excess: Excess, state: list[Term]) -> Iterator[Term]:
    """Yield the potentials of successively larger templates that satisfy all three conditions at the samples."""
    for features, degree in _iter_feature_sets(problem, excess, state):
        for first in dict.fromkeys(
            [max(problem.least_horizon, 1), 2] if degree > 1 else [max(problem.least_horizon, 1)]
        ):
            try:
                program = _build_program(problem, excess, features, degree, first)
            except NotApplicable:
                continue
            for coefficients in _iter_coefficients(program, problem.scope.deadline):
                addends = [program.columns[j].build_term(value) for j, value in coefficients.items()]
                yield t.make_sum(excess.build_term(), *addends)


def _iter_feature_sets(problem: HorizonProblem, excess: Excess, state: list[Term]) -> Iterator[tuple[list[Term], int]]:
    """Yield features, with the degree in the round of their coefficients."""
    ring = problem.ring
    parts = list_closed_subterms([problem.goal, *problem.scope.comparisons, *problem.scope.predicates])
    constants = [x for x in parts if x.op == "var" and x.sort == t.VECTOR and not x.args]
    constants = [x for x in constants if x not in problem.initial_terms]
    bodies = [x for u in [problem.goal, *problem.scope.universals] for x in t.list_subterms(u)]
    constants += [
        x for x in bodies if x.op == "var" and x.sort == t.VECTOR and not x.args and x not in problem.initial_terms
    ]
    comparator = constants[0] if constants else None
    vectors = [x for x in state if x.sort == t.VECTOR and x.op != "grad"][:MAX_STATE_VECTORS]
    centered = [x if comparator is None else t.make_difference(x, comparator) for x in vectors]
    values = [x for x in state if x.op == "value"]
    values += [x for x in list_closed_subterms([excess.build_term()]) if x.op == "value" and INDEX.data in x.symbols]
    gradients = deduplicate_terms(
        ring, [*(x for x in state if x.op == "grad"), *(make_node("grad", *x.args) for x in values)]
    )
    gaps = [
        x if comparator is None else t.make_difference(x, make_node("value", x.args[0], comparator)) for x in values
    ]
    scalars = [x for x in state if x.op == "var" and x.sort in t.SCALARS]
    simple = [t.ONE, *map(t.make_sqnorm, centered), *scalars, *iter_shifted_terms(problem, excess, state)]

    def list_products(factors: list[Term]) -> list[Term]:
        return [make_node("dot", *pair) for pair in combinations_with_replacement(factors, 2)]

    # A sum of gradients is no position, so the comparator is not its origin.
    has_origin = any(x.op == "sum" for x in vectors)
    basis = (
        [*vectors, *constants[:1]]
        if has_origin
        else [*centered[:1], *(t.make_difference(x, vectors[0]) for x in vectors[1:])]
    )
    sets = [(simple, 1)]
    if len(basis) > 1:
        sets.append(([t.ONE, *scalars, *gaps, *list_products(basis)], 1 if has_origin else 2))
    sets.append(([t.ONE, *scalars, *gaps, *list_products([*basis, *gradients[:2]])], 2))
    return ((deduplicate_terms(ring, features), degree) for features, degree in sets)


@dataclass(frozen=True)
class _Program:
    columns: list[Column]
    blocks: list[Block]  # the first target is the excess, and the others are the columns

    def solve_with(
        self, free: list[int], fixed: dict[int, fmpq], deadline: Deadline, penalty: float = 0
    ) -> FloatArray | None:
        """Return values of the `free` columns, given the `fixed` ones and zero for the rest, or None if infeasible."""
        combination = np.zeros((1 + len(self.columns), 1 + len(free)))
        combination[[0, *(j + 1 for j in free)], range(1 + len(free))] = 1
        combination[[j + 1 for j in fixed], 0] = [float(value) for value in fixed.values()]
        blocks = [replace(block, targets=block.targets @ combination) for block in self.blocks]
        costs = penalty * np.array([self.columns[j].cost for j in free]) if penalty else None
        solution = solve_blocks(blocks, deadline, shared_costs=costs)
        return solution.shared if solution.is_feasible or (penalty and solution.slack < 1e-4) else None


def _build_program(problem: HorizonProblem, excess: Excess, features: list[Term], degree: int, first: int) -> _Program:
    ring, fixed, before = problem.ring, excess.build_term(), add_offset(problem.ring, INDEX, -1)
    step = problem.assume_round(first + 1)
    problem.collect_step_instances(step, [fixed, *features], INDEX)
    columns = build_columns(problem, step, excess, features, degree)
    potentials = [fixed, *(column.build_term(fmpq(1)) for column in columns)]
    problem.collect_step_instances(step, deduplicate_terms(ring, [c.time_factor for c in columns]), INDEX)
    decreases = [t.make_difference(t.make_product(excess.rate, evaluate_at(x, before)), x) for x in potentials]
    base, final = problem.assume_horizon(first).scope, problem.assume_horizon(first).scope
    initial = [make_node("-", evaluate_at(x, t.make_number(first))) for x in potentials]
    problem.collect_base_instances(base, initial, first)
    surplus = [t.ZERO, *(evaluate_at(x, problem.horizon) for x in potentials[1:])]
    problem.collect_final_instances(final, surplus)
    factor = 2 if excess.has_fixed_horizon else 1  # the horizon is a second integer to sample
    blocks = _build_case_blocks(step, decreases, factor * STEP_SAMPLES)
    blocks += _build_case_blocks(base, initial, factor * OTHER_SAMPLES) + _build_case_blocks(
        final, surplus, factor * OTHER_SAMPLES
    )
    return _Program(columns, blocks)


def _build_case_blocks(scope: Scope, targets: list[Term], sample_count: int) -> list[Block]:
    polys = [scope.ring.normalize_term(target) for target in targets]
    model = LinearModel(scope.ring, scope.comparisons, polys)
    table = build_table(model, [model.build_form(poly) for poly in polys])
    return build_blocks(table, table.select_samples(sample_count), range(len(model.facts)))


def _iter_coefficients(program: _Program, deadline: Deadline) -> Iterator[dict[int, fmpq]]:
    """Yield sparse, simple rational coefficients by column index."""
    columns = program.columns
    if not columns or (values := program.solve_with(list(range(len(columns))), {}, deadline, penalty=1e-6)) is None:
        return
    sizes = np.abs(values) / (np.abs(values).max() or 1)
    support = [j for j in range(len(columns)) if sizes[j] > 1e-2]
    rounded = {j: approximate_rational(values[j], 4) for j in support}
    if program.solve_with([], rounded, deadline) is not None:
        yield {j: value for j, value in rounded.items() if value}
    # A sparse solution may fit the samples only, so the next attempt frees all coefficients of the used features.
    features = {columns[j].addend.feature for j in range(len(columns)) if sizes[j] > 1e-3}
    related = [j for j, column in enumerate(columns) if column.addend.feature in features]
    for free, limits in ((support, DENOMINATORS[:3]), (related, DENOMINATORS)):
        if (fixed := _round_columns(program, free, limits, deadline)) is not None:
            yield {j: value for j, value in sorted(fixed.items()) if value}


def _round_columns(
    program: _Program, free: list[int], limits: tuple[int, ...], deadline: Deadline
) -> dict[int, fmpq] | None:
    """Fix the `free` columns one at a time, the most complex first, at 0 or else at the simplest feasible rational."""
    if (values := program.solve_with(free, {}, deadline)) is None:
        return None
    estimates, fixed = dict(zip(free, values, strict=True)), dict[int, fmpq]()
    for denominators in (limits[:2], limits[2:3], limits[3:]):
        for j in sorted(free, key=lambda j: -program.columns[j].cost):
            remaining = [i for i in free if i != j]
            candidates = [fmpq(0)] if denominators == limits[:2] else []
            for value in dict.fromkeys([*candidates, *(approximate_rational(estimates[j], d) for d in denominators)]):
                if (values := program.solve_with(remaining, fixed | {j: value}, deadline)) is not None:
                    free, fixed[j], estimates = remaining, value, dict(zip(remaining, values, strict=True))
                    break
    return None if free else fixed
