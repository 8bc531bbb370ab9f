"""The named facts that a proof may use without proving them: the registry's axioms, and those built by code."""

from functools import partial
from math import factorial

from flint import fmpq

from dgproofs.kernel import terms as t
from dgproofs.kernel.errors import Rejected
from dgproofs.kernel.proofs.expectation import EXPECTATION_SCHEMAS
from dgproofs.kernel.proofs.schema import Schema, index_schemas
from dgproofs.kernel.registry import CLASSES, THEORIES
from dgproofs.kernel.signature import Axiom, ObjectClass
from dgproofs.kernel.syntax.printer import format_term
from dgproofs.kernel.syntax.templates import get_class_variables, parse_template
from dgproofs.kernel.terms import Term, make_node

INTERPOLATION_THEOREM = "interpolation-theorem"
INTERPOLATION_THEOREM_DESCRIPTION = (
    "Data that meet the interpolation inequalities on every pair extend to a function of the class."
)
MAX_TAYLOR_DEGREE = 99

_WEAKENING_RELATIONS = {"decrease": ">=", "increase": "<=", "radius": "<=", "none": "=="}


def _create_schema(axiom: Axiom, object_class: ObjectClass | None = None) -> Schema:
    variables = (get_class_variables(object_class) if object_class else {}) | dict(axiom.variables)
    build_formula = partial(_instantiate_axiom, axiom, object_class, variables)
    return Schema(axiom.name, tuple(variables), build_formula, axiom.description, axiom.citation)


def _instantiate_axiom(axiom: Axiom, object_class: ObjectClass | None, variables: dict[str, str], *terms: Term) -> Term:
    for (name, sort), term in zip(variables.items(), terms, strict=True):
        if not t.is_subsort(term.sort, sort):
            raise t.SortError(f"{axiom.name}: the term for {name} has sort {term.sort}; expected {sort}")
    *premises, conclusion = (
        parse_template(text, variables, axiom.abbreviations).instantiate_term(terms)
        for text in (*axiom.premises, axiom.conclusion)
    )
    if object_class is not None:
        premises.insert(0, make_node(object_class.name, *terms[: 1 + len(object_class.parameters)]))
    return t.make_implication(premises, conclusion)


def build_class_inclusion_axiom(subclass: Term, superclass: Term) -> Term:
    """A function or set stays in its class when each parameter changes as its record allows."""
    if subclass.op != superclass.op or subclass.op not in CLASSES or subclass.args[0] is not superclass.args[0]:
        raise Rejected(
            f"class-inclusion: got {subclass.op!r} and {superclass.op!r};"
            " expected one class predicate, about one function or set"
        )
    premises = [subclass]
    for parameter, old, new in zip(
        CLASSES[subclass.op].parameters, subclass.args[1:], superclass.args[1:], strict=True
    ):
        premises += [make_node(">=", old, t.ZERO)] if parameter.weakening == "radius" else []
        premises.append(make_node(_WEAKENING_RELATIONS[parameter.weakening], old, new))
    return t.make_implication(premises, superclass)


def build_exp_taylor_axiom(x: Term, degree: Term) -> Term:
    """exp x ≥ 1 + x + … + xⁿ/n!, for odd n."""
    n = int(degree.data) if degree.op == "num" and degree.sort == t.INT else 0
    if not (0 < n <= MAX_TAYLOR_DEGREE and n % 2 == 1):
        raise Rejected(
            f"exp-taylor: got `{format_term(degree, 40)}`; expected an odd literal degree up to {MAX_TAYLOR_DEGREE}"
        )
    powers = [
        t.make_product(t.make_number(fmpq(1, factorial(k))), make_node("**", x, t.make_number(k)))
        for k in range(2, n + 1)
    ]
    return make_node(">=", make_node("exp", x), t.make_sum(t.ONE, x, *powers))


AXIOMS = index_schemas(
    *(_create_schema(axiom, object_class) for object_class in CLASSES.values() for axiom in object_class.axioms),
    *(_create_schema(axiom) for theory in THEORIES for axiom in theory.axioms),
    Schema(
        "class-inclusion",
        ("narrow", "wide"),
        build_class_inclusion_axiom,
        "A function or set stays in its class when μ is lowered, or L, G or the diameter is raised.",
        "weakening the constants",
    ),
    Schema(
        "exp-taylor",
        ("x", "degree"),
        build_exp_taylor_axiom,
        "exp x ≥ 1 + x + … + xⁿ/n!, for odd n.",
        "the Taylor bound on exp of degree {degree}",
    ),
    *EXPECTATION_SCHEMAS,
)
