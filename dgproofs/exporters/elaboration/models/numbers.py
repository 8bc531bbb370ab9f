"""Convert the exact numbers of a witness to terms, and certify their signs by interval enclosures."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import reduce
from math import prod

from flint import fmpq

from dgproofs.exporters.elaboration.coercions import cast_to_real, make_inverse
from dgproofs.exporters.errors import UnsupportedExport
from dgproofs.kernel import terms as t
from dgproofs.kernel.models.exact_reals import Field, Irrational, Number
from dgproofs.kernel.polynomials import UNIT, Ring, combine_linearly
from dgproofs.kernel.proofs.rules import Product
from dgproofs.kernel.terms import Term, make_node

MAX_PRECISION_BITS = 1024
MAX_TAYLOR_DEGREE = 401


@dataclass(frozen=True)
class Enclosure:
    """lower ≤ term ≤ upper, for term = op(argument), with a slack of at least 2^-precision_bits on each side."""

    op: str
    argument: Number
    term: Term
    lower: fmpq
    upper: fmpq
    precision_bits: int

    @property
    def lower_bound_formula(self) -> Term:
        return make_node("<=", build_number_term(self.lower), self.term)

    @property
    def upper_bound_formula(self) -> Term:
        return make_node("<=", self.term, build_number_term(self.upper))


def build_number_term(number: Number) -> Term:
    """Build the real term of `number`: a rational, or a polynomial in the atoms of its field."""
    if not isinstance(number, Irrational):
        return cast_to_real(t.make_number(number))
    addends = []
    for monomial, coefficient in sorted(number.poly.items()):
        factors = [build_number_term(coefficient)] if coefficient != 1 or not monomial else []
        addends.append(t.make_product(*factors, *[build_atom_term(number.field, index) for index in monomial]))
    return t.make_sum(*addends)


def build_linear_form(coefficients: Sequence[Number], terms: Sequence[Term]) -> Term | None:
    """Build Σ coefficient · term, or return None if every coefficient is zero."""
    pairs = zip(coefficients, terms, strict=True)
    addends = [t.make_product(build_number_term(c), term) for c, term in pairs if c != 0]
    return t.make_sum(*addends) if addends else None


def build_atom_term(field: Field, atom_index: int) -> Term:
    op, argument = field.atoms[atom_index]
    return make_inverse(build_number_term(argument)) if op == "inverse" else make_node(op, build_number_term(argument))


def get_provable_sign(field: Field, number: Number) -> int:
    """Return the sign of `number`. Raise if it is zero but its polynomial is not, which no enclosure can show."""
    sign = field.compute_sign(number)
    if sign == 0 and isinstance(number, Irrational):
        raise UnsupportedExport("its witness requires an identity between nested square roots")
    return sign


def round_outwards(field: Field, number: Number, precision_bits: int) -> tuple[fmpq, fmpq]:
    """Return multiples of 2^-precision_bits below and above `number`, each at least one unit away from it."""
    lower, upper = field.compute_enclosure(number, 2 * precision_bits + 128)
    scale = 2**precision_bits
    return fmpq((lower * scale).floor() - 1, scale), fmpq((upper * scale).ceil() + 1, scale)


def certify_positive(number: Number) -> tuple[list[Product], list[Enclosure]]:
    """Write `number` as a positive constant plus products of enclosure inequalities. Return both of those."""
    if not isinstance(number, Irrational):
        return [Product((), fmpq(number))], []
    atom_indices, precision_bits = sorted({index for monomial in number.poly for index in monomial}), 4
    while (precision_bits := 2 * precision_bits) <= MAX_PRECISION_BITS:
        enclosures = {index: _enclose_atom(number.field, index, precision_bits) for index in atom_indices}
        parts = list(_expand_at_lower_bounds(number, enclosures))
        if parts[-1].weight > 0:
            return parts[::-1], list(enclosures.values())
    raise UnsupportedExport(f"its witness compares two numbers that agree to {MAX_PRECISION_BITS} bits")


def _enclose_atom(field: Field, atom_index: int, precision_bits: int) -> Enclosure:
    op, argument = field.atoms[atom_index]
    lower, upper = round_outwards(field, Irrational(field, {(atom_index,): fmpq(1)}), precision_bits)
    lower = max(lower, fmpq(0)) if op == "sqrt" else lower
    return Enclosure(op, argument, build_atom_term(field, atom_index), lower, upper, precision_bits)


def _expand_at_lower_bounds(number: Irrational, enclosures: dict[int, Enclosure]) -> Iterator[Product]:
    """Yield products that sum to `number`, with the constant last.

    Write each atom as lower + δ. A monomial in the δs is at least 0 and, by telescoping, at most the product of
    the enclosures' widths.
    """
    ring, remainder = Ring(), fmpq(0)
    shifted = {
        i: combine_linearly([(enclosure.lower, UNIT), (1, {(i,): fmpq(1)})]) for i, enclosure in enclosures.items()
    }
    products = [
        (weight, reduce(ring.multiply_polynomials, [shifted[i] for i in m], UNIT)) for m, weight in number.poly.items()
    ]
    for monomial, weight in combine_linearly(products).items():
        factors = [enclosures[index] for index in monomial]
        lower_bounds = tuple(factor.lower_bound_formula for factor in factors)
        if weight > 0 and factors:
            yield Product(lower_bounds, weight)
            continue
        widths = [factor.upper - factor.lower for factor in factors]
        remainder += weight * prod(widths)
        for j, factor in enumerate(factors):
            yield Product((*lower_bounds[:j], factor.upper_bound_formula), -weight * prod(widths[j + 1 :]))
    yield Product((), remainder)


def find_taylor_degree(x: fmpq, lower_bound: fmpq) -> int:
    """Return the least odd degree at which the Taylor polynomial of exp at `x` is at least `lower_bound`."""
    value = addend = fmpq(1)
    for degree in range(1, MAX_TAYLOR_DEGREE + 1):
        addend = addend * x / degree
        value += addend
        if degree % 2 and value >= lower_bound:
            return degree
    raise UnsupportedExport(f"its witness requires a Taylor polynomial of exp of degree above {MAX_TAYLOR_DEGREE}")
