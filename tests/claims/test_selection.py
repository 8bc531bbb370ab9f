"""A run that passes has checked what the user asked for."""

import pytest

from dgproofs import BadInput, prove, verify
from dgproofs.claims.reader import is_bundled, load_bundled_entries
from dgproofs.claims.selection import select_claims
from tests.claim_project import PROVED_CLAIM, REFUTED_CLAIM, build_square_claim


def test_select_without_targets_adds_claim_files_of_working_directory(project):
    project.write_file(PROVED_CLAIM, name="a.claims.toml")
    project.write_file(REFUTED_CLAIM, name="nested/b.claims.toml")
    selection = select_claims()
    assert [claim.id for claim in selection.claims if not is_bundled(claim.file)] == ["means"]
    assert selection.description == "the bundled papers, a.claims.toml" and len(selection.claims) > 100


def test_select_prefers_user_claim_to_bundled_claim_with_same_id(project):
    id = next(entry.id for entry in load_bundled_entries().values() if hasattr(entry, "table"))
    project.write_file(build_square_claim(id), name="a.claims.toml")
    project.write_file(f'[mine]\nstatus = "holds"\nclaims = ["{id}"]', name="b.claims.toml")
    (claims,) = [claims for finding, claims in select_claims().findings.items() if finding.id == "mine"]
    assert [claim.file.name for claim in claims] == ["a.claims.toml"]


def test_verify_command_without_targets_fails_beside_unproved_claim(project):
    project.write_file(REFUTED_CLAIM.replace('expect = "refuted"', ""), name="a.claims.toml")
    process = project.run_command("verify")
    assert (process.returncode, process.stdout.splitlines()[-1]) == (1, "Checked: the bundled papers, a.claims.toml.")


def test_select_describes_only_ids_once_they_narrow_the_run(project):
    assert (
        select_claims([project.write_file(PROVED_CLAIM, REFUTED_CLAIM), "wrong"], {"a": "0.5"}).description
        == "wrong with a = 1/2"
    )


def test_select_rejects_undeclared_setting(project):
    path = project.write_file(PROVED_CLAIM, REFUTED_CLAIM)
    with pytest.raises(BadInput, match=r"--set B: no selected claim declares.* are b, a"):
        verify(path, settings={"B": 2})
    with pytest.raises(BadInput, match="--set b"):
        prove(path, "wrong", settings={"b": 2})
    assert len(select_claims([path], {"b": 2}).claims) == 2


def test_select_ignores_sidecar_files(project):
    project.write_file(PROVED_CLAIM, name="notes/a.claims.toml")
    (project.directory / "notes/._a.claims.toml").write_bytes(b"\x00\x05\x16\x07\xff")
    (project.directory / "notes/.#a.claims.toml").symlink_to("user@host.1")
    assert select_claims(["notes"]).description == "notes/a.claims.toml"


def test_select_finds_any_letter_case_and_follows_directory_links(project):
    project.write_file(PROVED_CLAIM, name="notes/A.Claims.TOML")
    project.write_file(REFUTED_CLAIM, name="shared/b.claims.toml")
    (project.directory / "notes/linked").symlink_to("../shared")
    (project.directory / "shared/cycle").symlink_to("../notes")
    assert [claim.id for claim in select_claims(["notes"]).claims] == ["means", "wrong"]


def test_open_finding_needs_no_claim_but_its_claims_must_pass(project):
    run = verify(project.write_file(PROVED_CLAIM, '[f]\nstatus = "open"\n[g]\nstatus = "open"\nclaims = ["means"]'))
    assert [finding.status for finding in run.findings] == ["open", "unsupported"]
