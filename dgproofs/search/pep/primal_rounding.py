"""Round an interior point to exact vectors and scalars that satisfy the equations and the tight rows."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace

import numpy as np
from flint import fmpq

from dgproofs.algebra.rationals import get_decimal_unit
from dgproofs.algebra.sparse_elimination import SparseEchelonForm, SparseVector, add_scaled
from dgproofs.kernel.models.exact_reals import Irrational, Number
from dgproofs.kernel.models.interpretations import Vector, compute_inner_product
from dgproofs.kernel.polynomials import Monomial
from dgproofs.search.pep.constraint_matrix import ConstraintMatrix, stack_sparse_vectors
from dgproofs.search.pep.derivations import UnsupportedProblem
from dgproofs.search.pep.gram_basis import GramBasis
from dgproofs.search.pep.interval_bounds import ONE
from dgproofs.search.pep.sdp import FloatArray
from dgproofs.search.pep.strict_feasibility import InteriorPoint, compute_triangular_factor

ZERO = fmpq(0)
MAX_KERNEL_CHECKS = 3  # of the roundings of one point


@dataclass
class Assignment:
    """Values of the free atoms; all other vectors follow from the equations."""

    space: GramBasis
    dimension: int
    vectors: dict[int, Vector]
    scalars: dict[Monomial, Number] = field(default_factory=dict)
    _indexed_vectors: dict[int, Vector] = field(default_factory=dict)
    _keys_in_progress: set[int] = field(default_factory=set)

    def get_indexed_vector(self, vector_index: int) -> Vector:
        if vector_index not in self._indexed_vectors:
            self._indexed_vectors[vector_index] = self.evaluate_combination(self.space.vectors[vector_index])
        return self._indexed_vectors[vector_index]

    def evaluate_combination(self, combination: SparseVector) -> Vector:
        reduced = self.space.echelon_form.reduce_vector(combination)
        return self._sum_vectors(
            [(w, self._evaluate_coordinate(k)) for k, w in reduced.items() if k not in self.space.equations]
        )

    def _evaluate_coordinate(self, key: int) -> Vector:
        if key not in self.vectors:
            if key in self._keys_in_progress:  # a cycle of error terms
                raise UnsupportedProblem("the equations with irrational coefficients are cyclic")
            self._keys_in_progress.add(key)
            error = self.space.errors[key]
            approximation_error = self.space.constants.evaluate_exactly(error.coefficient) - error.enclosure.low
            rest = self.space.echelon_form.reduce_vector(error.vector)
            factor = approximation_error * self.space.constants.field.compute_inverse(
                1 - approximation_error * rest.pop(key, ZERO)
            )
            self.vectors[key] = self._sum_vectors([(factor, self.evaluate_combination(rest))])
        return self.vectors[key]

    def _sum_vectors(self, addends: list[tuple[Number, Vector]]) -> Vector:
        if len(addends) == 1 and addends[0][0] == ONE:
            return addends[0][1]
        total = [ZERO] * self.dimension
        for weight, vector in addends:
            total = [a if b is ZERO else a + weight * b for a, b in zip(total, vector, strict=True)]
        return tuple(total)


class PrimalRounder:
    def __init__(self, constraints: ConstraintMatrix) -> None:
        self._constraints, self._problem, space = constraints, constraints.problem, constraints.problem.space
        reduced_vectors = [space.echelon_form.reduce_vector(vector) for vector in space.vectors]
        self._atoms = sorted({key for vector in reduced_vectors for key in vector if space.is_free(key)}, reverse=True)
        self._atoms_to_vectors = stack_sparse_vectors(reduced_vectors, self._atoms)
        self._coordinates_to_atoms = stack_sparse_vectors(
            [constraints.problem.echelon_form.reduce_vector({a: ONE}) for a in self._atoms], constraints.coordinates
        )

    def build_zero_assignment(self) -> Assignment:
        return self._build_assignment([(ZERO,)] * len(self._atoms), 1)

    def iter_assignments(self, interior: InteriorPoint, allowed_loss: float) -> Iterator[Assignment]:
        """Yield roundings of increasing precision that are feasible in floats and lose at most `allowed_loss`."""
        constraints, point = self._constraints, interior.point
        vectors, values = (
            compute_triangular_factor(self._coordinates_to_atoms @ point.factor),
            constraints.evaluate_rows(point),
        )
        strict_mask, rows = constraints.nontrivial_mask & ~interior.tight_mask, interior.projector.rows.tolist()
        for digits in range(1, 16):
            unit = get_decimal_unit(abs(vectors).max(initial=0), digits)
            scalar_unit = get_decimal_unit(abs(vectors).max(initial=0) ** 2, digits)
            integer_vectors = np.rint(vectors / float(unit))
            indexed_vectors, scalars = (
                self._atoms_to_vectors @ (integer_vectors * float(unit)),
                np.rint(point.scalars / float(scalar_unit)) * float(scalar_unit),
            )
            rounded = constraints.evaluate_at_vectors(
                indexed_vectors, interior.projector.project_scalars(indexed_vectors, scalars)
            )
            if (rounded > 1e-3 * values)[strict_mask].all() and rounded[0] >= values[0] - allowed_loss:
                exact = {
                    m: round(scalars[i] / float(scalar_unit)) * scalar_unit
                    for m, i in constraints.scalar_columns.items()
                }
                if (assignment := self._solve_tight_rows(integer_vectors, unit, exact, rows)) is not None:
                    yield assignment

    def _solve_tight_rows(
        self, integer_vectors: FloatArray, unit: fmpq, scalars: dict[Monomial, fmpq], rows: list[int]
    ) -> Assignment | None:
        integer_vectors = integer_vectors[:, integer_vectors.any(axis=0)]
        vectors = [tuple([unit * int(x) if x else ZERO for x in row]) for row in integer_vectors.tolist()]
        assignment = self._build_assignment(vectors, integer_vectors.shape[1])
        if self._problem.has_deep_roots:  # exact values are too long, and the kernel checks the rounded ones
            return replace(assignment, scalars=scalars)
        echelon_form, pending = SparseEchelonForm(), []  # the key −1 − row denotes the known terms of a row
        monomials = list(self._constraints.scalar_columns)
        for row in rows:
            terms = self._problem.get_form(row).scalars
            relation = echelon_form.reduce_vector(
                {self._constraints.scalar_columns[m]: c for m, c in terms.items() if m in scalars} | {-1 - row: ONE}
            )
            if (pivot := max(relation)) >= 0:
                echelon_form.eliminate_pivot(relation, pivot)
            else:
                pending.append({-1 - key: weight for key, weight in relation.items()})
        known_terms = {row: self._evaluate_known_terms(assignment, row) for row in rows}
        sign = self._problem.constants.field.compute_sign
        if any(sign(sum(weight * known_terms[row] for row, weight in relation.items())) for relation in pending):
            if (factored := self._correct_gram_matrix(vectors, pending, known_terms)) is None:
                return None
            assignment = self._build_assignment(factored, len(factored))
            known_terms = {row: self._evaluate_known_terms(assignment, row) for row in rows}
        assignment.scalars = scalars | {
            monomials[pivot]: sum(
                (w * (scalars[monomials[k]] if k >= 0 else known_terms[-1 - k]) for k, w in value.items()), ZERO
            )
            for pivot, value in echelon_form.solved.items()
        }
        return assignment

    def _build_assignment(self, vectors: list[Vector], dimension: int) -> Assignment:
        assignment = Assignment(self._problem.space, dimension, dict(zip(self._atoms, vectors, strict=True)))
        for key in (
            () if self._problem.has_deep_roots else self._problem.space.errors
        ):  # in order, so that the recursion stays shallow
            assignment.evaluate_combination({key: ONE})
        return assignment

    def _evaluate_known_terms(self, assignment: Assignment, row: int) -> Number:
        form, get_vector = self._problem.get_form(row), assignment.get_indexed_vector
        fixed = self._problem.constants.evaluate_exactly(
            {m: c for m, c in form.scalars.items() if m not in self._constraints.scalar_columns}
        )
        return sum(
            (weight * compute_inner_product(get_vector(a), get_vector(b)) for (a, b), weight in form.products.items()),
            fixed,
        )

    def _correct_gram_matrix(
        self, vectors: list[Vector], pending: list[SparseVector], known_terms: dict[int, Number]
    ) -> list[Vector] | None:
        """Correct the rational Gram matrix to satisfy the `pending` equations, and factor it with square roots."""
        space, size = self._problem.space, len(vectors)
        if space.errors or any(isinstance(rest, Irrational) for rest in known_terms.values()):
            return None
        atom_indices = {atom: i for i, atom in enumerate(self._atoms)}
        indexed_vectors = [
            {atom_indices[k]: w for k, w in space.echelon_form.reduce_vector(v).items() if k in atom_indices}
            for v in space.vectors
        ]
        gram = [[compute_inner_product(u, v) for v in vectors] for u in vectors]
        entry_scales = [gram[i][i] * gram[j][j] for i in range(size) for j in range(size)]
        echelon_form = SparseEchelonForm()  # the changes of the entries; −1 is the key of the constant
        for relation in pending:
            change: SparseVector = {}
            for row, weight in relation.items():
                add_scaled(change, weight, {-1: known_terms[row]})
                for (a, b), coefficient in self._problem.get_form(row).products.items():
                    for i, entry in indexed_vectors[a].items():
                        products = {min(i, j) * size + max(i, j): other for j, other in indexed_vectors[b].items()}
                        add_scaled(change, weight * coefficient * entry, products)
            change = echelon_form.reduce_vector(change)
            if change.keys() - {-1}:
                echelon_form.eliminate_pivot(
                    change, max(change.keys() - {-1}, key=lambda key: change[key] ** 2 * entry_scales[key])
                )
        for key, value in echelon_form.solved.items():
            i, j = divmod(key, size)
            gram[i][j] = gram[j][i] = gram[i][j] + value.get(-1, ZERO)
        columns = []
        for k in range(size):
            pivot_row = gram[k]
            if pivot_row[k] < 0:
                return None
            scale = 1 / pivot_row[k] if pivot_row[k] else ZERO
            root = self._problem.constants.field.apply_function("sqrt", scale)
            columns.append([entry * root for entry in pivot_row])
            gram = [[entry - row[k] * scale * h for entry, h in zip(row, pivot_row, strict=True)] for row in gram]
        return list(zip(*columns, strict=True))
