"""Find large stable sets by tabu search with add, swap and occasional forced-insertion moves."""

import numpy as np

from dgproofs.graphs.graph import Graph, IntArray
from dgproofs.graphs.jit import compile_lazily


class TabuSearch:
    """A resumable, deterministic tabu search."""

    def __init__(self, graph: Graph) -> None:
        self._graph = graph
        self._membership = np.zeros(graph.size, np.int64)
        self._random_state = np.array([1], np.int64)

    def find_stable_set(self, work_limit: int) -> IntArray:
        """Return the largest stable set of about `work_limit` more steps. The first call gives a maximal one."""
        best = np.zeros(self._graph.size, np.int64)
        _run_tabu_search(*self._graph.csr_arrays, self._membership, best, self._random_state, work_limit)
        return np.flatnonzero(best)


@compile_lazily("void(i8[::1], i8[::1], i8[::1], i8[::1], i8[::1], i8)")
def _run_tabu_search(
    offsets: IntArray, neighbours: IntArray, membership: IntArray, best: IntArray, random_state: IntArray, work: int
) -> None:
    n = len(membership)
    conflict_counts = np.zeros(n, np.int64)  # neighbours in the set, plus 2 for a member
    tabu_expiry = np.zeros(n, np.int64)  # the first move at which a vertex is no longer tabu
    pools = np.zeros(2 * n, np.int64)  # vertices with no conflict; from index n, those with one
    pool_ends, pool_indices = np.zeros(2, np.int64), np.zeros(n, np.int64)
    pool_ends[0] = pool_ends[1] = n

    def draw_integer(limit: int) -> int:
        random_state[0] = random_state[0] * 6364136223846793005 + 1442695040888963407
        return int(((random_state[0] >> 33) & 0x7FFFFFFF) * limit >> 31)

    def update_conflict_count(v: int, change: int) -> None:
        old_count = conflict_counts[v]
        new_count = conflict_counts[v] = old_count + change
        if old_count < 2:
            pool_ends[old_count] -= 1
            last = pools[pool_ends[old_count]]
            pools[pool_indices[v]], pool_indices[last] = last, pool_indices[v]
        if new_count < 2:
            pools[pool_ends[new_count]], pool_indices[v] = v, pool_ends[new_count]
            pool_ends[new_count] += 1

    def update_neighbourhood(v: int, change: int) -> int:
        update_conflict_count(v, 2 * change)
        for i in range(offsets[v], offsets[v + 1]):
            update_conflict_count(neighbours[i], change)
        return int(offsets[v + 1] - offsets[v] + 12)

    size = best_size = move_count = 0
    for v in range(n):
        pools[v] = pool_indices[v] = v
    for v in range(n):
        if membership[v]:
            size += 1
            update_neighbourhood(v, 1)
    while work > 0 or pool_ends[0] > 0:
        move_count += 1
        v = -1
        if pool_ends[0] > 0:
            v = pools[draw_integer(pool_ends[0])]
        elif pool_ends[1] > n and draw_integer(max(200, 4 * size)) > 0:
            for _ in range(8):
                candidate = pools[n + draw_integer(pool_ends[1] - n)]
                if tabu_expiry[candidate] <= move_count:
                    v = candidate
                    break
        if v < 0:
            if size > best_size:  # copying after every insertion would take quadratic time
                best_size = size
                for u in range(n):
                    best[u] = membership[u]
            v = draw_integer(n)
            work -= 1
            if membership[v]:
                continue
        for i in range(offsets[v], offsets[v + 1]):
            u = neighbours[i]
            if membership[u]:
                membership[u], tabu_expiry[u] = 0, move_count + 3 + draw_integer(8)
                size -= 1
                work -= update_neighbourhood(u, -1)
        membership[v] = 1
        size += 1
        work -= update_neighbourhood(v, 1)
    if size > best_size:
        for u in range(n):
            best[u] = membership[u]
