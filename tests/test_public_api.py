"""Documented names, options and JSON keys. Users' programs depend on each of them."""

import inspect
import json
import pkgutil
from dataclasses import fields, is_dataclass
from types import SimpleNamespace

import pytest
from typer.main import get_command

import dgproofs
from dgproofs import pytest_plugin
from dgproofs.cli.app import app
from tests.claim_project import BOUNDED_CLAIM, PROVED_CLAIM, REFUTED_CLAIM

COMMAND_OPTIONS = {
    "verify": "--certificates --set --witnesses --cross-check --verbose -v --json",
    "prove": "--certificates --set --timeout --jobs --force --print-hints --plot --witnesses --verbose -v --json",
    "check": "--against --cross-check --format --read --json",
    "explain": "--latex --certificates --set --json",
    "report": "--output -o --certificates --set --json",
    "export": "--to --output -o --certificates --set --json",
    "reduce": "--complement --output -o --timeout --alpha --format --method --export --certificates --point --losses "
    "--json",
    "generate": "--size --seed --output -o --timeout --alpha --export --certificates --density --distance --weight "
    "--channel --environments --kappa --radius --json",
    "constants": "--digits --rounds --alpha --radius --output -o --certificate --group --target --features --ridge "
    "--decimal --json",
    "play": "--learner --adversary --rounds --seed --alpha --radius --plot --save --output -o --group --target "
    "--features --ridge --loss --decimal --json",
    "sweep": "--output -o --data --plot --jobs --scheduler --json",
}
FUNCTION_PARAMETERS = {
    "check": "against format read",
    "constants": "source digits rounds alpha radius output certificate group target features ridge decimal",
    "explain": "certificates settings",
    "export": "to output certificates settings",
    "generate": "family size seed alpha timeout output certificates export",
    "play": "source learner adversary rounds seed alpha radius save output group target features ridge loss decimal",
    "prove": "certificates settings timeout jobs force progress",
    "prove_claim": "goal maximize assume reals naturals vectors functions sets let define settings within proof "
    "minimize maps random include defined witness lemmas id title source expect require_example timeout",
    "reduce": "graph complement format alpha method timeout output certificates export point losses",
    "report": "output certificates settings",
    "sweep": "spec output data jobs scheduler progress",
    "tabulate": "settings certificates timeout jobs force progress",
    "verify": "certificates settings cross_check",
    "learners.NormOGD": "sigma epsilon",
    "learners.MaxOGD": "sigma epsilon",
    "learners.AdaGrad": "sigma epsilon",
    "learners.OptimisticFTRL": "nu",
    "learners.MetaGrad": "sigma closed_interval",
    "learners.MetaGradSketch": "sigma m closed_interval",
    "learners.MetaGradCoordinate": "sigma closed_interval whole_width",
}
MEMBERS = {
    "dgproofs": "prove_claim score search_library tabulate ClaimResult Verification BadInput Rejected "
    + " ".join(COMMAND_OPTIONS),
    "dgproofs.ClaimResult": "verdict vacuous assumes ok problem note lower upper witness value certificate document "
    "checked save save_witness to_json counterexample claim",
    "dgproofs.Verification": "ok finding to_json",
    "dgproofs.learners": "OGD ONS AdaGrad BadValue Bound Domain Learner Loss Maler MaxOGD MetaGrad MetaGradCoordinate "
    "MetaGradSketch NormOGD OptimisticFTRL OutsideAssumptions Problem StronglyConvexOGD StronglyConvexOptimisticFTRL "
    "ball box simplex slab tuned",
    "dgproofs.learners.Learner": "play update learn run bound linearised_regret",
    "dgproofs.learners.OptimisticFTRL": "expected_bound",
    "dgproofs.learners.StronglyConvexOptimisticFTRL": "expected_bound",
    "dgproofs.games.streams": "Dataset Stream StreamRun absolute best_fixed hinge noisy read_csv read_libsvm "
    "run_stream signs",
    "dgproofs.games.streams.Dataset": "with_intercept stream",
    "dgproofs.games.families": "quadratic logistic theorem2 theorem4 instance_q",
    "dgproofs.games.instance_files": "read_instance write_instance",
    "dgproofs.games.instances": "Quadratic QuadraticInstance",
    "dgproofs.games.instances.QuadraticInstance": "to_cvxpy",
    "dgproofs.games.protocol": "Bound Match",
    "dgproofs.games.protocol.Match": "rounds rng game",
}
COMMON_CLAIM_KEYS = {"id", "verdict", "assumes", "vacuous", "certificate", "ok", "note", "set"}
VERDICT_KEYS = [{"example"}, {"witness", "fails"}, {"witness", "lower", "upper"}]  # proved, refuted, bounded
FINDING_KEYS = {"id", "status", "claims", "ok", "note", "title", "summary", "informal", "source", "breaks", "assumes"}


