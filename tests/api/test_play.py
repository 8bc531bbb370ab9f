import math
import tracemalloc
from contextlib import suppress
from dataclasses import replace
from fractions import Fraction
from itertools import product

import networkx as nx
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from dgproofs import BadInput, Rejected, constants, play
from dgproofs.games import certified_bounds, families
from dgproofs.games.adversaries.generic import ADVERSARIES
from dgproofs.games.instance_files import read_instance
from dgproofs.games.instances import GraphInstance, Quadratic, QuadraticInstance
from dgproofs.games.learners.registry import LEARNER_NAMES
from dgproofs.games.protocol import Bound

Q = families.instance_q()
PETERSEN = GraphInstance(
    vertices=range(10), edges=nx.petersen_graph().edges, alpha=1, lower=4, upper=4, stable_set=(0, 2, 8, 9)
)


class ConstantLearner:
    def __init__(self, *point):
        self.point = point

    def play(self):
        return self.point

    def update(self, loss):
        pass


class NoisyLeader:
    """Follows the leader with vanishing noise, so its regret is near the minimum."""

    def __init__(self, match):
        self.match, self.total = match, np.full(match.game.environment_count, 1e-3)

    def play(self):
        game = self.match.game
        noise = self.match.rng.normal(size=game.dimension) / (1 + self.total.sum())
        return game.domain.project_point(game.minimiser(self.total) + noise)

    def update(self, loss):
        self.total += loss.weights


seeds = st.integers(0, 10**6)
alphas = st.sampled_from(["1/100", "1/2", "1", "7"])
players = st.sampled_from(["ftl", "ftpl", "group-dro", NoisyLeader])
quadratics = st.builds(
    families.quadratic, st.integers(1, 4), seeds, environments=st.integers(2, 4), kappa=st.sampled_from([1, 1.5, 9])
)


def has_satisfied_lower_bound(result):
    """Return whether `result` has a proved lower bound, and satisfies all its bounds."""
    return result.ok and any(b.side == "lower" and b.status == "proved" and b.value > 0 for b in result.bounds)


@given(quadratics, players, st.sampled_from([1, 2, 5, 60, 1200]), seeds)
def test_theorem1_forces_its_bounds_on_quadratics(instance, learner, rounds, seed):
    assert has_satisfied_lower_bound(play(instance, learner, "theorem1", rounds, seed=seed))


@settings(max_examples=10)
@given(seeds, players, st.integers(1, 80))
def test_theorem1_forces_its_bounds_on_logistic_losses(seed, learner, rounds):
    assert has_satisfied_lower_bound(play(families.logistic(2, seed), learner, "theorem1", rounds, seed=seed))


@pytest.mark.parametrize("rounds", [1, 50, 3000])
def test_minimax_regret_lies_in_certified_bracket(rounds):
    instance = families.quadratic(3, 4, kappa=1)
    value = constants(instance, rounds=rounds).value
    assert value.lower * (1 - 1e-9) <= play(instance, "minimax", "theorem1", rounds).regret <= value.upper * (1 + 1e-9)


@given(alphas, players | st.floats(-1, 1).map(ConstantLearner), st.integers(1, 150), seeds)
def test_theorem2_forces_half_the_rounds(alpha, learner, rounds, seed):
    result = play(families.theorem2(alpha=alpha), learner, "theorem2", rounds, seed=seed)
    assert has_satisfied_lower_bound(result)
    assert result.regret >= rounds / 2 - 1e-9


@given(alphas, players | st.floats(-1, 1).map(ConstantLearner), st.integers(1, 300), seeds)
def test_theorem4_forces_square_root_regret(alpha, learner, rounds, seed):
    result = play(families.theorem4(alpha=alpha), learner, "theorem4", rounds, seed=seed)
    assert has_satisfied_lower_bound(result)
    assert result.regret >= math.sqrt(rounds / 3) - 1e-9


@pytest.mark.parametrize("learner", LEARNER_NAMES)
def test_lower_bounds_hold_for_registered_learner(learner):
    assert has_satisfied_lower_bound(play(Q, learner, "theorem1", 1000))
    for instance in (families.theorem2(), families.theorem4()):
        try:
            result = play(instance, learner, instance.kind, 200)
        except BadInput:
            assert learner not in ("ftl", "ftpl", "group-dro")
        else:
            assert has_satisfied_lower_bound(result)


