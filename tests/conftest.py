import os
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=50)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def data_directory():
    """The directory of public graphs and data sets."""
    directory = os.environ.get("DGPROOFS_TEST_DATA")
    if not directory:
        pytest.skip("set DGPROOFS_TEST_DATA to the directory of public graphs and data sets")
    return Path(directory).resolve(strict=True)


@pytest.fixture
def cli_runner(tmp_path):
    """A function that runs the `dgproofs` command in a temporary directory."""

    def run_command(*arguments, cwd=tmp_path):
        command_line = [sys.executable, "-m", "dgproofs", *map(str, arguments)]
        return subprocess.run(command_line, cwd=cwd, capture_output=True, text=True, check=False)

    return run_command


@pytest.fixture
def project(tmp_path, monkeypatch):
    """A working directory in which `prove` uses the scripted search."""
    from tests.claim_project import Project

    return Project.create_project(tmp_path, monkeypatch)
