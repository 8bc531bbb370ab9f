import math
from dataclasses import replace

import numpy as np
import pytest
from scipy.sparse import csr_array

from dgproofs import learners
from dgproofs.games.learners.adapter import UnsupportedProblem
from dgproofs.games.streams import Dataset, absolute, best_fixed, hinge, noisy, run_stream, signs
from dgproofs.learners import Loss
from dgproofs.learners.tuning import LEARNERS

LOSSES = ["hinge", "logistic", "absolute", "squared"]
RNG = np.random.default_rng(0)
X = RNG.normal(size=(300, 3)) * [1, 5, 0.2]
DATA = Dataset("synthetic", csr_array(X), np.sign(X @ [1, 0.2, 2] + RNG.normal(size=300))).with_intercept()


def compute_mean_regret(generate_stream, learner, seed_count=8):
    return np.mean([run_stream(generate_stream(seed), learner).regret for seed in range(seed_count)])


@pytest.mark.parametrize("ridge", [0, 0.05])
@pytest.mark.parametrize("loss", LOSSES)
def test_best_fixed_is_local_minimum(loss, ridge):
    stream = DATA.stream(Loss(loss, ridge))
    minimum = stream.evaluate_losses(stream.comparator).sum()
    for step in np.random.default_rng(1).normal(size=(200, 4)) * 1e-2:
        assert minimum <= stream.evaluate_losses(stream.comparator + step).sum() + 1e-6


@pytest.mark.parametrize("loss", LOSSES)
def test_best_fixed_is_continuous_at_zero_ridge(loss):
    raw = Dataset("raw", csr_array(X * [300, 100, 5] + [900, 0, 0]), DATA.targets).with_intercept()
    unregularized, regularized = raw.stream(Loss(loss)), raw.stream(Loss(loss, 1e-7))
    assert unregularized.evaluate_losses(regularized.comparator).sum() == pytest.approx(
        unregularized.evaluate_losses(unregularized.comparator).sum(), rel=1e-4
    )


def test_best_fixed_solves_ill_conditioned_least_squares():
    x = np.column_stack([np.ones(300), X * [1e6, 1e-4, 1], X[:, 0] * 1e6 + 2e7])
    comparator = best_fixed(x, DATA.targets, Loss("squared"))
    stream = DATA.stream(Loss("squared"))
    assert np.sum((x @ comparator - DATA.targets) ** 2) == pytest.approx(
        stream.evaluate_losses(stream.comparator).sum()
    )


@pytest.mark.parametrize("learner", LEARNERS)
def test_run_stream_satisfies_bound_on_applicable_streams(learner):
    streams = [DATA.stream(Loss(loss, ridge)).shuffle_rows(3) for loss in LOSSES for ridge in (0, 0.05)]
    streams += [signs(3000), absolute(3000), hinge(3000), signs(3000, dimension=4, domain="simplex")]
    streams += [noisy(3000, drift=0.02, domain=domain) for domain in ("ball", "box", "simplex")]
    runs = []
    for stream in streams:
        try:
            runs.append(run_stream(stream, learner))
        except UnsupportedProblem:
            assert learner in ("ogd-strong", "optimistic-ftrl-strong", "ons", "metagrad-coordinate")
    assert len(runs) >= 7
    assert all(run.ok and run.regret <= run.bound.value for run in runs)


def test_run_stream_fails_on_violated_bound(monkeypatch):
    original_bound = learners.MetaGrad.bound
    monkeypatch.setattr(learners.MetaGrad, "bound", lambda *arguments: replace(original_bound(*arguments), value=1.0))
    assert not run_stream(absolute(1000), "metagrad").ok


def test_noisy_has_requested_variance_and_drift():
    means = noisy(500, variance=0, drift=0.03, dimension=3).features
    assert np.linalg.norm(np.diff(means, axis=0), axis=1) == pytest.approx(0.03)
    noise = noisy(500, variance=0.3, drift=0.03, dimension=3).features - means
    assert np.sum(noise**2, axis=1) == pytest.approx(0.3)
    assert np.abs(noise.mean(axis=0)).max() < 0.05


@pytest.mark.parametrize(("variance", "drift"), [(0, 0), (0.01, 0), (1, 0), (0, 0.1), (0.1, 0.5)])
def test_optimistic_ftrl_satisfies_expected_bound(variance, drift):
    streams = [noisy(4000, seed, variance=variance, drift=drift) for seed in range(10)]
    problem, constants = (
        streams[0].build_problem("ball"),
        {"smoothness": 1, "noise": math.sqrt(variance), "drift": drift},
    )
    for create_learner, extra_constants in [
        (
            lambda: learners.OptimisticFTRL(problem.domain, 4 + 2 * problem.gradient_bound),
            {"gradient_bound": problem.gradient_bound},
        ),
        (lambda: learners.StronglyConvexOptimisticFTRL(problem.domain, 1), {}),
    ]:
        regrets = []
        for stream in streams:
            learner = create_learner()
            learner_losses = learner.run(stream.features, stream.targets, stream.loss)
            regrets.append(np.sum(learner_losses - stream.evaluate_losses(stream.comparator)))
        assert np.mean(regrets) <= learner.expected_bound(**constants, **extra_constants)


def test_optimistic_ftrl_regret_decreases_with_variance():
    regrets = [
        compute_mean_regret(lambda s, v=v: noisy(10_000, s, variance=v), "optimistic-ftrl") for v in (1, 0.01, 0)
    ]
    assert regrets[0] > 5 * regrets[1] > 25 * regrets[2] > 0


@pytest.mark.parametrize("make", [absolute, hinge])
def test_metagrad_regret_is_logarithmic_on_stochastic_streams(make):
    def compute_growth_factor(learner):
        short_horizon_regret, long_horizon_regret = (
            compute_mean_regret(lambda seed, t=t: make(t, seed), learner, 3) for t in (300, 30_000)
        )
        return long_horizon_regret / short_horizon_regret

    assert compute_growth_factor("metagrad") < 3 < 7 < compute_growth_factor("ogd")


def test_signs_forces_square_root_regret():
    assert compute_mean_regret(lambda seed: signs(2500, seed), "metagrad", 60) > 2 * math.sqrt(2500) / (
        2 * math.sqrt(3)
    )
