"""Measure how often each solver reaches the planted optimum, from the graph alone.

    python -m tests.benchmarks.hardness [--sizes N ...] [--seeds 10] [--seconds 60] [--solvers NAME ...] [--quick]

Times are CPU seconds, except that `reduce` and HiGHS enforce their limits by the wall clock.
"""

import argparse
import time
from statistics import median

import numpy as np
from scipy.optimize import Bounds, LinearConstraint, milp
from scipy.sparse import csr_array

import dgproofs
from dgproofs.graphs.families import PRESET_SIZES
from dgproofs.graphs.jit import compile_functions
from dgproofs.graphs.motzkin_straus import extract_stable_set
from dgproofs.graphs.stable_set.branch_and_bound import BranchAndBoundTree, compute_degeneracy_order
from dgproofs.graphs.stable_set.certify import certify_graph
from dgproofs.graphs.stable_set.tabu_search import TabuSearch
from dgproofs.kernel.graphs.stable_set import check_stable_set

BATCH_WORK = 10**7


def iter_tabu_sizes(graph, _seconds):
    search = TabuSearch(graph)
    while True:
        yield len(search.find_stable_set(BATCH_WORK))


def iter_branch_and_bound_sizes(graph, _seconds):
    tree = BranchAndBoundTree(graph, compute_degeneracy_order(graph), 0, graph.size)
    while not tree.is_complete:
        tree.expand_nodes(BATCH_WORK)
        tree.proof.clear()
        yield tree.bound


def iter_reduce_sizes(graph, seconds):
    yield len(certify_graph(graph, seconds, "tree")["stable_set"])


def iter_replicator_sizes(graph, _seconds):
    """Run replicator dynamics on Bomze's regularized program from random starts, and round the best of each batch."""
    payoff = (1 - graph.build_adjacency_matrix() - np.eye(graph.size) / 2).astype(np.float32)
    rng = np.random.default_rng(0)
    while True:
        points = rng.dirichlet(np.ones(graph.size), 8).astype(np.float32)
        for _ in range(1000):
            points *= points @ payoff
            values = points.sum(axis=1, keepdims=True)
            points = np.maximum(points / values, 1e-20)  # subnormal numbers are slow
        yield len(extract_stable_set(graph, points[values.argmax()].tolist()).stable_set)


def iter_highs_sizes(graph, seconds):
    """Solve the integer program with one constraint for each clique of a greedy cover of the edges."""
    adjacency = graph.build_adjacency_matrix()
    uncovered, cliques = adjacency.copy(), []
    for u, v in graph.edges.tolist():
        if uncovered[u, v]:
            clique, candidates = [u, v], adjacency[u] & adjacency[v]
            while candidates.any():
                clique.append(int(candidates.argmax()))
                candidates &= adjacency[clique[-1]]
            uncovered[np.ix_(clique, clique)] = False
            cliques.append(clique)
    columns, offsets = np.concatenate(cliques), np.cumsum([0, *map(len, cliques)])
    matrix = csr_array((np.ones(len(columns)), columns, offsets), shape=(len(cliques), graph.size))
    ones, constraint = np.ones(graph.size), LinearConstraint(matrix, ub=1)
    result = milp(-ones, integrality=ones, bounds=Bounds(0, 1), constraints=constraint, options={"time_limit": seconds})
    yield 0 if result.x is None else round(-result.fun)


SOLVERS = {
    "tabu": iter_tabu_sizes,
    "reduce": iter_reduce_sizes,
    "branch-and-bound": iter_branch_and_bound_sizes,
    "highs": iter_highs_sizes,
    "replicator": iter_replicator_sizes,
}


def run_solver(solver, entry, seconds):
    """Return the solver's largest stable-set size and its CPU time. Only this loop sees the optimum."""
    start_time, best_size = time.process_time(), 0
    for size in solver(entry.graph, seconds):
        best_size = max(best_size, size)
        if best_size == entry.upper or time.process_time() - start_time >= seconds:
            break
    return best_size, time.process_time() - start_time


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--family", choices=("planted", "camouflaged"), default="planted")
    parser.add_argument("--sizes", type=int, nargs="+", default=list(PRESET_SIZES.values()))
    parser.add_argument("--seeds", type=int, default=10)
    parser.add_argument("--seconds", type=float, default=60)
    parser.add_argument("--solvers", nargs="+", choices=SOLVERS, default=list(SOLVERS))
    parser.add_argument("--quick", action="store_true", help="one seed of the easy preset, for 2 seconds")
    options = parser.parse_args()
    if options.quick:
        options.sizes, options.seeds, options.seconds = [PRESET_SIZES["easy"]], 1, 2
    compile_functions()
    print("| Vertices | Optimum | Check, s | Solver | Seeds solved | Best sizes | Median CPU s |\n" + "|---" * 7 + "|")
    for size in options.sizes:
        entries = [dgproofs.generate(options.family, size, seed).instances[0] for seed in range(1, options.seeds + 1)]
        start_time = time.process_time()
        optimum = check_stable_set(entries[0].document).upper
        check_seconds = time.process_time() - start_time
        for name in options.solvers:
            sizes, times = zip(*(run_solver(SOLVERS[name], entry, options.seconds) for entry in entries), strict=True)
            print(
                f"| {size} | {optimum} | {check_seconds:.2g} | {name} | {sizes.count(optimum)} of {len(sizes)}"
                f" | {min(sizes)} to {max(sizes)} | {median(times):.2g} |",
                flush=True,
            )


if __name__ == "__main__":
    main()
