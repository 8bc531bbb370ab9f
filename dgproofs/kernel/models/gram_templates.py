"""Compile a class axiom to a linear form in the function values and the inner products at its points."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, reduce
from operator import mul
from typing import Any

from flint import fmpq

from dgproofs.kernel import terms as t
from dgproofs.kernel.polynomials import Ring
from dgproofs.kernel.registry import CLASSES
from dgproofs.kernel.resource_limits import suspend_limit
from dgproofs.kernel.syntax.templates import parse_axiom_conclusion

# () is the constant 1, (i,) the function value at point i, and (a, b) an inner product, where the vector 2i is point i
# and 2i + 1 is its gradient.
Feature = tuple[int, ...]


@dataclass(frozen=True)
class GramTemplate:
    """The axiom says that Σ coefficient · Π parameters · feature ≥ 0."""

    axiom_name: str
    point_count: int
    addends: tuple[tuple[fmpq, tuple[int, ...], Feature], ...]  # the middle entry lists parameter indices

    def compute_coefficients(self, parameters: Sequence[Any]) -> dict[Feature, Any]:
        coefficients: dict[Feature, Any] = {}
        for coefficient, indices, feature in self.addends:
            addend = reduce(mul, [parameters[i] for i in indices], coefficient)
            coefficients[feature] = coefficients[feature] + addend if feature in coefficients else addend
        return coefficients


@cache
def compile_class_axioms(class_name: str) -> tuple[GramTemplate, ...]:
    object_class, templates = CLASSES[class_name], []
    for axiom in object_class.axioms:
        template, ring = parse_axiom_conclusion(object_class, axiom), Ring()
        subject, *variables = map(t.make_variable, template.placeholders)
        parameters, points = variables[: len(object_class.parameters)], variables[len(object_class.parameters) :]
        larger, smaller = template.term.args[:: {">=": 1, "<=": -1}[template.term.op]]
        with suspend_limit():
            poly = ring.normalize_term(t.make_difference(larger, smaller))
            features: dict[t.Term, Feature] = {}
            vectors = {x: 2 * i for i, x in enumerate(points)}
            if subject.sort == t.FUNCTION:
                vectors |= {t.make_node("grad", subject, x): 2 * i + 1 for i, x in enumerate(points)}
                features = {t.make_node("value", subject, x): (i,) for i, x in enumerate(points)}
            features |= {t.make_node("dot", u, v): (a, b) for u, a in vectors.items() for v, b in vectors.items()}
            addends = []
            for monomial, coefficient in poly.items():
                atoms = [ring.get_atom_term(atom) for atom in monomial]
                (feature,) = [features[atom] for atom in atoms if atom not in parameters] or [()]
                addends.append((coefficient, tuple(parameters.index(a) for a in atoms if a in parameters), feature))
        templates.append(GramTemplate(axiom.name, len(points), tuple(addends)))
    return tuple(templates)
