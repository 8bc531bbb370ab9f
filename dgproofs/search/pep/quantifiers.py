"""Instantiate the assumptions that quantify over vectors, at the points where their maps and functions are used."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import combinations_with_replacement, product
from math import prod

from dgproofs.kernel import terms as t
from dgproofs.kernel.polynomials import Ring
from dgproofs.kernel.proofs.positivstellensatz import normalize_comparison
from dgproofs.kernel.terms import Symbol, Term
from dgproofs.search.pep.derivations import ProblemTooLarge

MAX_INSTANCES = 20_000


def iter_calls(terms: Iterable[Term]) -> Iterator[tuple[Symbol, Term]]:
    """Yield the callee and the point of each of `terms` that applies a map, a function or a set to a vector."""
    for term in terms:
        if term.op in ("value", "grad"):
            yield term.args[0].data, term.args[1]
        elif term.op == "in":
            yield term.args[1].data, term.args[0]
        elif term.op == "var":
            yield from ((term.data, argument) for argument in term.args if argument.sort == t.VECTOR)


def list_argument_tuples(
    formula: Term, calls: Sequence[tuple[Symbol, Term]], variables: Sequence[Term], ring: Ring
) -> list[tuple[Term, ...]]:
    """Return values for the leading vector quantifiers of `formula`, outermost first.

    A variable takes the points of `calls` whose callee `formula` applies to it. One that is no argument takes every
    point of `calls` and the vector `variables`.
    """
    placeholders, body = list[Term](), formula
    while body.op == "forall" and body.data == t.VECTOR:
        placeholders.append(t.make_variable(Symbol(f"#{len(placeholders)}", t.VECTOR)))
        body = body.args[0]
    instance = t.instantiate_body(body, *placeholders[::-1])
    triggers, domains = set(iter_calls(t.list_subterms(instance))), []
    for placeholder in placeholders:
        callees = {callee for callee, point in triggers if point is placeholder}
        points = [x for callee, x in calls if callee in callees] if callees else [*variables, *dict(calls).values()]
        points += [] if callees else [x for _, x in calls]
        domains.append(list({ring.get_canonical_id(point): point for point in points}.values()))
    if prod(map(len, domains)) > MAX_INSTANCES:
        raise ProblemTooLarge(f"a quantified assumption has more than {MAX_INSTANCES:,} instances")
    if len(domains) == 2 and body.op in ("<=", ">=", "=="):
        poly, swapped = (normalize_comparison(ring, f) for f in (instance, t.instantiate_body(body, *placeholders)))
        if swapped == poly or (body.op == "==" and swapped == {m: -c for m, c in poly.items()}):
            return list(combinations_with_replacement(domains[0], 2))
    return list(product(*domains))
