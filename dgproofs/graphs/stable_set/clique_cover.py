"""Find clique covers by iterated greedy colouring. A cover is an array of each vertex's clique index."""

import numpy as np

from dgproofs.graphs.graph import Graph, IntArray
from dgproofs.graphs.jit import compile_lazily


def build_greedy_cover(graph: Graph, order: IntArray) -> IntArray:
    """Assign each vertex, in `order`, to the first clique that it is fully adjacent to."""
    cover = np.full(graph.size, -1, np.int64)
    _assign_first_fit(*graph.csr_arrays, np.ascontiguousarray(order), cover)
    return cover


def improve_cover(graph: Graph, cover: IntArray, rng: np.random.Generator) -> IntArray:
    """Rerun the greedy cover with each clique of `cover` contiguous, which never adds a clique (Culberson)."""
    clique_sizes = np.bincount(cover)
    rank = (rng.random(len(clique_sizes)) - clique_sizes, -np.arange(len(clique_sizes)), rng.random(len(clique_sizes)))[
        rng.integers(3)
    ]
    return build_greedy_cover(graph, np.argsort(rank[cover], kind="stable"))


def list_cliques(cover: IntArray) -> list[list[int]]:
    cliques: list[list[int]] = [[] for _ in range(cover.max() + 1)]
    for v, clique in enumerate(cover.tolist()):
        cliques[clique].append(v)
    return cliques


@compile_lazily("void(i8[::1], i8[::1], i8[::1], i8[::1])")
def _assign_first_fit(offsets: IntArray, neighbours: IntArray, order: IntArray, cover: IntArray) -> None:
    clique_sizes, adjacent_counts = np.zeros(len(cover), np.int64), np.zeros(len(cover), np.int64)
    clique_count = 0
    for v in order:
        first_clique = clique_count
        for i in range(offsets[v], offsets[v + 1]):
            clique = cover[neighbours[i]]
            if clique >= 0:
                adjacent_counts[clique] += 1
                if adjacent_counts[clique] == clique_sizes[clique] and clique < first_clique:
                    first_clique = clique
        for i in range(offsets[v], offsets[v + 1]):
            adjacent_counts[cover[neighbours[i]]] = 0
        cover[v] = first_clique
        clique_sizes[first_clique] += 1
        clique_count += first_clique == clique_count
