"""The upper bound: a certificate in which weighted rows, equations and a sum of squares add up to a constant."""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from math import floor, log10

import numpy as np
from flint import fmpq, fmpq_mat

from dgproofs.algebra.psd_factorization import find_psd_witness
from dgproofs.algebra.rationals import bound_sqrt, get_decimal_unit
from dgproofs.algebra.sparse_elimination import SparseVector, add_scaled, compute_inner_product
from dgproofs.kernel import terms as t
from dgproofs.kernel.polynomials import UNIT, Poly, combine_linearly
from dgproofs.kernel.proofs.rules import Gram, Multiple, Part, Product, Proof
from dgproofs.kernel.terms import Term
from dgproofs.numerics.chordal import build_clique_cover, compute_elimination_order
from dgproofs.numerics.deadline import Deadline
from dgproofs.search.pep.constraint_generation import Relaxation
from dgproofs.search.pep.constraint_matrix import ConstraintMatrix
from dgproofs.search.pep.dual_rounding import Multipliers, iter_exact_multipliers
from dgproofs.search.pep.interval_bounds import (
    BOUND_DIGITS,
    ONE,
    round_up_to_short_rational,
)
from dgproofs.search.pep.norm_elimination import square_negated_bound
from dgproofs.search.pep.problem import OBJECTIVE_ROW, GramProblem

MAX_PIVOT_BITS = 200

SparseSymmetricMatrix = dict[tuple[int, int], fmpq]  # the entries with i ≤ j


def _sort_pair(i: int, j: int) -> tuple[int, int]:
    return (i, j) if i < j else (j, i)


def decompose_into_squares(matrix: SparseSymmetricMatrix, basis: Mapping[int, Term]) -> list[Part] | None:
    """Return one square per pivot of an exact LDLᵀ; None if `matrix` is indefinite or a pivot is too long."""
    remainder, parts = dict(matrix), list[Part]()
    for vertex, neighbours in compute_elimination_order(matrix).items():
        pivot = remainder.get((vertex, vertex), fmpq(0))
        column = {other: entry for other in sorted(neighbours) if (entry := remainder.get(_sort_pair(vertex, other)))}
        if pivot < 0 or pivot.height_bits() > MAX_PIVOT_BITS or (column and not pivot):
            return None
        if pivot:
            addends = [t.make_product(t.make_number(entry / pivot), basis[other]) for other, entry in column.items()]
            parts.append(Product((), pivot, t.make_sum(basis[vertex], *addends)))
        for i, j in [(i, j) for i in column for j in column if i <= j]:
            remainder[i, j] = remainder.get((i, j), 0) - column[i] * column[j] / pivot
    return parts


def decompose_into_gram_blocks(matrix: SparseSymmetricMatrix, basis: Mapping[int, Term]) -> list[Part] | None:
    """Split the definite `matrix` into one Gram part per clique, by rounded Schur complements."""
    keys = sorted({key for pair in matrix for key in pair})
    if not all(matrix.get((key, key), 0) > 0 for key in keys):
        return None
    units = [fmpq(10) ** -(3 * floor(log10(float(matrix[key, key])) / 6 + 0.5)) for key in keys]
    terms = [
        basis[key] if unit == 1 else t.make_product(t.make_number(1 / unit), basis[key])
        for key, unit in zip(keys, units, strict=True)
    ]
    key_indices = {key: i for i, key in enumerate(keys)}
    remainder = {
        (key_indices[a], key_indices[b]): entry * units[key_indices[a]] * units[key_indices[b]]
        for (a, b), entry in matrix.items()
    }
    floats = np.zeros((len(keys), len(keys)))
    for (i, j), entry in remainder.items():
        floats[i, j] = floats[j, i] = float(entry)
    diagonal = np.diag(floats).copy()
    diagonal_slack = diagonal * np.linalg.eigvalsh(floats / np.sqrt(np.outer(diagonal, diagonal))).min(initial=1) / 2
    if (diagonal_slack <= 0).any():
        return None
    floats -= np.diag(diagonal_slack)
    cover, parts = build_clique_cover(remainder), list[Part]()
    separator_counts = Counter(i for block in cover for i in block.separator)
    for block in reversed(cover):
        residual, separator = block.residual, block.separator
        slack = np.array([diagonal_slack[i] / (2 * separator_counts[i]) for i in separator])
        cross = floats[np.ix_(residual, separator)]
        schur_complement = cross.T @ np.linalg.solve(floats[np.ix_(residual, residual)], cross) + np.diag(slack)
        unit = get_decimal_unit(slack.min(initial=1) / (1 + len(separator)), 1)
        entries = {_sort_pair(i, j): remainder.get(_sort_pair(i, j), 0) for i in residual for j in residual + separator}
        for a, b in zip(*np.triu_indices(len(separator)), strict=True):
            i, j = separator[a], separator[b]
            entries[i, j] = round(schur_complement[a, b] / float(unit)) * unit
            remainder[i, j] = remainder.get((i, j), 0) - entries[i, j]
            floats[i, j] = floats[j, i] = floats[i, j] - float(entries[i, j])
        gram = fmpq_mat([[entries[_sort_pair(i, j)] for j in block.members] for i in block.members])
        if (witness := find_psd_witness(gram)) is None:
            return None
        parts.append(Gram((), tuple(terms[i] for i in block.members), gram, witness))
    return parts