@pytest.mark.parametrize(
    ("instance", "learner"), [(Q, "ftl"), (Q, "minimax"), (families.quadratic(2, 1), "ftl"), (Q, "group-dro")]
)
def test_urn_forces_per_instance_bound_in_expectation(instance, learner):
    runs = [play(instance, learner, "urn", 200, seed=seed) for seed in range(40)]
    bound = runs[0].bounds[0]
    assert (bound.status, runs[0].check_bound(bound)) == ("unproved", None)
    assert bound.value == pytest.approx(float(constants(instance, rounds=200).value_bounds["sharper"].enclosure.lower))
    assert np.mean([run.regret for run in runs]) >= bound.value


@given(quadratics, st.sampled_from(["theorem1", "urn", "greedy", "iid", "drift"]), st.integers(1, 200), seeds)
def test_erm_stays_below_both_its_upper_bounds(instance, adversary, rounds, seed):
    result = play(instance, "ftl", adversary, rounds, seed=seed)
    upper = [bound.value for bound in result.bounds if bound.side == "upper"]
    assert len(upper) == 2
    assert result.regret <= min(upper) + 1e-9


@pytest.mark.parametrize(
    ("learner", "expected"),
    [("ftl", ["1/2", "3/2", "5/3", "17/9"]), ("minimax", ["1/2", "5/8", "115/162", "101649/131072"])],
)
def test_worst_case_regrets_on_q_equal_known_fractions(learner, expected, tmp_path):
    def compute_regret(rows):
        (tmp_path / "weights.csv").write_text("\n".join(rows))
        return play(Q, learner, tmp_path / "weights.csv").regret

    actual = [max(map(compute_regret, product(["1,0", "0,1"], repeat=rounds))) for rounds in (1, 2, 3, 4)]
    assert actual == pytest.approx([float(Fraction(value)) for value in expected])


def test_ftpl_bound_holds_only_against_oblivious_adversary():
    runs = [play(families.theorem2(), "ftpl", "iid", 100, seed=seed) for seed in range(5)]
    assert np.mean([run.regret for run in runs]) <= runs[0].bounds[0].value
    adaptive_run = play(families.theorem2(), "ftpl", "theorem2", 100)
    assert [bound.side for bound in adaptive_run.bounds] == ["lower"]
    assert "sees each play" in adaptive_run.notes[0]


def test_group_dro_plays_the_certified_one_shot_solution():
    instance = families.quadratic(3, 8, environments=5)
    certified = [float(entry.lower) for entry in constants(instance).group_dro.parameters]
    assert play(instance, "group-dro", "iid", 1).transcript.last_play == pytest.approx(certified, abs=1e-6)


def test_regret_on_a_graph_is_against_one_over_the_stable_set_number():
    result = play(PETERSEN, ConstantLearner(1, *[0] * 9), "theorem3", 8)
    assert (result.loss, result.regret, result.is_regret_exact) == (pytest.approx(8), pytest.approx(6), True)
    assert "local" in play(PETERSEN, "ftpl", "theorem3", 8).notes[0]


def test_regret_is_bracketed_with_stable_set_number():
    result = play(replace(PETERSEN, upper=5), ConstantLearner(1, *[0] * 9), "theorem3", 20)
    assert (result.regret, result.regret_upper, result.is_regret_exact) == (pytest.approx(15), pytest.approx(16), False)


def test_regret_is_accurate_with_large_offset():
    offset = 10**9
    shifted = QuadraticInstance([Quadratic([[1]], [-m], Fraction(m * m, 2)) for m in (offset - 1, offset + 1)])
    assert play(shifted, "ftl", "iid").regret == pytest.approx(play(Q, "ftl", "iid").regret, rel=1e-5)
    assert all(play(shifted, learner, "greedy").ok for learner in ("ftl", "minimax"))


@given(st.fractions(-9, 9, max_denominator=99), st.sampled_from(["ftl", "minimax"]))
def test_rounding_breaks_no_bound_when_the_environments_share_a_minimiser(m, learner):
    shared = QuadraticInstance([Quadratic([[3]], [-3 * m], 3 * m * m / 2)] * 3)
    assert play(shared, learner, "theorem1", 20).ok


