"""Rational functions of a model's parameters, and sparse linear forms with such coefficients."""

from collections.abc import Iterable

import numpy as np
from flint import fmpq, fmpq_mpoly, fmpq_mpoly_ctx

from dgproofs.numerics.conic_solver import FloatArray

MAX_PARAMETERS = 24
CONTEXT = fmpq_mpoly_ctx.get(("p", MAX_PARAMETERS))
_UNIT = CONTEXT.constant(1)


class RationalFunction:
    """A quotient of polynomials in lowest terms, with a monic denominator."""

    __slots__ = ("denominator", "numerator")

    def __init__(self, numerator: fmpq_mpoly, denominator: fmpq_mpoly = _UNIT) -> None:
        if not denominator.is_one():
            divisor = numerator.gcd(denominator) * denominator.leading_coefficient()
            numerator, denominator = numerator / divisor, denominator / divisor
        self.numerator, self.denominator = numerator, denominator

    @classmethod
    def from_number(cls, value: int | fmpq) -> "RationalFunction":
        return cls(CONTEXT.constant(value))

    def __bool__(self) -> bool:
        return not self.numerator.is_zero()

    def __neg__(self) -> "RationalFunction":
        return RationalFunction(-self.numerator, self.denominator)

    def __add__(self, other: "RationalFunction") -> "RationalFunction":
        if self.denominator == other.denominator:
            return RationalFunction(self.numerator + other.numerator, self.denominator)
        numerator = self.numerator * other.denominator + other.numerator * self.denominator
        return RationalFunction(numerator, self.denominator * other.denominator)

    def __mul__(self, other: "RationalFunction") -> "RationalFunction":
        return RationalFunction(self.numerator * other.numerator, self.denominator * other.denominator)

    def __truediv__(self, other: "RationalFunction") -> "RationalFunction":
        if not other:
            raise ZeroDivisionError("the divisor is the zero rational function")
        return RationalFunction(self.numerator * other.denominator, self.denominator * other.numerator)

    def is_constant(self) -> bool:
        return bool(self.numerator.is_constant() and self.denominator.is_one())

    def get_size(self) -> int:
        """Return a measure of complexity, by which pivots are chosen."""
        return int(sum(len(poly) + poly.total_degree() for poly in (self.numerator, self.denominator)))


ONE, MINUS_ONE, HALF = (RationalFunction.from_number(value) for value in (1, -1, fmpq(1, 2)))

# (): the constant; (a,): the scalar atom a > 0, or the vector atom a < 0; (a, b): an inner product, with a ≤ b < 0.
Key = tuple[int, ...]
Form = dict[Key, RationalFunction]  # no zero coefficients


def combine_forms(parts: Iterable[tuple[RationalFunction, Form]]) -> Form:
    """Return Σ weight · form over `parts`."""
    total: Form = {}
    for weight, form in parts:
        for key, coefficient in form.items():
            product = coefficient if weight is ONE else weight * coefficient
            total[key] = total[key] + product if key in total else product
    return {key: coefficient for key, coefficient in total.items() if coefficient}


def multiply_vectors(left: Form, right: Form) -> Form:
    """Return the inner product of the vector forms `left` and `right`."""
    return combine_forms((p, {(min(a, b), max(a, b)): q for (b,), q in right.items()}) for (a,), p in left.items())


def substitute_vectors(form: Form, values: dict[int, Form]) -> Form:
    """Return `form` with each vector atom in `values` replaced, simultaneously."""

    def expand_key(key: Key) -> Form:
        if values.keys().isdisjoint(key):
            return {key: ONE}
        vectors = [values.get(atom, {(atom,): ONE}) for atom in key]
        return multiply_vectors(*vectors) if len(key) == 2 else vectors[0]

    return combine_forms((coefficient, expand_key(key)) for key, coefficient in form.items())


def get_gram_row(form: Form, atom: int) -> Form:
    """Return the row `atom` of the symmetric matrix of `form`, as a vector form."""
    return {
        (sum(key) - atom,): coefficient if key[0] == key[1] else coefficient * HALF
        for key, coefficient in form.items()
        if len(key) == 2 and atom in key
    }


def evaluate_polynomial(poly: fmpq_mpoly, samples: FloatArray) -> FloatArray:
    """Return `poly` at each row of `samples`. A value that is lost in the rounding error of its terms is 0."""
    if poly.is_constant():
        return np.full(len(samples), 0.0 if poly.is_zero() else float(poly.leading_coefficient()))
    used = [i for i, degree in enumerate(poly.degrees()) if degree]
    exponents = np.array([[int(monomial[i]) for i in used] for monomial in poly.monoms()])
    terms = np.prod(samples[:, None, used] ** exponents, axis=2) * [float(c) for c in poly.coeffs()]
    total = terms.sum(axis=1)
    return np.where(np.abs(total) < 1e-12 * np.abs(terms).sum(axis=1), 0.0, total)


def evaluate_function(function: RationalFunction, samples: FloatArray) -> FloatArray:
    """Return `function` at each row of `samples`; infinite or NaN at a pole."""
    with np.errstate(all="ignore"):
        values = evaluate_polynomial(function.numerator, samples)
        return values if function.denominator.is_one() else values / evaluate_polynomial(function.denominator, samples)