@dataclass(frozen=True)
class DualBound:
    """The identity objective + `parts` = `total`. An infeasible case omits the objective, and `upper` is None."""

    problem: GramProblem
    parts: list[Part]
    total: Poly
    upper: fmpq | None

    def build_proof(self, negated_bound: Term, level: fmpq) -> Proof:
        """Refute `negated_bound`, which states that the objective exceeds `level`, where `level` ≥ `upper`."""
        derivations, complete_refutation = (
            self.problem.grounding.derivations,
            self.problem.constants.complete_refutation,
        )
        if self.upper is None:
            return derivations.extract_proof(complete_refutation(self.parts, self.total))
        if not self.problem.is_objective_squared:
            total = combine_linearly([(1, self.total), (-level, UNIT)])
            return derivations.extract_proof(complete_refutation([Product((negated_bound,), ONE), *self.parts], total))
        sign, square = square_negated_bound(self.problem.objective, negated_bound, level)
        total = combine_linearly([(1, self.total), (-(level**2), UNIT)])
        return (sign, *derivations.extract_proof(complete_refutation([*square, *self.parts], total)))


def find_dual_bound(
    constraints: ConstraintMatrix, relaxation: Relaxation, allowed_loss: float, deadline: Deadline
) -> DualBound | None:
    """Return a certified bound about 2 · `allowed_loss` above the value of `relaxation`."""
    multipliers = iter_exact_multipliers(constraints, relaxation, allowed_loss, deadline)
    return select_dual_bound(constraints.problem, multipliers)


def select_dual_bound(problem: GramProblem, candidates: Iterable[Multipliers]) -> DualBound | None:
    """Return the bound of the first of `candidates` that is exactly feasible."""
    return next(filter(None, (_build_dual_bound(problem, multipliers) for multipliers in candidates)), None)


