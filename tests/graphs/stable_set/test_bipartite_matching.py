import networkx as nx
import pytest

import dgproofs
from dgproofs.graphs.graph import convert_networkx
from dgproofs.graphs.stable_set.bipartite_matching import solve_bipartite
from dgproofs.numerics.deadline import NO_DEADLINE, Deadline


@pytest.mark.parametrize("edge_count", [0, 20, 60, 120, 400])
def test_solve_bipartite_matches_networkx(edge_count):
    for seed in range(20):
        peer = nx.bipartite.gnmk_random_graph(30, 35, edge_count, seed=seed)
        stable_set, cover = solve_bipartite(convert_networkx(peer), NO_DEADLINE)
        expected_size = 65 - len(nx.bipartite.hopcroft_karp_matching(peer, range(30))) // 2
        assert len(stable_set) == cover.max() + 1 == expected_size
        assert not peer.subgraph(stable_set.tolist()).edges


def test_solve_bipartite_declines_odd_cycle_and_expired_deadline():
    assert solve_bipartite(convert_networkx(nx.cycle_graph(5)), NO_DEADLINE) is None
    assert solve_bipartite(convert_networkx(nx.cycle_graph(6)), Deadline(0)) is None


def test_reduce_solves_60_by_60_grid_without_branching():
    (entry,) = dgproofs.reduce(nx.grid_2d_graph(60, 60)).instances
    assert (entry.lower, entry.upper, entry.proof_step_counts["trees"]) == (1800, 1800, 0)
