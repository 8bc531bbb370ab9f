import numpy as np
import pytest

from dgproofs.numerics.chordal import build_clique_cover, complete_psd_matrix


@pytest.mark.parametrize("seed", range(10))
def test_psd_completion_preserves_entries_on_edges(seed):
    generator = np.random.default_rng(seed)
    edges = generator.integers(25, size=(45, 2)).tolist()
    vectors = generator.normal(size=(25, 3 + 3 * seed))
    cover, partial = build_clique_cover(edges), np.zeros((25, 25))
    for clique in cover:
        partial[np.ix_(clique.members, clique.members)] = vectors[clique.members] @ vectors[clique.members].T
    factor = complete_psd_matrix(partial, cover)
    for i, j in edges:
        assert factor[i] @ factor[j] == pytest.approx(vectors[i] @ vectors[j], abs=1e-6)


def test_clique_cover_of_fan_graph_has_small_cliques():
    edges = [(i, i + 1) for i in range(1, 200)] + [(0, i) for i in range(1, 201)]
    assert max(len(clique.members) for clique in build_clique_cover(edges)) <= 5
