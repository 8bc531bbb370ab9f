import csv
import math
from itertools import combinations

import networkx as nx
import pytest

from dgproofs.graphs.graph import convert_networkx
from dgproofs.graphs.input_source import read_input_source
from dgproofs.graphs.stable_set import certify as module
from dgproofs.graphs.stable_set.certify import certify_graph
from dgproofs.kernel.errors import BadInput
from dgproofs.kernel.graphs.stable_set import check_stable_set


def compute_bracket(peer, method="auto", timeout=math.inf):
    bounds = check_stable_set(certify_graph(convert_networkx(peer), timeout, method))
    return bounds.lower, bounds.upper


def solve_by_enumeration(peer):
    subsets = (subset for k in range(len(peer), 0, -1) for subset in combinations(peer, k))
    return next(len(s) for s in subsets if not any(peer.has_edge(*pair) for pair in combinations(s, 2)))


def test_certify_matches_enumeration_on_graph_atlas():
    atlas = nx.graph_atlas_g()[1:]
    assert len(atlas) == 1252
    for peer in atlas:
        assert compute_bracket(peer) == (solve_by_enumeration(peer),) * 2


@pytest.mark.parametrize("density", [0.08, 0.2, 0.5, 0.9])
def test_certify_matches_networkx_on_random_graphs(density):
    for seed, size in enumerate((30, 45, 63, 64, 65)):
        peer = nx.gnp_random_graph(size, density, seed=seed)
        assert compute_bracket(peer) == (nx.max_weight_clique(nx.complement(peer), weight=None)[1],) * 2


def test_certify_brackets_published_values(data_directory):
    with (data_directory / "graphs" / "known.csv").open(encoding="utf-8") as table:
        for known in csv.DictReader(table):
            is_hard = "C250.9" in known["file"] or "brock400_1" in known["file"]
            for graph in read_input_source(data_directory / "graphs" / known["file"]).graphs:
                graph = graph.build_complement() if known["which"] == "omega" else graph
                bounds = check_stable_set(certify_graph(graph, 0.5 if is_hard else 600))
                assert bounds.lower <= int(known["published_value"] or bounds.lower) <= bounds.upper
                assert is_hard or bounds.lower == bounds.upper, known["file"]


def test_certify_solves_large_sparse_graphs():
    assert compute_bracket(nx.grid_2d_graph(71, 71)) == (2521, 2521)
    assert compute_bracket(nx.cycle_graph(20_001)) == (10_000, 10_000)
    assert compute_bracket(nx.disjoint_union_all([nx.petersen_graph()] * 100)) == (400, 400)
    peer = nx.bipartite.gnmk_random_graph(3000, 3100, 15_000, seed=1)
    matching_size = len(nx.bipartite.hopcroft_karp_matching(peer, range(3000))) // 2
    assert compute_bracket(peer) == (6100 - matching_size,) * 2


def test_certify_returns_bound_of_selected_method():
    """The words of length 6, adjacent within distance 3, have γ = ϑ′ = 4 and ϑ = 16/3."""
    peer = nx.power(nx.hypercube_graph(6), 3)
    upper_bounds = {method: compute_bracket(peer, method)[1] for method in ("tree", "schrijver", "lovasz", "cover")}
    assert upper_bounds["cover"] >= 6
    assert (upper_bounds["tree"], upper_bounds["schrijver"], upper_bounds["lovasz"]) == (4, 4, 5)


def test_lovasz_theta_matches_published_value(data_directory):
    (graph,) = read_input_source(data_directory / "graphs" / "sloane" / "1dc.128.txt").graphs
    document = certify_graph(graph, 600, "lovasz")
    theta = document["parts"][0]["theta"]
    assert 16.84188 <= 1 + theta["matrix"][0][0] / theta["scale"] < 17
    assert check_stable_set(document).upper == 16


def test_certify_returns_bracket_at_zero_timeout():
    peer = nx.gnp_random_graph(60, 0.3, seed=1)
    lower, upper = compute_bracket(peer, timeout=0)
    assert lower <= compute_bracket(peer)[0] < upper


def test_certify_discards_proof_over_size_limit(monkeypatch):
    monkeypatch.setattr(module, "MAX_BYTES", 0)
    calls = []
    graph = convert_networkx(nx.gnp_random_graph(60, 0.3, seed=1))
    document = certify_graph(graph, 0.2, on_size_limit=lambda: calls.append(None))
    assert len(calls) == 1
    assert document["parts"] == []
    assert check_stable_set(document).upper == len(document["cliques"])


def test_certify_is_deterministic():
    graph = convert_networkx(nx.gnp_random_graph(150, 0.3, seed=2))
    assert certify_graph(graph, math.inf) == certify_graph(graph, math.inf)


@pytest.mark.parametrize(("timeout", "method"), [(-1, "auto"), (math.nan, "auto"), (1, "magic"), (1, "lovasz")])
def test_certify_rejects_invalid_options(timeout, method):
    with pytest.raises(BadInput):
        certify_graph(convert_networkx(nx.cycle_graph(1000)), timeout, method)
