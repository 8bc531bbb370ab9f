"""Selection of the facts about subgradients and proximal points."""

from collections.abc import Iterator, Sequence

from dgproofs.kernel.polynomials import Ring
from dgproofs.kernel.proofs.checker import build_conclusion
from dgproofs.kernel.proofs.rules import Fact
from dgproofs.kernel.terms import Term
from dgproofs.search.theories.transcendental import deduplicate_terms


def list_function_points(ring: Ring, terms: Sequence[Term], predicates: Sequence[Term], function: Term) -> list[Term]:
    """Return the points at which `function` has a value, a gradient or a subgradient."""
    entries = [term.args for term in terms if term.op in ("value", "grad")]
    entries += [(term.args[0], term) for term in terms if term.op == "prox"]
    entries += [predicate.args[1:] for predicate in predicates if predicate.op == "subgradient"]
    return [point for subject, point in entries if ring.get_canonical_id(subject) == ring.get_canonical_id(function)]


def iter_subgradient_instances(ring: Ring, terms: Sequence[Term], predicates: Sequence[Term]) -> Iterator[Fact]:
    """Yield the optimality condition of each proximal point, and the consequences of each known subgradient."""
    for convexity in [predicate for predicate in predicates if predicate.op == "convex"]:
        function_id, mu = ring.get_canonical_id(convexity.args[0]), convexity.args[1]
        memberships = [
            p for p in predicates if p.op == "subgradient" and ring.get_canonical_id(p.args[1]) == function_id
        ]
        for term in deduplicate_terms(ring, [term for term in terms if term.op == "prox"]):
            if ring.get_canonical_id(term.args[0]) == function_id:
                yield (optimality := Fact("proximal", (term.args[0], mu, *term.args[1:])))
                memberships.append(build_conclusion(optimality, {}).args[-1])
        if not memberships:
            continue
        points = deduplicate_terms(ring, list_function_points(ring, terms, predicates, convexity.args[0]))
        classes = [
            p for p in predicates if p.op in ("smooth", "lipschitz") and ring.get_canonical_id(p.args[0]) == function_id
        ]
        for subgradient, function, x in [membership.args for membership in dict.fromkeys(memberships)]:
            for y in points:
                if ring.get_canonical_id(y) != ring.get_canonical_id(x):
                    yield Fact("subgradient-inequality", (function, mu, subgradient, x, y))
            for predicate in classes:
                parameters = predicate.args[1:] if predicate.op == "smooth" else (mu, predicate.args[1])
                yield Fact(f"subgradient-{predicate.op}", (function, *parameters, subgradient, x))
