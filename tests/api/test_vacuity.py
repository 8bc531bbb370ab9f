"""A proved claim passes only with a checked example of its assumptions."""

import pytest

from dgproofs import BadInput, check, prove, prove_claim, verify
from tests.claim_project import build_square_claim

NO_EXAMPLE = build_square_claim("c").replace("witness.a = 0\n", "")
OPT_OUT = "require_example = false\n"
FINDING = '[f]\nstatus = "holds"\nclaims = ["c"]\n'


def test_proof_without_example_fails_every_command(project):
    path = project.write_file(NO_EXAMPLE, FINDING)
    for run in (prove(path), verify(path)):
        assert (run["c"].verdict, run["c"].ok, run.finding("f").status) == ("proved", False, "unsupported")
        assert "`witness`" in run["c"].problem and "require_example = false" in run["c"].problem
    assert not check("certificates", against=path).ok
    assert "--against" in check("certificates").claims[0].problem


def test_require_example_false_passes_with_unchanged_certificate(project):
    path = project.write_file(NO_EXAMPLE, FINDING)
    prove(path)
    project.write_file(NO_EXAMPLE + OPT_OUT, FINDING)
    run = verify(path)
    assert (run.ok, run.finding("f").status) == (True, "holds") and "may be contradictory" in repr(run)
    assert check("certificates", against=path).ok


def test_require_example_false_does_not_excuse_contradiction(project):
    text = '[c]\nreals = ["a"]\nassume = ["a > 1", "a < 1"]\ngoal = "a == 5"\nproof = [{ contradiction = true }]\n'
    assert prove(project.write_file(text + OPT_OUT))["c"].problem.startswith("vacuous")


def test_require_example_rejects_non_boolean(project):
    with pytest.raises(BadInput, match="true or false"):
        verify(project.write_file(NO_EXAMPLE + 'require_example = "false"'))


def test_prove_repeats_search_while_example_is_missing(project):
    path = project.write_file(NO_EXAMPLE, build_square_claim("user", '{ use = "c" }'))
    prove(path, "c")
    assert prove(path, "user").ok and project.read_searched_ids() == ["c", "user"]
    prove(path)
    assert project.read_searched_ids() == ["c", "user", "c"]


def test_prove_claim_saves_require_example(project):
    arguments = {"reals": "x", "proof": [{"square": "x"}]}
    assert not prove_claim("x**2 >= 0", **arguments).ok
    prove_claim("x**2 >= 0", require_example=False, **arguments).save("my.toml")
    assert verify("my.toml").ok
