from copy import deepcopy
from dataclasses import replace
from fractions import Fraction

import numpy as np
import pytest

from dgproofs import constants
from dgproofs.games import families
from dgproofs.games.objective import evaluate_objective
from dgproofs.games.oracles.logistic import LogisticGame
from dgproofs.kernel.errors import Rejected
from dgproofs.kernel.games.checker import check_constants_certificate

INSTANCE = families.logistic(2, 1, rows=12)


@pytest.fixture(scope="module")
def result():
    return constants(INSTANCE)


def test_enclosures_agree_with_a_grid_search(result):
    game = LogisticGame(INSTANCE, 0.0)
    points = np.mgrid[-2:2:61j, -2:2:61j].reshape(2, -1).T
    g = min(np.linalg.norm(game.gradients(x), axis=1).max() for x in points)
    assert 0 < result.g.lower <= result.g.upper <= g <= result.g.upper + 0.02
    assert result.sigma_min.lower == result.sigma_min.upper == INSTANCE.ridge
    assert float(result.sigma_max.upper) == pytest.approx(np.linalg.eigvalsh(game.evaluate_hessians(np.zeros(2))).max())
    value = result.group_dro.value
    assert value.upper - 1e-7 <= value.lower <= min(game.values(x).max() for x in points)
    assert result.critical_alpha.lower <= result.critical_alpha.upper
    assert float(evaluate_objective(INSTANCE, [Fraction(0)] * 2).lower) == pytest.approx(np.log(2))


@pytest.mark.parametrize("key", ["sigma_max", "g", "theorem1_constant", "critical_alpha", "one_round", "one_shot"])
@pytest.mark.parametrize("side", ["lower", "upper"])
def test_tightened_endpoint_is_rejected(result, key, side):
    document = deepcopy(result.document)
    entry = document[key][-1] if key == "one_shot" else document[key]
    entry[side] = str(Fraction(entry[side]) * Fraction(1001 if side == "lower" else 999, 1000))
    other_side = "upper" if side == "lower" else "lower"
    entry[other_side] = str(Fraction(entry[other_side]) * (2 if side == "lower" else Fraction(1, 2)))
    with pytest.raises(Rejected):
        check_constants_certificate(document)


def test_small_ball_constrains_the_one_shot_game(result):
    constrained = constants(replace(INSTANCE, radius=Fraction(1, 1000)))
    assert not constrained.theorem1_applies and constrained.group_dro.value.lower > result.group_dro.value.upper


@pytest.mark.parametrize(
    ("alpha", "radius", "expected"), [("1/2", 3, (2, 110, "1/54")), (300, 2, ("1/300", "14401/300", "1/599"))]
)
def test_theorem2_constants(alpha, radius, expected):
    result = constants(replace(families.theorem2(alpha=alpha), radius=radius))
    assert (result.sigma_min.lower, result.sigma_max.upper, result.critical_alpha.lower) == tuple(
        map(Fraction, expected)
    )
    assert result.g.upper == result.value.upper == 0
