import gzip
import pickle
from pathlib import Path

import numpy as np
import pytest
from scipy.sparse import csc_array

from dgproofs import learners
from dgproofs.learners import BadValue, Loss, OutsideAssumptions, Problem, ball, box, simplex, slab, tuned
from dgproofs.learners.losses import LOSS_NAMES
from dgproofs.learners.tuning import LEARNER_OPTIONS, LEARNERS

X = np.random.default_rng(0).normal(size=(60, 3)).round()
Y = np.where(X @ [1, -2, 0.5] > 0, 1.0, -1.0)
PROBLEM = Problem(box([-1, -1, -1], [1, 2, 3]), 60, 10.0, strong_convexity=0.1)
LOSS = Loss("logistic", ridge=0.1)


@pytest.mark.parametrize("name", LEARNERS)
def test_learn_update_and_run_agree(name):
    batch_losses = tuned(name, PROBLEM).run(X, Y, LOSS)
    assert np.array_equal(tuned(name, PROBLEM).run(csc_array(X), Y, LOSS), batch_losses)
    example_learner, gradient_learner = tuned(name, PROBLEM), tuned(name, PROBLEM)
    for x, y, loss in zip(X, Y, batch_losses, strict=True):
        w = gradient_learner.play()
        gradient_learner.update(-y * x / (1 + np.exp(y * w @ x)) + 0.1 * w)
        assert np.log1p(np.exp(-y * w @ x)) + 0.05 * w @ w == pytest.approx(loss)
        assert example_learner.learn(x.tolist(), int(y), LOSS) == pytest.approx(loss)


@pytest.mark.parametrize("name", LEARNERS)
def test_learner_resumes_after_pickling(name):
    learner = tuned(name, PROBLEM)
    learner.run(X[:29], Y[:29], LOSS)
    learner.learn(X[29], Y[29], LOSS)
    copy = pickle.loads(pickle.dumps(learner))
    assert copy.run(X[30:], Y[30:], LOSS) == pytest.approx(tuned(name, PROBLEM).run(X, Y, LOSS)[30:])


@pytest.mark.parametrize("name", LEARNERS)
def test_learner_resumes_from_pickle_of_first_release(name):
    """The file has each `tuned(name, PROBLEM)` of commit 7437426 after the first 30 rounds."""
    stored = pickle.loads(gzip.decompress((Path(__file__).parent / "data" / "learners-7437426.pickle.gz").read_bytes()))
    assert stored[name].run(X[30:], Y[30:], LOSS) == pytest.approx(tuned(name, PROBLEM).run(X, Y, LOSS)[30:])


def test_slab_bounds_predictions_and_requires_parallel_gradients():
    learner, batch_learner = learners.MetaGrad(slab(3, 0.5), 3), learners.MetaGrad(slab(3, 0.5), 3)
    for x, y, loss in zip(X, Y, batch_learner.run(X, Y, Loss("squared")), strict=True):
        z = learner.play(x) @ x
        learner.update(2 * (z - y) * x)
        assert abs(z) <= 0.5 + 1e-12
        assert (z - y) ** 2 == pytest.approx(loss)
    with pytest.raises(BadValue, match="call play"):
        learner.update([1, 0, 0])
    learner.play([1, 0, 0])
    with pytest.raises(OutsideAssumptions, match="multiple of"):
        learner.update([0, 1, 0])


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda learner: learner.update([1, 2]), "vector of 3"),
        (lambda learner: learner.update([1, np.nan, 0]), "finite"),
        (lambda learner: learner.learn([1, np.inf, 0], 1, Loss("hinge")), "finite"),
        (lambda learner: learner.learn([1, 1, 0], np.nan, Loss("absolute")), "finite"),
        (lambda learner: learner.learn([1, 1, 0], 0, Loss("hinge")), "labels −1 and 1, not 0"),
        (lambda learner: learner.run(X, Y[:-1], LOSS), "59 × 3 matrix"),
        (lambda learner: learner.run(X, X, LOSS), "targets must be a vector"),
        (lambda learner: learner.run(X, 2 * Y, LOSS), "row 1: "),
        (lambda learner: learner.bound([0, 0, 0]), "at least one round"),
    ],
)
def test_invalid_input_raises_and_preserves_learner_state(call, cause):
    learner = tuned("metagrad", PROBLEM)
    with pytest.raises(BadValue, match=cause):
        call(learner)
    assert np.array_equal(learner.run(X, Y, LOSS), tuned("metagrad", PROBLEM).run(X, Y, LOSS))


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda: ball(0), "an integer"),
        (lambda: ball(2, -1), "positive"),
        (lambda: box([0, 1], [1, 0]), "lower <= upper"),
        (lambda: box([0], [np.inf]), "finite"),
        (lambda: simplex(1), "at least 2"),
        (lambda: Loss("huber"), "unknown loss"),
        (lambda: learners.MetaGrad(slab(2, 1)), "give sigma"),
        (lambda: learners.MetaGrad(slab(2, 1), 1).play(), "features"),
        (lambda: learners.MetaGrad(slab(2, 1), 1).learn([1, 1], 1, LOSS), "ridge"),
        (lambda: learners.MetaGrad(ball(5000)), "use metagrad-sketch"),
        (lambda: learners.MetaGradCoordinate(ball(2)), "needs a box"),
        (lambda: learners.OGD(slab(2, 1), 1), "bounded domain"),
        (lambda: tuned("ons", Problem(ball(2), 9, 1)), "exp-concave"),
        (lambda: tuned("ogd-strong", Problem(ball(2), 9, 1)), "strongly convex"),
        (lambda: tuned("sgd", PROBLEM), "no learner"),
        (lambda: tuned("ogd", PROBLEM, sigma=1), "no option"),
        (lambda: tuned("metagrad-sketch", PROBLEM, m=True), "must be a number"),
    ],
)
def test_invalid_argument_error_names_cause(make, cause):
    with pytest.raises((BadValue, OutsideAssumptions), match=cause):
        make()


@pytest.mark.parametrize("name", LOSS_NAMES)
def test_loss_derivative_matches_finite_difference(name):
    z, y = np.array([-800, -2, -0.3, 0.4, 3, 800] * 2), np.repeat([1.0, -1.0], 6)
    right_values, left_values = (Loss(name).evaluate_with_derivatives(z + h, y)[0] for h in (1e-4, -1e-4))
    assert Loss(name).evaluate_with_derivatives(z, y)[1] == pytest.approx((right_values - left_values) / 2e-4, abs=1e-5)


def test_learner_names_and_options_are_stable():
    assert {name: " ".join(LEARNER_OPTIONS[name]) for name in LEARNERS} == {
        **dict.fromkeys(["ogd", "ogd-strong", "ons", "optimistic-ftrl-strong", "maler"], ""),
        **dict.fromkeys(["ogd-norm", "ogd-max", "adagrad"], "sigma scale epsilon"),
        "optimistic-ftrl": "nu",
        "metagrad": "sigma scale closed_interval",
        "metagrad-coordinate": "sigma scale closed_interval whole_width",
        "metagrad-sketch": "sigma scale m closed_interval",
    }
    for name, options in LEARNER_OPTIONS.items():
        values = {key: True if key in ("closed_interval", "whole_width") else 2 for key in options}
        assert tuned(name, PROBLEM, **values).name == name
