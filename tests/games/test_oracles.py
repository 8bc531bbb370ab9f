from dataclasses import replace

import networkx as nx
import numpy as np
import pytest

from dgproofs.games import families
from dgproofs.games.instances import GraphInstance
from dgproofs.games.oracles.factory import build_game
from dgproofs.numerics.domains import Ball, Simplex
from dgproofs.numerics.trust_region import minimise_quadratic

CYCLE = GraphInstance(
    vertices=range(5), edges=nx.cycle_graph(5).edges, alpha="1/2", lower=2, upper=2, stable_set=(0, 2)
)
BOUNDED = [
    replace(families.quadratic(2, 5), alpha=3, radius=2),
    replace(families.logistic(2, 5), alpha=3, radius=4),
    replace(families.logistic(2, 5), radius="1/10"),
    families.theorem2(),
    families.theorem4(),
    CYCLE,
    replace(CYCLE, lower=1, upper=3, stable_set=(0,)),
]


def sample_domain_points(domain, rng, count):
    return [domain.project_point(x) for x in rng.normal(size=(count, len(domain.centre))) * domain.diameter / 3]


@pytest.mark.parametrize("instance", BOUNDED)
def test_minimum_and_gradient_bound_hold_on_sampled_points(instance):
    game, rng = build_game(instance), np.random.default_rng(0)
    points = sample_domain_points(game.domain, rng, 400)
    values = np.array([game.values(point) for point in points])
    for weights in [*game.extreme_weights, *rng.dirichlet(np.ones(game.environment_count), 5) @ game.extreme_weights]:
        best = game.find_minimum(7 * weights)
        assert game.domain.contains_points(best.point)
        assert best.value == pytest.approx(7 * weights @ game.values(best.point))
        assert best.lower <= min(best.value, (values @ (7 * weights)).min() + 1e-9)
    assert max(map(game.compute_max_gradient_norm, points)) <= game.gradient_bound * (1 + 1e-12)


@pytest.mark.parametrize("seed", range(30))
def test_trust_region_step_satisfies_global_optimality_conditions(seed):
    rng = np.random.default_rng(seed)
    basis = np.linalg.qr(rng.normal(size=(4, 4)))[0] if seed % 2 else np.eye(4)
    spectrum = np.sort(rng.integers(-2, 3, 4)).astype(float)
    hessian = basis * spectrum @ basis.T
    linear = basis @ (rng.normal(size=4) * (spectrum > spectrum[0] if seed % 3 else 1))  # the hard case
    x = minimise_quadratic(hessian, linear, np.zeros(4), Ball(np.zeros(4), 3.0))
    gradient = hessian @ x + linear
    multiplier = -gradient @ x / 9
    assert np.linalg.norm(x) <= 3 + 1e-9
    assert gradient + multiplier * x == pytest.approx(np.zeros(4), abs=1e-7)
    assert multiplier >= max(0, -spectrum[0]) - 1e-7


def test_bounded_domain_contains_playable_minimisers():
    game = build_game(replace(families.quadratic(3, 2), alpha="1/20"))
    weights = np.random.default_rng(0).dirichlet([0.2] * 3, 100) @ game.extreme_weights
    assert game.bounded_domain.contains_points(np.array([game.minimiser(row) for row in weights])).all()


def test_simplex_projection_returns_nearest_point():
    for point in np.random.default_rng(0).normal(size=(20, 6)):
        nearest = Simplex(6).project_point(point)
        assert Simplex(6).contains_points(nearest)
        assert ((np.eye(6) - nearest) @ (point - nearest)).max() <= 1e-12
