import json
import subprocess
import sys
from pathlib import Path

from dgproofs.games.adversaries.generic import ADVERSARIES

EXAMPLES = Path(__file__).parents[2] / "docs/examples"


def test_play_prints_json_and_writes_plot(cli_runner, tmp_path):
    options = "--learner ftl --adversary theorem1 --rounds 1000 --plot regret.png --json"
    process = cli_runner("play", EXAMPLES / "instance-q.json", *options.split())
    report = json.loads(process.stdout)
    assert process.returncode == 0
    assert {(b["side"], b["status"], b["holds"]) for b in report["bounds"]} == {
        ("lower", "proved", True),
        ("upper", "proved", True),
    }
    assert isinstance(report["regret"], float)
    assert (tmp_path / "regret.png").read_bytes().startswith(b"\x89PNG")


def test_report_labels_bracket_and_local_oracle(cli_runner):
    options = "--group site --target recovered --features dose,age --loss logistic --ridge 0.1 --alpha 3"
    process = cli_runner(
        "play", EXAMPLES / "sites.csv", *options.split(), "--radius=4", "--adversary=greedy", "--rounds=1"
    )
    assert process.returncode == 0
    assert "This is a bracket" in process.stdout
    assert "the oracle is local" in process.stdout


def test_help_names_every_adversary(cli_runner):
    text = cli_runner("play", "--help").stdout
    assert all(name in text for name in ADVERSARIES)


def test_regret_rates_example_writes_figure(tmp_path):
    command_line = [sys.executable, EXAMPLES / "regret_rates.py", tmp_path / "rates.png", "102"]
    subprocess.run(command_line, check=True)
    assert (tmp_path / "rates.png").stat().st_size > 10_000
