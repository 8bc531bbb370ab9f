"""Compare the compiled learners' iterates with their definitions. The regret bounds are too loose to test this."""

import math

import numpy as np
import pytest

from dgproofs import learners
from dgproofs.learners import Loss, ball, box, slab
from tests.learners import numpy_reference

D, RADIUS, G, T = 3, 0.7, 6.0, 120
BALL = ball(D, RADIUS)
GRADIENTS = np.random.default_rng(0).normal(size=(T, D)) * [1, 0.3, 0.1] + np.sin(np.arange(T) / 15)[:, None]

RULES = [
    (lambda: learners.OGD(BALL, G), numpy_reference.iterate_ogd, [lambda t, _: 2 * RADIUS / (G * math.sqrt(t))]),
    (lambda: learners.StronglyConvexOGD(BALL, 2), numpy_reference.iterate_ogd, [lambda t, _: 1 / (2 * t)]),
    (
        lambda: learners.NormOGD(BALL, 0.9),
        numpy_reference.iterate_ogd,
        [lambda _, squares: 0.9 / math.sqrt(sum(squares))],
    ),
    (
        lambda: learners.MaxOGD(BALL, 0.9),
        numpy_reference.iterate_ogd,
        [lambda t, squares: 0.9 / math.sqrt(t * max(squares))],
    ),
    (lambda: learners.AdaGrad(BALL, 0.9), numpy_reference.iterate_adagrad, [0.9]),
    (lambda: learners.ONS(BALL, G, 1), numpy_reference.iterate_ons, [1 / (16 * G * RADIUS)]),
    (lambda: learners.OptimisticFTRL(BALL, 5), numpy_reference.iterate_optimistic_ftrl, [5]),
    (lambda: learners.Maler(BALL, G, T), numpy_reference.iterate_maler, [G, T]),
]


def collect_iterates(learner, gradients):
    points = []
    for g in gradients:
        points.append(learner.play())
        learner.update(g)
    return np.array(points)


@pytest.mark.parametrize(("make", "rule", "parameters"), RULES)
def test_iterates_match_numpy_reference(make, rule, parameters):
    reference_iterates = rule(D, RADIUS, *parameters)
    expected = [next(reference_iterates), *(reference_iterates.send(g) for g in GRADIENTS[:-1])]
    assert collect_iterates(make(), GRADIENTS) == pytest.approx(np.array(expected), abs=1e-7)


def test_strongly_convex_optimistic_ftrl_matches_closed_form():
    points = collect_iterates(learners.StronglyConvexOptimisticFTRL(BALL, 0.5), GRADIENTS)
    for t in range(1, T):
        leader = points[:t].mean(axis=0) - (GRADIENTS[:t].sum(axis=0) + GRADIENTS[t - 1]) / (0.5 * t)
        assert points[t] == pytest.approx(numpy_reference.project_onto_ball(leader, RADIUS), abs=1e-9)


def test_metagrad_matches_numpy_reference_across_scale_changes():
    y = np.random.default_rng(1).normal(size=T) * 3.0 ** (np.arange(T) // 25)
    predictions = numpy_reference.predict_metagrad_on_slab(GRADIENTS, lambda t, z: 2 * (z - y[t]), 0.3, 2.0)
    losses = learners.MetaGrad(slab(D, 0.3), 2.0).run(GRADIENTS, y, Loss("squared"))
    assert losses == pytest.approx((predictions - y) ** 2)


@pytest.mark.parametrize("domain", [BALL, box([-0.2, 0, -1], [0.1, 0.3, 1]), learners.simplex(D)])
def test_full_rank_sketch_matches_metagrad_full(domain):
    full = collect_iterates(learners.MetaGrad(domain, 5), GRADIENTS)
    assert collect_iterates(learners.MetaGradSketch(domain, D + 1, 5), GRADIENTS) == pytest.approx(full, abs=1e-7)
    assert collect_iterates(learners.MetaGradSketch(domain, 1, 5), GRADIENTS) != pytest.approx(full, abs=1e-3)


def test_metagrad_coordinate_matches_scalar_metagrad():
    gradients, lower, upper = GRADIENTS * (GRADIENTS > -0.2), [-1, 0, 2], [1, 0.5, 7]
    joint_learner = learners.MetaGradCoordinate(box(lower, upper), 1.5)
    scalar_learners = [learners.MetaGrad(box([low], [high]), 1.5) for low, high in zip(lower, upper, strict=True)]
    scalar_iterates = np.hstack(
        [collect_iterates(scalar_learner, gradients[:, [i]]) for i, scalar_learner in enumerate(scalar_learners)]
    )
    assert collect_iterates(joint_learner, gradients) == pytest.approx(scalar_iterates, abs=1e-9)
    bounds = [scalar_learner.bound([low]).value for scalar_learner, low in zip(scalar_learners, lower, strict=True)]
    assert joint_learner.bound(lower).value == pytest.approx(sum(bounds))
