from fractions import Fraction

import pytest

from dgproofs.kernel.errors import Rejected
from dgproofs.kernel.graphs.motzkin_straus import check_game

PENTAGON = {"alpha": "1/2", "identity": ["10/3", 8], "adjacency": ["2/3", 0], "sigma": [4, 16]}


def test_check_game_accepts_pentagon():
    game = check_game(PENTAGON, 2)
    assert (game.alpha, game.sigma) == (Fraction(1, 2), (4, 16))
    assert game.to_json()["identity"] == ["10/3", "8"]


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"alpha": 0, "identity": [1, 1], "adjacency": [1, 0]}, "expected alpha > 0"),
        ({"alpha": "1/3"}, "do not extrapolate"),
        ({"identity": ["10/3", 9]}, "do not extrapolate"),
        ({"adjacency": ["2/3", 1]}, "do not extrapolate"),
        ({"sigma": ["401/100", 16]}, "strong convexity"),
        ({"sigma": [4, 17]}, "strong convexity"),
        ({"sigma": [0, 16]}, "strong convexity"),
        ({"adjacency": [0, -2]}, "strong convexity"),
        ({"sigma": ["1/" + "9" * 2000, 16]}, "4,096 bits"),
    ],
)
def test_check_game_rejects_invalid_game(changes, cause):
    with pytest.raises(Rejected, match=cause):
        check_game(PENTAGON | changes, 2)
