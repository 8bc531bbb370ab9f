"""Enumerate the discrete structure of a model with maps or randomness: map families and filtered spaces."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import count, product

from flint import fmpq

from dgproofs.kernel import terms as t
from dgproofs.kernel.models.probability_spaces import ONE_OUTCOME, ProbabilitySpace
from dgproofs.kernel.syntax.statement import Statement
from dgproofs.kernel.terms import Symbol
from dgproofs.search.models.grounding import ModelConfiguration
from dgproofs.search.models.map_templates import MAP_FAMILIES
from dgproofs.search.models.problem import WitnessQuery
from dgproofs.search.models.size_enumeration import iter_compositions, list_geometries


def _build_tree(*branch_counts: int, is_uniform: bool = True) -> ProbabilitySpace:
    """Return the space whose round i has `branch_counts[i]` results."""
    paths = tuple(product(*map(range, branch_counts)))
    weights = [1 if is_uniform else 9**i for i in range(len(paths))]
    return ProbabilitySpace(tuple(fmpq(weight, sum(weights)) for weight in weights), paths)


_UNOBSERVED_COIN = ProbabilitySpace((fmpq(1, 2), fmpq(1, 2)), ((), ()))
_SPACES = (
    _build_tree(2), ONE_OUTCOME, _build_tree(1, 2), _build_tree(2, is_uniform=False), _build_tree(2, 2),
    _UNOBSERVED_COIN, _build_tree(3), _build_tree(1, 1, 2), _build_tree(1, 2, 2), _build_tree(3, is_uniform=False),
    _build_tree(2, 2, 2),
)  # fmt: skip
_GEOMETRY_RANK = 2  # the rank that each later geometry adds; each later family or space adds 1


def has_structure(query: WitnessQuery) -> bool:
    """Return whether `query` has a random symbol, or a quantifier over reals or vectors."""
    is_random = any(symbol.is_random for symbol in query.statement.symbols.values())
    return is_random or any(part.op in t.QUANTIFIERS for part in query.list_subterms())


def _find_quantified_symbols(statement: Statement, subterms: list[t.Term]) -> set[Symbol]:
    """Return the maps, functions and sets that are applied to a quantified real or vector, or inside a definition."""
    symbols: set[Symbol] = set()
    for part in subterms:
        if not {t.REAL, t.VECTOR}.isdisjoint(part.loose_sorts):
            heads = [part, *[arg for arg in part.args if arg.sort in (t.FUNCTION, t.SET)]]
            symbols.update(head.data for head in heads if head.op == "var")
    return symbols - set(statement.definitions)


def iter_structures(query: WitnessQuery) -> Iterator[ModelConfiguration]:
    """Yield configurations without sizes, by increasing total rank of their geometry, space and map families."""
    statement, hint = query.statement, query.hint
    quantified = _find_quantified_symbols(statement, query.list_subterms())
    maps = [
        s
        for s in statement.symbols.values()
        if s in quantified and s.is_map and (None,) * s.arity not in hint.values.get(s, {})
    ]
    sorts = {symbol.sort for symbol in quantified}
    geometries = [
        ModelConfiguration((), dimension, functions, sets)
        for dimension, functions, sets in list_geometries(query)
        if (functions == "quadratic" or t.FUNCTION not in sorts) and (sets == "box" or t.SET not in sorts)
    ]
    is_random = any(symbol.is_random for symbol in statement.symbols.values())
    spaces = (hint.space,) if hint.space else _SPACES if is_random else (ONE_OUTCOME,)
    family_choices = _list_family_choices(maps)
    for rank in count():
        positions = [
            (g, s, f)
            for g in range(min(len(geometries), rank // _GEOMETRY_RANK + 1))
            for s in range(len(spaces))
            for f, (family_rank, _) in enumerate(family_choices)
            if _GEOMETRY_RANK * g + s + family_rank == rank
        ]
        if not positions and rank > _GEOMETRY_RANK * len(geometries):
            return
        for g, s, f in positions:
            yield replace(geometries[g], space=spaces[s], map_families=family_choices[f][1])


def _list_family_choices(maps: list[Symbol]) -> list[tuple[int, tuple[tuple[Symbol, str], ...]]]:
    """Return each choice with its rank. Maps that must agree, such as f and df, have families of one position."""
    limit = max(map(len, MAP_FAMILIES.values()))
    ranked = [(i, (i,) * len(maps)) for i in range(2)]
    for total in range(limit + 3 if len(maps) < 5 else 3):
        ranked += [(total, positions) for positions in iter_compositions(total, len(maps), limit)]
    ranks: dict[tuple[tuple[Symbol, str], ...], int] = {}
    for rank, positions in sorted(ranked):
        families = [
            MAP_FAMILIES[s.sort][min(i, len(MAP_FAMILIES[s.sort]) - 1)] for s, i in zip(maps, positions, strict=True)
        ]
        ranks.setdefault(tuple(zip(maps, families, strict=True)), rank)
    return [(rank, choice) for choice, rank in ranks.items()]
