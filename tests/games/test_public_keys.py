"""Snapshots of the keys and option names that stored files and users' programs depend on."""

import json

import pytest
import typer

from dgproofs import constants, play
from dgproofs.cli.app import app
from dgproofs.games import families
from dgproofs.games.adversaries.generic import ADVERSARIES
from dgproofs.games.instance_files import deserialize_instance, serialize_instance
from dgproofs.games.learners.registry import LEARNER_NAMES
from dgproofs.kernel.games.constants import check_game_constants

CONSTANT_KEYS = "sigma_min sigma_max g theorem1_constant critical_alpha"
CSV_OPTIONS = "--group --target --features --ridge"


def join_keys(table):
    return " ".join(table)


@pytest.mark.parametrize(
    "members",
    [
        '"kind": "quadratic", "alpha": "0", "origin": {"seed": "1"}, "radius": null,'
        ' "environments": [{"hessian": [["1/2"]], "linear": ["1"], "constant": "0", "name": "a"}]',
        '"kind": "logistic", "alpha": "0", "origin": {}, "radius": "2",'
        ' "environments": [{"rows": [["1"]], "labels": [-1], "name": ""}], "ridge": "1/10"',
        '"kind": "theorem2", "alpha": "1", "origin": {}, "radius": "2"',
        '"kind": "theorem4", "alpha": "1", "origin": {}',
        '"kind": "graph", "alpha": "1", "origin": {}, "vertices": ["a", 7], "edges": [[0, 1]], "lower": 1, "upper": 1,'
        ' "stable_set": [0]',
    ],
)
def test_instance_file_keys(members):
    text = f'{{"format": "dgproofs-instance", "version": 1, {members}}}'
    assert json.dumps(serialize_instance(deserialize_instance(json.loads(text)))) == text


def test_constants_json_and_certificate_keys():
    result = constants(families.instance_q())
    report, document = result.to_json(), result.document
    assert join_keys(report) == (
        f"kind environments digits {CONSTANT_KEYS} theorem1_applies rounds value value_bounds group_dro extrapolated"
        " rows notes certificate"
    )
    assert join_keys(report["group_dro"]) == "alpha value parameters weights"
    assert join_keys(report["value_bounds"]) == "one_round linear paper first_move potential erm sharper known"
    assert join_keys(report["value_bounds"]["erm"]) == "name side status source proved_here lower upper"
    assert join_keys(document) == f"format version kind statement {CONSTANT_KEYS} one_shot"
    assert join_keys(document["statement"]["environments"][0]) == "hessian linear constant"
    assert join_keys(document["sigma_min"]) == "lower upper psd environment vector"
    assert join_keys(document["one_shot"][0]) == "lower upper alpha saddle"
    assert join_keys(document["g"]["saddle"]) == "point weights multiplier curvature psd"
    checked = check_game_constants(document).to_json()
    assert join_keys(checked) == f"kind environments dimension {CONSTANT_KEYS} theorem1_applies one_shot"


def test_play_json_keys(tmp_path):
    (tmp_path / "data.csv").write_text("g,x,y\na,1,2\nb,2,\nb,3,1\n")
    report = play(tmp_path / "data.csv", rounds=2, group="g", target="y", features="x", ridge=1).to_json()
    assert join_keys(report) == (
        "kind alpha learner adversary rounds seed regret regret_exact regret_bracket loss comparator last_play bounds"
        " notes rows ok"
    )
    assert join_keys(report["bounds"][0]) == "name value status source side in_expectation holds"
    assert report["rows"] == {"used": 2, "dropped": 1, "dropped_lines": [3], "groups": {"a": 1, "b": 1}}


@pytest.mark.parametrize(
    ("command", "expected"),
    [
        (
            "constants",
            f"--digits --rounds --alpha --radius --output -o --certificate {CSV_OPTIONS} --loss --decimal --json",
        ),
        (
            "play",
            "--learner --adversary --rounds --seed --alpha --radius --plot --save --output -o"
            f" {CSV_OPTIONS} --loss --decimal --json",
        ),
    ],
)
def test_option_names(command, expected):
    parameters = typer.main.get_command(app).commands[command].params[1:]
    assert " ".join(name for parameter in parameters for name in parameter.opts) == expected


def test_learner_and_adversary_names():
    assert join_keys(ADVERSARIES) == "strongest sharp theorem1 urn theorem2 theorem3 theorem4 greedy iid drift"
    assert join_keys(LEARNER_NAMES) == (
        "ftl ftpl group-dro minimax ogd ogd-norm ogd-max ogd-strong adagrad ons optimistic-ftrl optimistic-ftrl-strong"
        " metagrad metagrad-coordinate metagrad-sketch maler"
    )
