"""Display names for bound variables. Terms use de Bruijn indices, so names affect neither equality nor certificates."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import count

from dgproofs.kernel import terms as t
from dgproofs.kernel.terms import Symbol, Term

_MARKER = Symbol("#bound", t.INT)
_DEFAULT_NAMES = {t.INT: "tsijk", t.REAL: "abc", t.VECTOR: "xyz", t.OUTCOME: "wv"}


@dataclass(frozen=True)
class _Features:
    """Properties of a binder that mostly survive negation, instantiation and simplification."""

    subscripts: frozenset[tuple[str, int]]  # each (sequence name, index position) that contains the bound variable
    start: Term | None = t.ZERO  # None if it depends on an enclosing binder
    end: Term | None = t.INFINITY
    is_closed: bool = True
    dependent_terms: frozenset[Term] = frozenset()  # the subterms that contain the bound variable


@dataclass(frozen=True)
class BinderNames:
    """The names that one statement gives to its bound variables."""

    loop_names: Mapping[Term, str] = field(default_factory=dict)  # each parsed binder, with its loop variable
    index_names: Mapping[str, tuple[str, ...]] = field(default_factory=dict)  # of each declared or defined name
    reserved_names: Collection[str] = ()

    def choose_name(self, binder: Term, names_in_scope: Collection[str] = ()) -> str:
        """Return the user's name for the variable of `binder`, with a numeric suffix if that name is in use.

        The result differs from `names_in_scope` and from the symbols of `binder`. A binder that a proof has derived
        takes the name of the most similar loop in the statement.
        """
        used_names = {*names_in_scope, *self.reserved_names, *(symbol.name for symbol in binder.symbols)}
        preferred = self.loop_names.get(binder) or self._find_similar_name(binder, used_names)
        return next(
            name
            for name in _iter_candidate_names(
                [preferred] if preferred else _DEFAULT_NAMES[str(t.get_bound_sort(binder))]
            )
            if name not in used_names
        )

    def _find_similar_name(self, binder: Term, used_names: Collection[str]) -> str | None:
        if binder.op not in t.BINDERS:
            names = (
                name for other, name in reversed(list(self.loop_names.items())) if other.data == binder.data is not None
            )
            return next((name for name in names if name not in used_names), None)
        if not self._named_features:
            return None
        features = self._extract_features(binder)
        similarity, _, name = max(
            (
                (_compute_similarity(features, other), name not in used_names, name)
                for other, name in self._named_features
            ),
            key=lambda candidate: candidate[:2],
        )
        return name if any(similarity[:2]) else None

    @cached_property
    def _named_features(self) -> list[tuple[_Features, str]]:
        loops = [
            (self._extract_features(binder), name) for binder, name in self.loop_names.items() if binder.op in t.BINDERS
        ]
        declarations = [
            (_Features(frozenset({(sequence, position)})), name)
            for sequence, names in self.index_names.items()
            for position, name in enumerate(names)
        ]
        return loops + declarations

    def _extract_features(self, binder: Term) -> _Features:
        def is_closed(term: Term) -> bool:
            return not term.loose and all(symbol.name in self.index_names for symbol in term.symbols)

        def is_dependent(term: Term) -> bool:
            return _MARKER in term.symbols

        start, end = (endpoint if is_closed(endpoint) else None for endpoint in binder.args[:2])
        body = t.instantiate_body(binder.args[2], t.make_variable(_MARKER))
        dependent_terms = frozenset(filter(is_dependent, t.list_subterms(body, is_dependent)))
        subscripts = frozenset(
            (term.data.name, position)
            for term in dependent_terms
            for position, index in enumerate(term.args)
            if term.op == "var" and is_dependent(index)
        )
        return _Features(subscripts, start, end, is_closed(binder), dependent_terms)


def _compute_similarity(left: _Features, right: _Features) -> tuple[float, ...]:
    """Return a score that is compared lexicographically. Its first two entries are 0 for unrelated binders."""
    return (
        not left.subscripts.isdisjoint(right.subscripts),
        left.end is right.end,
        left.start is right.start,
        left.is_closed == right.is_closed,
        _compute_jaccard_index(left.subscripts, right.subscripts),
        _compute_jaccard_index(left.dependent_terms, right.dependent_terms),
    )


def _compute_jaccard_index(left: frozenset[object], right: frozenset[object]) -> float:
    return len(left & right) / max(1, len(left | right))


def _iter_candidate_names(stems: Sequence[str]) -> Iterator[str]:
    return (f"{stem}{suffix or ''}" for suffix in count() for stem in stems)
