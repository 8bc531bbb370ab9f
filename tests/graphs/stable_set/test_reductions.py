import networkx as nx

from dgproofs.graphs.graph import convert_networkx
from dgproofs.graphs.stable_set import reductions
from dgproofs.numerics.deadline import NO_DEADLINE


def test_dense_fast_path_agrees_with_general_path(monkeypatch):
    peers = [nx.gnp_random_graph(size, p, seed=size) for size in (12, 30, 64, 70) for p in (0.15, 0.5, 0.93)]
    graphs = [convert_networkx(peer) for peer in (*peers, nx.disjoint_union(peers[4], peers[4]))]
    fast_results = [reductions._is_dense_and_irreducible(graph) for graph in graphs]
    assert set(fast_results) == {True, False}
    monkeypatch.setattr(reductions, "_MAX_MATRIX_VERTICES", 0)
    for graph, is_irreducible in zip(graphs, fast_results, strict=True):
        reduced = reductions.apply_reductions(graph, NO_DEADLINE)
        assert not is_irreducible or (reduced.steps, reduced.isolated, len(reduced.components)) == ([], [], 1)
