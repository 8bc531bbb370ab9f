"""Find exact witnesses for g and the one-shot games: a point of B, and weights that bound the value from below."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any

import mpmath
from flint import fmpq, fmpq_mat

from dgproofs.algebra.psd_factorization import MAX_EXACT_DIMENSION, find_multiprecision_psd_witness
from dgproofs.algebra.rationals import (
    approximate_rational,
    find_short_rational,
)
from dgproofs.games.constants.dual_newton import refine_on_working_set
from dgproofs.kernel.errors import Rejected
from dgproofs.kernel.games.quadratics import (
    Domain,
    ExactQuadratic,
    SaddleBounds,
    build_identity_matrix,
    check_saddle_point,
    combine_quadratics,
)
from dgproofs.numerics.domains import Vector
from dgproofs.numerics.multiprecision import (
    GUARD_DIGITS,
    MpVector,
    build_mp_vector,
    convert_mpf_to_fmpq,
    round_directed,
    set_working_precision,
)

MAX_COLD_START_DIMENSION = 12
"""Up to this dimension, Newton's method without an initial guess takes less time than importing cvxpy."""
MAX_COLD_START_CONDITION = 10**20

SaddleCandidate = tuple[list[fmpq], fmpq, list[fmpq]]
"""Weights, a multiplier and a point."""


