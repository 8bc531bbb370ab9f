"""Normal forms modulo equations, by Buchberger's algorithm with cofactor tracking and size limits."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations

from dgproofs.algebra.polynomials import Weights, compute_weighted_degree, is_vector, make_monomial, scale_polynomial
from dgproofs.kernel.polynomials import UNIT, Monomial, Poly, Ring, combine_linearly

MAX_NEW_ELEMENTS = 16
MAX_PAIRS = 300
MAX_TERMS = 100


@dataclass(frozen=True)
class BasisElement:
    """A monic basis element: `poly` = Σ cofactors[i] · equation i."""

    leading_monomial: Monomial
    poly: Poly
    cofactors: tuple[Poly, ...]


def _divide_monomial(monomial: Monomial, divisor: Monomial) -> Monomial:
    return tuple(sorted((Counter(monomial) - Counter(divisor)).elements()))


class TruncatedGroebnerBasis:
    """A partial Gröbner basis of `equations`, graded by `weights`, which has a key for every unknown.

    A vector equation contributes its inner product with each vector.
    """

    def __init__(self, ring: Ring, equations: Sequence[Poly], weights: Weights) -> None:
        self._ring, self._weights, self._equation_count = ring, weights, len(equations)
        self._elements: list[BasisElement] = []
        self._normal_forms: dict[Monomial, Poly] = {}
        vectors = [make_monomial(atom) for atom in weights if atom < 0]
        for i, equation in enumerate(equations):
            for multiplier in vectors if is_vector(equation) else [UNIT]:
                cofactors = tuple(multiplier if i == j else {} for j in range(self._equation_count))
                self._add_element(self._ring.multiply_polynomials(equation, multiplier), cofactors)
        self._run_buchberger()

    def is_standard(self, monomial: Monomial) -> bool:
        return self._find_reducer(monomial) is None

    def reduce_polynomial(self, poly: Poly) -> Poly:
        if not self._elements:
            return poly
        for monomial in poly:
            if monomial not in self._normal_forms:
                self._normal_forms[monomial] = self._divide_by_basis(make_monomial(*monomial))[0]
        return combine_linearly((coefficient, self._normal_forms[monomial]) for monomial, coefficient in poly.items())

    def compute_multipliers(self, poly: Poly) -> tuple[Poly, ...]:
        """Return multipliers with Σ multipliers[i] · equation i = reduce_polynomial(poly) − `poly`."""
        return self._compose_cofactors(
            [(scale_polynomial(multiplier, -1), element) for multiplier, element in self._divide_by_basis(poly)[1]]
        )

    def _get_order_key(self, monomial: Monomial) -> tuple[int, int, Monomial]:
        return compute_weighted_degree(self._ring, self._weights, monomial), len(monomial), monomial[::-1]

    def _find_reducer(self, monomial: Monomial) -> BasisElement | None:
        return next(
            (
                r
                for r in self._elements
                if all(monomial.count(a) >= r.leading_monomial.count(a) for a in r.leading_monomial)
            ),
            None,
        )

    def _divide_by_basis(self, poly: Poly) -> tuple[Poly, list[tuple[Poly, BasisElement]]]:
        remainder, quotients = {}, []
        while poly:
            leading_monomial = max(poly, key=self._get_order_key)
            if (element := self._find_reducer(leading_monomial)) is None:
                poly = dict(poly)
                remainder[leading_monomial] = poly.pop(leading_monomial)
            else:
                quotients.append(
                    ({_divide_monomial(leading_monomial, element.leading_monomial): poly[leading_monomial]}, element)
                )
                poly = combine_linearly(
                    [(1, poly), (-1, self._ring.multiply_polynomials(quotients[-1][0], element.poly))]
                )
        return remainder, quotients

    def _compose_cofactors(self, quotients: list[tuple[Poly, BasisElement]]) -> tuple[Poly, ...]:
        return tuple(
            combine_linearly(
                (1, self._ring.multiply_polynomials(multiplier, element.cofactors[i]))
                for multiplier, element in quotients
            )
            for i in range(self._equation_count)
        )

    def _add_element(self, poly: Poly, cofactors: tuple[Poly, ...]) -> None:
        remainder, quotients = self._divide_by_basis(poly)
        if remainder:
            leading_monomial = max(remainder, key=self._get_order_key)
            scale = 1 / remainder[leading_monomial]
            scaled_cofactors = [
                combine_linearly([(scale, a), (-scale, b)])
                for a, b in zip(cofactors, self._compose_cofactors(quotients), strict=True)
            ]
            self._elements.append(
                BasisElement(leading_monomial, scale_polynomial(remainder, scale), tuple(scaled_cofactors))
            )

    def _run_buchberger(self) -> None:
        max_size = len(self._elements) + MAX_NEW_ELEMENTS
        max_degree = 2 + max((len(element.leading_monomial) for element in self._elements), default=0)
        pairs = [
            (a, b) for a, b in combinations(self._elements, 2) if set(a.leading_monomial) & set(b.leading_monomial)
        ]
        for _ in range(MAX_PAIRS):
            if not pairs or len(self._elements) >= max_size:
                return
            first, second = pairs.pop(0)
            left, right = (
                _divide_monomial(second.leading_monomial, first.leading_monomial),
                _divide_monomial(first.leading_monomial, second.leading_monomial),
            )
            if (
                len(left) + len(first.leading_monomial) <= max_degree
                and len(first.poly) + len(second.poly) <= MAX_TERMS
            ):
                quotients, known = (
                    [(make_monomial(*left), first), (scale_polynomial(make_monomial(*right), -1), second)],
                    list(self._elements),
                )
                self._add_element(
                    combine_linearly((1, self._ring.multiply_polynomials(m, element.poly)) for m, element in quotients),
                    self._compose_cofactors(quotients),
                )
                pairs += [
                    (a, b)
                    for b in self._elements[len(known) :]
                    for a in known
                    if set(a.leading_monomial) & set(b.leading_monomial)
                ]
