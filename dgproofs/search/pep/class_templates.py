"""The axioms of a function's or a set's classes as Gram templates with numeric coefficients."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import reduce

import numpy as np
from flint import fmpq

from dgproofs.kernel.models.gram_templates import Feature, compile_class_axioms
from dgproofs.kernel.polynomials import UNIT, Poly, combine_linearly, get_constant_value
from dgproofs.kernel.registry import CLASSES
from dgproofs.kernel.terms import Term
from dgproofs.search.pep.derivations import UnsupportedProblem
from dgproofs.search.pep.interval_bounds import ONE, ConstantBounds
from dgproofs.search.pep.sdp import FloatArray


@dataclass(frozen=True)
class NumericTemplate:
    """An inequality at points x and y. Vectors 0 to 3 are x, its gradient or projection, y, and y's."""

    fact: str
    class_name: str
    point_count: int
    products: dict[tuple[int, int], fmpq]
    values: tuple[fmpq, ...]  # the coefficients of f(x) and f(y), or none
    constant: Poly

    def build_matrix(self, is_reversed: bool = False) -> FloatArray:
        """Return the symmetric matrix of `products`, with x and y exchanged if `is_reversed`."""
        matrix = np.zeros((4, 4))
        for (a, b), weight in self.products.items():
            matrix[a ^ 2 * is_reversed, b ^ 2 * is_reversed] += float(weight) / 2
        return matrix + matrix.T

    @property
    def is_symmetric(self) -> bool:
        return not self.values and bool((self.build_matrix() == self.build_matrix(is_reversed=True)).all())


# ⟨x − p, p − y⟩ ≥ 0, for the projection p of x and a member y
PROJECTION_TEMPLATE = NumericTemplate(
    "projection", "", 2, {(0, 1): ONE, (0, 2): -ONE, (1, 1): -ONE, (1, 2): ONE}, (), {}
)


def list_class_templates(classes: Mapping[str, tuple[Term, ...]], constants: ConstantBounds) -> list[NumericTemplate]:
    """Return the axioms of `classes`, which maps names to parameters, without those that another one implies."""
    templates = [
        template for name, parameters in classes.items() for template in _evaluate_axioms(name, parameters, constants)
    ]
    for template in templates[::-1]:
        if any(other is not template and _implies(other, template) for other in templates):
            templates.remove(template)
    return templates


def _evaluate_axioms(name: str, parameters: tuple[Term, ...], constants: ConstantBounds) -> list[NumericTemplate]:
    ring, templates = constants.ring, []
    polys = list(map(ring.normalize_term, parameters))
    for axiom in compile_class_axioms(name):
        addends: dict[Feature, list[tuple[fmpq, Poly]]] = {}
        for coefficient, indices, feature in axiom.addends:
            product = reduce(ring.multiply_polynomials, [polys[i] for i in indices], UNIT)
            addends.setdefault(feature, []).append((coefficient, product))
        coefficients = {f: constants.substitute_rationals(combine_linearly(parts)) for f, parts in addends.items()}
        constant = coefficients.pop((), {})
        numbers = {feature: get_constant_value(poly) for feature, poly in coefficients.items() if poly}
        weights = {feature: number for feature, number in numbers.items() if number is not None}
        if len(weights) < len(numbers) or not constants.are_constant(constant):
            raise UnsupportedProblem(f"a parameter of the axiom {axiom.axiom_name!r} is not a fixed rational")
        products = {(feature[0], feature[1]): weight for feature, weight in weights.items() if len(feature) == 2}
        values = tuple(weights.get((i,), fmpq(0)) for i in range(axiom.point_count))
        if axiom.axiom_name not in CLASSES[name].implied_axioms:
            templates.append(
                NumericTemplate(axiom.axiom_name, name, axiom.point_count, products, values * any(values), constant)
            )
    return templates


def _implies(stronger: NumericTemplate, weaker: NumericTemplate) -> bool:
    """Return whether `weaker` is a multiple of `stronger`, at (x, y) or (y, x), plus a sum of squares."""
    if len(stronger.values) != 2 or len(weaker.values) != 2 or stronger.constant or weaker.constant:
        return False
    for is_reversed in (False, True):
        a, b = stronger.values[:: -1 if is_reversed else 1]
        if a and (factor := weaker.values[0] / a) > 0 and factor * b == weaker.values[1]:
            difference = weaker.build_matrix() - float(factor) * stronger.build_matrix(is_reversed)
            units = np.sqrt(abs(np.diag(difference))) + 1e-150
            if np.linalg.eigvalsh(difference / np.outer(units, units))[0] > -1e-12:
                return True
    return False
