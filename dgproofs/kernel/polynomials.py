"""Normalize terms to polynomials with rational coefficients in their atoms.

An atom is a subterm that the ring and inner-product laws cannot expand, such as x[t], f(x), 1/a or a sum.
Two atoms are identified if their operators and the normal forms of their arguments agree. Scalar atoms have
positive ids and vector atoms negative ones, so a vector's monomial starts with its one vector atom.
"""

from collections.abc import Hashable, Iterable

from flint import fmpq

from dgproofs.kernel import terms as t
from dgproofs.kernel.errors import BadInput
from dgproofs.kernel.resource_limits import (
    MAX_BITS,
    SMALL_NUMBER_BITS,
    charge_rational,
    charge_steps,
    compute_arithmetic_cost,
)
from dgproofs.kernel.terms import Term

MAX_DEGREE = 1000
MAX_PRODUCT = 1_000_000
MAX_WORK = 50_000_000

Monomial = tuple[int, ...]  # sorted atom ids, each repeated by its exponent
Poly = dict[Monomial, fmpq]  # no zero coefficients; not mutated after it is returned
UNIT: Poly = {(): fmpq(1)}
_ZERO = fmpq(0)


def combine_linearly(parts: Iterable[tuple[int | fmpq, Poly]]) -> Poly:
    """Return Σ scale · poly over `parts`."""
    total: Poly = {}
    for scale, poly in parts:
        charge_steps(1 + len(poly))
        for monomial, coefficient in poly.items():
            total[monomial] = value = total.get(monomial, _ZERO) + scale * coefficient
            if value.height_bits() > SMALL_NUMBER_BITS:
                charge_rational(value)
    return {monomial: coefficient for monomial, coefficient in total.items() if coefficient}


def get_constant_value(poly: Poly) -> fmpq | None:
    return None if any(poly) else poly.get((), fmpq(0))


def make_polynomial_key(poly: Poly) -> Hashable:
    """Return a hashable key that is equal exactly for equal polynomials."""
    charge_steps(3 + 2 * len(poly))
    return frozenset((monomial, str(charge_rational(coefficient))) for monomial, coefficient in poly.items())


