"""The kernel accepts sound certificates, written here literally or by the search, and no unsound one."""

import base64
import copy
import random
import zlib
from itertools import combinations

import networkx as nx
import pytest
from flint import fmpq_mat

from dgproofs.algebra.psd_factorization import compute_exact_ldl
from dgproofs.graphs.graph import convert_networkx
from dgproofs.graphs.jit import compile_functions
from dgproofs.graphs.stable_set.branch_and_bound import BranchAndBoundTree, compute_degeneracy_order
from dgproofs.graphs.stable_set.certify import build_certificate
from dgproofs.graphs.stable_set.theta import find_theta_certificate
from dgproofs.kernel.errors import BadInput, Rejected
from dgproofs.kernel.graphs import stable_set
from dgproofs.kernel.graphs.stable_set import check_stable_set
from dgproofs.kernel.json_reader import create_document
from dgproofs.numerics.deadline import NO_DEADLINE


def build_pentagon_certificate(**changes):
    content = {
        "vertices": ["a", "b", "c", "d", "e"],
        "edges": [[1, 4], [2], [3], [4], []],
        "stable_set": [0, 2],
        "reductions": [],
        "cliques": [],
        "parts": [],
    }
    return create_document("stable-set", **content) | changes


def build_tree_parts(*numbers, vertices=(0, 1, 2, 3, 4)):
    return [{"vertices": list(vertices), "tree": base64.b64encode(bytes(numbers)).decode()}]


def build_theta_parts(**changes):
    """ϑ(C₅) ≤ 1 + 3/2: the diagonal is 3, an edge has 1, and a non-edge −2."""
    matrix = [[(3, 1, -2, -2, 1)[j - i] for j in range(5)] for i in range(5)]
    psd = compute_exact_ldl(fmpq_mat(matrix))
    return [{"vertices": [0, 1, 2, 3, 4], "theta": {"scale": 2, "matrix": matrix, "psd": psd} | changes}]


def compute_stable_set_number(graph):
    return max(map(len, nx.find_cliques(nx.complement(graph))))


@pytest.mark.parametrize(
    ("proof", "upper"),
    [
        ({"cliques": [[0, 1], [2, 3], [4]]}, 3),
        ({"cliques": [[0, 1], [2, 3], [4, 0]]}, 3),
        ({"reductions": [[0, 1, 4]], "cliques": [[1, 2, 3]]}, 2),
        ({"reductions": [[0, 1, 4], [2, 1], [3, 1]], "cliques": [[1]]}, 2),
        ({"parts": build_tree_parts(2, 1, 0, 1)}, 2),
        ({"parts": build_tree_parts(2, 0, 1, 1)}, 2),
        ({"parts": build_tree_parts(9)}, 3),
        ({"cliques": [[3, 4]], "parts": build_tree_parts(2, vertices=[0, 1, 2])}, 3),
        ({"parts": build_theta_parts()}, 2),
    ],
)
def test_checker_bounds_pentagon_by_each_rule(proof, upper):
    bounds = check_stable_set(build_pentagon_certificate(**proof))
    assert (bounds.vertices, bounds.edges, bounds.lower, bounds.upper) == (5, 5, 2, upper)
    assert bounds.to_json()["stable_set"] == ["a", "c"]
    assert bounds.describe().endswith("is 2" if upper == 2 else "is between 2 and 3")


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({}, "vertex 0 is in no clique"),
        ({"cliques": [[0, 1], [2, 3]]}, "vertex 4 is in no clique"),
        ({"stable_set": [0, 1]}, "vertices 0 and 1 are adjacent"),
        ({"stable_set": [0, 2, 2]}, "repeats a vertex"),
        ({"stable_set": [0, 2, -1]}, "not in the graph"),
        ({"stable_set": [0, 2, 5]}, "not in the graph"),
        ({"edges": [[1, 1], [], [], [], []]}, "repeats a vertex"),
        ({"cliques": [[0, 1, 2], [3, 4]]}, "vertices 0 and 2 are not adjacent"),
        ({"reductions": [[0, 1]]}, "to be a subset of"),
        ({"reductions": [[0, 1, 2]]}, "exactly these two neighbours"),
        ({"reductions": [[0, 1, 4], [1, 2, 3]]}, "exactly these two neighbours"),
        ({"reductions": [[0, 1, 4]], "cliques": [[0]]}, "not in the graph"),
        ({"parts": build_tree_parts()}, "end before"),
        ({"parts": build_tree_parts(2, 0, 1)}, "end before"),
        ({"parts": build_tree_parts(2, 1, 0, 1, 0)}, "continue after"),
        ({"parts": build_tree_parts(2, 6)}, "out of range"),
        ({"parts": build_tree_parts(2, 1, 2)}, "out of range"),
        ({"parts": build_tree_parts(2, 5, 0)}, "absorbed vertex 5"),
        ({"parts": build_tree_parts(2, 0, 5, 1)}, "branch vertex 5"),
        ({"parts": build_tree_parts(2, 0, 0, 1)}, "branch vertex 0"),
        ({"parts": build_tree_parts(1, 2, 0)}, "2 possible vertices"),
        ({"parts": build_tree_parts(2, 1, 0, 0, 0)}, "end before"),
        ({"parts": build_theta_parts(scale=0)}, "scale is 0"),
        ({"parts": build_theta_parts(scale=3)}, "too large; expected at most -3"),
        ({"parts": build_theta_parts(psd={"weights": [], "columns": []})}, "not diagonally dominant"),
    ],
)
def test_checker_rejects_invalid_proof(changes, cause):
    with pytest.raises(Rejected, match=cause):
        check_stable_set(build_pentagon_certificate(**changes))


