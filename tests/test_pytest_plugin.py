import subprocess
import sys

from dgproofs import prove
from tests.claim_project import PROVED_CLAIM, REFUTED_CLAIM, SCRIPTED_SEARCH_SETUP, build_square_claim

FINDING = '[lemma]\nstatus = "false"\nclaims = ["wrong"]\n'
PRINT_LOADED_PACKAGES = (
    "import sys; print('loaded:', *sorted({m.split('.')[0] for m in sys.modules} & {'flint', 'numpy', 'sympy'}))"
)


def run_pytest(*arguments, setup_code=""):
    """Run pytest in the working directory with only our plugin. The output ends with the heavy packages loaded."""
    options = ["-q", "-p", "dgproofs.pytest_plugin", *arguments]
    script = (
        f"{setup_code}import os, pytest; os.environ['PYTEST_DISABLE_PLUGIN_AUTOLOAD'] = '1'; pytest.main({options})\n"
    )
    return subprocess.run(
        [sys.executable, "-c", script + PRINT_LOADED_PACKAGES], capture_output=True, text=True, check=True
    ).stdout


def test_plugin_runs_claims_and_findings_without_solver(project):
    prove(project.write_file(PROVED_CLAIM, REFUTED_CLAIM, FINDING, name="my.claims.toml"))
    project.write_file(build_square_claim("ignored"), name="other.toml")
    output = run_pytest("-rp")
    assert "3 passed" in output and "my.claims.toml::lemma" in output and output.endswith("loaded: flint\n")


def test_plugin_imports_nothing_without_claim_files(project):
    project.write_file("def test_it(): assert True", name="test_it.py")
    output = run_pytest()
    assert "1 passed" in output and output.endswith("loaded:\n")


def test_plugin_failure_shows_cause(project):
    prove(project.write_file(PROVED_CLAIM, REFUTED_CLAIM, name="my.claims.toml"))
    edited = PROVED_CLAIM.replace("2*a*b", "a*b"), REFUTED_CLAIM.replace('expect = "refuted"', "")
    project.write_file(*edited, FINDING, build_square_claim("typo").replace("**", "<<"), name="my.claims.toml")
    output = run_pytest()
    assert "4 failed" in output and "Traceback" not in output and ".py:" not in output
    for part in ("stale", "dgproofs prove", "a = 1/3", "needs 1/9 >= 1/3", "unsupported", "claim typo: goal, column"):
        assert part in output


def test_plugin_reports_malformed_file_in_one_line(project):
    project.write_file("[a", name="my.claims.toml")
    output = run_pytest()
    assert "1 error" in output and "my.claims.toml: not valid TOML" in output and ".py:" not in output


def test_plugin_prove_option_searches_selected_claims_once(project):
    project.write_file(
        PROVED_CLAIM,
        REFUTED_CLAIM,
        FINDING,
        build_square_claim("bad", '{ use = "absent" }'),
        build_square_claim("skipped"),
    )
    output = run_pytest("my.toml", "--dgproofs-prove", "-k", "not skipped", setup_code=SCRIPTED_SEARCH_SETUP)
    assert "1 failed, 3 passed" in output and "no claim 'absent'" in output
    assert sorted(project.read_searched_ids()) == ["means", "wrong"] and set(project.read_certificates()) == {
        "means.json",
        "wrong.json",
    }


def test_plugin_fails_proof_without_example(project):
    prove(project.write_file(build_square_claim("c").replace("witness.a = 0\n", ""), name="my.claims.toml"))
    output = run_pytest()
    assert "1 failed" in output and "require_example = false" in output


def test_plugin_ignores_sidecar_files_and_letter_case(project):
    prove(project.write_file(PROVED_CLAIM, name="My.Claims.toml"))
    for name in ("._my.claims.toml", ".#my.claims.toml"):
        project.write_file("\0", name=name)
    output = run_pytest()
    assert "1 passed" in output and "error" not in output