@pytest.mark.parametrize("adversary", ADVERSARIES)
def test_saved_weights_and_instance_reproduce_regret(adversary, tmp_path):
    special = {"theorem2": families.theorem2(), "theorem3": PETERSEN, "theorem4": families.theorem4(alpha="1/3")}
    instance, alpha = (special[adversary], None) if adversary in special else (families.quadratic(2), "1/30")
    files = {"save": tmp_path / "weights.csv", "output": tmp_path / "game.json"}
    first = play(instance, "ftl", adversary, 50, seed=3, alpha=alpha, **files)
    replayed = play(read_instance(files["output"]), "ftl", files["save"])
    assert (replayed.rounds, replayed.regret) == (50, pytest.approx(first.regret, rel=1e-12))


def test_seed_determines_run():
    regrets = [play(Q, "ftpl", "iid", 30, seed=seed).regret for seed in (1, 1, 2)]
    assert regrets[0] == regrets[1] != regrets[2]


def test_violated_bound_fails_run():
    class ZeroBoundLearner(ConstantLearner):
        def bounds(self, comparator):
            return [Bound("none at all", 0.0, "cited", "nobody")]

    assert not play(Q, ZeroBoundLearner(5), "iid", 10).ok


def test_memory_does_not_grow_with_the_rounds(monkeypatch):
    monkeypatch.setattr("dgproofs.games.protocol.BLOCK_ROUNDS", 16)

    def measure_peak_memory(rounds):
        tracemalloc.start()
        play(Q, "ftl", "iid", rounds)
        size = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return size

    play(Q, "ftl", "iid", 20_000)  # fills the interpreter's free lists, which would count as growth
    assert measure_peak_memory(20_000) < measure_peak_memory(2000) + 40_000


@pytest.mark.parametrize(
    ("instance", "arguments", "cause"),
    [
        (families.quadratic(2), {"alpha": 5}, "critical α.*--radius"),
        (Q, {"adversary": "theorem2"}, "plays on theorem2 instances"),
        (families.theorem4(), {"adversary": "theorem4", "alpha": 0}, "needs weights down to"),
        (PETERSEN, {"adversary": "theorem1"}, "Theorem 1 does not apply"),
        (Q, {"adversary": "urn", "radius": "1/2"}, "Theorem 1 does not apply"),
        (families.quadratic(2), {"learner": "minimax"}, "all equal σI"),
        (Q, {"learner": "sgd"}, "no learner 'sgd'"),
        (Q, {"adversary": "random"}, "neither a file nor one of"),
        (Q, {"learner": ConstantLearner(2), "radius": 1}, "round 1 the learner played a point outside B"),
        (Q, {"learner": ConstantLearner(math.nan)}, "outside B"),
        (Q, {"learner": ConstantLearner(1, 2)}, "must play 1 numbers"),
        (Q, {"rounds": 0}, "rounds must be"),
        (Q, {"ridge": 1}, "for a CSV"),
        (QuadraticInstance([Quadratic([[1, 3], [3, 9]], [0, 1])]), {}, "--ridge"),
    ],
)
def test_play_rejects_invalid_run_and_writes_no_file(instance, arguments, cause, tmp_path):
    with pytest.raises(BadInput, match=cause):
        play(instance, save=tmp_path / "weights.csv", **arguments)
    assert not list(tmp_path.iterdir())


def test_play_accepts_supercritical_alpha_on_ball():
    assert play(families.quadratic(2), "ftpl", "greedy", 20, alpha=5, radius=3).is_regret_exact


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("1,0\n0.5,0.6\n", "round 2 sum to 1.1"),
        ("1.5,-0.5\n1,0\n", "minimum is -0.5"),
        ("1,0,0\n", "3 columns of weights, for 2"),
        ("minus,plus\n1,\n", "line 2: a value is missing"),
        ("plus,minsu\n1,0\n1,0\n", "unknown column 'minsu', no column 'minus'"),
        ("weight_2,wieght_1\n1,0\n1,0\n", "unknown column 'wieght_1'"),
        ("b,a\n1,0\n1,0\n", "unknown column 'b'"),
        ("plus,minus,zero\n1,0,0\n1,0,0\n", "unknown column 'zero'"),
        ("plus,minus,Plus\n1,0,0\n1,0,0\n", "exactly one column"),
        ("round,plus,minus\n1,1,0\n3,1,0\n", "line 3: column 'round' holds 3; expected 2"),
        ("0,1\n1.0,0.0\n1.0,0.0\n", "may be a header"),
        ("1,0\n", "only 1 rounds"),
    ],
)
def test_play_rejects_invalid_weights_file(text, cause, tmp_path):
    (tmp_path / "weights.csv").write_text(text)
    with pytest.raises(BadInput, match=cause):
        play(Q, "ftl", tmp_path / "weights.csv", 2)


