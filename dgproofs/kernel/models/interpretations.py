"""Interpretations of map, function and set symbols in a witness, with their class membership tests."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations, permutations, product

from flint import fmpq, fmpq_mat

from dgproofs.kernel.errors import Rejected
from dgproofs.kernel.models.deferred_reals import DeferredField
from dgproofs.kernel.models.exact_reals import Field, Irrational, Number, charge_number
from dgproofs.kernel.models.gram_templates import GramTemplate
from dgproofs.kernel.polynomials import Monomial
from dgproofs.kernel.resource_limits import charge_steps, multiply_matrices
from dgproofs.kernel.terms import Term

Vector = tuple[Number, ...]
RowsByMonomial = dict[Monomial, fmpq_mat]  # vectors as Σ monomial · rational matrix, in the atoms of their field


def make_vector(entries: Iterable[Number]) -> Vector:
    result = tuple(map(charge_number, entries))
    charge_steps(1 + len(result))
    return result


def compute_inner_product(u: Vector, v: Vector) -> Number:
    charge_steps(1 + len(u))
    total = fmpq(0)
    for a, b in zip(u, v, strict=True):
        total = charge_number(total + a * b)
    return total


def subtract_vectors(u: Vector, v: Vector) -> Vector:
    return make_vector(a - b for a, b in zip(u, v, strict=True))


def is_equal_vector(field: Field, u: Vector, v: Vector) -> bool:
    charge_steps(1)
    return all(field.compute_sign(a - b) == 0 for a, b in zip(u, v, strict=True))


def scale_vector(scale: Number, v: Vector) -> Vector:
    return make_vector(scale * entry for entry in v)


def factor_psd(field: Field, rows: Sequence[Vector]) -> list[tuple[Number, Vector]] | None:
    """Return each inverse pivot (0 for a zero pivot) and pivot row of LDLᵀ, or None unless symmetric and PSD."""
    factors = []
    while rows:
        pivot_row, *rows = rows
        pivot_sign = field.compute_sign(pivot_row[0])
        if (
            not is_equal_vector(field, pivot_row[1:], tuple(row[0] for row in rows))
            or pivot_sign < 0
            or (pivot_sign == 0 and field.compute_sign(compute_inner_product(pivot_row, pivot_row)) != 0)
        ):
            return None
        inverse_pivot = field.compute_inverse(pivot_row[0]) if pivot_sign else fmpq(0)
        factors.append((inverse_pivot, pivot_row))
        rows = [subtract_vectors(row[1:], scale_vector(row[0] * inverse_pivot, pivot_row[1:])) for row in rows]
    return factors


def _format_point(x: Vector) -> str:
    entries = ["irrational" if isinstance(entry, Irrational) else f"{entry!s:.20}" for entry in x[:4]]
    return f"[{', '.join(entries)}{', …' * (len(x) > 4)}]"


def _split_by_monomial(vectors: Sequence[Vector]) -> RowsByMonomial:
    rows: RowsByMonomial = {
        (): fmpq_mat([[0 if isinstance(entry, Irrational) else entry for entry in v] for v in vectors])
    }
    for i, v in enumerate(vectors):
        for j, entry in enumerate(v):
            for monomial, coefficient in entry.poly.items() if isinstance(entry, Irrational) else ():
                if monomial not in rows:
                    charge_steps(len(vectors) * len(v))
                    rows[monomial] = fmpq_mat(len(vectors), len(v))
                rows[monomial][i, j] = coefficient
    return rows


def _compute_inner_products(field: Field, left: RowsByMonomial, right: RowsByMonomial) -> list[list[Number]]:
    """Return the inner product of each row of `left` with each row of `right`."""
    charge_steps(left[()].nrows() * right[()].nrows())
    total: list[list[Number]] = [[fmpq(0)] * right[()].nrows() for _ in range(left[()].nrows())]
    for (m, a), (n, b) in product(left.items(), right.items()):
        unit = field.make_number(field.multiply_polynomials({m: fmpq(1)}, {n: fmpq(1)}))
        for row, addends in zip(total, multiply_matrices(a, b.transpose()).tolist(), strict=True):
            row[:] = [entry + unit * addend if addend else entry for entry, addend in zip(row, addends, strict=True)]
    return total


@dataclass(frozen=True)
class Samples:
    """Points of a function or a set, at which the axioms of its classes are tested."""

    field: Field
    gram: list[list[Number]]  # of all points and gradients
    indices: tuple[tuple[int, ...], ...]  # for each sample, the rows of its point and of its gradient
    values: tuple[Number, ...]

    def satisfies_axiom(self, axiom: GramTemplate, parameters: Sequence[Number]) -> bool:
        """Return whether `axiom` holds at every tuple of distinct samples."""
        exact_coefficients = axiom.compute_coefficients(parameters).items()
        coefficients = [(f, self.field.approximate_number(c)) for f, c in exact_coefficients if not _is_zero(c)]
        for chosen in permutations(range(len(self.indices)), axiom.point_count):
            charge_steps(len(coefficients))
            slack = fmpq(0)
            for feature, coefficient in coefficients:
                if len(feature) == 2:
                    a, b = feature
                    slack += (
                        coefficient
                        * self.gram[self.indices[chosen[a // 2]][a % 2]][self.indices[chosen[b // 2]][b % 2]]
                    )
                else:
                    slack += coefficient * self.values[chosen[feature[0]]] if feature else coefficient
            if self.field.compute_sign(charge_number(slack)) < 0:
                return False
        return True


def _is_zero(number: Number) -> bool:
    return not isinstance(number, Irrational) and not number


def _sample_function(field: Field, data: Sequence[tuple[Vector, Vector, Number]]) -> Samples:
    vectors = [vector for point, gradient, _ in data for vector in (point, gradient)]
    if isinstance(field, DeferredField):
        gram = field.enclose_inner_products(vectors)
    else:
        rows = _split_by_monomial(vectors)
        gram = _compute_inner_products(field, rows, rows)
    indices = tuple((2 * i, 2 * i + 1) for i in range(len(data)))
    return Samples(field, gram, indices, tuple(field.approximate_number(value) for _, _, value in data))


@dataclass(frozen=True)
class ExplicitMap:
    """A map. The bound variables of `body` are its symbol's indices and then its `parameters`."""

    parameters: tuple[str, ...]
    body: Term


