"""Interleave tabu search, clique covers, branch and bound and theta on one graph until its bounds are equal.

Time slices are measured in work units, so the clock affects a result only by ending the search early.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

from dgproofs.graphs.graph import Graph, IntArray
from dgproofs.graphs.jit import is_interpreter_exhausted
from dgproofs.graphs.stable_set.bipartite_matching import solve_bipartite
from dgproofs.graphs.stable_set.branch_and_bound import BranchAndBoundTree, compute_degeneracy_order
from dgproofs.graphs.stable_set.clique_cover import build_greedy_cover, improve_cover, list_cliques
from dgproofs.graphs.stable_set.tabu_search import TabuSearch
from dgproofs.graphs.stable_set.theta import find_theta_certificate
from dgproofs.kernel.graphs.stable_set import MAX_PART_VERTICES, MAX_TREE_BYTES
from dgproofs.numerics.deadline import Deadline, SearchTimeout
from dgproofs.numerics.worker_process import WorkerError, call_in_worker

WORK_PER_SECOND = 10**9  # units of work in about a second
MAX_THETA_VERTICES = 600
_MAX_SLICE_WORK = WORK_PER_SECOND // 25
_MAX_EXACT_PROOF_BYTES = MAX_TREE_BYTES - 2**24  # leaves room for one more time slice
_MAX_RELAXED_PROOF_BYTES = 4 * 2**20  # limits the checking time of an inexact bound


class Portfolio:
    """The best stable set and the best upper bound so far. The graph's names are integers."""

    def __init__(self, graph: Graph, method: str, on_size_limit: Callable[[], None]) -> None:
        self._graph, self._method, self._on_size_limit = graph, method, on_size_limit
        self._rng = np.random.default_rng(0)
        self._tabu_search = TabuSearch(graph)
        self._total_work = 0
        self._stable_set = self._tabu_search.find_stable_set(min(50 * graph.size**2, _MAX_SLICE_WORK) // 8)
        self._order = compute_degeneracy_order(graph) if graph.size <= MAX_PART_VERTICES else np.argsort(graph.degrees)
        self._cover = min(
            (build_greedy_cover(graph, order) for order in (np.arange(graph.size), self._order)), key=np.max
        )
        self.upper = int(self._cover.max()) + 1
        self._part: dict[str, Any] | None = None  # proves `upper` if the cover does not
        self._part_bytes = 0
        self._exact_tree: BranchAndBoundTree | None = None  # proves the lower bound optimal
        self._relaxed_tree: BranchAndBoundTree | None = None  # proves an intermediate upper bound
        uses_trees = method in ("auto", "tree") and graph.size <= MAX_PART_VERTICES
        # The exact and the relaxed tree are not built for a bound at or below these.
        self._failed_exact_bound = self._failed_relaxed_bound = 0 if uses_trees else graph.size
        self._is_theta_pending = method not in ("cover", "tree") and graph.size <= MAX_THETA_VERTICES

    @property
    def is_finished(self) -> bool:
        """Whether the bounds are equal, or an incomplete method has used its work limit."""
        may_improve = self._method in ("auto", "tree") or self._is_theta_pending or self._total_work < WORK_PER_SECOND
        return len(self._stable_set) == self.upper or not may_improve

    @property
    def proof_bytes(self) -> int:
        return self._part_bytes + sum(len(tree.proof) for tree in (self._exact_tree, self._relaxed_tree) if tree)

    def get_stable_set(self) -> list[int]:
        return self._get_names(self._stable_set)

    def get_upper_bound_proof(self) -> tuple[list[list[int]], list[dict[str, Any]]]:
        """Return the `cliques` and `parts` of a certificate of `upper`."""
        if self._part:
            return [], [self._part]
        names: Any = self._graph.names
        return [[names[v] for v in clique] for clique in list_cliques(self._cover)], []

    def run_time_slice(self, deadline: Deadline, available_bytes: int) -> None:
        """Run each method for one time slice, in which the proofs may grow by about `available_bytes`."""
        if not self._total_work and (solution := solve_bipartite(self._graph, deadline)):
            self._stable_set, self._cover = solution
            self.upper = len(self._stable_set)
            return
        work = min(max(self._total_work, WORK_PER_SECOND // 200), _MAX_SLICE_WORK)
        self._total_work += work
        is_branching = len(self._stable_set) > self._failed_exact_bound
        is_tree_too_long = self._exact_tree and self._exact_tree.uncompressed_bytes > _MAX_EXACT_PROOF_BYTES
        if is_branching and (available_bytes <= 0 or is_tree_too_long):
            self._failed_exact_bound, self._exact_tree = len(self._stable_set), None
            self._on_size_limit()
            return
        if is_branching:
            self._expand_exact_tree(work)
        if self.is_finished or is_interpreter_exhausted():
            return
        self._update_stable_set(
            self._tabu_search.find_stable_set(max(work // (32 if is_branching else 4), 4 * len(self._graph.edges)))
        )
        self._improve_cover(work // (32 if is_branching else 4))
        if self._total_work > WORK_PER_SECOND // 10 and not self.is_finished:
            self._expand_relaxed_tree(work // 4 if is_branching else work, available_bytes)
        if (
            self._is_theta_pending
            and (self._method != "auto" or self._total_work > 2 * WORK_PER_SECOND)
            and not self.is_finished
        ):
            self._solve_theta(deadline, available_bytes)

    def _update_stable_set(self, stable_set: IntArray) -> None:
        if len(stable_set) > len(self._stable_set):
            self._stable_set = stable_set

    def _improve_cover(self, work: int) -> None:
        for _ in range(1 + work // (4 * len(self._graph.edges) + 40 * self._graph.size + 20_000)):
            self._cover = improve_cover(self._graph, self._cover, self._rng)
        if self._cover.max() < self.upper:
            self.upper, self._part, self._part_bytes = int(self._cover.max()) + 1, None, 0

    def _expand_exact_tree(self, work: int) -> None:
        if self._exact_tree is None or self._exact_tree.bound < len(self._stable_set):
            self._exact_tree = BranchAndBoundTree(self._graph, self._order, len(self._stable_set), self.upper)
        if self._expand_tree(self._exact_tree, work):
            self._exact_tree = None

    def _expand_relaxed_tree(self, work: int, available_bytes: int) -> None:
        """Bisect for the least upper bound that has a short proof."""
        lower_limit = max(self._failed_relaxed_bound, len(self._stable_set))
        if self._relaxed_tree is None or not lower_limit < self._relaxed_tree.bound < self.upper:
            self._relaxed_tree = None
            if lower_limit + 1 >= self.upper:
                return
            self._relaxed_tree = BranchAndBoundTree(
                self._graph, self._order, (lower_limit + self.upper + 1) // 2, self.upper
            )
        if available_bytes <= 0 or self._relaxed_tree.uncompressed_bytes > _MAX_RELAXED_PROOF_BYTES:
            self._failed_relaxed_bound, self._relaxed_tree = self._relaxed_tree.bound, None
        elif self._expand_tree(self._relaxed_tree, work):
            self._relaxed_tree = None

    def _expand_tree(self, tree: BranchAndBoundTree, work: int) -> bool:
        tree.expand_nodes(work)
        self._update_stable_set(tree.best_stable_set)
        if tree.is_complete and tree.bound < self.upper:
            self._part = {
                "vertices": self._get_names(tree.order[::-1]),
                "zlib_tree": tree.encode_proof(),
            }
            self.upper, self._part_bytes = tree.bound, len(tree.proof)
        return tree.is_complete

    def _solve_theta(self, deadline: Deadline, available_bytes: int) -> None:
        self._is_theta_pending = False
        size, seconds = self._graph.size, deadline.remaining_seconds
        overhead = 1 + (size / 300) ** 2  # loading cvxpy, and the exact arithmetic
        if self._method == "auto" and (seconds < 2 * overhead or available_bytes < 12 * size**2):
            return
        solver_seconds = seconds / 3 if self._method == "auto" else max(seconds - overhead, seconds / 2)
        try:
            result = call_in_worker(
                deadline,
                find_theta_certificate,
                self._graph,
                len(self._stable_set),
                schrijver=self._method != "lovasz",
                deadline=Deadline.from_timeout(solver_seconds),
            )
        except (SearchTimeout, WorkerError):
            return
        if result and result[0] < self.upper:
            self._part = {"vertices": list(self._graph.names), "theta": result[1]}
            self.upper, self._part_bytes = result[0], 12 * size**2

    def _get_names(self, vertices: IntArray) -> list[int]:
        names: Any = self._graph.names
        return [names[v] for v in vertices.tolist()]
