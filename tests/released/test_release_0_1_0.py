"""Files that release 0.1.0 wrote, in format version 1. Every later release opens them whole; never regenerate them."""

import csv
import json
import shutil
from fractions import Fraction
from pathlib import Path

import pytest

import dgproofs
from dgproofs.games.instance_files import read_instance, write_instance

STORED = Path(__file__).with_name("0.1.0")
VERDICTS = {
    "audit": {"as-quoted": "refuted", "repaired": "proved", "sharp": "refuted"},
    "counterexamples": dict.fromkeys(["gradient-step-descends", "one-step-rate", "leader-has-small-regret"], "refuted"),
    "induction": dict.fromkeys(["descent-step", "descent-rate", "optimistic-step", "optimistic-regret"], "proved"),
    "solvers": dict.fromkeys(["motzkin", "contraction", "exponential"], "proved")
    | {"gd": "bounded", "projected": "bounded"},
}
GRAPH_INSTANCES = ["cycle", "named", "planted", "code", "theta", "cover"]
INSTANCES = [*GRAPH_INSTANCES, "quadratic", "logistic", "theorem2", "theorem4", "sites"]


@pytest.fixture
def directory(tmp_path):
    return shutil.copytree(STORED, tmp_path / "stored")


def read_json(path):
    return json.loads(path.read_text(encoding="utf-8"))


@pytest.mark.parametrize("stem", VERDICTS)
def test_claim_certificates_keep_their_verdicts(stem):
    run = dgproofs.verify(STORED / f"{stem}.toml")
    assert run.ok
    assert {result.id: result.verdict for result in run.claims} == VERDICTS[stem]
    assert dgproofs.check(*sorted((STORED / "certificates" / stem).iterdir())).ok


def test_bracket_certificate_keeps_both_bounds():
    result = dgproofs.verify(STORED / "solvers.toml")["gd"]
    assert result.lower <= Fraction(1, 14) <= result.upper < result.lower + Fraction(1, 10**5)


@pytest.mark.parametrize("stem", ["audit", "counterexamples", "solvers"])
def test_witness_files_are_reproduced(stem, tmp_path):
    written = dgproofs.verify(STORED / f"{stem}.toml").save_witnesses(tmp_path)
    expected = {path.name: read_json(path) for path in (STORED / "witnesses" / stem).iterdir()}
    assert {path.name: read_json(path) for path in written} == expected


@pytest.mark.parametrize("stem", INSTANCES)
def test_instance_file_round_trips(stem, tmp_path):
    write_instance(tmp_path / "copy.json", read_instance(STORED / f"{stem}.json"))
    assert read_json(tmp_path / "copy.json") == read_json(STORED / f"{stem}.json")


@pytest.mark.parametrize(
    ("certificate", "source"),
    [
        *((f"{stem}.certificate.json", f"{stem}.json") for stem in [*GRAPH_INSTANCES, "quadratic", "theorem4"]),
        ("cycle.certificate.json", "cycle.clq"),
        ("sites.constants.json", "sites.json"),
    ],
)
def test_game_certificate_is_accepted_against_its_source(certificate, source):
    assert dgproofs.check(STORED / certificate, against=STORED / source).ok


def test_sweep_extends_stored_results(directory):
    def read_runs():
        with (directory / "results" / "runs.csv").open(encoding="utf-8", newline="") as file:
            return list(csv.DictReader(file))

    journal_path = directory / "results" / "journal.jsonl"
    stored_journal, stored_runs = journal_path.read_bytes(), read_runs()
    dgproofs.sweep(directory / "sweep.toml", output=directory / "results", jobs=1)
    assert journal_path.read_bytes().startswith(stored_journal)
    for stored, repeated in zip(stored_runs, read_runs(), strict=True):
        assert stored.keys() <= repeated.keys()
        assert (repeated["learner"], repeated["status"]) == (stored["learner"], "ok")
        assert float(repeated["regret"]) == pytest.approx(float(stored["regret"]))
