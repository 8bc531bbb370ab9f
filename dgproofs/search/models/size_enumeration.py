"""Enumerate model sizes and geometries: short ranges, low dimensions and explicit functions first."""

from collections.abc import Iterator
from contextlib import suppress
from itertools import compress

from dgproofs.kernel import terms as t
from dgproofs.kernel.models.assignments import MAX_DIMENSION
from dgproofs.kernel.terms import Symbol, Term
from dgproofs.numerics.deadline import Deadline
from dgproofs.search.models.expression_graph import UnsupportedConfiguration
from dgproofs.search.models.grounding import MAX_INDEX, ModelConfiguration, TermGrounder
from dgproofs.search.models.problem import WitnessQuery

_COUNTEREXAMPLE_SIZES = (1, 2, 0, 3, 4, 5, 6, 7, 8, 9, 10, 12, 16, 20, 27, 32, 48, 64, 100, 128, 256, 512, 1000)
_EXAMPLE_SIZES = (2, 3, 4, 1, 5, 0, *_COUNTEREXAMPLE_SIZES[6:])
_RANDOM_EXAMPLE_SIZES = (2, 1, *_COUNTEREXAMPLE_SIZES[2:])  # the number of outcomes is exponential in the horizon
_MAX_ENUMERATED_DIMENSION = 12

# Function template, set template, and the rank penalty in dimensions. The Huber template is univariate.
_UNIVARIATE_TEMPLATES = (("quadratic", "box", 0.0), ("huber", "box", 0.9), ("sampled", "sampled", 1.6))
_MULTIVARIATE_TEMPLATES = (("quadratic", "sampled", 0.0), ("quadratic", "box", 0.5), ("sampled", "sampled", 1.6))

Sizes = tuple[tuple[Symbol, int], ...]
Geometry = tuple[int, str, str]


def list_geometries(query: WitnessQuery) -> list[Geometry]:
    """Return the (dimension, function template, set template) triples for `query`, simplest first."""
    hint, symbols = query.hint, query.statement.symbols.values()
    sorts = {s.sort for s in symbols if (None,) * s.arity not in hint.values.get(s, {})}
    nonscalar_symbols = [s for s in symbols if s.sort not in t.SCALARS]
    has_coordinates = any(
        part.op in ("basis", "dimension") or part.op == "bound-vector" for part in query.list_subterms()
    ) or any(t.VECTOR in s.arguments for s in symbols)
    # n vectors need only n dimensions
    has_only_vectors = not has_coordinates and all(s.sort == t.VECTOR and not s.signature for s in nonscalar_symbols)
    max_dimension = max(len(nonscalar_symbols), 1) if has_only_vectors else _MAX_ENUMERATED_DIMENSION
    ranked_geometries = []
    for dimension in (
        [hint.dimension] if hint.dimension else [*range(1, max_dimension + 1), *_list_named_dimensions(query)]
    ):
        for functions, sets, delay in _UNIVARIATE_TEMPLATES if dimension == 1 else _MULTIVARIATE_TEMPLATES:
            geometry = (dimension, functions if t.FUNCTION in sorts else "quadratic", sets if t.SET in sorts else "box")
            ranked_geometries.append((dimension + delay, geometry))
    return list(dict.fromkeys(geometry for _, geometry in sorted(ranked_geometries)))


def _list_named_dimensions(query: WitnessQuery) -> list[int]:
    """Return the large literals that the claim compares with `dimension`, and their successors."""
    comparisons = [part for part in query.list_subterms() if t.DIMENSION in part.args]
    literals = [int(arg.data) for part in comparisons for arg in part.args if arg.op == "num" and arg.sort == t.INT]
    return [n + step for n in literals for step in (0, 1) if _MAX_ENUMERATED_DIMENSION < n + step <= MAX_DIMENSION]


