from dataclasses import replace

import pytest

from dgproofs import BadInput, learners
from dgproofs.api.play import play
from dgproofs.games import families
from dgproofs.games.learners import registry
from dgproofs.games.learners.adapter import convert_learner_bound
from dgproofs.learners.tuning import LEARNERS

INSTANCES = {"Q": families.instance_q(), "quadratic": families.quadratic(3, 1), "logistic": families.logistic(2, 1)}


def test_registry_names_equal_learner_table():
    assert tuple(LEARNERS) == registry.GRADIENT_LEARNER_NAMES


@pytest.mark.parametrize("learner", LEARNERS)
@pytest.mark.parametrize("instance", INSTANCES)
@pytest.mark.parametrize("adversary", ["greedy", "iid"])
def test_learner_satisfies_its_bound(learner, instance, adversary):
    result = play(INSTANCES[instance], learner, adversary, 150)
    (bound,) = (bound for bound in result.bounds if bound.side == "upper")
    assert result.ok and result.regret <= bound.value * (1 + 1e-9)


@pytest.mark.parametrize(
    ("instance", "learner", "options", "cause"),
    [
        (families.theorem2(), "ons", {}, "needs exp-concave"),
        (families.theorem4(), "ogd-strong", {}, "needs strongly convex"),
        (families.theorem4(), "ons", {}, "needs exp-concave"),
        (INSTANCES["quadratic"], "metagrad-coordinate", {"radius": 1}, "needs a box, not a ball"),
    ],
)
def test_play_names_violated_learner_assumption(instance, learner, options, cause):
    with pytest.raises(BadInput, match=cause):
        play(instance, learner, "iid", 10, **options)


@pytest.mark.parametrize("learner", ["ogd", "adagrad", "metagrad", "maler"])
def test_learner_reports_no_bound_on_non_convex_losses(learner):
    result = play(families.theorem2(), learner, "theorem2", 50)
    assert result.regret >= 25 and [bound.side for bound in result.bounds] == ["lower"]
    assert f"{learner} assumes convex losses" in result.notes[0]


@pytest.mark.parametrize("name", LEARNERS)
def test_proved_bound_is_evaluated_from_claim(name):
    learner = learners.tuned(name, learners.Problem(learners.box([0, 0], [1, 2]), 7, 1.3, strong_convexity=0.1))
    learner.run([[0.3, 1.1]] * 7, [1] * 7, learners.Loss("linear"))
    bound = learner.bound([0, 0])
    converted = convert_learner_bound(replace(bound, value=-1.0))
    if name in ("ogd", "ogd-strong"):
        assert (converted.status, converted.source, converted.value) == (
            "proved",
            bound.claim,
            pytest.approx(bound.value),
        )
    else:
        assert (converted.status, converted.value) == ("cited", -1.0)
