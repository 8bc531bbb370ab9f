import json

PENTAGON = "p edge 5 5\ne 1 2\ne 2 3\ne 3 4\ne 4 5\ne 5 1\n"


def test_reduce_writes_certificate_matching_only_its_graph(cli_runner, tmp_path):
    (tmp_path / "g.clq").write_text(PENTAGON)
    (tmp_path / "other.clq").write_text(PENTAGON.replace("e 5 1", "e 5 2"))
    process = cli_runner("reduce", "g.clq", "--complement", "--json")
    (entry,) = json.loads(process.stdout)["instances"]
    assert (process.returncode, entry["vertices"], entry["edges"], entry["lower"], entry["upper"]) == (0, 5, 5, 2, 2)
    assert cli_runner("check", entry["certificate"], "--against", "g.clq").returncode == 0
    assert cli_runner("check", entry["certificate"], "--against", "other.clq").returncode == 1


def test_reduce_prints_result_extraction_and_estimate_with_escaped_names(cli_runner, tmp_path):
    (tmp_path / "g.csv").write_text("\x1b[31mred,hub\nhub,[bold]\nhub,hub\n")
    (tmp_path / "point").write_text("1/3 1/3 1/3")
    (tmp_path / "losses").write_text("1\n0.5\n0.5\n")
    output = cli_runner("reduce", "g.csv", "-o", "i.json", "--point", "point", "--losses", "losses").stdout
    for phrase in ("2, certified", "\\x1b[31mred, [bold]", "1 self-loop\n", "promises 2", "T/L = 1.5, within"):
        assert phrase in output
    assert max(map(len, output.splitlines())) <= 80


def test_reduce_prints_table_for_several_graphs(cli_runner, tmp_path):
    (tmp_path / "two.g6").write_text("Cx\nC?\n")
    assert "2 of 2 exactly" in cli_runner("reduce", "two.g6").stdout


def test_reduce_prints_one_error_line_for_truncated_file(cli_runner, tmp_path):
    (tmp_path / "g.clq").write_text(PENTAGON[:-6])
    process = cli_runner("reduce", "g.clq")
    assert (process.returncode, process.stdout) == (2, "")
    assert process.stderr == "error: g.clq: truncated: line 1 declares 5 edges, but the file ends at line 5 with 4\n"
