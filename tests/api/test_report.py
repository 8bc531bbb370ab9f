import json
import re
import shutil

import pytest

import dgproofs
from tests.readable_claims import claims, report_papers  # noqa: F401

# ruff: noqa: F811


def extract_statuses(html):
    return set(re.findall(r'class="(?:badge [a-z]+"|status"[^>]*)>([a-z]+)<', html))


def test_report_lists_findings_first_and_every_claim():
    report = report_papers()
    offsets = [report.html.index(f'id="{name}"') for name in ("findings", "dependencies", "counterexamples", "claims")]
    assert offsets == sorted(offsets)
    assert report.html.count("<h4>Statement</h4>") == len(report.run.claims)
    assert report.html.count("<h4>Proof</h4>") == sum(result.verdict == "proved" for result in report.run.claims)
    assert len(report.html.encode()) < 25_000 * len(report.run.claims)


def test_report_links_are_internal_and_resolve():
    html = report_papers().html
    anchors = re.findall(r' id="([^"]*)"', html)
    assert len(anchors) == len(set(anchors))
    assert set(re.findall(r'href="([^"]*)"', html)) <= {f"#{anchor}" for anchor in anchors}
    assert not re.search(r"<script|<link|<img| src=|@import|url\((?!#)", html)


def test_report_shows_no_success_without_certificates(tmp_path):
    report = dgproofs.report(certificates=tmp_path)
    assert not report.ok
    assert extract_statuses(report.html) == {"unknown", "unsupported", "cited", "open"}
    assert 'class="picture"' not in report.html
    assert "A term changes sign" not in report.html


def test_report_reflects_tampered_certificate(claims, tmp_path):
    directory = shutil.copytree(claims.parent / "certificates", tmp_path / "certificates")
    assert extract_statuses(dgproofs.report(claims, "error", certificates=directory).html) >= {"false", "refuted"}
    path = dgproofs.verify(claims, "steep", certificates=directory)["steep"].certificate
    document = json.loads(path.read_text())
    document["counterexample"]["values"]["k"] = "100"
    path.write_text(json.dumps(document))
    assert extract_statuses(dgproofs.report(claims, "error", certificates=directory).html) == {"unsupported", "unknown"}


def test_report_does_not_replace_claim_file(claims, tmp_path):
    for name in ("my.toml", "my.claims"):
        path = shutil.copy(claims, tmp_path / name)
        with pytest.raises(dgproofs.BadInput, match=r"the report is HTML|refusing to replace"):
            dgproofs.report(path, output=path)
        assert path.read_bytes() == claims.read_bytes()


def test_report_command_writes_page_despite_unexpected_result(cli_runner, claims, tmp_path):
    process = cli_runner("report", claims, "-o", "out/page.html", "--json")
    assert (process.returncode, json.loads(process.stdout)["output"]) == (1, "out/page.html")
    assert "vacuous" in extract_statuses((tmp_path / "out/page.html").read_text(encoding="utf-8"))
    assert cli_runner("report", claims, "young", "-o", "page.html").returncode == 0
    rejected_process = cli_runner("report", claims, "young", "-o", "out")
    assert rejected_process.returncode == 2
    assert "cannot be written" in rejected_process.stderr
