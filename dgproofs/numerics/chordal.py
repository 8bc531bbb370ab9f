"""Chordal decomposition of a sparse symmetric matrix, and its positive semidefinite completion."""

import heapq
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

FloatArray = NDArray[np.float64]


@dataclass(frozen=True)
class Clique:
    """A clique: `separator` is contained in one earlier clique, and `residual` is in no earlier clique."""

    residual: list[int]
    separator: list[int]

    @property
    def members(self) -> list[int]:
        return sorted(self.residual + self.separator)


def compute_elimination_order(edges: Iterable[tuple[int, int]]) -> dict[int, set[int]]:
    """Return the vertices in minimum-degree order, each with its neighbours at the time of its elimination."""
    graph: dict[int, set[int]] = {}
    for i, j in edges:
        graph.setdefault(i, set()).update({j} - {i})
        graph.setdefault(j, set()).update({i} - {j})
    queue = sorted((len(neighbours), vertex) for vertex, neighbours in graph.items())
    order: dict[int, set[int]] = {}
    while queue:
        degree, vertex = heapq.heappop(queue)
        if vertex not in order and degree == len(graph[vertex]):
            order[vertex] = graph[vertex]
            for other in order[vertex]:
                graph[other] = (graph[other] | order[vertex]) - {vertex, other}
                heapq.heappush(queue, (len(graph[other]), other))
    return order


def build_clique_cover(edges: Iterable[tuple[int, int]]) -> list[Clique]:
    """Return cliques that cover `edges`. A vertex is merged into its parent clique if that lowers the solver's cost."""
    cliques: list[Clique] = []
    clique_indices: dict[int, int] = {}
    for vertex, neighbours in reversed(compute_elimination_order(edges).items()):
        parent = max((clique_indices[other] for other in neighbours), default=None)
        size = 0 if parent is None else len(cliques[parent].residual) + len(cliques[parent].separator)
        if parent is not None and (size + 1) ** 4 <= size**4 + (len(neighbours) + 1) ** 4:
            cliques[parent].residual.append(vertex)
            clique_indices[vertex] = parent
        else:
            clique_indices[vertex] = len(cliques)
            cliques.append(Clique([vertex], sorted(neighbours)))
    return cliques


def complete_psd_matrix(partial: FloatArray, cover: list[Clique]) -> FloatArray:
    """Return a factor of the maximum-determinant completion of `partial`, shifted so that each clique is definite."""
    spectra = [np.linalg.eigvalsh(partial[np.ix_(clique.members, clique.members)]) for clique in cover]
    shift = max((max(-2 * values[0], 0) + 1e-13 * abs(values[-1]) for values in spectra), default=0) + 1e-18
    factor, column_count = np.zeros((len(partial), sum(len(clique.residual) for clique in cover))), 0
    for clique in cover:
        order, separator_size = clique.separator + clique.residual, len(clique.separator)
        lower = np.linalg.cholesky(partial[np.ix_(order, order)] + shift * np.eye(len(order)))
        factor[clique.residual] = lower[separator_size:, :separator_size] @ np.linalg.solve(
            lower[:separator_size, :separator_size], factor[clique.separator]
        )
        factor[clique.residual, column_count : column_count + len(clique.residual)] = lower[
            separator_size:, separator_size:
        ]
        column_count += len(clique.residual)
    return factor
