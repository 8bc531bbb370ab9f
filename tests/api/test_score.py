import json
from fractions import Fraction

import networkx as nx
import numpy as np
import pytest

from dgproofs import BadInput, Rejected, generate, reduce
from dgproofs.api.score import score
from dgproofs.games.instances import Quadratic, QuadraticInstance

PATH_GRAPH = nx.path_graph(["a", "b", "c"])
GAME = QuadraticInstance((Quadratic([[2]], [-2], 1), Quadratic([[2]], [2], 1)), radius=2)  # (β − 1)² and (β + 1)²


def test_score_evaluates_graph_point_without_rounding():
    result = score(reduce(PATH_GRAPH), ["1/3"] * 3)
    assert result.objective == Fraction(7, 9)
    assert result.baselines == {"uniform": Fraction(7, 9), "greedy": Fraction(1, 2)}
    assert (result.optimum.lower, result.gap, result.adjustment) == (Fraction(1, 2), Fraction(5, 18), 0)


def test_score_normalizes_nearly_feasible_point():
    result = score(reduce(PATH_GRAPH), [0.4999, -1e-9, 0.4999])
    assert (result.gap, result.adjustment) == (0, Fraction(1, 10_000))
    with pytest.raises(BadInput, match=r"the sum 0\.8"):
        score(reduce(PATH_GRAPH), [0.4, 0, 0.4])


@pytest.mark.parametrize(
    "text",
    [
        ",0\n0,0.25\n1,0\n2,0.75\n",
        "Results\nvertex;mass\r\nc;0.75\r\n\r\na;0.25\r\n",
        '{"c": 0.75, "a": 0.25}',
        '{"fun": 1, "x": [0.25, 0, 0.75]}',
        "[0.25 0.\n 0.75]",
        "x1,x2,x3\n0.25,0,0.75\n",
        "x3 = 0.75\nx1 = 0.25\n",
    ],
)
def test_score_reads_point_file(tmp_path, text):
    (tmp_path / "point").write_text(text)
    assert score(reduce(PATH_GRAPH), tmp_path / "point").objective == Fraction(5, 8)


def test_score_reads_npy_and_rejects_pickle(tmp_path):
    np.save(tmp_path / "point.npy", [[0.25], [0], [0.75]])
    assert score(reduce(PATH_GRAPH), tmp_path / "point.npy").objective == Fraction(5, 8)
    np.save(tmp_path / "point.npy", np.array([Fraction(1), 0, 0]))
    with pytest.raises(BadInput, match="not a NumPy array"):
        score(reduce(PATH_GRAPH), tmp_path / "point.npy")


def test_score_does_not_trust_upper_bound_of_instance(tmp_path):
    path = tmp_path / "planted.json"
    (entry,) = generate("planted", 30, output=path).instances
    table = json.loads(path.read_text())
    path.write_text(json.dumps(table | {"lower": 1, "upper": 1, "stable_set": [0]}))
    assert score(path, [1] + [0] * 29).optimum.lower == Fraction(1, entry.upper)
    with pytest.raises(Rejected, match="not a valid"):
        score(path, [1] + [0] * 29, certificate=path)


def test_score_evaluates_quadratic_game():
    result = score(GAME, ["1/2"])
    assert result.objective == Fraction(9, 4)
    assert 1 - 1e-9 < result.optimum.lower <= 1 <= result.optimum.upper < 1 + 1e-9
    assert result.baselines == {"zero": 1, "uniform": 4, "erm": 1}
    assert score(GAME, ["1/2"], alpha=1).objective == Fraction(17, 4)
    assert 9 - 1e-12 < score(GAME, [2.0001]).objective <= 9


@pytest.mark.parametrize(("point", "cause"), [([3], "outside the ball"), ([0, 0], "2 entries"), ([np.nan], "nan")])
def test_score_rejects_invalid_point(point, cause):
    with pytest.raises(BadInput, match=cause):
        score(GAME, point)


@pytest.mark.parametrize("text", ["vertex,mass\na,NaN\nc,1\n", "a,\nc,1\n", "x1 NA\nx3 1\n", "x1 0,0001\nx3 1\n"])
def test_score_does_not_skip_row_with_invalid_value(tmp_path, text):
    (tmp_path / "point").write_text(text)
    with pytest.raises(BadInput, match="number such as"):
        score(reduce(PATH_GRAPH), tmp_path / "point")


def test_score_orders_row_by_its_titles(tmp_path):
    (tmp_path / "point").write_text("b,a,c\n0,0.25,0.75\n")
    assert score(reduce(PATH_GRAPH), tmp_path / "point").objective == Fraction(5, 8)


def test_score_evaluates_logistic_and_theorem2_games():
    result = score(generate("logistic", 2, seed=1), [0, 0])
    assert float(result.objective) == pytest.approx(np.log(2), abs=1e-15)
    assert result.optimum.upper <= result.objective == result.baselines["zero"]
    result = score(generate("theorem2", alpha="1/2"), [1])
    assert (result.objective, result.optimum.lower) == (2, 0)
