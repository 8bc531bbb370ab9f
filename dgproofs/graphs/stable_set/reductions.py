"""Reduce a graph by domination and degree-2 folding, which solves most of a sparse real-world graph."""

import heapq
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import chain

import numpy as np

from dgproofs.graphs.graph import Graph, build_simple_graph
from dgproofs.numerics.deadline import Deadline

_MAX_MATRIX_VERTICES = 4096


@dataclass(frozen=True)
class ReducedGraph:
    """The reduction steps and the remaining graph. A component's names are indices in the original graph."""

    steps: list[list[int]]
    isolated: list[int]
    components: list[Graph]

    def lift_stable_set(self, stable_set: list[int]) -> list[int]:
        """Return a stable set of the original graph, given `stable_set` of the components."""
        lifted_set = {*stable_set, *self.isolated}
        for v, a, b in (step for step in reversed(self.steps) if len(step) == 3):
            lifted_set.add(b if a in lifted_set else v)
        return sorted(lifted_set)


def apply_reductions(graph: Graph, deadline: Deadline) -> ReducedGraph:
    """Apply both rules to `graph`, in order of degree, until a fixed point or `deadline`."""
    if _is_dense_and_irreducible(graph):
        return ReducedGraph([], [], [replace(graph, names=tuple(range(graph.size)))])
    closed_neighbourhoods = {v: {v, *neighbours} for v, neighbours in enumerate(graph.list_neighbours())}
    queue = sorted((len(neighbours), v) for v, neighbours in closed_neighbourhoods.items())
    queued = set(closed_neighbourhoods)
    steps = []

    def enqueue_vertex(v: int) -> None:
        if v not in queued:
            queued.add(v)
            heapq.heappush(queue, (len(closed_neighbourhoods[v]), v))

    def delete_vertex(v: int) -> set[int]:
        neighbours = closed_neighbourhoods.pop(v)
        neighbours.remove(v)
        for w in neighbours:
            closed_neighbourhoods[w].remove(v)
            enqueue_vertex(w)
        return neighbours

    while queue and not deadline.is_expired():
        u = heapq.heappop(queue)[1]
        queued.remove(u)
        neighbours = closed_neighbourhoods.get(u, set())
        for v in [v for v in neighbours if neighbours <= closed_neighbourhoods[v] and v != u]:
            steps.append([v, u])
            delete_vertex(v)
        if len(neighbours) == 3:  # the two neighbours are not adjacent, or domination would have deleted them
            b, a = sorted(neighbours - {u}, key=lambda v: len(closed_neighbourhoods[v]))
            steps.append([u, a, b])
            delete_vertex(u)
            for w in delete_vertex(b):
                closed_neighbourhoods[a].add(w)
                closed_neighbourhoods[w].add(a)

    groups = sorted(_iter_components(closed_neighbourhoods), key=len)
    components = [_build_induced_subgraph(closed_neighbourhoods, group) for group in groups if len(group) > 1]
    return ReducedGraph(steps, [group[0] for group in groups if len(group) == 1], components)


def _is_dense_and_irreducible(graph: Graph) -> bool:
    """Return True only if `graph` is connected and no rule applies. Bit rows are faster than the sets."""
    if graph.size > _MAX_MATRIX_VERTICES or 40 * len(graph.edges) < graph.size**2 or graph.degrees.min() < 3:
        return False
    closed = graph.build_adjacency_matrix() | np.eye(graph.size, dtype=bool)
    if not closed[closed[0]].any(axis=0).all():  # a dense graph nearly always has each vertex within 2 edges of 0
        return False
    rows = np.packbits(np.pad(closed, ((0, 0), (0, -graph.size % 64))), axis=1).view(np.uint64)
    columns = np.ascontiguousarray(~rows.T)
    return all((row[:, None] & columns).any(axis=0).sum() == graph.size - 1 for row in rows)


def _iter_components(closed_neighbourhoods: dict[int, set[int]]) -> Iterator[list[int]]:
    unvisited = set(closed_neighbourhoods)
    for root in closed_neighbourhoods:
        if root in unvisited:
            unvisited.remove(root)
            component = [root]
            for v in component:
                frontier = closed_neighbourhoods[v] & unvisited
                unvisited -= frontier
                component += frontier
            yield sorted(component)


def _build_induced_subgraph(closed_neighbourhoods: dict[int, set[int]], vertices: list[int]) -> Graph:
    tails = np.repeat(np.arange(len(vertices)), [len(closed_neighbourhoods[v]) for v in vertices])
    heads = np.searchsorted(
        vertices, np.fromiter(chain.from_iterable(closed_neighbourhoods[v] for v in vertices), np.int64)
    )
    return build_simple_graph(vertices, np.column_stack([tails, heads])[tails < heads])
