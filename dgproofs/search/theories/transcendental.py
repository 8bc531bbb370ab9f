"""Selection of polynomial and numeric bounds for the logarithms and exponentials on a branch."""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import accumulate, combinations_with_replacement, permutations
from math import factorial

import mpmath
from flint import fmpq

from dgproofs.kernel import terms as t
from dgproofs.kernel.polynomials import Ring, combine_linearly, get_constant_value
from dgproofs.kernel.proofs.axioms import MAX_TAYLOR_DEGREE
from dgproofs.kernel.proofs.positivstellensatz import normalize_comparison
from dgproofs.kernel.proofs.rules import Fact
from dgproofs.kernel.terms import ONE, ZERO, Term, make_node
from dgproofs.search.tableau.fingerprints import TermFingerprinter
from dgproofs.search.theories import derived_lemmas
from dgproofs.search.theories.derived_lemmas import LemmaInstance

PRECISION_BITS_BY_TIER = {1: 12, 2: 36}  # of a numeric bound
HIGH_ORDER_SIZE_LIMIT = 4  # the maximum arguments, or terms in one, for higher-order bounds
MAX_ARGUMENTS = 12


def deduplicate_terms(ring: Ring, terms: Sequence[Term], limit: int = MAX_ARGUMENTS) -> list[Term]:
    """Return the first `limit` of `terms` that have different normal forms."""
    representatives: dict[int, Term] = {}
    for term in terms:
        representatives.setdefault(ring.get_canonical_id(term), term)
    return list(representatives.values())[:limit]


def iter_transcendental_bounds(
    ring: Ring, terms: Sequence[Term], literals: Sequence[Term], tier: int
) -> Iterator[LemmaInstance]:
    """Yield bounds for `terms`: tangents and product laws at `tier` 1; also higher orders and chords at `tier` 2."""
    logs, exps = (deduplicate_terms(ring, [term.args[0] for term in terms if term.op == op]) for op in ("log", "exp"))
    if not logs and not exps:
        return
    fingerprinter = TermFingerprinter(ring, [literal for literal in literals if literal.op == "=="])
    if logs and exps:
        yield from (Fact("exp-log", (x,)) for x in exps)
        yield from (Fact("exp-log", (x,)) for x in logs if tier > 1 and x.op != "exp")
        logs = deduplicate_terms(ring, [*logs, *[make_node("exp", x) for x in exps if x.op != "log"]])
    if tier > 1:
        roots = [
            term
            for term in terms
            if term.op == "sqrt" and ring.get_canonical_id(term.args[0]) in map(ring.get_canonical_id, logs)
        ]
        yield from (derived_lemmas.derive_log_of_product(root, root, root.args[0]) for root in roots)
        factors = [factor for x in logs for factor in _get_factors(x)] if len(logs) > 1 else []
        logs = deduplicate_terms(ring, [*logs, *roots, *factors, *_iter_interval_endpoints(ring, logs, literals)])
        exps = deduplicate_terms(ring, [*exps, *_iter_interval_endpoints(ring, exps, literals)])
    logs = [x for x in logs if (value := get_constant_value(ring.normalize_term(x))) is None or value > 0]
    yield from _iter_log_bounds(ring, fingerprinter, logs, tier) if logs else ()
    yield from _iter_exp_bounds(ring, fingerprinter, exps, tier) if exps else ()


def _get_factors(x: Term) -> Sequence[Term]:
    return x.args if x.op in ("*", "/") else x.args[:1] if x.op == "**" else ()


def _iter_interval_endpoints(ring: Ring, arguments: list[Term], literals: Sequence[Term]) -> Iterator[Term]:
    """Yield the constants by which an inequality in `literals` bounds one of `arguments`."""
    inequalities = [normalize_comparison(ring, literal) for literal in literals if literal.op in ("<", "<=", ">", ">=")]
    for poly in map(ring.normalize_term, arguments):
        for monomial in list(filter(None, poly))[:1]:
            for inequality in inequalities:
                endpoint = (
                    get_constant_value(
                        combine_linearly([(1, poly), (-poly[monomial] / inequality[monomial], inequality)])
                    )
                    if monomial in inequality
                    else None
                )
                if endpoint is not None:
                    yield t.make_number(endpoint)


