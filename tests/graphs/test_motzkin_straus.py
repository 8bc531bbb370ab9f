from fractions import Fraction

import cvxpy as cp
import networkx as nx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import dgproofs
from dgproofs import BadInput


@pytest.fixture(scope="module")
def petersen():
    return dgproofs.reduce(nx.petersen_graph(), alpha="3/7").instances[0]


@given(st.integers(0, 999), st.lists(st.integers(0, 9), min_size=1, max_size=14).filter(any))
def test_extract_returns_stable_set_of_at_least_reciprocal_loss(seed, masses):
    peer = nx.gnp_random_graph(len(masses), seed % 10 / 10, seed=seed)
    beta = [Fraction(mass, sum(masses)) for mass in masses]
    extraction = dgproofs.reduce(peer, point=beta).extraction
    assert extraction.loss == sum(b * b for b in beta) + 2 * sum(beta[u] * beta[v] for u, v in peer.edges)
    assert not peer.subgraph(extraction.stable_set).edges
    assert len(extraction.stable_set) >= 1 / extraction.loss


def test_extract_accepts_mapping_and_solver_noise():
    (entry,) = dgproofs.reduce(nx.path_graph("abc")).instances
    assert entry.extract({"a": 0.5, "c": "1/2"}).loss == Fraction(1, 2)
    assert entry.extract(np.array([0.5, -1e-9, 0.5])).stable_set == ("a", "c")


@pytest.mark.parametrize("point", [[1], [0.2] * 10, [2, -1] + [0] * 8, [np.nan] * 10, {"z": 1}])
def test_extract_rejects_point_outside_simplex(petersen, point):
    with pytest.raises(BadInput):
        petersen.extract(point)


def test_to_cvxpy_matches_certified_environments(petersen):
    beta, environments, _ = petersen.to_cvxpy()
    game, adjacency = petersen.bounds.game, nx.to_numpy_array(nx.petersen_graph())
    beta.value = point = np.random.default_rng(0).dirichlet(np.ones(10))
    for f, a, b, sigma in zip(environments, game.identity, game.adjacency, game.sigma, strict=True):
        matrix = float(a) * np.eye(10) + float(b) * adjacency
        assert f.value == pytest.approx(point @ matrix @ point)
        assert np.linalg.eigvalsh(2 * matrix)[0] >= sigma - 1e-9
    extrapolated = (1 + 3 / 7) * environments[0] - 3 / 7 * environments[1]
    assert extrapolated.value == pytest.approx(point @ point + point @ adjacency @ point)


def test_to_cvxpy_mixtures_are_convex_and_extrapolation_is_not(petersen):
    _, (first, second), simplex = petersen.to_cvxpy()
    for weight in (0, 0.3, 1):
        problem = cp.Problem(cp.Minimize(weight * first + (1 - weight) * second), simplex)
        assert problem.solve() == pytest.approx(weight * 1.3 / (10 / 7) + (1 - weight) * 0.9 / (3 / 7), 1e-3)
    with pytest.raises(cp.DCPError):
        cp.Problem(cp.Minimize(10 / 7 * first - 3 / 7 * second), simplex).solve()


@given(st.lists(st.floats(0.25, 1), min_size=1, max_size=5), st.integers(0, 60))
def test_approximate_is_within_factor_two_at_small_regret(petersen, early, optimal_rounds):
    losses = early + [0.25] * optimal_rounds
    run = petersen.approximate(losses)
    assert run.regret_lower == run.regret_upper == pytest.approx(sum(early) - len(early) / 4)
    assert run.estimate == pytest.approx(len(losses) / sum(losses))
    assert run.promised == (run.regret_upper <= len(losses) / 10)
    assert run.within_two == (run.estimate >= 2)
    assert run.within_two or not run.promised


def test_approximate_accepts_play_result(petersen):
    play_result = dgproofs.play(petersen.instance, "ftpl", "theorem3", 50)
    assert petersen.approximate(play_result).regret_upper == pytest.approx(play_result.regret)


@pytest.mark.parametrize(
    "losses", [[], [0.1], [0.5, 2], [np.nan], ["x"], {"adversary": "iid"}, {"adversary": "theorem3"}]
)
def test_approximate_rejects_impossible_losses(petersen, losses):
    with pytest.raises(BadInput):
        petersen.approximate(losses)
