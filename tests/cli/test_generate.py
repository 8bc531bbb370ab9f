import json
import subprocess
import sys


def test_generate_writes_certificate_matching_instance(cli_runner):
    process = cli_runner("generate", "planted", "--size", 100, "--seed", 3, "-o", "p.json", "--json")
    (entry,) = json.loads(process.stdout)["instances"]
    assert (process.returncode, entry["vertices"], entry["lower"]) == (0, 100, entry["upper"])
    assert cli_runner("check", entry["certificate"], "--against", "p.json").returncode == 0


def test_check_imports_no_numerical_library(cli_runner, tmp_path):
    cli_runner("generate", "planted", "--size", 20, "-o", "p.json")
    command = [sys.executable, "-X", "importtime", "-m", "dgproofs", "check", tmp_path / "p.certificate.json"]
    imports = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    assert "flint" in imports
    assert not [name for name in ("numpy", "numba", "networkx") if f" {name}\n" in imports]


def test_generate_reports_bracket_and_exits_1_on_timeout(cli_runner):
    process = cli_runner("generate", "random", "--size", 100, "--density", 0.2, "--timeout", 0)
    assert process.returncode == 1
    assert "between" in process.stdout


def test_generate_accepts_game_family_options(cli_runner, tmp_path):
    process = cli_runner("generate", "quadratic", "--size", 2, "--environments", 5, "--kappa", "3/2", "-o", "q.json")
    assert "kappa 3/2" in process.stdout
    assert len(json.loads((tmp_path / "q.json").read_text())["environments"]) == 5