def _iter_log_bounds(
    ring: Ring, fingerprinter: TermFingerprinter, arguments: list[Term], tier: int
) -> Iterator[LemmaInstance]:
    points = deduplicate_terms(ring, [ONE, *arguments], MAX_ARGUMENTS + 1)
    yield derived_lemmas.LOG_ONE
    for x, y, z in _iter_related_triples(fingerprinter, "log", "*", points):
        yield (
            Fact("log-product", (x, y)) if t.make_product(x, y) is z else derived_lemmas.derive_log_of_product(x, y, z)
        )
    numbers = {x: value for x in points if (value := get_constant_value(ring.normalize_term(x))) is not None}
    pairs = [(x, y) for x, y in permutations(points, 2) if x not in numbers or y not in numbers]
    yield from (Fact("log-tangent", pair) for pair in pairs)
    for x, value in numbers.items():
        yield from _derive_numeric_bounds("log", x, str(value), PRECISION_BITS_BY_TIER[tier]) if value != 1 else ()
    if tier > 1:
        simple = [
            x
            for x in points[: HIGH_ORDER_SIZE_LIMIT + 1]
            if len(ring.normalize_term(x)) <= HIGH_ORDER_SIZE_LIMIT and (x is ONE or x not in numbers)
        ]
        yield from (
            derived_lemmas.derive_log_pade_bound(x, y)
            for x, y in permutations(simple, 2)
            if ONE in (x, y) or len(simple) < HIGH_ORDER_SIZE_LIMIT
        )


def _iter_exp_bounds(
    ring: Ring, fingerprinter: TermFingerprinter, arguments: list[Term], tier: int
) -> Iterator[LemmaInstance]:
    points = deduplicate_terms(ring, [ZERO, *arguments], MAX_ARGUMENTS + 1)
    yield derived_lemmas.derive_exp_zero()
    for x, y, z in _iter_related_triples(fingerprinter, "exp", "+", points):
        yield Fact("exp-sum", (x, y)) if t.make_sum(x, y) is z else derived_lemmas.derive_exp_of_sum(x, y, z)
    numbers = {x: value for x in points if (value := get_constant_value(ring.normalize_term(x))) is not None}
    for x in points[1:]:
        yield derived_lemmas.derive_exp_positive(x)
        if x in numbers:
            yield from _derive_numeric_bounds("exp", x, str(numbers[x]), PRECISION_BITS_BY_TIER[tier])
        elif (
            tier > 1
            and len(points) <= HIGH_ORDER_SIZE_LIMIT + 1
            and len(ring.normalize_term(x)) <= HIGH_ORDER_SIZE_LIMIT
        ):
            for degree in (3, 5):
                yield from (
                    Fact("exp-taylor", (x, t.make_number(degree))),
                    derived_lemmas.derive_exp_taylor_upper_bound(x, degree),
                )
    for x, y in permutations(points, 2):
        if x not in numbers or y not in numbers:
            yield Fact("exp-taylor", (x, ONE)) if y is ZERO else derived_lemmas.derive_exp_tangent(x, y)


def _iter_related_triples(
    fingerprinter: TermFingerprinter, function: str, op: str, points: list[Term]
) -> Iterator[tuple[Term, Term, Term]]:
    """Yield x, y, z from `points` with x `op` y = z by fingerprint. `points[0]` is the identity element of `op`."""
    known = {fingerprinter.compute_application_key(make_node(function, z)): z for z in points}
    for x, y in combinations_with_replacement(points[1:], 2):
        if (
            z := known.get(fingerprinter.compute_application_key(make_node(function, make_node(op, x, y))))
        ) is not None:
            yield x, y, z


@lru_cache(maxsize=256)
def _derive_numeric_bounds(function: str, x: Term, value: str, bits: int) -> tuple[LemmaInstance, ...]:
    """Derive lower and upper bounds on `function`(`x`) to about `bits` bits, where a Taylor polynomial proves them."""
    exact = fmpq(value)
    with mpmath.workprec(4 * bits):
        approximate = getattr(mpmath, function)(mpmath.mpf(int(exact.p)) / int(exact.q)) if abs(exact) < 2**64 else 0
        if not 2**-64 < abs(approximate) < 2**64:
            return ()
        step = fmpq(2) ** (int(mpmath.mag(approximate)) - bits)
        nearest = int(mpmath.nint(approximate * int(step.q) / int(step.p)))
    low, high = (nearest - 1) * step, (nearest + 1) * step
    if function == "exp":
        requests = [
            (derived_lemmas.derive_numeric_exp_lower_bound, low, exact, low),
            (derived_lemmas.derive_numeric_exp_upper_bound, high, -exact, 1 / high),
        ]
    else:
        requests = [
            (derived_lemmas.derive_numeric_log_lower_bound, low, -low, 1 / exact),
            (derived_lemmas.derive_numeric_log_upper_bound, high, high, exact),
        ]
    return tuple(
        derive_bound(x, t.make_number(bound), n)
        for derive_bound, bound, argument, lower_bound in requests
        if (n := _find_taylor_degree(argument, lower_bound)) is not None
    )


def _find_taylor_degree(argument: fmpq, lower_bound: fmpq) -> int | None:
    """Return the least odd degree at which exp's Taylor polynomial at `argument` is at least `lower_bound`."""
    sums = accumulate(argument**k / factorial(k) for k in range(MAX_TAYLOR_DEGREE + 1))
    return next((degree for degree, total in enumerate(sums) if degree % 2 and total >= lower_bound), None)