def _find_structural_naturals(query: WitnessQuery, subterms: list[Term]) -> list[Symbol]:
    """Return the free naturals in a range, an index or an exponent. The others are integer unknowns."""
    statement, hint = query.statement, query.hint
    structural_symbols: set[Symbol] = set()
    for part in subterms:
        structural_arguments = part.args[:2] if part.op in t.BINDERS else part.args[1:] if part.op == "**" else ()
        if part.op == "var":
            structural_arguments = tuple(compress(part.args, [sort == t.INT for sort in part.data.signature]))
        elif part.op in ("basis", "history", "expectation"):
            structural_arguments = part.args[:1]
        structural_symbols.update(*[arg.symbols for arg in structural_arguments])
    for _ in statement.symbols:
        bodies = [body for symbol, body in statement.definitions.items() if symbol in structural_symbols]
        bodies += [
            v
            for s, entries in hint.values.items()
            if s in structural_symbols
            for v in entries.values()
            if isinstance(v, Term)
        ]
        structural_symbols.update(*[part.symbols for body in bodies for part in _find_value_variables(body)])
    naturals = [
        s for s in statement.symbols.values() if s.sort == t.INT and not s.is_map and s not in statement.definitions
    ]
    return [s for s in naturals if s in structural_symbols and (None,) * s.arity not in hint.values.get(s, {})]


def is_arithmetic(formula: Term) -> bool:
    """Return whether `formula` has no quantifier over a sort, and does not depend on the dimension."""
    return not any(part.op in (*t.QUANTIFIERS, "dimension", "basis") for part in t.list_subterms(formula))


def _find_value_variables(term: Term) -> list[Term]:
    """Return the variables that contribute to the value of `term`, excluding those only in conditions."""
    return [part for part in t.list_subterms(term, lambda part: part.sort != t.FORMULA) if part.op == "var"]


def enumerate_sizes(query: WitnessQuery, deadline: Deadline) -> Iterator[tuple[Sizes, bool]]:
    """Yield values for the structural naturals, small first, each with whether constant folding excludes it."""
    statement, target, hint = query.statement, query.target, query.hint
    subterms = query.list_subterms()
    symbols = _find_structural_naturals(query, subterms)
    assigned_naturals = {s for s in [*symbols, *hint.values] if s.sort == t.INT and not s.signature}
    formulas = [*statement.hypotheses, *([] if target is None else [target])]
    decidable_formulas = [
        part
        for formula in formulas
        for part in t.list_conjuncts(formula)
        if part.symbols <= assigned_naturals and is_arithmetic(part)
    ]
    literals = {int(p.data) for p in subterms if p.op == "num" and 1 <= p.data < MAX_INDEX}
    literal_neighbours = [n + step for n in sorted(literals) for step in (0, 1, -1)]
    example_sizes = _RANDOM_EXAMPLE_SIZES if any(s.is_random for s in statement.symbols.values()) else _EXAMPLE_SIZES
    default_sizes = example_sizes if target is None else _COUNTEREXAMPLE_SIZES
    candidates = list(dict.fromkeys([*default_sizes[:9], *sorted({*default_sizes[9:], *literal_neighbours})]))
    if len(symbols) == 1:
        candidates = list(dict.fromkeys([*candidates, *range(200)]))
    for total in range(len(symbols) * (len(candidates) - 1) + 1):
        for positions in iter_compositions(total, len(symbols), len(candidates)):
            if deadline.is_expired():
                return
            sizes = tuple((symbol, candidates[i]) for symbol, i in zip(symbols, positions, strict=True))
            grounder = TermGrounder(statement, hint, ModelConfiguration(sizes, hint.dimension or 1), deadline)
            is_excluded = True
            with suppress(UnsupportedConfiguration):
                is_excluded = any(
                    grounder.ground_term(formula) is grounder.graph.false for formula in decidable_formulas
                )
            yield sizes, is_excluded


def iter_compositions(total: int, part_count: int, limit: int) -> Iterator[tuple[int, ...]]:
    if part_count == 0:
        yield from [()] * (total == 0)
        return
    for first in range(max(0, total - (part_count - 1) * (limit - 1)), min(total, limit - 1) + 1):
        for rest in iter_compositions(total - first, part_count - 1, limit):
            yield first, *rest
