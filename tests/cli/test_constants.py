import json
from fractions import Fraction
from pathlib import Path

EXAMPLES = Path(__file__).parents[2] / "docs/examples"
SITES = (EXAMPLES / "sites.csv", "--group", "site", "--target", "response")


def test_json_has_exact_endpoints(cli_runner):
    process = cli_runner("constants", EXAMPLES / "instance-q.json", "--rounds", 2, "--json")
    report = json.loads(process.stdout)
    assert process.returncode == 0
    for name, value in {"sigma_min": 1, "sigma_max": 1, "g": 1, "theorem1_constant": Fraction(1, 16)}.items():
        assert Fraction(report[name]["lower"]) == Fraction(report[name]["upper"]) == value
    assert report["critical_alpha"] == {"lower": None, "upper": None}
    assert Fraction(report["value"]["lower"]) <= Fraction(5, 8) <= Fraction(report["value"]["upper"])


def test_csv_certificate_checks_only_against_its_instance(cli_runner):
    process = cli_runner(
        "constants", *SITES, "--features", "dose,age", "-o", "sites.json", "--certificate", "proof.json"
    )
    assert process.returncode == 0
    assert "35 rows used, 1 dropped" in process.stdout
    assert "(line 6)" in " ".join(process.stdout.split())
    assert max(map(len, process.stdout.splitlines())) <= 80
    assert cli_runner("check", "proof.json", "--against", "sites.json").returncode == 0
    assert cli_runner("check", "proof.json", "--against", EXAMPLES / "instance-q.json").returncode == 1


def test_text_target_error_names_column_in_one_line(cli_runner):
    process = cli_runner("constants", *SITES, "--target", "recovered", "--features", "dose")
    assert (process.returncode, process.stderr.count("\n")) == (2, 1)
    assert "column 'recovered'" in process.stderr


def test_report_lists_the_categories_of_a_text_feature(cli_runner):
    process = cli_runner("constants", *SITES, "--features", "dose,recovered", "--ridge", "1")
    assert process.returncode == 0 and "recovered is one-hot encoded" in process.stdout