@dataclass(frozen=True)
class SampledMap:
    """Values of a map from vectors to vectors. It has no value at a quantified variable."""

    field: Field
    data: tuple[tuple[Vector, Vector], ...]  # (point, value)

    def evaluate_at(self, x: Vector) -> Vector:
        for point, value in self.data:
            if is_equal_vector(self.field, point, x):
                return value
        raise Rejected("a map of the witness has no sample at a point where the claim reads it")


@dataclass(frozen=True)
class QuadraticFunction:
    """xᵀ·hessian·x/2 + ⟨linear, x⟩ + constant."""

    field: Field
    hessian: tuple[Vector, ...]
    linear: Vector
    constant: Number

    def evaluate_at(self, x: Vector) -> tuple[Vector, Number]:
        """Return the gradient and the function value at `x`."""
        image = tuple(compute_inner_product(row, x) for row in self.hessian)
        gradient = tuple(a + b for a, b in zip(image, self.linear, strict=True))
        quadratic_part = compute_inner_product(image, x) * fmpq(1, 2)
        return gradient, quadratic_part + compute_inner_product(self.linear, x) + self.constant

    @cached_property
    def samples(self) -> Samples:
        """The sample at the origin."""
        return _sample_function(self.field, [((fmpq(0),) * len(self.linear), self.linear, self.constant)])

    def has_hessian_within(self, lower: Number | None, upper: Number | None) -> bool:
        return all(
            bound is None or factor_psd(self.field, self._shift_hessian(sign, -sign * bound)) is not None
            for sign, bound in ((1, lower), (-1, upper))
        )

    def has_subgradient(self, gradient: Vector, x: Vector) -> bool:
        return self.has_hessian_within(fmpq(0), None) and is_equal_vector(self.field, gradient, self.evaluate_at(x)[0])

    def compute_proximal_point(self, step: Number, x: Vector) -> Vector:
        """Solve (I + `step`·hessian) p = `x` − `step`·linear."""
        factors = factor_psd(self.field, self._shift_hessian(step, fmpq(1)))
        if factors is None or not self.has_hessian_within(fmpq(0), None):
            raise Rejected("the witness takes prox of a quadratic that is not convex")
        right_side = subtract_vectors(x, scale_vector(step, self.linear))
        solution, eliminated = make_vector(()), []
        for inverse_pivot, row in factors:
            eliminated.append(right_side[0])
            right_side = subtract_vectors(right_side[1:], scale_vector(right_side[0] * inverse_pivot, row[1:]))
        for (inverse_pivot, row), entry in zip(factors[::-1], eliminated[::-1], strict=True):
            solution = ((entry - compute_inner_product(row[1:], solution)) * inverse_pivot, *solution)
        return solution

    def _shift_hessian(self, scale: Number, shift: Number) -> list[Vector]:
        """Return `scale`·hessian + `shift`·I."""
        rows = enumerate(self.hessian)
        return [make_vector(scale * entry + shift * (i == j) for j, entry in enumerate(row)) for i, row in rows]