def test_checker_rejects_clique_shared_by_non_adjacent_absorbed_vertices():
    """Vertex 0 of the pentagon is doubled. With an edge between the twins γ is 2; without one it is 3."""
    twins = build_pentagon_certificate(
        vertices=list(range(6)), parts=build_tree_parts(2, 2, 0, 1, 1, 0, 1, vertices=[5, 0, 1, 2, 3, 4])
    )
    assert check_stable_set(twins | {"edges": [[1, 4, 5], [2, 5], [3], [4], [5], []]}).upper == 2
    with pytest.raises(Rejected, match="clique of an earlier group"):
        check_stable_set(twins | {"edges": [[1, 4], [2, 5], [3], [4], [5], []]})


@pytest.mark.parametrize(
    "changes",
    [
        {"kind": "claim"},
        {"complement": 1},
        {"lower": 2},
        {"vertices": []},
        {"vertices": ["a", "a", "c", "d", "e"]},
        {"vertices": [[], "b", "c", "d", "e"]},
        {"edges": [[1]]},
        {"edges": [[0], [], [], [], []]},
        {"edges": [[], [0], [], [], []]},
        {"stable_set": [True]},
        {"reductions": [[0]]},
        {"parts": [{"vertices": [0]}]},
        {"parts": [build_tree_parts(9)[0] | build_theta_parts()[0]]},
        {"parts": build_tree_parts(0, vertices=[])},
        {"parts": [{"vertices": [0], "tree": "!"}]},
        {"parts": [{"vertices": [0], "tree": [1]}]},
        {"parts": build_theta_parts(matrix=[["3"] * 5] * 5)},
    ],
)
def test_checker_raises_bad_input_for_malformed_certificate(changes):
    with pytest.raises(BadInput):
        check_stable_set(build_pentagon_certificate(**changes))


def build_tree_certificate(peer):
    graph = convert_networkx(peer)
    compile_functions()
    tree = BranchAndBoundTree(graph, compute_degeneracy_order(graph), 0, graph.size)
    tree.expand_nodes(10**9)
    proof = bytearray(zlib.decompress(tree.proof))
    return build_certificate(graph, [], [], build_tree_parts(*proof, vertices=tree.order[::-1].tolist())), proof