def collect_by_power(poly: Poly, atom: int) -> list[Poly]:
    """Return the coefficients of `atom`⁰, `atom`¹, … in `poly`."""
    charge_steps(sum(map(len, poly)) // 8 + len(poly))
    coefficients: list[Poly] = [{}]
    for monomial, coefficient in poly.items():
        power = monomial.count(atom)
        coefficients += [{} for _ in range(power + 1 - len(coefficients))]
        coefficients[power][tuple(a for a in monomial if a != atom) if power else monomial] = coefficient
    return coefficients


class Ring:
    """The atoms and normal forms of one check."""

    def __init__(self, work_limit: float = MAX_WORK) -> None:
        self.pairs: dict[int, tuple[int, int]] = {}  # the two vector atoms of each inner-product atom
        self._terms: dict[int, Term] = {}
        self._atom_ids: dict[Hashable, int] = {}
        self._polys: dict[Term, Poly] = {}
        self._keys: dict[Term, int] = {}
        self._key_ids: dict[Hashable, int] = {}
        self._remaining_work = work_limit

    def get_atom_term(self, atom: int) -> Term:
        """Return a representative term of `atom`."""
        return (
            t.make_term("dot", map(self.get_atom_term, self.pairs[atom])) if atom in self.pairs else self._terms[atom]
        )

    def normalize_term(self, term: Term) -> Poly:
        if term not in self._polys:
            self._polys[term] = self._expand_term(term)
        return self._polys[term]

    def get_canonical_id(self, term: Term) -> int:
        """Return an id that is equal for terms, or formulas, whose arguments have equal normal forms."""
        if term not in self._keys:
            canonical_key: Hashable
            if term.sort in (t.INT, t.REAL, t.VECTOR):
                canonical_key = (term.sort == t.VECTOR, make_polynomial_key(self.normalize_term(term)))
            else:
                canonical_key = (term.op, term.data, *map(self.get_canonical_id, term.args))
            self._keys[term] = self._key_ids.setdefault(canonical_key, len(self._key_ids))
        return self._keys[term]

    def get_inner_product_atom(self, left: int, right: int) -> int:
        """Return the atom for the inner product of the vector atoms `left` and `right`."""
        vectors = (left, right) if left < right else (right, left)
        if vectors not in self._atom_ids:
            self._atom_ids[vectors] = len(self._atom_ids) + 1
            self.pairs[len(self._atom_ids)] = vectors
        return self._atom_ids[vectors]

    def multiply_polynomials(self, left: Poly, right: Poly) -> Poly:
        """Return the product of `left` and `right`; for two vectors, the inner product."""
        charge_steps(4)
        if not left or not right:
            return {}
        self._charge_product(left, right)
        is_inner_product = min(next(iter(left)), default=0) < 0 and min(next(iter(right)), default=0) < 0
        total: Poly = {}
        for a, p in left.items():
            for b, q in right.items():
                monomial = tuple(
                    sorted((*a[1:], *b[1:], self.get_inner_product_atom(a[0], b[0])) if is_inner_product else a + b)
                )
                total[monomial] = value = total.get(monomial, _ZERO) + p * q
                if value.height_bits() > SMALL_NUMBER_BITS:
                    charge_rational(value)
        return {monomial: coefficient for monomial, coefficient in total.items() if coefficient}

    def compute_power(self, poly: Poly, exponent: int) -> Poly:
        result = UNIT
        for bit in bin(exponent)[2:]:
            result = self.multiply_polynomials(result, result)
            result = self.multiply_polynomials(result, poly) if bit == "1" else result
        return result

    def build_reciprocal(self, divisor: Term) -> Poly:
        value = get_constant_value(self.normalize_term(divisor))
        return {(): 1 / value} if value else self._intern_atom(t.make_node("/", t.ONE, divisor))

    def clear_denominator(self, poly: Poly, divisor: Term) -> Poly:
        """Multiply `poly` by the least power of `divisor` that cancels every 1/divisor in it."""
        total: Poly = {}
        (inverse,) = self.build_reciprocal(divisor)
        for coefficient in collect_by_power(poly, inverse[0]) if inverse else [poly]:
            total = combine_linearly(
                [(1, self.multiply_polynomials(total, self.normalize_term(divisor))), (1, coefficient)]
            )
        return total

    def _charge_product(self, left: Poly, right: Poly) -> None:
        size = len(left) * len(right)
        bits = max(map(fmpq.height_bits, left.values())) + max(map(fmpq.height_bits, right.values()))
        degree = max(map(len, left)) + max(map(len, right))
        cost = size * (1 + (bits >> 11) + (degree >> 5))
        self._remaining_work -= cost
        charge_steps(size * (2 + degree // 8) + compute_arithmetic_cost(bits))
        if cost > MAX_PRODUCT or self._remaining_work < 0:
            raise BadInput(f"expanding a polynomial exceeds the limit of {MAX_PRODUCT:,} products at once"
                           f" or {MAX_WORK:,} in all")  # fmt: skip
        if bits > MAX_BITS or degree > MAX_DEGREE:
            raise BadInput(f"a polynomial exceeds the limit of degree {MAX_DEGREE:,} or {MAX_BITS:,} bits")

    def _intern_atom(self, term: Term) -> Poly:
        canonical_key = (term.op, term.data, *map(self.get_canonical_id, term.args))
        if canonical_key not in self._atom_ids:
            self._atom_ids[canonical_key] = (len(self._atom_ids) + 1) * (-1 if term.sort == t.VECTOR else 1)
            self._terms[self._atom_ids[canonical_key]] = term
        return {(self._atom_ids[canonical_key],): fmpq(1)}

    def _expand_term(self, term: Term) -> Poly:
        args = term.args
        match term.op:
            case "num" | "zero":
                return {(): term.data} if term.data else {}
            case "+" | "-":
                return combine_linearly([(1 if term.op == "+" else -1, self.normalize_term(arg)) for arg in args])
            case "*" | "dot":
                result = self.normalize_term(args[0])
                for arg in args[1:]:
                    result = self.multiply_polynomials(result, self.normalize_term(arg))
                return result
            case "/":
                return self.multiply_polynomials(self.normalize_term(args[0]), self.build_reciprocal(args[1]))
            case "diff":
                return self.normalize_term(args[0])
            case "**":
                exponent = get_constant_value(self.normalize_term(args[1]))
                if exponent is not None and exponent >= 0:
                    return self.compute_power(self.normalize_term(args[0]), int(exponent))
        return self._intern_atom(term)
