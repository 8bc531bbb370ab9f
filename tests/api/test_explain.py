import json
import shutil

import pytest

import dgproofs
from dgproofs.io.escaping import escape_control_characters
from tests.readable_claims import HOSTILE, claims, hostile  # noqa: F401

# ruff: noqa: F811


def flatten_text(explanation):
    return " ".join(explanation.text().split())


def test_explain_shows_source_and_counterexample_of_lemma_4():
    text = flatten_text(dgproofs.explain("dg.lemma4.in-q"))
    for words in ("Source: Rosenfeld", "It backs dg.lemma4 (Lemma 4, false)", "−1/5", "7/400 ≥ 1/32 is false"):
        assert words in text
    assert "These declarations assume μ ≥ 0, L > 0 and μ ≤ L." in text


def test_explain_puts_finding_before_its_claims(claims):
    text = flatten_text(dgproofs.explain(claims, "error"))
    assert text.startswith("error: false Lemma 1")
    assert text.index("The printed proof of theorem uses it.") < text.index("steep: refuted ===")


def test_explain_lists_facts_of_lemmas(claims):
    assert "log-tangent: For x, y > 0" in flatten_text(dgproofs.explain(claims, "harmonic"))


def test_explain_shows_only_statement_without_certificate(claims, tmp_path):
    explanation = dgproofs.explain(claims, "steep", certificates=tmp_path)
    text = flatten_text(explanation)
    assert not explanation.ok
    assert all(words in text for words in ("steep: unknown", "f(y) ≤ f(x) + k", "(Lemma 1, unsupported)"))
    assert not any(words in text for words in ("Counterexample", "Rests on", "The function may rise"))


def test_explain_shows_settings(claims, tmp_path):
    options = {"certificates": tmp_path, "settings": {"eps": "1/2"}}
    dgproofs.prove(claims, "young", jobs=1, **options)
    text = flatten_text(dgproofs.explain(claims, "young", **options))
    assert "young: proved" in text
    assert "Fix ε = 1/2." in text


def test_explain_escapes_control_characters(hostile):
    text = dgproofs.explain(hostile).text(width=200)
    assert all(f"{escape_control_characters(id)}!: proved" in text for id in HOSTILE)
    assert "\x1b" not in text


def test_explain_rejects_empty_targets():
    with pytest.raises(dgproofs.BadInput, match="name a claim"):
        dgproofs.explain()


def test_explain_command_prints_text_latex_or_json(cli_runner, claims):
    text, latex, as_json = (
        cli_runner("explain", claims, "young", *options) for options in ([], ["--latex"], ["--json"])
    )
    (entry,) = json.loads(as_json.stdout)["claims"]
    assert (text.returncode, latex.returncode, as_json.returncode) == (0, 0, 0)
    assert (entry["verdict"], entry["latex"]) == ("proved", latex.stdout)
    assert entry["text"].split() == text.stdout.split()


def test_explain_command_fails_on_missing_certificate_or_unknown_id(cli_runner, claims, tmp_path):
    assert cli_runner("explain", shutil.copy(claims, tmp_path), "young").returncode == 1
    unknown = cli_runner("explain", claims, "yuong")
    assert (unknown.returncode, unknown.stdout) == (2, "")
    assert "did you mean young?" in unknown.stderr
