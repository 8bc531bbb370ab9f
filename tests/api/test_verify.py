import json
from fractions import Fraction

import pytest

from dgproofs import BadInput, prove, verify
from tests.claim_project import BOUNDED_CLAIM, PROVED_CLAIM, REFUTED_CLAIM, build_square_claim

FINDINGS = """
[lemma]
status = "false"
claims = ["wrong", "means"]
[quoted]
status = "cited"
source = "A book"
"""


@pytest.fixture
def path(project):
    path = project.write_file(PROVED_CLAIM, REFUTED_CLAIM, BOUNDED_CLAIM, FINDINGS)
    assert prove(path).ok
    return path


def test_verify_json_has_values_for_each_verdict(path):
    document = json.loads(json.dumps(verify(path).to_json()))
    means, wrong, peak = document["claims"]
    assert (means["verdict"], means["vacuous"], means["assumes"]) == ("proved", False, [])
    assert means["certificate"] == str(path.parent / "certificates/my/means.json") and "witness" not in means
    assert (wrong["verdict"], wrong["witness"]["values"]) == ("refuted", {"a": "1/3"})
    assert wrong["fails"] == [{"formula": "a**2 >= a", "left": "1/9", "relation": ">=", "right": "1/3"}]
    assert (peak["verdict"], peak["lower"], peak["upper"]) == ("bounded", "3/4", "1")
    assert [(f["id"], f["status"], f["claims"]) for f in document["findings"]] == [
        ("lemma", "false", ["wrong", "means"]),
        ("quoted", "cited", []),
    ]


@pytest.mark.parametrize(
    ("old", "new"), [("2*a*b", "3*a*b"), ("witness = { a = 0", 'assume = ["a > 0"]\n#'), ('"b"]', '"b", "c"]')]
)
def test_verify_reports_edited_claim_as_stale(project, path, old, new):
    project.write_file(path.read_text().replace(old, new))
    run = verify(path)
    assert (run["means"].verdict, run["means"].certificate, run.ok) == ("unknown", None, False)
    assert "stale" in run["means"].note and "run `dgproofs prove my.toml`" in run["means"].note
    assert run.finding("lemma").status == "unsupported" and run["wrong"].ok


def test_verify_ignores_titles_hints_and_spacing(project, path):
    project.write_file(path.read_text().replace("Two", "The").replace("a - b", "b - a").replace(" >= ", "  >=  "))
    assert verify(path).ok


def test_verify_rejects_certificate_with_edited_statement(project, path):
    certificate = verify(path)["means"].certificate
    for file in (path, certificate):
        file.write_text(file.read_text().replace("2*a*b", "3*a*b"))
    assert "rejected" in verify(path)["means"].problem


@pytest.mark.parametrize("content", ["", "{", "[]", '{"format": "dgproofs-certificate", "version": 1}'])
def test_verify_isolates_malformed_certificate(path, content):
    verify(path)["means"].certificate.write_text(content)
    assert [(result.ok, "rejected" in result.note) for result in verify(path)] == [(False, True), *[(True, False)] * 2]


def test_verify_fails_unexpected_verdict(project, path):
    project.write_file(path.read_text().replace('expect = "refuted"', ""))
    run = verify(path)
    assert (run["wrong"].verdict, run["wrong"].problem) == ("refuted", "expected proved, but it is refuted")
    assert not run and run.finding("lemma").status == "unsupported"


@pytest.mark.parametrize(
    ("within", "inside"),
    [("[0.75, 1]", True), ("[0.76, 1]", False), ("[0, 0.99]", False), ("[-inf, inf]", True), ('["log(2)", "c"]', True)],
)
def test_verify_requires_bracket_inside_within(project, path, within, inside):
    project.write_file(BOUNDED_CLAIM + f"within = {within}")
    assert (verify(path)["peak"].verdict, verify(path).ok) == ("bounded", inside)


def test_verify_selects_claim_or_finding_by_id(path):
    assert [result.id for result in verify(path, "peak")] == ["peak"]
    run = verify("lemma", path)
    assert ([r.id for r in run], [f.id for f in run.findings]) == (["wrong", "means"], ["lemma"])
    with pytest.raises(BadInput, match=r"did you mean peak\?"):
        verify(path, "peek")
    with pytest.raises(BadInput, match="no such file"):
        verify("other.toml")


def test_verify_resolves_findings_across_directory(project):
    project.write_file(PROVED_CLAIM, REFUTED_CLAIM, name="notes/a.claims.toml")
    project.write_file(FINDINGS, name="notes/b.claims.toml")
    project.write_file("not a claim file", name="notes/c.toml")
    assert prove("notes", "notes/a.claims.toml").format_summary().startswith("2 findings: 1 cited, 1 false. 2 claims")
    project.write_file(PROVED_CLAIM, name="notes/c.claims.toml")
    with pytest.raises(BadInput, match="'means' is in both"):
        verify("notes")


def test_finding_is_unsupported_without_claims_or_with_settings(project):
    path = project.write_file(
        build_square_claim("c", witness=False), '[f]\nstatus = "holds"\nclaims = ["c"]\n[g]\nstatus = "holds"'
    )
    assert [finding.status for finding in prove(path).findings] == ["holds", "unsupported"]
    run = prove(path, settings={"a": 2})
    assert run["c"].ok and run.finding("f").status == "unsupported"


def test_verify_normalizes_settings(project):
    path = project.write_file(build_square_claim("c", witness=False))
    prove(path, settings={"a": "0.20"})
    assert verify(path, settings={"a": Fraction(1, 5)}).ok
    assert not verify(path).ok
    assert "run `dgproofs prove my.toml --set a=1/4`" in verify(path, settings={"a": 0.25})["c"].note


def test_result_evaluates_and_saves_worst_case_instance(project, path):
    run = verify(path)
    assert (run["peak"].lower, run["peak"].value("2*c*x - x**2")) == (Fraction(3, 4), Fraction(3, 4))
    wrong, peak = (json.loads(file.read_text()) for file in run.save_witnesses("certificates"))
    assert (wrong["values"], peak["values"], peak["objective"]) == ({"a": "1/3"}, {"x": "1/2"}, "3/4")
    assert verify(path).ok


def test_claim_result_has_no_truth_value(path):
    with pytest.raises(TypeError, match=r"\.ok"):
        bool(verify(path)["wrong"])
