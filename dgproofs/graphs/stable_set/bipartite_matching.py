"""Solve bipartite graphs by Hopcroft–Karp matching and König's theorem."""

import numpy as np

from dgproofs.graphs.graph import Graph, IntArray
from dgproofs.graphs.jit import compile_lazily
from dgproofs.numerics.deadline import Deadline


def solve_bipartite(graph: Graph, deadline: Deadline) -> tuple[IntArray, IntArray] | None:
    """Return a stable set of `graph` and a clique cover of equal size; None if it is not bipartite, or at `deadline`.

    Each compiled call takes linear time, so the deadline and Ctrl-C are checked between phases. SciPy's matching
    checks neither, and does not finish on a 60 × 60 grid.
    """
    sides, mates, depths = (np.full(graph.size, -1, np.int64) for _ in range(3))
    if not _assign_sides(*graph.csr_arrays, sides):
        return None
    while _augment_matching(*graph.csr_arrays, sides, mates, depths):
        if deadline.is_expired():
            return None
    # `depths` now marks the left vertices that alternating paths reach; a right vertex is reached with its mate.
    is_reached = np.where(sides == 0, depths >= 0, (mates >= 0) & (depths[mates] >= 0))
    vertices = np.arange(graph.size)
    cover = np.unique(np.where(mates >= 0, np.minimum(mates, vertices), vertices), return_inverse=True)[1]
    return np.flatnonzero(is_reached == (sides == 0)), cover


@compile_lazily("b1(i8[::1], i8[::1], i8[::1])")
def _assign_sides(offsets: IntArray, neighbours: IntArray, sides: IntArray) -> bool:
    """Fill `sides` with a 2-colouring by breadth-first search, and return whether there is one."""
    queue = np.zeros(len(sides), np.int64)
    head = tail = 0
    for root in range(len(sides)):
        if sides[root] < 0:
            sides[root], queue[tail] = 0, root
            tail += 1
        while head < tail:
            v = queue[head]
            head += 1
            for i in range(offsets[v], offsets[v + 1]):
                w = neighbours[i]
                if sides[w] == sides[v]:
                    return False
                if sides[w] < 0:
                    sides[w], queue[tail] = 1 - sides[v], w
                    tail += 1
    return True


@compile_lazily("b1(i8[::1], i8[::1], i8[::1], i8[::1], i8[::1])")
def _augment_matching(
    offsets: IntArray, neighbours: IntArray, sides: IntArray, mates: IntArray, depths: IntArray
) -> bool:
    """Augment `mates` along vertex-disjoint paths of the breadth-first layers, and return whether there was one."""
    size = len(sides)
    queue, path, cursors = np.zeros(size, np.int64), np.zeros(size, np.int64), np.zeros(size, np.int64)
    tail = 0
    for v in range(size):
        depths[v], cursors[v] = -1, offsets[v]
        if sides[v] == 0 and mates[v] < 0:
            depths[v], queue[tail] = 0, v
            tail += 1
    root_count, head = tail, 0
    while head < tail:
        v = queue[head]
        head += 1
        for i in range(offsets[v], offsets[v + 1]):
            u = mates[neighbours[i]]
            if u >= 0 and depths[u] < 0:
                depths[u], queue[tail] = depths[v] + 1, u
                tail += 1

    is_augmented = False
    for root_index in range(root_count):
        path[0], top = queue[root_index], 0
        while top >= 0:
            v = path[top]
            if cursors[v] == offsets[v + 1]:
                top -= 1
                continue
            u = mates[neighbours[cursors[v]]]
            cursors[v] += 1
            if u < 0:
                for level in range(top + 1):
                    v = path[level]
                    w = neighbours[cursors[v] - 1]
                    mates[v], mates[w], cursors[v] = w, v, offsets[v + 1]
                is_augmented, top = True, -1
            elif depths[u] == depths[v] + 1:
                top += 1
                path[top] = u
    return is_augmented
