"""Exact Farkas multipliers: a floating-point LP, then a rational solve on the support of its solution."""

from collections import defaultdict
from collections.abc import Sequence
from fractions import Fraction

import numpy as np
from flint import fmpq, fmpq_mat
from scipy.optimize import linprog
from scipy.sparse import csc_array

from dgproofs.kernel.polynomials import Monomial, Poly
from dgproofs.numerics.deadline import Deadline

Column = tuple[Poly, str]  # with ">=", ">" or "=="; only an equation may get a negative weight


def find_farkas_multipliers(columns: Sequence[Column], deadline: Deadline) -> dict[int, fmpq] | None:
    """Return non-zero weights by index in `columns` with Σ weight · poly = 0, one of them on a strict column."""
    for i, (poly, relation) in enumerate(columns):
        if relation == ">" and not poly:
            return {i: fmpq(1)}
    active_columns = _select_cancellable_columns(columns)
    if not any(columns[i][1] == ">" for i in active_columns):
        return None
    signed = [(i, sign) for i in active_columns for sign in ((1, -1) if columns[i][1] == "==" else (1,))]
    column_scales = {i: max(map(abs, columns[i][0].values())) for i in active_columns}
    rows: dict[Monomial | None, int] = {None: 0}  # row 0 makes the strict weights add up to 1
    entries = [(0, j, 1.0) for j, (i, _) in enumerate(signed) if columns[i][1] == ">"]
    for j, (i, sign) in enumerate(signed):
        entries += [
            (rows.setdefault(m, len(rows)), j, sign * float(c / column_scales[i])) for m, c in columns[i][0].items()
        ]
    row_indices, column_indices, values = zip(*entries, strict=True)
    solution = linprog(
        [1 + len(columns[i][0]) / 4 + max(map(len, columns[i][0])) / 64 for i, _ in signed],  # short, of low degree
        A_eq=csc_array((values, (row_indices, column_indices)), shape=(len(rows), len(signed))),
        b_eq=np.eye(1, len(rows))[0],
        method="highs-ds",
        options={"time_limit": max(deadline.remaining_seconds, 0.01), "primal_feasibility_tolerance": 1e-9},
    )
    if solution.status != 0:
        return None
    float_weights = {
        i: sign * x / float(column_scales[i]) for (i, sign), x in zip(signed, solution.x, strict=True) if x > 1e-12
    }
    constant = next((i for i in active_columns if columns[i][1] == ">" and set(columns[i][0]) == {()}), None)
    return _solve_on_support(columns, float_weights) or (
        None if constant is None else _solve_on_support(columns, {constant: 0.0} | float_weights)
    )


def _select_cancellable_columns(columns: Sequence[Column]) -> list[int]:
    """Return the indices of `columns` left after repeatedly removing those with a monomial that cannot cancel."""
    columns_by_sign: dict[tuple[Monomial, bool], set[int]] = defaultdict(set)
    for i, (poly, relation) in enumerate(columns):
        for monomial, coefficient in poly.items():
            for side in (True, False) if relation == "==" else (coefficient > 0,):
                columns_by_sign[monomial, side].add(i)
    active_columns = {i for i, (poly, _) in enumerate(columns) if poly}
    worklist = {monomial for monomial, _ in columns_by_sign}
    while worklist:
        monomial = worklist.pop()
        positive_columns, negative_columns = columns_by_sign[monomial, True], columns_by_sign[monomial, False]
        if (
            not positive_columns
            or not negative_columns
            or (len(positive_columns) == 1 and positive_columns == negative_columns)
        ):
            for i in positive_columns | negative_columns:
                active_columns.discard(i)
                for other in columns[i][0]:
                    columns_by_sign[other, True].discard(i)
                    columns_by_sign[other, False].discard(i)
                    worklist.add(other)
    return sorted(active_columns)


def _solve_on_support(columns: Sequence[Column], float_weights: dict[int, float]) -> dict[int, fmpq] | None:
    """Return exact multipliers near `float_weights` on the same support, or None if their signs are invalid."""
    support = list(float_weights)
    monomials = list({monomial for i in support for monomial in columns[i][0]})
    entries = [columns[i][0].get(monomial, 0) for monomial in monomials for i in support]
    echelon, rank = fmpq_mat(len(monomials), len(support), entries).rref()
    rows = echelon.tolist()[:rank]
    pivots = [next(j for j, entry in enumerate(row) if entry) for row in rows]
    free = [j for j in range(len(support)) if j not in pivots]
    scale = max((abs(float_weights[support[j]]) for j in free), default=0) or 1
    weights = {
        j: fmpq(*Fraction(float_weights[support[j]] / scale).limit_denominator(10**6).as_integer_ratio()) for j in free
    }
    weights |= {j: -sum((row[k] * weights[k] for k in free), fmpq(0)) for j, row in zip(pivots, rows, strict=True)}
    multipliers = {support[j]: weight for j, weight in sorted(weights.items()) if weight}
    has_valid_signs = all(weight > 0 or columns[i][1] == "==" for i, weight in multipliers.items())
    return multipliers if has_valid_signs and any(columns[i][1] == ">" for i in multipliers) else None
