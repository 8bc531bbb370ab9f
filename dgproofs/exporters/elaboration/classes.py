"""Read the classes of functions and sets from the kernel's registry, in the form that a target defines them."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import combinations
from typing import NamedTuple

from dgproofs.exporters.errors import UnsupportedExport
from dgproofs.kernel import terms as t
from dgproofs.kernel.registry import CLASSES
from dgproofs.kernel.signature import Axiom, ObjectClass
from dgproofs.kernel.syntax.templates import get_class_variables, parse_template
from dgproofs.kernel.terms import Term, make_node

# The library proves these axioms, so no definition assumes them. Each proof needs membership of the listed class.
DERIVED_AXIOMS = {"cocoercivity": "convex"}


class Sample(NamedTuple):
    point: Term
    gradient: Term
    value: Term


def list_assumed_axioms(object_class: ObjectClass) -> list[Axiom]:
    return [axiom for axiom in object_class.axioms if axiom.name not in DERIVED_AXIOMS]


def list_superclass_predicates(predicate: Term) -> list[Term]:
    """List the class predicates that the definition of `predicate` includes, before its assumed axioms."""
    object_class = CLASSES[predicate.op]
    arguments = dict(zip(get_class_variables(object_class), predicate.args, strict=True))
    superclasses = [CLASSES[DERIVED_AXIOMS[a.name]] for a in object_class.axioms if a.name in DERIVED_AXIOMS]
    return [make_node(c.name, *[arguments[name] for name in get_class_variables(c)]) for c in superclasses]


def instantiate_axiom(predicate: Term, axiom: Axiom, points: Sequence[Term]) -> list[Term]:
    """Return the premises of `axiom`, other than the class `predicate`, and then its conclusion, at `points`."""
    variables = get_class_variables(CLASSES[predicate.op]) | dict(axiom.variables)
    return [
        parse_template(text, variables, axiom.abbreviations).instantiate_term([*predicate.args, *points])
        for text in (*axiom.premises, axiom.conclusion)
    ]


def instantiate_at_samples(predicate: Term, axiom: Axiom, samples: Sequence[Sample]) -> Term:
    """Return the conclusion of `axiom` at `samples`, which give the values and gradients of the function."""
    if axiom.premises or len(axiom.variables) not in (1, 2):
        raise UnsupportedExport(f"the axiom {axiom.name} has premises or more than 2 points, so it has no sampled form")
    points = [t.make_variable(t.Symbol(f"sample'{i}", t.VECTOR)) for i in range(len(samples))]
    replacements: dict[Term, Term] = {}
    for point, sample in zip(points, samples, strict=True):
        applications = (make_node(op, predicate.args[0], point) for op in ("grad", "value"))
        replacements.update(zip((point, *applications), sample, strict=True))

    def replace_applications(term: Term) -> Term:
        if term in replacements or not term.args:
            return replacements.get(term, term)
        return t.make_term(term.op, map(replace_applications, term.args), term.data)

    return replace_applications(instantiate_axiom(predicate, axiom, points)[-1])


def conjoin_each(formulas: Iterable[Term]) -> Term:
    """Build the conjunction of `formulas` as the library's `each` unfolds, with a final True."""
    return t.make_conjunction(*formulas, t.TRUE)


def build_interpolation_condition(predicate: Term, samples: Sequence[Sample]) -> Term:
    """Build every axiom of the class at each tuple of `samples`, in the form to which its definition unfolds."""

    def iter_conditions(axiom: Axiom) -> Iterator[Term]:
        for i, p in enumerate(samples):
            if len(axiom.variables) == 1:
                yield instantiate_at_samples(predicate, axiom, [p])
                continue
            orders = (((p, q), (q, p)) for q in samples[i + 1 :])
            yield conjoin_each(
                t.make_conjunction(*[instantiate_at_samples(predicate, axiom, pair) for pair in pairs])
                for pairs in orders
            )

    return t.make_conjunction(*[conjoin_each(iter_conditions(axiom)) for axiom in CLASSES[predicate.op].axioms])


def build_distinctness_condition(samples: Sequence[Sample]) -> Term:
    """Build the condition that the points of `samples` differ, as the library's `distinct_points` unfolds."""
    rows: list[list[Term]] = [[] for _ in samples]
    for (i, p), (_, q) in combinations(enumerate(samples), 2):
        rows[i].append(make_node(">", t.make_sqnorm(t.make_difference(q.point, p.point)), t.ZERO))
    return conjoin_each(map(conjoin_each, rows))
