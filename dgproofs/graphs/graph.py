"""Represent a simple undirected graph with named vertices."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from numbers import Integral
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from dgproofs.kernel.errors import BadInput

MAX_VERTICES = 500_000
MAX_EDGES = 4_000_000

IntArray = NDArray[np.int64]


@dataclass(frozen=True)
class DroppedCounts:
    """The numbers of items in the source that a simple graph cannot represent."""

    self_loops: int = 0
    repeats: int = 0
    weights: int = 0

    def to_json(self) -> dict[str, int]:
        return {"self_loops": self.self_loops, "repeats": self.repeats, "weights": self.weights}


@dataclass(frozen=True, eq=False)
class Graph:
    """`edges` has a sorted row (u, v) for each edge, where u < v are indices into `names`."""

    names: tuple[Hashable, ...] = field(repr=False)
    edges: IntArray = field(repr=False)
    dropped: DroppedCounts = DroppedCounts()
    complemented: bool = False

    @property
    def size(self) -> int:
        return len(self.names)

    @cached_property
    def labels(self) -> list[str | int]:
        """The serialized names: integers or strings, or the indices if two names have the same string."""
        labels: list[Any] = [int(name) if isinstance(name, Integral) else str(name) for name in self.names]
        return labels if len(set(labels)) == self.size else list(range(self.size))

    @cached_property
    def csr_arrays(self) -> tuple[IntArray, IntArray]:
        """(offsets, neighbours), where vertex v has neighbours[offsets[v]:offsets[v + 1]]."""
        tails, heads = np.concatenate([self.edges, self.edges[:, ::-1]]).T
        order = np.argsort(tails, kind="stable")
        return np.searchsorted(tails[order], np.arange(self.size + 1)), heads[order]

    @property
    def degrees(self) -> IntArray:
        return np.bincount(self.edges.ravel(), minlength=self.size)

    def list_neighbours(self) -> list[list[int]]:
        return _split_rows(*self.csr_arrays)

    def list_later_neighbours(self) -> list[list[int]]:
        return _split_rows(np.searchsorted(self.edges[:, 0], np.arange(self.size + 1)), self.edges[:, 1])

    def build_adjacency_matrix(self) -> NDArray[np.bool_]:
        """Return the dense boolean adjacency matrix."""
        matrix = np.zeros((self.size, self.size), dtype=bool)
        matrix[self.edges[:, 0], self.edges[:, 1]] = True
        return matrix | matrix.T

    def build_complement(self) -> "Graph":
        check_graph_size(self.size, self.size * (self.size - 1) // 2 - len(self.edges), "the complement")
        edges = np.argwhere(np.triu(~self.build_adjacency_matrix(), 1))
        return replace(self, edges=edges, complemented=not self.complemented)


def _split_rows(offsets: IntArray, entries: IntArray) -> list[list[int]]:
    values, boundaries = entries.tolist(), offsets.tolist()
    return [values[boundaries[v] : boundaries[v + 1]] for v in range(len(boundaries) - 1)]


def check_graph_size(vertex_count: int, edge_count: int, description: str = "the graph") -> None:
    if vertex_count < 1:
        raise BadInput(f"{description} has no vertex")
    if vertex_count > MAX_VERTICES or edge_count > MAX_EDGES:
        size = f"{vertex_count:,} vertices" if vertex_count > MAX_VERTICES else f"{edge_count:,} edges"
        raise BadInput(f"{description} has {size}; the limit is {MAX_VERTICES:,} vertices and {MAX_EDGES:,} edges")


def build_simple_graph(names: Sequence[Hashable], pairs: ArrayLike, weight_count: int = 0) -> Graph:
    """Return the graph of the index `pairs` into `names`, without self-loops and repeated edges."""
    vertex_count = len(names)
    u, v = np.asarray(pairs, dtype=np.int64).reshape(-1, 2).T
    keys = np.sort((np.minimum(u, v) * vertex_count + np.maximum(u, v))[u != v])
    distinct_keys = keys[np.diff(keys, prepend=-1) != 0]
    check_graph_size(vertex_count, len(distinct_keys))
    dropped = DroppedCounts(len(u) - len(keys), len(keys) - len(distinct_keys), weight_count)
    return Graph(tuple(names), np.column_stack(np.divmod(distinct_keys, vertex_count)), dropped)


def convert_networkx(graph: Any) -> Graph:
    """Convert any networkx `graph`. An arc counts as an edge."""
    index = {name: i for i, name in enumerate(graph)}
    pairs: list[int] = []
    weight_count = sum(weight is not None for _, weight in graph.nodes(data="weight"))
    for u, v, weight in graph.edges(data="weight"):
        pairs += index[u], index[v]
        weight_count += weight is not None
    return build_simple_graph(list(index), pairs, weight_count)