@pytest.mark.parametrize("name", COMMAND_OPTIONS)
def test_command_keeps_documented_options(name):
    options = {option for parameter in get_command(app).commands[name].params for option in parameter.opts}
    assert set(COMMAND_OPTIONS[name].split()) - options == set()


@pytest.mark.parametrize("name", FUNCTION_PARAMETERS)
def test_function_keeps_documented_parameters(name):
    parameters = inspect.signature(pkgutil.resolve_name(f"dgproofs.{name}")).parameters
    assert set(FUNCTION_PARAMETERS[name].split()) - set(parameters) == set()


@pytest.mark.parametrize("name", MEMBERS)
def test_documented_names_are_importable(name):
    owner = pkgutil.resolve_name(name)
    field_names = {field.name for field in fields(owner)} if is_dataclass(owner) else set()
    assert [member for member in MEMBERS[name].split() if not (member in field_names or hasattr(owner, member))] == []


def test_game_protocol_keeps_documented_names():
    from dgproofs.games.families import instance_q

    observed = {}

    class ConstantLearner:
        def __init__(self, match):
            self.game = observed["game"] = match.game

        def play(self):
            return [0.0] * self.game.dimension

        def update(self, loss):
            observed["gradient"] = loss.gradient

        def bounds(self, comparator):
            observed["comparator"] = comparator
            return []

    result = dgproofs.play(instance_q(), ConstantLearner, "theorem1", rounds=2)
    assert set(observed) == {"game", "gradient", "comparator"}
    assert all(hasattr(observed["game"], name) for name in ("domain", "values", "gradients", "minimiser"))
    assert all(hasattr(result, name) for name in ("regret", "bounds"))


def test_reduce_result_keeps_documented_names(tmp_path):
    (tmp_path / "path.dimacs").write_text("p edge 3 2\ne 1 2\ne 2 3\n")
    (instance,) = dgproofs.reduce(tmp_path / "path.dimacs").instances
    assert len(instance.stable_set) == 2 and callable(instance.to_cvxpy)


def test_pytest_plugin_keeps_documented_options():
    names = []

    def record_name(name, *_, **__):
        names.append(name)

    group = SimpleNamespace(addoption=record_name)
    pytest_plugin.pytest_addoption(SimpleNamespace(getgroup=lambda *_: group, addini=record_name))
    assert names == [
        *(f"--dgproofs-{name}" for name in ("prove", "force", "timeout", "certificates")),
        "dgproofs_files",
    ]


def test_claim_commands_keep_json_keys(project):
    path = project.write_file(PROVED_CLAIM, REFUTED_CLAIM, BOUNDED_CLAIM, '[f]\nstatus = "holds"\nclaims = ["means"]')
    for command, run_keys, entry_keys in [
        (dgproofs.prove, set(), set()),
        (dgproofs.verify, set(), set()),
        (dgproofs.report, {"output"}, set()),
        (dgproofs.explain, set(), {"text", "latex"}),
    ]:
        document = command(path).to_json()
        claim_keys = COMMON_CLAIM_KEYS | {"expect", "title", "file", "seconds"} | entry_keys
        assert set(document) == {"ok", "claims", "findings"} | run_keys
        assert list(map(set, document["claims"])) == [claim_keys | keys for keys in VERDICT_KEYS]
        assert set(document["findings"][0]) == FINDING_KEYS | entry_keys
        assert set(document["claims"][1]["fails"][0]) == {"formula", "left", "relation", "right"}

    document = dgproofs.check(*(result.certificate for result in dgproofs.verify(path))).to_json()
    claim_keys = COMMON_CLAIM_KEYS | {"kind", "proves", "statement"}
    assert set(document) == {"ok", "claims"}
    assert list(map(set, document["claims"])) == [claim_keys | keys for keys in VERDICT_KEYS]


def test_witness_file_keeps_json_keys(project):
    result = dgproofs.prove(project.write_file(BOUNDED_CLAIM))["peak"]
    document = json.loads(result.save_witness("peak.witness").read_text())
    assert list(document) == ["format", "version", "id", "statement", "dimension", "values", "objective"]
    assert (document["format"], document["version"], document["statement"]) == (
        "dgproofs-witness",
        1,
        result.claim.table,
    )
