import networkx as nx
import numpy as np
import pytest

import dgproofs
from dgproofs.graphs import families
from dgproofs.graphs.input_source import read_input_source


def generate_graph(family, size, seed=1, **options):
    return families.FAMILIES[family].generate_graph(size, seed, options).graph


@pytest.mark.parametrize("family", families.FAMILIES)
def test_family_is_certified_at_small_sizes(family):
    for size in (2, 3, 4, 5, 9, 30):
        (entry,) = dgproofs.generate(family, size, size).instances
        peer = nx.from_numpy_array(entry.graph.build_adjacency_matrix())
        assert entry.lower == entry.upper == nx.max_weight_clique(nx.complement(peer), weight=None)[1]


@pytest.mark.parametrize("family", families.FAMILIES)
def test_family_graph_is_determined_by_seed(family):
    first, repeated, other = (generate_graph(family, 70, seed).edges for seed in (1, 1, 2))
    assert np.array_equal(first, repeated)
    assert not np.array_equal(first, other)


@pytest.mark.parametrize(
    ("family", "size", "nearest"),
    [
        ("planted", 101, 101),
        ("camouflaged", 101, 101),
        ("random", 101, 101),
        ("hamming", 90, 64),
        ("code", 100, 128),
        ("johnson", 90, 70),
        ("johnson", 100, 126),
        ("paley", 100, 101),
    ],
)
def test_family_rounds_to_nearest_available_size(family, size, nearest):
    assert generate_graph(family, size).size == nearest


@pytest.mark.parametrize(
    ("file", "family", "options"),
    [
        ("sloane/1dc.128.txt", "code", {"channel": "1dc"}),
        ("sloane/1tc.32.txt", "code", {"channel": "1tc"}),
        ("sloane/sloane_1zc_128.gph", "code", {"channel": "1zc"}),
        ("dimacs/hamming8-4.clq", "hamming", {}),
        ("dimacs/johnson8-4-4.clq", "johnson", {}),
        ("dimacs/johnson16-2-4.clq", "johnson", {"weight": 2}),
        ("pace/PaleyGraph_17.gr", "paley", {}),
    ],
)
def test_algebraic_families_match_public_files(data_directory, file, family, options):
    (public,) = read_input_source(data_directory / "graphs" / file).graphs
    public = public.build_complement() if file.endswith(".clq") else public
    generated = generate_graph(family, public.size, **options)
    spectra = [np.linalg.eigvalsh(graph.build_adjacency_matrix().astype(float)) for graph in (generated, public)]
    assert np.allclose(*spectra)


@pytest.mark.parametrize(("channel", "size", "number"), [("2dc", 128, 5), ("1et", 64, 18)])
def test_code_family_matches_known_code_sizes(channel, size, number):
    (entry,) = dgproofs.generate("code", size, channel=channel).instances
    assert entry.lower == entry.upper == number


def test_planted_family_is_certified_without_search_and_has_shuffled_labels():
    (entry,) = dgproofs.generate("planted", 1000, 1, timeout=0).instances
    assert entry.lower == entry.upper == entry.proof_step_counts["cliques"] == 46
    assert all(max(clique) - min(clique) > 500 for clique in entry.document["cliques"])


def test_optimum_degrees_are_biased_in_planted_and_unbiased_in_camouflaged():
    def compute_degree_z_score(family):
        """Return the z-score of the planted vertices' mean degree, over 30 seeds."""
        generated = [families.FAMILIES[family].generate_graph(300, seed, {}) for seed in range(30)]
        scores = [(m.graph.degrees - m.graph.degrees.mean()) / m.graph.degrees.std() for m in generated]
        planted_scores = np.concatenate(
            [score[m.planted_solution[0]] for score, m in zip(scores, generated, strict=True)]
        )
        return planted_scores.mean() * len(planted_scores) ** 0.5

    assert compute_degree_z_score("planted") < -4
    assert abs(compute_degree_z_score("camouflaged")) < 3