def check_compressed_pentagon(data):
    parts = [{"vertices": [0, 1, 2, 3, 4], "zlib_tree": base64.b64encode(data).decode()}]
    return check_stable_set(build_pentagon_certificate(cliques=[], parts=parts))


def test_checker_accepts_only_complete_zlib_stream_within_limit(monkeypatch):
    data = zlib.compress(bytes([2, 1, 0, 1]))
    assert check_compressed_pentagon(data).upper == 2
    for malformed in (b"", data[:-1], data + b"0", data[1:]):
        with pytest.raises(BadInput, match="zlib_tree"):
            check_compressed_pentagon(malformed)
    with pytest.raises(Rejected):
        check_compressed_pentagon(zlib.compress(bytes([2, 1, 0])))
    monkeypatch.setattr(stable_set, "MAX_TREE_BYTES", 3)
    with pytest.raises(BadInput, match="at most"):
        check_compressed_pentagon(data)


def check_upper_bound(document):
    try:
        return check_stable_set(document).upper
    except (Rejected, BadInput):
        return None


@pytest.mark.parametrize("seed", range(6))
def test_checker_is_sound_under_tree_mutations(seed):
    peer = nx.gnp_random_graph(22, 0.3, seed=seed)
    (document, numbers), expected = build_tree_certificate(peer), compute_stable_set_number(peer)
    assert check_upper_bound(document) == expected
    order = document["parts"][0]["vertices"]
    for index, number in enumerate(numbers):
        for replacement in ([], [0], [max(number - 1, 0)], [number + 1]):
            changed = build_tree_parts(*numbers[:index], *replacement, *numbers[index + 1 :], vertices=order)
            assert (check_upper_bound(document | {"parts": changed}) or expected) >= expected


@pytest.mark.parametrize("method", ["tree", "theta"])
def test_checker_is_sound_under_edge_deletion(method):
    increase_count = 0
    for seed in range(8):
        peer = nx.gnp_random_graph(14, 0.35, seed=seed)
        document = build_tree_certificate(peer)[0]
        if method == "theta":
            theta_certificate = find_theta_certificate(
                convert_networkx(peer), 0, schrijver=seed % 2 == 0, deadline=NO_DEADLINE
            )[1]
            document["parts"] = [{"vertices": list(peer), "theta": theta_certificate}]
        proved = check_upper_bound(document)
        for u, v in peer.edges:
            mutated = copy.deepcopy(document)
            mutated["edges"][u].remove(v)
            expected = compute_stable_set_number(nx.restricted_view(peer, [], [(u, v)]))
            increase_count += expected > proved
            assert (check_upper_bound(mutated) or expected) >= expected
    assert increase_count > 10


def test_accepted_reductions_preserve_stable_set_number():
    accepted, rng = set(), random.Random(0)
    for peer in nx.graph_atlas_g()[20:200:3]:
        graph, size = convert_networkx(peer), len(peer)
        for step in (rng.sample(c, len(c)) for k in (2, 3) for c in combinations(range(size), k)):
            remaining_vertices = [v for v in range(size) if v not in step[::2]]
            reduced_graph = nx.contracted_nodes(peer, step[1], step[-1], self_loops=False) if step[2:] else peer
            reduced_graph = nx.convert_node_labels_to_integers(
                reduced_graph.subgraph(remaining_vertices), ordering="sorted"
            )
            ordered = nx.empty_graph(len(remaining_vertices))
            ordered.add_edges_from(reduced_graph.edges)
            (part,) = build_tree_certificate(ordered)[0]["parts"]
            part["vertices"] = [remaining_vertices[v] for v in part["vertices"]]
            if upper := check_upper_bound(build_certificate(graph, [], [], [part], [step])):
                assert upper == compute_stable_set_number(peer)
                accepted.add(len(step))
    assert accepted == {2, 3}
