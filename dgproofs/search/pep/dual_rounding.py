"""Round the dual solution to exact multipliers, under which the objective is a constant minus a PSD form.

The optimal form is singular, so it cannot be rounded. Facial reduction first imposes the null directions common to all
feasible forms as exact equations; the weights then move slightly towards the relative interior.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
from flint import fmpq
from scipy import linalg, sparse

from dgproofs.algebra.rationals import approximate_rational, get_decimal_unit
from dgproofs.algebra.sparse_elimination import SparseEchelonForm, SparseVector, add_scaled, compute_inner_product
from dgproofs.numerics.deadline import NO_DEADLINE, Deadline
from dgproofs.search.pep.constraint_generation import Relaxation
from dgproofs.search.pep.constraint_matrix import ConstraintMatrix, stack_sparse_vectors
from dgproofs.search.pep.interval_bounds import ONE
from dgproofs.search.pep.problem import OBJECTIVE_ROW
from dgproofs.search.pep.sdp import FloatArray, GramSdp, IndexArray
from dgproofs.search.pep.sdp_solver import solve_sdp

NEGLIGIBLE_WEIGHT = 1e-8
NULL_VECTOR_TOLERANCE = 1e-2  # in a null vector of a solver's matrix, which has only the square root of its accuracy
MAX_REDUCTIONS = 8
MAX_EXACT_DENOMINATOR = 200  # of a value for which exactly optimal weights are tried


@dataclass(frozen=True)
class Multipliers:
    weights: SparseVector  # by row
    null_directions: dict[
        int, SparseVector
    ]  # for some coordinates, a direction that is 1 there, in which the form vanishes
    is_singular: bool = False  # whether the form may be singular in other directions too


@dataclass(frozen=True)
class Face:
    """The weights of `rows` that satisfy `equations`. In `sdp`, each equation is dual to an unknown scalar."""

    rows: IndexArray
    null_directions: dict[int, SparseVector]
    equations: list[SparseVector]
    sdp: GramSdp


def iter_exact_multipliers(
    constraints: ConstraintMatrix, relaxation: Relaxation, allowed_loss: float, deadline: Deadline
) -> Iterator[Multipliers]:
    """Yield multipliers that pass the floating-point checks, sparsest first, each losing about `allowed_loss`."""
    weights, sdp = relaxation.solution.weights, relaxation.sdp
    used = _select_significant_rows(sdp, weights)
    for row_mask in [used] if used.all() else [used, np.ones_like(used)]:
        face = _build_face(constraints, relaxation.rows[row_mask], sdp.scale, {})
        if row_mask is used:
            yield from _iter_small_denominator_multipliers(face, weights[row_mask], allowed_loss)
        has_objective = bool(weights[OBJECTIVE_ROW])
        if (reduction := _reduce_face(constraints, face, has_objective, deadline)) is not None:
            minimal_face, interior_weights = reduction
            optima = [weights[np.isin(relaxation.rows, minimal_face.rows)]]
            if has_objective and (len(minimal_face.null_directions), len(minimal_face.rows)) != (
                len(face.null_directions),
                len(face.rows),
            ):
                optima = [solve_sdp(minimal_face.sdp, deadline, refine=refine).weights for refine in (True, False)]
            mixtures = [
                m
                for optimal_weights in optima
                for m in _list_mixtures(
                    minimal_face.sdp, relaxation, optimal_weights, interior_weights, allowed_loss, deadline
                )
            ]
            costs = np.array(mixtures) @ minimal_face.sdp.constants
            for i in np.argsort(costs):
                yield from _iter_rounded_multipliers(
                    minimal_face, mixtures[i], max(allowed_loss, (costs[i] - costs.min()) / 4), deadline
                )


def iter_central_multipliers(
    constraints: ConstraintMatrix,
    rows: IndexArray,
    sdp: GramSdp,
    weights: FloatArray,
    invariances: tuple[IndexArray, FloatArray],
    allowed_loss: float,
) -> Iterator[Multipliers]:
    """Round `weights`, which are strictly feasible for `sdp`, the program of `rows` without its `invariances`."""
    null_directions = _extend_null_directions(constraints, {}, *invariances)
    face = Face(rows, null_directions, _list_scalar_equations(constraints, rows), sdp)
    value = float(weights @ sdp.constants)
    if abs(float(approximate_rational(value, MAX_EXACT_DENOMINATOR)) - value) < 5 * allowed_loss:
        yield from _iter_small_denominator_multipliers(face, weights, allowed_loss, (10, 100))
    yield from _iter_rounded_multipliers(face, weights, allowed_loss, NO_DEADLINE)


def _list_scalar_equations(constraints: ConstraintMatrix, rows: IndexArray) -> list[SparseVector]:
    """Return, for each unknown scalar, its coefficient in each of `rows`."""
    equations: dict[object, SparseVector] = {}
    for row in rows.tolist():
        for monomial, coefficient in constraints.problem.get_form(row).scalars.items():
            if monomial in constraints.scalar_columns:
                equations.setdefault(monomial, {})[row] = coefficient
    return list(equations.values())


def _list_mixtures(
    sdp: GramSdp,
    relaxation: Relaxation,
    optimal_weights: FloatArray,
    interior_weights: FloatArray,
    allowed_loss: float,
    deadline: Deadline,
) -> list[FloatArray]:
    """List mixtures of `optimal_weights` and `interior_weights`, or of re-solved weights if those cost too much."""
    mixtures = [_mix_weights(sdp, optimal_weights, interior_weights, factor * allowed_loss) for factor in (1, 10, 300)]
    if optimal_weights[OBJECTIVE_ROW] and (mixtures[0] - optimal_weights) @ sdp.constants > 10 * allowed_loss:
        for cost in (10 * allowed_loss, 100 * allowed_loss):
            strictly_feasible_weights = _mix_weights(
                sdp, _solve_with_margin(sdp, relaxation, cost, deadline), interior_weights, allowed_loss
            )
            mixtures += [
                strictly_feasible_weights,
                _mix_weights(sdp, optimal_weights, strictly_feasible_weights, allowed_loss),
            ]
    return mixtures


def _select_significant_rows(sdp: GramSdp, weights: FloatArray) -> np.ndarray:
    contributions = abs(weights) * sdp.compute_row_norms()
    used: np.ndarray = contributions > NEGLIGIBLE_WEIGHT * contributions.max()
    used[OBJECTIVE_ROW] = True
    return used


def _build_face(
    constraints: ConstraintMatrix, rows: IndexArray, scale: FloatArray, null_directions: dict[int, SparseVector]
) -> Face:
    sdp = constraints.build_sdp(rows, scale)
    columns = {key: i for i, key in enumerate(constraints.coordinates)}
    null_directions = _extend_null_directions(
        constraints,
        null_directions,
        *sdp.drop_coordinates(np.array([columns[key] for key in null_directions], dtype=np.int64)).find_invariances(),
    )
    problem = constraints.problem
    null_components = [
        {
            pivot: component
            for pivot, direction in null_directions.items()
            if (component := compute_inner_product(v, direction))
        }
        for v in problem.vectors
    ]
    null_equations: dict[tuple[int, int], SparseVector] = {}
    for row in rows.tolist():
        form = problem.get_form(row)
        images: dict[int, SparseVector] = {}
        for (a, b), weight in form.products.items():
            for one, other in ((a, b), (b, a)):
                for pivot, component in null_components[one].items():
                    add_scaled(images.setdefault(pivot, {}), weight * component, problem.vectors[other])
        for pivot, image in images.items():
            for key in image.keys() - problem.space.equations.keys():
                null_equations.setdefault((pivot, key), {})[row] = image[key]
    scalars = sparse.hstack([sdp.scalars, stack_sparse_vectors(null_equations.values(), rows.tolist()).T], "csr")
    reduced = replace(
        sdp.drop_coordinates(np.array([columns[key] for key in null_directions], dtype=np.int64)), scalars=scalars
    )
    return Face(rows, null_directions, [*_list_scalar_equations(constraints, rows), *null_equations.values()], reduced)


def _extend_null_directions(
    constraints: ConstraintMatrix,
    null_directions: dict[int, SparseVector],
    pivots: IndexArray,
    directions: FloatArray,
    tolerance: float = 1e-7,
) -> dict[int, SparseVector]:
    """Extend `null_directions` by `directions`, keeping each zero at the pivots of the others."""
    null_directions = {pivot: dict(direction) for pivot, direction in null_directions.items()}
    for pivot, floats in zip(pivots, directions, strict=True):
        support = np.flatnonzero(abs(floats) > tolerance)
        entries = _recover_rationals(floats[support], tolerance)
        direction = {constraints.coordinates[i]: entry for i, entry in zip(support, entries, strict=True) if entry}
        for earlier in null_directions.values():
            add_scaled(earlier, -earlier.get(constraints.coordinates[pivot], fmpq(0)), direction)
        null_directions[constraints.coordinates[pivot]] = direction
    return null_directions


def _recover_rationals(values: FloatArray, tolerance: float) -> list[fmpq]:
    """Prefer a small common denominator, which many inaccurate `values` determine better than each of them does."""
    denominators = np.arange(1, MAX_EXACT_DENOMINATOR + 1)
    multiples = np.outer(denominators, values)
    matches = np.flatnonzero(
        abs(multiples - np.rint(multiples)).max(axis=1, initial=0) < np.minimum(denominators, 5) * tolerance
    )
    if len(values) >= 8 and len(matches):
        return [fmpq(int(numerator), int(matches[0]) + 1) for numerator in np.rint(multiples[matches[0]])]
    return [_recover_rational(value, tolerance) for value in values]


def _recover_rational(value: float, tolerance: float) -> fmpq:
    """Return the simplest p/q within `tolerance`/q² of `value`, or within floating-point error."""
    guesses = (approximate_rational(value, 10**k) for k in range(8))
    accepted_guesses = (
        guess for guess in guesses if abs(float(guess) - value) < max(tolerance / int(guess.q) ** 2, 1e-10)
    )
    return next(accepted_guesses, approximate_rational(value, 10**8))


def _reduce_face(
    constraints: ConstraintMatrix, face: Face, has_objective: bool, deadline: Deadline
) -> tuple[Face, FloatArray] | None:
    """Return the minimal face that contains all feasible weights, and weights in its relative interior."""
    for _ in range(MAX_REDUCTIONS):
        sdp = face.sdp
        solution = solve_sdp(replace(sdp, constants=0 * sdp.constants), deadline, maximise=has_objective, refine=False)
        if solution.status != "solved":
            return None
        weights = solution.weights * np.where(face.rows == OBJECTIVE_ROW, has_objective, 1)
        used = _select_significant_rows(sdp, weights) | sdp.equality_mask
        pivots, directions = sdp.compute_null_space(-sdp.combine_rows(weights), 1 / sdp.scale, 1e-7)
        if not len(pivots):
            return (
                (face, weights)
                if used.all()
                else (_build_face(constraints, face.rows[used], sdp.scale, face.null_directions), weights[used])
            )
        face = _build_face(
            constraints,
            face.rows[used],
            sdp.scale,
            _extend_null_directions(constraints, face.null_directions, pivots, directions, NULL_VECTOR_TOLERANCE),
        )
    return None


def _solve_with_margin(sdp: GramSdp, relaxation: Relaxation, allowed_loss: float, deadline: Deadline) -> FloatArray:
    """Return the optimal weights subject to a minimum eigenvalue that costs about `allowed_loss`."""
    margin = allowed_loss / (np.sum((relaxation.solution.point.factor / sdp.scale[:, None]) ** 2) + 1e-9)
    trace_row = sdp.add_trace_limit(0).quadratic[[-1]]
    perturbation = sparse.csr_array(([-margin], ([OBJECTIVE_ROW], [0])), (len(sdp.constants), 1)) @ trace_row
    return solve_sdp(replace(sdp, quadratic=sdp.quadratic + perturbation), deadline, refine=False).weights


def _compute_dual_matrix(sdp: GramSdp, weights: FloatArray) -> FloatArray:
    used = np.flatnonzero(sdp.count_coordinate_entries())
    return -sdp.combine_rows(weights)[np.ix_(used, used)]


def _mix_weights(
    sdp: GramSdp, optimal_weights: FloatArray, interior_weights: FloatArray, allowed_loss: float
) -> FloatArray:
    try:
        eigenvalue_deficit = -linalg.eigh(
            _compute_dual_matrix(sdp, optimal_weights), _compute_dual_matrix(sdp, interior_weights), eigvals_only=True
        ).min(initial=0)
    except np.linalg.LinAlgError:
        eigenvalue_deficit = 0
    interior_fraction = max(
        3 * eigenvalue_deficit / (1 + eigenvalue_deficit),
        allowed_loss / max(float((interior_weights - optimal_weights) @ sdp.constants), allowed_loss),
    )
    return optimal_weights + min(
        interior_fraction,
        1 if optimal_weights[OBJECTIVE_ROW] else 1e-2 / max(abs(float(interior_weights @ sdp.constants)), 1),
    ) * (interior_weights - optimal_weights)


def _compute_min_eigenvalue(sdp: GramSdp, weights: FloatArray) -> float:
    """Return the minimum eigenvalue of the dual matrix of `weights`, scaled to a unit diagonal."""
    form = _compute_dual_matrix(sdp, weights)
    units = np.sqrt(abs(np.diag(form)) + 1e-300)
    return float(np.linalg.eigvalsh(form / np.outer(units, units)).min(initial=1))


def _iter_small_denominator_multipliers(
    face: Face,
    optimal_weights: FloatArray,
    allowed_loss: float,
    denominators: tuple[int, ...] = (10, 100, 1000, 10_000),
) -> Iterator[Multipliers]:
    """Yield `optimal_weights` exactly, if they are feasible fractions with small denominators."""
    for denominator in denominators:
        guesses = {value: approximate_rational(value, denominator) for value in set(optimal_weights.round(7).tolist())}
        weights = [guesses[value] for value in optimal_weights.round(7).tolist()]
        floats = np.array(list(map(float, weights)))
        is_within_loss = (floats - optimal_weights) @ face.sdp.constants <= allowed_loss
        if is_within_loss and abs(floats @ face.sdp.scalars).max(initial=0) < 1e-12:
            row_weights = {row: weight for row, weight in zip(face.rows.tolist(), weights, strict=True) if weight}
            if (
                not any(compute_inner_product(equation, row_weights) for equation in face.equations)
                and _compute_min_eigenvalue(face.sdp, floats) > -1e-12
            ):
                yield Multipliers(row_weights, face.null_directions, is_singular=True)
                return


def _iter_rounded_multipliers(
    face: Face, weights: FloatArray, allowed_loss: float, deadline: Deadline
) -> Iterator[Multipliers]:
    """Round `weights` at increasing precision, and solve the equations of `face` for the largest weights."""
    rows, sdp, norms = face.rows.tolist(), face.sdp, face.sdp.compute_row_norms()
    sizes, largest = dict(zip(rows, abs(weights).tolist(), strict=True)), float(np.max(abs(weights) * norms))
    if (margin := _compute_min_eigenvalue(sdp, weights)) <= 0:
        return
    echelon_form = SparseEchelonForm()
    for equation in sorted(face.equations, key=len):
        deadline.raise_if_expired()
        relation = echelon_form.reduce_vector(equation)
        if terms := [(sizes[row] * abs(float(entry)), row) for row, entry in relation.items() if row != OBJECTIVE_ROW]:
            echelon_form.eliminate_pivot(relation, max(terms)[1])
        elif relation and weights[OBJECTIVE_ROW]:
            return
    for digits in range(max(2, int(-np.log10(max(margin, 1e-14)))), 17):
        units = [get_decimal_unit(largest / norm, digits) for norm in norms]
        exact = {row: round(w / float(unit)) * unit for row, w, unit in zip(rows, weights, units, strict=True)}
        exact[OBJECTIVE_ROW] = ONE * int(weights[OBJECTIVE_ROW] > 0.5)
        exact |= {row: compute_inner_product(value, exact) for row, value in echelon_form.solved.items()}
        floats = np.array([float(exact[row]) for row in rows])
        is_within_loss = (floats - weights) @ sdp.constants <= allowed_loss
        if (
            is_within_loss
            and (floats >= 0)[~sdp.equality_mask].all()
            and _compute_min_eigenvalue(sdp, floats) > max(margin / 4, 1e-14)
        ):
            yield Multipliers({row: weight for row, weight in exact.items() if weight}, face.null_directions)
            return