def _build_dual_bound(problem: GramProblem, multipliers: Multipliers) -> DualBound | None:
    space, constants = problem.space, problem.constants
    forms = [(weight, problem.get_form(row)) for row, weight in multipliers.weights.items()]
    total = combine_linearly((weight, form.scalars) for weight, form in forms)
    cofactors: dict[int, SparseVector] = {}
    for weight, form in forms:
        for (a, b), coefficient in form.products.items():
            add_scaled(cofactors.setdefault(a, {}), weight * coefficient, {b: ONE})
    products: dict[int, SparseVector] = {}  # the quadratic part: Σ ⟨coordinate, combination⟩
    for a, others in cofactors.items():
        cofactor: SparseVector = {}
        for b, weight in others.items():
            add_scaled(cofactor, weight, problem.vectors[b])
        for key, weight in problem.vectors[a].items():
            add_scaled(products.setdefault(key, {}), weight, cofactor)
    if (error_parts := _bound_error_terms(problem, products, multipliers.null_directions)) is None:
        return None
    matrix, multiples = _split_quadratic_form(problem, products)
    if not _annihilates_directions(matrix, multipliers.null_directions):
        return None
    matrix = {pair: entry for pair, entry in matrix.items() if multipliers.null_directions.keys().isdisjoint(pair)}
    keys = {key for pair in matrix for key in pair}
    basis = {
        k: space.build_term({k: ONE} | {p: -d[k] for p, d in multipliers.null_directions.items() if k in d})
        for k in keys
    }
    squares = (decompose_into_squares if multipliers.is_singular else decompose_into_gram_blocks)(matrix, basis)
    if squares is None or not constants.are_constant(total):
        return None
    row_parts: list[Part] = [
        Multiple(f, t.make_number(weight))
        if (f := problem.derive_row_formula(row)).op == "=="
        else Product((f,), weight)
        for row, weight in multipliers.weights.items()
        if row != OBJECTIVE_ROW
    ]
    parts, high = [*row_parts, *error_parts, *multiples, *squares], constants.compute_bounds(total)[1]
    if OBJECTIVE_ROW not in multipliers.weights:
        return DualBound(problem, parts, total, None) if high < 0 else None
    if problem.is_objective_squared:
        high = bound_sqrt(high, BOUND_DIGITS, up=True) if high > 0 else fmpq(0)
    return DualBound(problem, parts, total, round_up_to_short_rational(high))


def _bound_error_terms(
    problem: GramProblem, products: dict[int, SparseVector], null_directions: dict[int, SparseVector]
) -> list[Part] | None:
    """For each error e = (c − low)·v, add a large multiple of (c − low)(high − c)‖v‖² = (high − low)⟨e, v⟩ − ‖e‖²."""
    space, parts = problem.space, list[Part]()
    present = {key for one, others in products.items() if others for key in (one, *others)}
    for key in reversed(space.errors):
        if key in present:
            error = space.errors[key]
            enclosure, vector = (
                error.enclosure,
                problem.echelon_form.reduce_vector(error.vector),
            )
            if any(compute_inner_product(vector, direction) for direction in null_directions.values()):
                return None
            width = enclosure.high - enclosure.low
            weight = get_decimal_unit(float(1 / width), 1) if width else fmpq(10) ** 15
            add_scaled(products.setdefault(key, {}), weight * width, vector)
            add_scaled(products[key], -weight, {key: ONE})
            present |= vector.keys()
            parts.append(
                Product(
                    (enclosure.lower_bound_formula, enclosure.upper_bound_formula),
                    weight,
                    space.build_term(error.vector),
                )
            )
    return parts


def _annihilates_directions(matrix: SparseSymmetricMatrix, directions: dict[int, SparseVector]) -> bool:
    for direction in directions.values():
        image: SparseVector = {}
        for (i, j), entry in matrix.items():
            for row, column in {(i, j), (j, i)}:
                if column in direction:
                    image[row] = image.get(row, 0) + entry * direction[column]
        if any(image.values()):
            return False
    return True


def _split_quadratic_form(
    problem: GramProblem, products: dict[int, SparseVector]
) -> tuple[SparseSymmetricMatrix, list[Part]]:
    """Return the matrix of −`products`, and the multiples of equations that cancel their equation coordinates."""
    space, matrix = problem.space, SparseSymmetricMatrix()
    cofactors: dict[int, SparseVector] = {}
    for i, others in products.items():
        for j, weight in others.items():
            low, high = sorted((i, j))
            if low in space.equations or high in space.equations:
                equation, other = (low, high) if low in space.equations else (high, low)
                add_scaled(cofactors.setdefault(equation, {}), -weight, {other: ONE})
            else:
                matrix[low, high] = matrix.get((low, high), 0) - (weight if i == j else weight / 2)
    multiples = [
        Multiple(space.equations[key], space.build_term(cofactor)) for key, cofactor in cofactors.items() if cofactor
    ]
    return {pair: entry for pair, entry in matrix.items() if entry}, list(multiples)
