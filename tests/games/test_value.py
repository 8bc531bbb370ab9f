from fractions import Fraction

import numpy as np
import pytest

from dgproofs import constants, generate, play
from dgproofs.games import families
from dgproofs.games.instances import Quadratic, QuadraticInstance
from dgproofs.games.oracles.factory import build_game

INSTANCES = [families.instance_q(), families.quadratic(3, 1), families.logistic(2, 1, rows=10)]


def test_bracket_contains_the_known_value():
    first, later = (constants(families.instance_q(), rounds=rounds) for rounds in (1, 1000))
    assert first.value.lower == first.value.upper == Fraction(1, 2)
    assert later.value.lower == later.value_bounds["sharper"].enclosure.lower
    assert later.value.lower < later.value_bounds["known"].enclosure.lower < later.value.upper


def test_rescaling_a_coordinate_keeps_the_bracket():
    def build_instance(scale):
        hessians = [((a, 0), (0, b * scale**2)) for a, b in ((1, 2), (2, 1))]
        return QuadraticInstance(tuple(Quadratic(h, (s, s * scale)) for h, s in zip(hessians, (1, -1), strict=True)))

    plain, scaled = (constants(build_instance(scale), rounds=10**6).value for scale in (1, 1000))
    assert [*map(float, (scaled.lower, scaled.upper))] == pytest.approx(
        [*map(float, (plain.lower, plain.upper))], rel=0.01
    )


@pytest.mark.parametrize("instance", INSTANCES)
@pytest.mark.parametrize("learner", ["ftl", "group-dro"])
@pytest.mark.parametrize("adversary", ["sharp", "greedy", "strongest"])
def test_adversary_forces_its_proved_bound(instance, learner, adversary):
    result = play(instance, learner, adversary, 100)
    (bound,) = (bound for bound in result.bounds if bound.side == "lower")
    assert result.ok and bound.status == "proved" and bound.value > 0


def test_sharp_bound_holds_against_the_optimal_player():
    result = play(families.instance_q(), "minimax", rounds=3000)
    assert result.adversary == "sharp" and result.ok


def test_many_environments_give_the_constants_of_the_extreme_two():
    environments = [Quadratic(((1,),), (Fraction(k, 30),)) for k in range(-30, 31)]
    assert constants(QuadraticInstance(tuple(environments))).g.upper == 1


def test_numpy_export_gives_the_risks():
    x = np.array([0.5, -1.0, 2.0])
    arrays = INSTANCES[1].to_numpy()
    risks = arrays["hessians"] @ x @ x / 2 + arrays["linear"] @ x + arrays["constants"]
    assert risks == pytest.approx(build_game(INSTANCES[1]).values(x))
    arrays = INSTANCES[2].to_numpy()
    risk = np.logaddexp(0, -arrays["labels"][0] * (arrays["rows"][0] @ x[:2])).mean() + arrays["ridge"] * 1.25 / 2
    assert risk == pytest.approx(build_game(INSTANCES[2]).values(x[:2])[0])
    assert families.theorem2().to_numpy()["polynomials"].sum() == 3
    assert families.theorem4().to_numpy()["hessians"].shape == (3, 1, 1)
    graph = generate("planted", 12).instances[0].instance
    assert graph.to_numpy()["adjacency"].sum() == 2 * len(graph.edges)
