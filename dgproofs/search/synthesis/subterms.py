"""Syntactic queries on the terms of a claim: closed subterms, index offsets, addends and factors."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

from dgproofs.kernel import terms as t
from dgproofs.kernel.polynomials import Ring, get_constant_value
from dgproofs.kernel.terms import Term, make_node

_MINUS_ONE = t.make_number(-1)


def list_closed_subterms(terms: Iterable[Term]) -> list[Term]:
    """Return the distinct subterms of `terms`, except those inside a binder or an unresolved conditional."""
    lists = (t.list_subterms(term, lambda part: part.op != "if" and part.op not in t.ALL_BINDERS) for term in terms)
    return list(dict.fromkeys(part for parts in lists for part in parts))


def deduplicate_terms(ring: Ring, terms: Iterable[Term]) -> list[Term]:
    """Return the first of `terms` with each normal form."""
    representatives: dict[int, Term] = {}
    for term in terms:
        representatives.setdefault(ring.get_canonical_id(term), term)
    return list(representatives.values())


def get_offset(ring: Ring, index: Term, origin: Term) -> int | None:
    """Return `index` − `origin` if that is a constant."""
    value = get_constant_value(ring.normalize_term(t.make_difference(index, origin)))
    return None if value is None else int(value)


def is_accumulation(term: Term) -> bool:
    """Return whether `term` is a sum, a product over a range, or a power with a symbolic exponent."""
    return term.op in ("sum", "prod") or (term.op == "**" and bool(term.args[1].symbols))


def is_sequence_term(term: Term) -> bool:
    return term.op == "var" and term.data.arity > 0


def replace_subterms(term: Term, get_replacement: Callable[[Term], Term | None]) -> Term:
    """Return `term` with each outermost subterm replaced for which `get_replacement` is not None."""
    cache: dict[Term, Term] = {}

    def visit_subterm(part: Term) -> Term:
        if part not in cache:
            new = get_replacement(part)
            cache[part] = t.make_term(part.op, map(visit_subterm, part.args), part.data) if new is None else new
        return cache[part]

    return visit_subterm(term)


@dataclass(frozen=True)
class Addend:
    """`feature` · Π `factors` / Π `divisors`. The feature is 1, or holds vectors, function values or sequences."""

    feature: Term
    factors: tuple[Term, ...] = ()
    divisors: tuple[Term, ...] = ()

    def build_term(self) -> Term:
        is_negative = self.factors.count(_MINUS_ONE) % 2
        factors = [x for x in (*self.factors, self.feature) if x is not _MINUS_ONE and x is not t.ONE]
        term = t.make_product(*factors) if factors else t.ONE
        term = make_node("/", term, t.make_product(*self.divisors)) if self.divisors else term
        return make_node("-", term) if is_negative else term


def _get_state_rank(term: Term) -> int:
    """Return 0 for a coefficient, 1 for a term in scalar sequences or sums, and 2 for one in vectors or functions."""
    parts = t.list_subterms(term, lambda part: part.op not in ("sqrt", "log", "exp") and not _is_power(part))
    parts = [part for part in parts if part.op not in ("sqrt", "log", "exp")]
    if any(part.op in ("dot", "value") or (part.op == "var" and part.data.is_map) for part in parts):
        return 2
    return int(any(part.op in t.ALL_BINDERS or is_sequence_term(part) for part in parts))


def _is_power(term: Term) -> bool:
    return term.op == "**" and is_accumulation(term)


def split_factors(term: Term) -> tuple[list[Term], list[Term]]:
    """Return the factors of the numerator and of the denominator of `term`."""
    if term.op == "-":
        factors, divisors = split_factors(term.args[0])
        return [_MINUS_ONE, *factors], divisors
    if term.op not in ("*", "/"):
        return [term], []
    splits = [split_factors(arg)[:: -1 if term.op == "/" and i else 1] for i, arg in enumerate(term.args)]
    return [x for factors, _ in splits for x in factors], [x for _, divisors in splits for x in divisors]


def split_addends(term: Term) -> list[Addend]:
    """Return addends whose sum is `term`. Only the factor that holds the state is distributed."""
    if term.op == "+":
        return [addend for arg in term.args for addend in split_addends(arg)]
    factors, divisors = split_factors(term)
    index = max(range(len(factors)), key=lambda i: (_get_state_rank(factors[i]), factors[i].op == "+", i))
    main, others = factors[index], (*factors[:index], *factors[index + 1 :])
    if main.op == "+" and (_get_state_rank(main) or all(x.op == "num" for x in (*others, *divisors))):
        return [Addend(a.feature, (*others, *a.factors), (*divisors, *a.divisors)) for a in split_addends(main)]
    return [
        Addend(main, others, tuple(divisors)) if _get_state_rank(main) else Addend(t.ONE, (*factors,), (*divisors,))
    ]


def build_sum(terms: list[Term]) -> Term:
    return t.make_sum(*terms) if terms else t.ZERO