@dataclass(frozen=True)
class SampledFunction:
    """(point, gradient, value) triples. The interpolation theorem extends them to a function of the class."""

    field: Field
    data: tuple[tuple[Vector, Vector, Number], ...]
    # Whether the function is convex and the claim reads its subdifferential. Then a point may repeat, and `grad` is
    # its first gradient; convexity between the repeats makes their values equal.
    has_subdifferential: bool = False

    def evaluate_at(self, x: Vector) -> tuple[Vector, Number]:
        for point, gradient, value in self.data:
            if is_equal_vector(self.field, point, x):
                return gradient, value
        raise Rejected(f"a function of the witness has no sample at the point {_format_point(x)}")

    def has_subgradient(self, gradient: Vector, x: Vector) -> bool:
        """Return True for a listed pair, and False if a sample violates the subgradient inequality."""
        field, (_, value) = self.field, self.evaluate_at(x)
        for y, listed_gradient, other_value in self.data:
            if field.compute_sign(other_value - value - compute_inner_product(gradient, subtract_vectors(y, x))) < 0:
                return False
            if self.has_subdifferential and is_equal_vector(field, y + listed_gradient, x + gradient):
                return True
        raise Rejected(f"the samples do not decide whether {_format_point(gradient)} is a subgradient")

    def compute_proximal_point(self, step: Number, x: Vector) -> Vector:
        for point, gradient, _ in self.data if self.has_subdifferential else ():
            charge_steps(1)
            differences = (charge_number(a - p - step * g) for a, p, g in zip(x, point, gradient, strict=True))
            if all(self.field.compute_sign(difference) == 0 for difference in differences):
                return point
        raise Rejected(f"a function of the witness has no sample at the proximal point of {_format_point(x)}")

    @cached_property
    def samples(self) -> Samples:
        samples = _sample_function(self.field, self.data)
        for i, j in () if self.has_subdifferential else combinations(range(0, 2 * len(self.data), 2), 2):
            if self.field.compute_sign(samples.gram[i][i] + samples.gram[j][j] - 2 * samples.gram[i][j]) <= 0:
                raise Rejected(
                    f"a function of the witness has two samples at the point {_format_point(self.data[i // 2][0])}"
                )
        return samples


@dataclass(frozen=True)
class ConvexHull:
    """The convex hull of the points. Each projection that the claim takes must be one of them."""

    field: Field
    points: tuple[Vector, ...]

    @cached_property
    def _rows(self) -> RowsByMonomial:
        return _split_by_monomial(self.points)

    @cached_property
    def _gram(self) -> list[list[Number]]:
        return _compute_inner_products(self.field, self._rows, self._rows)

    def project_point(self, x: Vector) -> Vector:
        """Return the listed point p nearest to `x`, after checking ⟨x − p, q − p⟩ ≤ 0 for every listed q."""
        if any(is_equal_vector(self.field, x, point) for point in self.points):
            return x
        gram, (inner_products,) = self._gram, _compute_inner_products(self.field, _split_by_monomial([x]), self._rows)
        distances = [gram[i][i] - 2 * value for i, value in enumerate(inner_products)]  # squared, minus ‖x‖²
        k = 0
        for i, distance in enumerate(distances):
            k = i if self.field.compute_sign(distance - distances[k]) < 0 else k
        residual_products = subtract_vectors(tuple(inner_products), tuple(gram[k]))
        is_projection = all(self.field.compute_sign(value - residual_products[k]) <= 0 for value in residual_products)
        if not is_projection:
            raise Rejected(f"the projection of {_format_point(x)} is a point that the witness's set does not list")
        return self.points[k]

    def contains_point(self, x: Vector) -> bool:
        return is_equal_vector(self.field, x, self.project_point(x))

    @cached_property
    def samples(self) -> Samples:
        return Samples(self.field, self._gram, tuple((i,) for i in range(len(self.points))), ())
