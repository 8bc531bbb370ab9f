import json
import os
import signal
import subprocess
import sys
import time

import pytest

from dgproofs import prove, verify
from tests.claim_project import BOUNDED_CLAIM, PROVED_CLAIM, REFUTED_CLAIM, SCRIPTED_SEARCH_SETUP, build_square_claim

HEAVY_PACKAGES = {"sympy", "cvxpy", "numpy", "numba", "networkx", "scipy"}
BLOCKING_CLAIM = '[waits]\nreals = ["a"]\ngoal = "a**2 >= 0"\nproof = [{ then = "wait" }]\n'


def test_exit_codes_distinguish_success_failure_and_bad_input(project):
    path = project.write_file(PROVED_CLAIM, REFUTED_CLAIM, BOUNDED_CLAIM)
    assert project.run_command("verify", path).returncode == 1
    proved = project.run_command("prove", path, "--json", "--certificates", "out")
    assert proved.returncode == 0 and len(json.loads(proved.stdout)["claims"]) == 3
    assert "[3/3]" in proved.stderr
    checked = project.run_command("check", "out/my/peak.json", "--against", path)
    assert (
        checked.returncode == 0
        and "maximize 2*c*x - x**2" in checked.stdout
        and "0.75 <= supremum <= 1" in checked.stdout
    )
    bad = project.run_command("verify", path, "--set", "c")
    assert (bad.returncode, bad.stdout, bad.stderr.count("\n")) == (2, "", 1)


def test_prove_command_exits_with_1_on_timeout(project):
    process = project.run_command("prove", project.write_file(BLOCKING_CLAIM), "--timeout", "0.05")
    assert process.returncode == 1 and "UNKNOWN" in process.stdout and "time-out" in process.stdout


@pytest.mark.parametrize(
    "arguments", [["verify", "my.toml"], ["prove", "my.toml"], ["check", "certificates/my/wrong.json"]]
)
def test_replay_imports_no_solver(project, arguments):
    prove(project.write_file(PROVED_CLAIM, REFUTED_CLAIM, BOUNDED_CLAIM))
    command_line = [sys.executable, "-X", "importtime", "-m", "dgproofs", *arguments]
    imports = subprocess.run(command_line, capture_output=True, text=True, check=True).stderr
    loaded = {row.rpartition("|")[2].strip().partition(".")[0] for row in imports.splitlines()}
    assert "flint" in loaded and not loaded & HEAVY_PACKAGES


def wait_until(condition):
    for _ in range(3000):
        if condition():
            return True
        time.sleep(0.02)
    return False


def has_exited(pid):
    state = subprocess.run(["ps", "-o", "stat=", "-p", str(pid)], capture_output=True, text=True, check=False).stdout
    return state.strip()[:1] in ("", "Z")


@pytest.mark.skipif(sys.platform == "win32", reason="POSIX signals")
@pytest.mark.parametrize(("number", "code"), [(signal.SIGINT, 130), (signal.SIGTERM, -signal.SIGTERM)])
def test_signal_keeps_finished_certificates_and_stops_worker(project, number, code):
    path = project.write_file(PROVED_CLAIM, BLOCKING_CLAIM, REFUTED_CLAIM)
    with subprocess.Popen(
        project.build_command_line("prove", path, "--jobs", "1"),
        stderr=subprocess.PIPE,
        text=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        assert wait_until(
            lambda: "waits" in project.read_searched_ids() and "means.json" in project.read_certificates()
        )
        process.send_signal(number)
        assert (process.wait(60), "Traceback" in process.stderr.read()) == (code, False)
    assert [result.ok for result in verify(path)] == [True, False, False]
    assert wait_until(lambda: has_exited(project.read_search_log()[-1][2]))


def test_killed_write_preserves_stored_certificate(project):
    path = project.write_file(PROVED_CLAIM)
    prove(path)
    stored_before = project.read_certificates()["means.json"]
    script = SCRIPTED_SEARCH_SETUP + "import os, dgproofs; os.fsync = lambda _: os._exit(9); dgproofs.prove('my.toml')"
    project.write_file(PROVED_CLAIM.replace("2*a*b", "2*b*a"))
    assert subprocess.run([sys.executable, "-c", script], check=False).returncode == 9
    assert project.read_certificates()["means.json"] == stored_before
    assert prove(path).ok


def test_unsafe_ids_are_escaped_in_output_and_paths(project):
    ids = ["../../out", "\x1b[2J[red]x[/red]", "a\nproved       b", "Ä", "ä"]
    path = project.write_file(*map(build_square_claim, ids), name="notes/my.toml")
    proved = project.run_command("prove", path)
    stored = list(project.directory.rglob("*.json"))
    checked = project.run_command("check", *stored)
    assert {file.parent for file in stored} == {project.directory / "notes/certificates/my"} and len(stored) == len(ids)
    for output in (proved.stdout, proved.stderr, checked.stdout):
        assert "\\x1b[2J[red]x[/red]" in output and "\x1b" not in output and "\nproved       b" not in output
    ascii_process = subprocess.run(
        project.build_command_line("verify", path), capture_output=True, env=os.environ | {"PYTHONIOENCODING": "ascii"}
    )
    assert ascii_process.returncode == 0
