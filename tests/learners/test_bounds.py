"""Check each learner's regret bound on each domain that it supports."""

import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from dgproofs import learners
from dgproofs.learners import Loss, Problem, ball, box, simplex, slab, tuned
from dgproofs.learners.projection import project_euclidean
from dgproofs.learners.tuning import LEARNERS

CURVATURE_LEARNERS = {"ogd-strong", "optimistic-ftrl-strong", "ons"}
LEARNER_DOMAIN_PAIRS = [
    (name, shape)
    for name in LEARNERS
    for shape in ("ball", "box", "simplex")
    if shape == "box" or name != "metagrad-coordinate"
]
SEEDS = st.integers(0, 10**6)


def sample_domain(shape, rng):
    d, size = rng.integers(1, 6), 10.0 ** rng.integers(-3, 4)
    if shape == "ball":
        return ball(d, size, size * rng.normal(size=d))
    corner = size * rng.normal(size=d)
    return box(corner, corner + size * rng.uniform(0.1, 1, d)) if shape == "box" else simplex(d + 1)


def sample_unit_gradient(style, t, offset, rng):
    """Return an adversarial gradient of norm at most 1, for an iterate at `offset` from the centre."""
    noise = rng.choice([-1.0, 1.0], len(offset))
    g = {
        "signs": noise,
        "biased": noise + 0.5 * np.cos(np.arange(len(offset))),
        "against the play": offset if offset.any() else noise,
        "switching": np.cos(np.arange(len(offset))) * (-1) ** int(math.log2(t + 1)),
    }.get(style, noise)
    size = {"growing": min(1.0, 10.0 ** (t / 4 - 40)), "rare": rng.random() < 0.1}.get(style, 1.0)
    return size * g / np.linalg.norm(g)


@pytest.mark.parametrize(
    ("name", "shape"), [pair for pair in LEARNER_DOMAIN_PAIRS if pair[0] not in CURVATURE_LEARNERS]
)
@pytest.mark.parametrize("style", ["signs", "biased", "against the play", "switching", "growing", "rare"])
@settings(max_examples=3)
@given(seed=SEEDS)
def test_bound_holds_on_linear_losses(name, shape, style, seed):
    rng = np.random.default_rng(seed)
    domain, rounds, scale = sample_domain(shape, rng), 200, 10.0 ** rng.integers(-6, 7)
    learner, gradient_sum, centre = tuned(name, Problem(domain, rounds, scale)), 0.0, domain.centre
    for t in range(rounds):
        w = learner.play()
        g = scale * sample_unit_gradient(style, t, w - centre, rng)
        learner.update(g)
        gradient_sum = gradient_sum + g
        if t in (0, 1, 10, 100, rounds - 1):
            assert domain.contains(w)
            for u in (domain.minimize_linear(gradient_sum), centre):
                assert learner.linearised_regret(u) <= learner.bound(u).value + 1e-9 * scale * domain.radius


@pytest.mark.parametrize(("name", "shape"), LEARNER_DOMAIN_PAIRS)
@settings(max_examples=4)
@given(seed=SEEDS, adaptive=st.booleans())
def test_bound_holds_on_strongly_convex_losses(name, shape, seed, adaptive):
    rng = np.random.default_rng(seed)
    domain, rounds, mu = sample_domain(shape, rng), 200, 10.0 ** rng.integers(-2, 3)
    learner = tuned(name, Problem(domain, rounds, mu * domain.diameter, strong_convexity=mu))
    points, targets = np.empty((2, rounds, domain.dimension))
    for t in range(rounds):
        points[t] = learner.play()
        targets[t] = domain.minimize_linear(
            points[t] - domain.centre if adaptive else rng.normal(size=domain.dimension)
        )
        learner.update(mu * (points[t] - targets[t]))
    project_euclidean(domain.region, comparator := targets.mean(axis=0))
    regret = mu / 2 * (np.sum((points - targets) ** 2) - np.sum((comparator - targets) ** 2))
    assert regret <= learner.bound(comparator).value * (1 + 1e-9)


@pytest.mark.parametrize("m", [None, 1, 2, 4])
@settings(max_examples=10)
@given(seed=SEEDS, loss=st.sampled_from(["hinge", "logistic", "absolute", "squared"]))
def test_metagrad_bound_holds_on_slab(m, seed, loss):
    rng = np.random.default_rng(seed)
    x, u = rng.standard_t(2, size=(500, 6)) * 3.0 ** np.arange(6), rng.normal(size=6) / 3.0 ** np.arange(6)
    domain, y = slab(6, np.abs(x @ u).max()), np.sign(x @ u + rng.normal(size=500))
    learner = learners.MetaGradSketch(domain, m, 1.0) if m else learners.MetaGrad(domain, 1.0)
    learner.run(x, y, Loss(loss))
    assert learner.linearised_regret(u) <= learner.bound(u).value


def test_metagrad_bound_matches_theorem_7_and_is_below_sketch_bound():
    rng, u, domain = np.random.default_rng(0), np.array([0.3, -0.4]), ball(2)
    full, sketch = learners.MetaGrad(domain, 5), learners.MetaGradSketch(domain, 3, 5)
    v = n = b = 0.0
    for g in rng.normal(size=(256, 2)):
        w = full.play()
        v, n, b = v + (g @ (w - u)) ** 2, n + g @ g, max(b, np.linalg.norm(g) + abs(g @ w))
        full.update(g)
        sketch.update(g)
    k = u @ u / 50 + 2 * math.log(16) + 0.5 + 2 * math.log(1 + 25 * n / (4 * b * b))
    assert full.bound(u).value == pytest.approx(2.5 * math.sqrt(v * k) + 5 * b * k + 2 * b)
    assert full.bound(u).value < sketch.bound(u).value < 3 * full.bound(u).value


def test_bound_raises_on_violated_assumptions():
    for learner in (learners.OGD(ball(1), 1), learners.ONS(ball(1), 1, 1), learners.Maler(ball(1), 1, 9)):
        learner.update([1.5])
        with pytest.raises(learners.OutsideAssumptions, match=r"up to 1 but received one of norm 1\.5"):
            learner.bound([0])
    maler = learners.Maler(ball(1), 1, 2)
    maler.run(np.ones((3, 1)), [1, 1, 1], Loss("linear"))
    with pytest.raises(learners.OutsideAssumptions, match="tuned for 2 rounds"):
        maler.bound([0])
    with pytest.raises(learners.OutsideAssumptions, match="outside the ball"):
        maler.bound([1.01])


@pytest.mark.parametrize("name", sorted(set(LEARNERS) - CURVATURE_LEARNERS))
def test_learner_ignores_gradient_orthogonal_to_domain(name):
    cases = [(box([0, 2], [1, 2]), [0, 0.3]), (simplex(7), [0.1] * 7)]
    for domain, gradient in cases[: 1 if name == "metagrad-coordinate" else 2]:
        learner = tuned(name, Problem(domain, 20, 1))
        learner.run([gradient] * 20, [1] * 20, Loss("linear"))
        assert learner.play() == pytest.approx(domain.centre)
        assert 0 <= learner.bound(domain.centre).value < math.inf
