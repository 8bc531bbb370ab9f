"""Selection of instances of the named facts, from the terms and hypotheses on a branch."""

from collections.abc import Iterator, Sequence
from itertools import combinations, combinations_with_replacement, permutations

from dgproofs.kernel import terms as t
from dgproofs.kernel.polynomials import Ring
from dgproofs.kernel.proofs.rules import Fact
from dgproofs.kernel.registry import CLASSES
from dgproofs.kernel.terms import Term
from dgproofs.search.tableau.branch import Branch
from dgproofs.search.theories import derived_lemmas
from dgproofs.search.theories.derived_lemmas import LemmaInstance
from dgproofs.search.theories.subgradients import iter_subgradient_instances, list_function_points
from dgproofs.search.theories.transcendental import deduplicate_terms, iter_transcendental_bounds

MAX_NORMS = 5
MAX_BASIS_VECTORS = 4
MAX_PRODUCTS = 6  # inner products that are multiplied by one another


def select_axiom_instances(branch: Branch, tier: int) -> Iterator[LemmaInstance]:
    """Yield instances for the terms of `branch`, by instantiation depth. `tier` 2 adds the less common ones."""
    ring, predicates, literals = branch.ring, list(branch.predicates), list(branch.literals)
    terms = sorted(branch.term_depths, key=branch.term_depths.__getitem__)
    for predicate in predicates:
        yield from _iter_class_axiom_instances(ring, terms, predicates, predicate)
    yield from iter_subgradient_instances(ring, terms, predicates)
    yield from _iter_coordinate_instances(ring, terms)
    members = [predicate.args for predicate in predicates if predicate.op == "in"]
    for term in deduplicate_terms(ring, [term for term in terms if term.op == "proj"]):
        yield from (Fact("projection", (*term.args, u)) for u, K in members if K is term.args[0] and u is not term)
    yield from iter_transcendental_bounds(ring, terms, literals, tier)
    yield from _iter_cauchy_schwarz_instances(ring, terms)


def _iter_class_axiom_instances(
    ring: Ring, terms: Sequence[Term], predicates: Sequence[Term], predicate: Term
) -> Iterator[LemmaInstance]:
    if predicate.op not in CLASSES:
        return
    subject = predicate.args[0]
    if subject.sort == t.SET:
        points = [p.args[0] for p in predicates if p.op == "in" and p.args[1] is subject]
    else:
        points = list_function_points(ring, terms, predicates, subject)
    points = deduplicate_terms(ring, points)
    for axiom in CLASSES[predicate.op].axioms:
        choose_tuples = combinations if subject.sort == t.SET else permutations  # the axioms of sets are symmetric
        yield from (
            Fact(axiom.name, (*predicate.args, *chosen)) for chosen in choose_tuples(points, len(axiom.variables))
        )


def _iter_coordinate_instances(ring: Ring, terms: Sequence[Term]) -> Iterator[LemmaInstance]:
    """Yield orthonormality for the basis vectors, and Parseval's identity for the vectors with summed coordinates."""
    indices = deduplicate_terms(ring, [term.args[0] for term in terms if term.op == "basis"], MAX_BASIS_VECTORS)
    yield from (Fact("orthonormal", pair) for pair in combinations_with_replacement(indices, 2))
    products = [part for term in terms if term.op == "sum" for part in t.list_subterms(term) if part.op == "dot"]
    vectors = [v for dot in products for b, v in (dot.args, dot.args[::-1]) if b.op == "basis" and not v.loose]
    vectors = deduplicate_terms(ring, vectors, MAX_NORMS)
    yield from (Fact("parseval", (v,)) for v in [*vectors, *[t.make_sum(u, v) for u, v in combinations(vectors, 2)]])


def _iter_cauchy_schwarz_instances(ring: Ring, terms: Sequence[Term]) -> Iterator[LemmaInstance]:
    """Yield Cauchy–Schwarz for each pair of norms in `terms`, and for inner products in a nonlinear term."""
    squares = [term.args[0] for term in terms if term.op == "sqrt" and term.args[0].op == "dot"]
    norm_arguments = deduplicate_terms(
        ring, [square.args[0] for square in squares if square.args[0] is square.args[1]], MAX_NORMS
    )
    for u, v in combinations(norm_arguments, 2):
        yield from (derived_lemmas.derive_cauchy_schwarz_for_norms(u, v, sign) for sign in (1, -1))
    groups = [term.args[:1] * 2 if term.op == "**" else term.args for term in terms if term.op in ("*", "**")]
    inner_product_groups = [[factor for factor in group if factor.op == "dot"] for group in groups]
    cross_products = [
        dot for dots in inner_product_groups if len(dots) > 1 for dot in dots if dot.args[0] is not dot.args[1]
    ]
    yield from (
        derived_lemmas.derive_cauchy_schwarz(*dot.args) for dot in deduplicate_terms(ring, cross_products, MAX_PRODUCTS)
    )
