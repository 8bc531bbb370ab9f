import json

import pytest

import dgproofs
from dgproofs.exporters.elaboration.models import numbers
from tests.coq import assert_compiles, needs_coq

CLAIMS = """
[square]
reals = ["x", "c"]
assume = ["c >= 0"]
goal = "x**2 + c >= 0"

[near]
goal = "log(2) > 0.69314718056"
expect = "refuted"
"""


@pytest.fixture
def claims(tmp_path):
    (tmp_path / "mine.toml").write_text(CLAIMS)
    return tmp_path / "mine.toml"


@needs_coq
def test_export_prints_finding_and_it_compiles(cli_runner, tmp_path):
    result = cli_runner("export", "dg.lemma4", "--to", "coq")
    assert (result.returncode, result.stderr) == (0, "")
    assert "Theorem claim_dg_lemma4" in result.stdout
    assert_compiles(result.stdout, tmp_path)


def test_export_uses_settings_and_certificate_directory(cli_runner, tmp_path, claims):
    dgproofs.prove(claims, "square", certificates=tmp_path / "kept", settings={"c": 2})
    options = "--set", "c=2", "--certificates", "kept", "--json"
    result = cli_runner("export", "mine.toml", "square", "--to", "coq", "-o", "square.v", *options)
    report = json.loads(result.stdout)
    assert (result.returncode, report["ok"], report["output"]) == (0, True, "square.v")
    assert report["theorems"] == [{"name": "claim_square", "claim": "square", "kind": "proved", "finite": False}]
    assert "x ^ 2 + 2 >= 0." in (tmp_path / "square.v").read_text()
    assert (
        json.loads(cli_runner("export", "mine.toml", "square", *options).stdout)["text"]
        == (tmp_path / "square.v").read_text()
    )


def test_export_reports_missing_certificate_and_fails(cli_runner, tmp_path, claims):
    empty_export = cli_runner("export", "mine.toml", "-o", "mine.v")
    assert (empty_export.returncode, (tmp_path / "mine.v").exists()) == (1, False)
    assert empty_export.stderr.startswith("error: square: not exported")
    dgproofs.prove(claims, "near")
    partial_export = cli_runner("export", "mine.toml", "-o", "my-claims.v")
    assert (partial_export.returncode, partial_export.stdout.splitlines()[0]) == (1, "claim_near_refuted")
    assert "square: not exported" in partial_export.stderr
    assert "coqc requires a file name" in partial_export.stderr


def test_export_reports_unsupported_claim_with_cause(claims, monkeypatch):
    dgproofs.prove(claims)
    monkeypatch.setattr(numbers, "MAX_PRECISION_BITS", 16)
    export = dgproofs.export(claims)
    assert [theorem.claim for theorem in export.theorems] == ["square"]
    assert export.problems == (
        "near: it is refuted, but cannot be exported to Coq: its witness compares two numbers that agree to 16 bits",
    )


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("dg.lemma4", "--to", "lean"), "unsupported export format"),
        (("dg.hastad",), "no claim to export"),
        (("nope",), "nope"),
    ],
)
def test_export_reports_bad_input_in_one_line(cli_runner, arguments, message):
    result = cli_runner("export", *arguments)
    assert (result.returncode, result.stdout, result.stderr.count("\n")) == (2, "", 1)
    assert message in result.stderr


@pytest.mark.parametrize("output_name", ["a.claims.toml", "notes.v"])
def test_export_refuses_to_replace_input_or_foreign_file(cli_runner, tmp_path, output_name):
    (tmp_path / "a.claims.toml").write_text(CLAIMS)
    (tmp_path / "notes.v").write_text("Lemma mine : True.\n")
    dgproofs.prove(tmp_path / "a.claims.toml", "square")
    original = (tmp_path / output_name).read_text()
    result = cli_runner("export", "a.claims.toml", "square", "-o", output_name)
    assert (result.returncode, (tmp_path / output_name).read_text()) == (2, original)
    assert output_name in result.stderr


def test_export_replaces_earlier_export(tmp_path):
    dgproofs.export("sums.add", output=tmp_path / "out.v")
    export = dgproofs.export("logs.cube", output=tmp_path / "out.v")
    assert (tmp_path / "out.v").read_text() == export.text
