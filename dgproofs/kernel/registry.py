"""The one definition of the claim language: the operators, axioms and classes of all theories, by name."""

from dgproofs.kernel.errors import BadInput
from dgproofs.kernel.signature import FORMULA, REAL, TOTAL, FixedSorts, ObjectClass, Operator
from dgproofs.kernel.theories import (
    convex_sets,
    coordinates,
    core,
    function_classes,
    probability,
    subgradients,
    transcendental,
)

THEORIES = (
    core.THEORY,
    function_classes.THEORY,
    convex_sets.THEORY,
    transcendental.THEORY,
    subgradients.THEORY,
    coordinates.THEORY,
    probability.THEORY,
)
CLASSES = {object_class.name: object_class for theory in THEORIES for object_class in theory.classes}


def _define_predicate(object_class: ObjectClass) -> Operator:
    return Operator(
        object_class.name,
        FixedSorts((object_class.subject[1], *[REAL] * len(object_class.parameters)), FORMULA),
        TOTAL,
        bound_sort=None,
        evaluate=lambda algebra, subject, *parameters: algebra.check_membership(object_class, subject, parameters),
        differentiate=None,
    )


OPERATORS = {
    operator.name: operator
    for operator in (*(op for theory in THEORIES for op in theory.operators), *map(_define_predicate, CLASSES.values()))
}


def get_operator(name: str) -> Operator:
    if name not in OPERATORS:
        raise BadInput(f"there is no operator {name!r:.40}")
    return OPERATORS[name]
