import pytest

from dgproofs import BadInput, check, prove
from tests.claim_project import BOUNDED_CLAIM, PROVED_CLAIM, REFUTED_CLAIM, build_square_claim

MALFORMED = {
    "truncated": (lambda text: text[:-30], "not valid certificate JSON"),
    "duplicate key": (lambda text: text.replace('"id":', '"id":"other","id":'), "duplicate key"),
    "version": (lambda text: text.replace('"version":1', '"version":2'), "unknown certificate version"),
    "kind": (lambda text: text.replace('"claim"', "[]"), "unknown kind"),
    "python call": (lambda text: text.replace("2*a*b", "__import__('os').getpid()"), "not part of the claim"),
    "tower": (lambda text: text.replace("2*a*b", "9**9**9"), "limit"),
    "deep": (lambda text: text.replace('"lemmas":[]', '"lemmas":' + "[" * 10_000 + "]" * 10_000), "nested too deeply"),
}


@pytest.fixture
def certificate_path(project):
    return prove(project.write_file(PROVED_CLAIM))["means"].certificate


def test_check_reports_statement_without_claim_file(project):
    paths = [result.certificate for result in prove(project.write_file(PROVED_CLAIM, REFUTED_CLAIM, BOUNDED_CLAIM))]
    (project.directory / "my.toml").unlink()
    result = check(*paths)
    means, wrong, peak = result.to_json()["claims"]
    assert result.ok and [entry["verdict"] for entry in (means, wrong, peak)] == ["proved", "refuted", "bounded"]
    assert means["statement"] == {"reals": ["a", "b"], "goal": "a**2 + b**2 >= 2*a*b"}
    assert (means["id"], means["certificate"], peak["upper"]) == ("means", str(paths[0]), "1")


@pytest.mark.parametrize("name", MALFORMED)
def test_check_reports_malformed_certificate_in_one_line(certificate_path, name):
    corrupt, cause = MALFORMED[name]
    certificate_path.write_text(corrupt(certificate_path.read_text()))
    with pytest.raises(BadInput, match=cause) as caught:
        check(certificate_path)
    assert str(caught.value).startswith(f"{certificate_path}: ") and "\n" not in str(caught.value)


def test_check_rejects_only_invalid_certificate(project, certificate_path):
    forged = project.write_file(certificate_path.read_text().replace("2*a*b", "3*a*b"), name="forged.json")
    result = check(certificate_path, forged)
    assert [(entry["verdict"], entry["ok"]) for entry in result.to_json()["claims"]] == [
        ("proved", True),
        ("unknown", False),
    ]
    assert not result


def test_check_expands_directory_and_rejects_empty_one(certificate_path):
    certificate_path.with_name(".1234.part.json").write_text("{")
    assert [entry.path.name for entry in check("certificates").claims] == ["means.json"]
    certificate_path.unlink()
    with pytest.raises(BadInput, match="holds no"):
        check("certificates")


def test_check_against_requires_same_statement(project, certificate_path):
    assert check(certificate_path, against="my.toml").ok
    assert (
        "`goal` differs"
        in check(certificate_path, against=project.write_file(PROVED_CLAIM.replace("2*a", "a"))).claims[0].problem
    )
    assert "has no claim" in check(certificate_path, against=project.write_file(REFUTED_CLAIM)).claims[0].problem


def test_check_against_accepts_settings_only_for_maximize(project):
    path = project.write_file(build_square_claim("c", witness=False), BOUNDED_CLAIM.replace("set = { c = 1 }", ""))
    run = prove(path, settings={"a": 1, "c": 1})
    assert [check(result.certificate, against=path).ok for result in run] == [False, True]
    assert not check(run["peak"].certificate, against=project.write_file(BOUNDED_CLAIM.replace("c = 1", "c = 2"))).ok


def test_check_fails_vacuous_proof_and_one_sided_bracket(project):
    empty = '[empty]\nreals = ["a"]\nassume = ["a > 1", "a < 1"]\ngoal = "a == 5"\nproof = [{ contradiction = true }]\n'
    run = prove(project.write_file(empty, BOUNDED_CLAIM.replace('square = "x - 1", upper = 1,', "")))
    assert [entry.ok for entry in check(*[result.certificate for result in run]).claims] == [False, False]


def test_check_against_fails_for_claim_without_certificate(project):
    paths = [result.certificate for result in prove(project.write_file(PROVED_CLAIM, REFUTED_CLAIM))]
    claim_file = project.write_file(PROVED_CLAIM, REFUTED_CLAIM, build_square_claim("new"))
    for certificates in (["certificates"], paths):
        entries = check(*certificates, against=claim_file).to_json()["claims"]
        assert [(entry["id"], entry["ok"]) for entry in entries] == [("means", True), ("wrong", True), ("new", False)]
        assert entries[2]["certificate"] is None and "no certificate" in entries[2]["note"]
    single = check(paths[0], against=claim_file)
    assert single.ok and single.note.endswith("my.toml: wrong, new.")


def test_check_against_applies_expect_and_within(project):
    path = project.write_file(REFUTED_CLAIM.replace('expect = "refuted"', ""), BOUNDED_CLAIM + "within = [0.9, 1]")
    prove(path)
    assert check("certificates").ok
    assert [entry.problem for entry in check("certificates", against=path).claims] == [
        "the bracket is not within [0.9, 1]",
        "expected proved, but it is refuted",
    ]


def test_check_rejects_graph_options_for_claim_certificate(certificate_path):
    with pytest.raises(BadInput, match="apply only to a stable-set"):
        check(certificate_path, against="my.toml", format="dimacs")
