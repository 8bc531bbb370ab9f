import subprocess
import sys

import pytest

import dgproofs

# Exits after the file with this suffix is written in full, and before it replaces the existing one.
EXIT_BEFORE_REPLACE_SCRIPT = """
import os, pathlib, sys
from dgproofs.cli.app import main
suffix, replace = sys.argv.pop(1), pathlib.Path.replace
pathlib.Path.replace = lambda old, new: os._exit(9) if new.name == "out" + suffix else replace(old, new)
main()
"""


@pytest.mark.parametrize(
    ("line", "suffix"),
    [
        ("reduce path.dimacs -o out.json", ".certificate.json"),
        ("reduce path.dimacs --export out.npz", ".npz"),
        ("generate planted --size 20 -o out.json", ".json"),
        ("constants game.json --certificate out.json", ".json"),
        ("play game.json --rounds 5 --save out.csv", ".csv"),
        ("play game.json --rounds 5 --plot out.svg", ".svg"),
    ],
)
def test_killed_command_preserves_existing_output(line, suffix, tmp_path):
    (tmp_path / "path.dimacs").write_text("p edge 3 2\ne 1 2\ne 2 3\n")
    dgproofs.generate("theorem4", output=tmp_path / "game.json")
    earlier_path = tmp_path / f"out{suffix}"
    earlier_path.touch()  # an output of any kind may replace an empty file
    process = subprocess.run(
        [sys.executable, "-c", EXIT_BEFORE_REPLACE_SCRIPT, suffix, *line.split()], cwd=tmp_path, check=False
    )
    assert (process.returncode, earlier_path.read_bytes()) == (9, b"")