def test_columns_of_weights_are_matched_by_name(tmp_path):
    (tmp_path / "weights.csv").write_text("round;Plus;Minus;remarks\n1;0,75;0,25;first\n")
    assert play(Q, "ftl", tmp_path / "weights.csv").comparator == pytest.approx((0.5,))


def test_weights_header_may_have_numeric_environment_names(tmp_path):
    def rename_environments(*names):
        return QuadraticInstance([replace(f, name=name) for f, name in zip(Q.environments, names, strict=True)])

    path = tmp_path / "weights.csv"
    path.write_text("2,1\n1,0\n")
    assert play(rename_environments("1", "2"), "ftl", path).comparator == pytest.approx((1,))
    path.write_text("1,0\n1,0\n")
    with pytest.raises(BadInput, match="may be a header"):
        play(rename_environments("0", "1"), "ftl", path)


def test_tuned_learner_accepts_gradients_at_rounding_level():
    instance = QuadraticInstance(families.quadratic(2, seed=1).environments[:1])
    result = play(instance, "maler", "iid", 25)
    assert result.ok and abs(result.regret) < 1e-12


@pytest.mark.parametrize("adversary", ["theorem1", "urn", "greedy", "iid", "drift"])
def test_learner_that_overwrites_its_arrays_does_not_affect_run(adversary):
    class OverwritingLearner(ConstantLearner):
        def update(self, loss):
            game = loss.game
            loss.weights += 7
            game.alpha = 99
            for array in (
                game.extreme_weights,
                game.domain.centre,
                game.evaluate_hessians(self.point),
                game.minimiser(loss.weights),
            ):
                with suppress(ValueError):
                    array += 1
            assert game.evaluate_hessians(self.point).tolist() == [[[1]], [[1]]]

        def bounds(self, comparator):
            comparator += 1
            return []

    actual, expected = (
        play(Q, cls(0.5), adversary, 100, radius=3).to_json() for cls in (OverwritingLearner, ConstantLearner)
    )
    assert actual == expected | {"learner": "OverwritingLearner"}


def test_learner_may_reuse_array_that_it_plays():
    class InPlaceLearner:
        point = np.zeros(1)

        def play(self):
            return self.point

        def update(self, loss):
            self.point += 1

    assert play(Q, InPlaceLearner(), "iid", 1000).transcript.last_play.tolist() == [999]


def test_user_bound_is_never_reported_as_proved():
    class SelfCertifyingLearner(ConstantLearner):
        def bounds(self, comparator):
            return [Bound("typed in", 1e9, "proved", "dg.erm.regret")]

    assert [bound.status for bound in play(Q, SelfCertifyingLearner(0), "iid", 3).bounds] == ["cited"]


def test_erm_bound_is_evaluated_from_claim_across_blocks(monkeypatch, tmp_path):
    monkeypatch.setattr("dgproofs.games.protocol.BLOCK_ROUNDS", 2)
    (tmp_path / "weights.csv").write_text("1,0\n0,1\n0,1\n")  # the plays are 0, -1, 0, with gradients 1, -2, -1
    bound = play(Q, "ftl", tmp_path / "weights.csv").bounds[0]
    assert (bound.status, bound.source, bound.value) == ("proved", "dg.erm.regret", pytest.approx(1 / 2 + 1 + 1 / 6))
    monkeypatch.setattr(certified_bounds, "ERM_REGRET_CLAIM", "dg.erm-value-bound")
    with pytest.raises(Rejected, match="expected the goal"):
        play(Q, "ftl", tmp_path / "weights.csv")
