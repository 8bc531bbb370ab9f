from dataclasses import replace

import dgproofs
from dgproofs.render.terminal.claims import print_verification
from tests.claim_project import PROVED_CLAIM, REFUTED_CLAIM


def test_bundled_summary_fits_80_columns_and_shows_errors(capsys, monkeypatch):
    monkeypatch.setenv("COLUMNS", "80")
    run = dgproofs.verify()
    print_verification(run)
    lines = capsys.readouterr().out.splitlines()
    words = " ".join(" ".join(lines).split())
    assert max(map(len, lines)) <= 80
    assert "7/400" in words and "1/32" in words
    for result in run.findings:
        assert f"{result.status} {result.id}" in words
        assert result.status not in ("false", "corrected") or (result.finding.summary or "?") in words


def test_counterexample_output_uses_witness_values(project, capsys):
    print_verification(dgproofs.prove(project.write_file(REFUTED_CLAIM.replace("1/3", "2/7"))))
    output = capsys.readouterr().out
    assert "goal: a**2 >= a" in output and "a = 2/7" in output and "the goal needs 4/49 >= 2/7" in output


def test_false_finding_shows_unrequested_counterexample(project, capsys):
    finding = '[lemma]\nstatus = "false"\nsummary = "Small squares are smaller."\nclaims = ["wrong", "means"]'
    run = dgproofs.prove(project.write_file(REFUTED_CLAIM, PROVED_CLAIM, finding))
    print_verification(replace(run, selection=replace(run.selection, requested_claims=frozenset())))
    output = capsys.readouterr().out
    assert "Small squares are smaller." in output and "Counterexample to wrong" in output and "1/9 >= 1/3" in output
    assert "Two means" not in output