def find_saddle_point(
    quadratics: Sequence[ExactQuadratic],
    domain: Domain,
    digits: int,
    curvature: fmpq,
    description: str,
    regularize: bool = False,
) -> tuple[SaddleBounds, dict[str, Any]]:
    """Return bounds on the min-max of `quadratics`, and their witness.

    Each quadratic has a curvature above `curvature`. With `regularize`, only their mean has, so a very small weight
    is kept on every quadratic in order that each mixture has a minimiser.
    """
    dimension = quadratics[0].linear.nrows()
    duals, point = build_mp_vector([0] * len(quadratics)), build_mp_vector([1 / dimension] * dimension)
    is_cold_start = dimension <= MAX_COLD_START_DIMENSION and all(
        quadratic.hessian[i, i] <= curvature * MAX_COLD_START_CONDITION
        for quadratic in quadratics
        for i in range(dimension)
    )
    for attempt in range(4):
        if attempt == (1 if is_cold_start else 0):
            from dgproofs.games.constants.initial_guess import compute_initial_guess  # cvxpy is slow to import

            duals, point = (build_mp_vector(result.tolist()) for result in compute_initial_guess(quadratics, domain))
        working_digits = (2 * digits + 40) << attempt  # the parameters get half the digits of the value
        mixing_weight = fmpq(1, 10 ** (working_digits // 2)) if regularize else fmpq(0)
        mean = (
            combine_quadratics([mixing_weight / len(quadratics)] * len(quadratics), quadratics) if regularize else None
        )
        regularized = (
            [combine_quadratics([1 - mixing_weight, fmpq(1)], [part, mean]) for part in quadratics]
            if mean
            else quadratics
        )
        with set_working_precision(2 * working_digits if regularize else working_digits), suppress(ZeroDivisionError):
            duals, point = refine_on_working_set(regularized, domain, duals, point)
            exact_candidates, approximate = _build_candidates(quadratics, domain, duals, point, working_digits - 15)
            approximate[0][:] = [
                (1 - mixing_weight) * weight + mixing_weight / len(quadratics) for weight in approximate[0]
            ]
            for candidate in (*exact_candidates, approximate):
                min_curvature = curvature * len(quadratics) * min(candidate[0]) if regularize else curvature
                checked = _check_candidate(quadratics, domain, candidate, min_curvature, working_digits)
                if checked and _is_precise_enough(
                    checked[0], digits if candidate is approximate else None, attempt == 3
                ):
                    return checked
    raise Rejected(f"no certificate was found for {description}: the Hessians are too badly conditioned")


def _is_precise_enough(bounds: SaddleBounds, digits: int | None, is_last_attempt: bool) -> bool:
    """Return whether `bounds` has `digits` digits, or is exact if that is None. Near 0, the last test is absolute."""
    if digits is None:
        return bool(bounds.lower == bounds.upper)
    tolerance = fmpq(1, 10 ** (digits + GUARD_DIGITS))
    magnitude = max(map(abs, bounds.point.entries())) or 1
    if is_last_attempt:
        return bool(
            bounds.upper - bounds.lower <= tolerance * (1 if bounds.lower <= 0 <= bounds.upper else abs(bounds.upper))
        )
    return bool(
        bounds.upper - bounds.lower <= tolerance * abs(bounds.upper)
        and bounds.squared_error_radius <= (tolerance * magnitude) ** 2
    )


def _check_candidate(
    quadratics: Sequence[ExactQuadratic],
    domain: Domain,
    candidate: SaddleCandidate,
    min_curvature: fmpq,
    working_digits: int,
) -> tuple[SaddleBounds, dict[str, Any]] | None:
    weights, multiplier, point = candidate
    psd = find_multiprecision_psd_witness(
        combine_quadratics(weights, quadratics).hessian - build_identity_matrix(len(point)) * min_curvature,
        working_digits,
    )
    table = {
        "point": [str(entry) for entry in point],
        "weights": [str(weight) for weight in weights],
        "multiplier": str(multiplier),
        "curvature": str(min_curvature + multiplier),
        "psd": psd,
    }
    try:
        return (check_saddle_point(quadratics, domain, table), table) if psd else None
    except Rejected:
        return None


def _build_candidates(
    quadratics: Sequence[ExactQuadratic], domain: Domain, duals: MpVector, point: MpVector, digits: int
) -> tuple[list[SaddleCandidate], SaddleCandidate]:
    """Return short rational candidates for the exact solution, and the computed solution made feasible."""
    if not isinstance(domain, str):
        safe_radius = mpmath.mpf(int(domain.p)) / int(domain.q) * (1 - 100 * mpmath.eps)
        point = point * (safe_radius / max(safe_radius, mpmath.norm(point)))
    values, entries = ([*map(convert_mpf_to_fmpq, build_mp_vector(vector))] for vector in (duals, point))
    weights, multiplier = (
        _correct_sum_to_one([round_directed(x, digits + 10, up=False) for x in values[: len(quadratics)]]),
        sum(values[len(quadratics) :], fmpq(0)),
    )
    approximate = weights, multiplier, _correct_sum_to_one(entries) if domain == "simplex" else entries
    exact_candidates = list(_iter_short_rational_candidates(quadratics, domain, approximate, digits))
    if (
        domain == "space"
        and len(entries) <= MAX_EXACT_DIMENSION
        and all(p.hessian == quadratics[0].hessian for p in quadratics)
    ):
        exact_candidates.append(_solve_linear_optimality_conditions(quadratics, approximate, digits))
    return exact_candidates, approximate


def _solve_linear_optimality_conditions(
    quadratics: Sequence[ExactQuadratic], approximate: SaddleCandidate, digits: int
) -> SaddleCandidate:
    """Solve the saddle-point conditions, which for equal Hessians are linear in the point and the weights.

    They are: a zero gradient, equal values on the support, and weights that sum to 1. A free variable keeps its
    value in `approximate`.
    """
    weights, dimension = approximate[0], len(approximate[2])
    support = [k for k, weight in enumerate(weights) if weight * 10 ** (digits // 3) > 1]
    first, zeros = quadratics[support[0]], [0] * len(support)
    rows = [[*row, *(quadratics[k].linear[i, 0] for k in support), 0] for i, row in enumerate(first.hessian.tolist())]
    for part in (quadratics[k] for k in support[1:]):
        rows.append([*(part.linear - first.linear).entries(), *zeros, first.constant - part.constant])
    reduced, rank = fmpq_mat([*rows, [0] * dimension + [1] * (len(support) + 1)]).rref()
    unknowns = [*approximate[2], *(weights[k] for k in support)]
    for *row, right_hand_side in reduced.tolist()[:rank]:
        if 1 in row:
            unknowns[row.index(1)] += right_hand_side - sum(a * x for a, x in zip(row, unknowns, strict=True))
    support_weights = dict(zip(support, unknowns[dimension:], strict=True))
    return [support_weights.get(k, fmpq(0)) for k in range(len(quadratics))], fmpq(0), unknowns[:dimension]


def _iter_short_rational_candidates(
    quadratics: Sequence[ExactQuadratic], domain: Domain, approximate: SaddleCandidate, digits: int
) -> Iterator[SaddleCandidate]:
    """Yield short rational candidates. Coarse weights are tried too, since the optimal weights need not be unique."""
    fine_weights, (multiplier,), point = (
        [find_short_rational(x, digits) for x in part] for part in (approximate[0], [approximate[1]], approximate[2])
    )
    coarse_weights = _correct_sum_to_one([approximate_rational(weight, 1000) for weight in approximate[0]])
    if multiplier is None:
        return
    for weights in (
        [coarse_weights] if None in fine_weights or fine_weights == coarse_weights else [fine_weights, coarse_weights]
    ):
        if None not in point:
            yield weights, multiplier, point
        elif domain != "simplex" and len(point) <= MAX_EXACT_DIMENSION:
            mixture = combine_quadratics(weights, quadratics)
            with suppress(ZeroDivisionError):
                minimiser: fmpq_mat = (mixture.hessian + build_identity_matrix(len(point)) * multiplier).solve(
                    -mixture.linear
                )
                if max(entry.height_bits() for entry in minimiser.entries()) < 100_000:
                    yield weights, multiplier, minimiser.entries()


def round_weights(weights: Vector) -> list[fmpq]:
    """Return exact weights on the simplex, near `weights`."""
    return _correct_sum_to_one([fmpq(round(weight * 10**18), 10**18) for weight in weights.tolist()])


def _correct_sum_to_one(weights: list[fmpq]) -> list[fmpq]:
    largest_index = weights.index(max(weights))
    return [weight + 1 - sum(weights) if k == largest_index else weight for k, weight in enumerate(weights)]
