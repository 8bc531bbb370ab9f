import json
import subprocess
import sys

import numpy as np
import pytest

from dgproofs import BadInput, generate, learners, play, sweep
from dgproofs.games import families
from dgproofs.games.instance_files import write_instance

Q = families.instance_q()
MODULE = """
import numpy as np
from step_size import STEP

class Descent:
    def __init__(self, match):
        self.domain, self.point = match.game.domain, match.game.domain.centre
    def play(self):
        return self.point
    def update(self, loss):
        self.point = self.domain.project_point(self.point - STEP * loss.gradient(self.point))

class First:
    def respond(self, point):
        return [1, 0]
"""


class Constant:
    def __init__(self, value=0.0, from_round=1):
        self.value, self.remaining_rounds = value, from_round

    def play(self):
        self.remaining_rounds -= 1
        return [0.0] if self.remaining_rounds > 0 else self.value

    def update(self, loss):
        pass


class Alternating:
    def __init__(self):
        self.weights = [0, 1]

    def respond(self, point):
        self.weights = self.weights[::-1]
        return self.weights


def test_adversary_class_object_and_array_agree():
    array = np.tile(np.eye(2), (5, 1))
    regrets = {
        play(Q, "ftl", adversary, 10).regret for adversary in (Alternating, Alternating(), array, array.tolist())
    }
    assert len(regrets) == 1 and play(Q, "ftl", array).rounds == 10


@pytest.mark.parametrize("value", [[np.nan], [np.inf], [7.0], None, "x", [1, 2]])
def test_invalid_point_names_the_round(value):
    with pytest.raises(BadInput, match="in round 4 the learner"):
        play(Q, Constant(value, 4), "greedy", 10, radius=5)


@pytest.mark.parametrize(
    ("adversary", "cause"),
    [([[1, 0], [np.nan, 1]], "round 2"), ([[1, 0, 0]], "shape"), (object(), "respond"), ("absent:Name", "import")],
)
def test_invalid_adversary_is_rejected(adversary, cause):
    with pytest.raises(BadInput, match=cause):
        play(Q, "ftl", adversary)


def test_bundled_object_has_a_bound_only_within_its_assumptions():
    valid, invalid = (play(Q, learners.StronglyConvexOGD(learners.ball(1, 2), mu), "iid", 50) for mu in (1, 100))
    assert valid.ok and valid.bounds and not invalid.bounds and "curvature" in invalid.notes[0]


def test_result_of_generate_is_an_instance():
    generated = generate("theorem4")
    assert play(generated, "ftl", "iid", 9).regret == play(generated.instances[0].instance, "ftl", "iid", 9).regret


def test_dict_spec_gives_each_run_a_new_copy(tmp_path):
    table = {"files": {"Q": Q}, "adversaries": [Alternating()], "rounds": 5}
    spec = {"learners": [Constant([0.5], 3)], "seeds": range(2), "instances": [table]}
    result = sweep(spec, output=tmp_path, jobs=1)
    assert [run.outcome.regret for run in result.runs] == [play(Q, Constant([0.5], 3), Alternating, 5).regret] * 2
    assert sweep(spec, output=tmp_path, jobs=1).resumed == 2
    with pytest.raises(BadInput, match="Constant with seed 0: in round 3"):
        sweep(spec | {"learners": [Constant([np.nan], 3)]}, output=tmp_path, jobs=1)


def test_spec_cannot_name_code(tmp_path):
    with pytest.raises(BadInput, match="cannot name code"):
        sweep({"learners": ["own:Descent"], "streams": {"kind": "signs", "rounds": 5}}, output=tmp_path)


def test_resumed_sweep_repeats_only_the_runs_of_edited_code(tmp_path):
    write_instance(tmp_path / "q.json", Q)
    (tmp_path / "own.py").write_text(MODULE)
    (tmp_path / "spec.toml").write_text(
        'learners = ["ftl"]\n[[instances]]\nfiles = "q.json"\nrounds = 9\n[[streams]]\nkind = "signs"\nrounds = 9'
    )

    def run_sweep(step):
        (tmp_path / "step_size.py").write_text(f"STEP = {step}")
        arguments = [
            "sweep",
            "spec.toml",
            "--learner",
            "own:Descent",
            "--adversary",
            "own:First",
            "--jobs",
            "1",
            "--json",
        ]
        command = [sys.executable, "-P", "-m", "dgproofs", *arguments]
        return json.loads(subprocess.run(command, cwd=tmp_path, capture_output=True, check=True).stdout)

    first, repeated, edited = run_sweep(0.5), run_sweep(0.5), run_sweep(0.25)
    assert [result["resumed"] for result in (first, repeated, edited)] == [0, 4, 2]
    assert first["runs"] == repeated["runs"] != edited["runs"]


def test_user_learner_runs_on_a_local_dask_cluster(tmp_path):
    distributed = pytest.importorskip("distributed")
    spec = {"instances": {"files": Q, "adversaries": "iid", "rounds": 5}}
    with distributed.LocalCluster(
        n_workers=1, threads_per_worker=1, host="127.0.0.1", dashboard_address=None
    ) as cluster:
        result = sweep(spec, learners=[Constant], output=tmp_path, scheduler=cluster.scheduler_address)
    assert result.runs[0].outcome.regret == play(Q, Constant, "iid", 5).regret


def test_dict_spec_takes_arrays_of_weights(tmp_path):
    arrays = [np.eye(2), np.full((2, 2), 0.5)]
    spec = {"learners": "ftl", "instances": {"files": Q, "adversaries": arrays, "rounds": 2}}
    runs = sweep(spec, output=tmp_path, jobs=1).runs
    assert [run.outcome.regret for run in runs] == [play(Q, "ftl", array).regret for array in arrays]
