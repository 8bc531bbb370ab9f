"""A temporary directory with a claim file, proved by the scripted search."""

import json
import os
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

from dgproofs.search.workers import pool
from tests import scripted_search

ROOT = Path(__file__).parents[1]
SCRIPTED_SEARCH_SETUP = f"import dgproofs.search.workers.pool as pool; pool.SEARCH = {scripted_search.ENTRY_POINT!r}\n"

PROVED_CLAIM = """
[means]
title = "Two means"
reals = ["a", "b"]
goal = "a**2 + b**2 >= 2*a*b"
proof = [{ square = "a - b" }]
witness = { a = 0, b = 1 }
"""
REFUTED_CLAIM = """
[wrong]
reals = ["a"]
goal = "a**2 >= a"
expect = "refuted"
witness = { a = "1/3" }
"""
BOUNDED_CLAIM = """
[peak]
reals = ["x", "c"]
maximize = "2*c*x - x**2"
set = { c = 1 }
proof = [{ square = "x - 1", upper = 1, lower = "3/4" }]
witness = { x = "1/2" }
"""


def build_square_claim(id, *hints, witness=True):
    """Return the TOML of a claim that the scripted search proves, with additional `hints`."""
    script = ", ".join(['{ square = "a" }', *hints])
    ending = "witness.a = 0\n" if witness else "require_example = false\n"
    return f'[{json.dumps(id)}]\nreals = ["a"]\ngoal = "a**2 >= 0"\nproof = [{script}]\n' + ending


@dataclass
class Project:
    directory: Path

    @classmethod
    def create_project(cls, directory, monkeypatch):
        monkeypatch.setattr(pool, "SEARCH", scripted_search.ENTRY_POINT)
        monkeypatch.chdir(directory)
        monkeypatch.setenv("PYTHONPATH", str(ROOT), prepend=os.pathsep)
        monkeypatch.setenv("COLUMNS", "80")
        monkeypatch.setenv("SEARCH_LOG", str(directory / "log"))
        pool._close_cached_workers()
        return cls(directory)

    def write_file(self, *parts, name="my.toml"):
        path = self.directory / name
        path.parent.mkdir(exist_ok=True)
        path.write_text("\n".join(parts), encoding="utf-8")
        return path

    def read_search_log(self):
        """Return the id, lemmas, process id and BLAS thread count of each search so far."""
        log = self.directory / "log"
        return [json.loads(line) for line in log.read_text().splitlines()] if log.exists() else []

    def read_searched_ids(self):
        return [row[0] for row in self.read_search_log()]

    def read_certificates(self):
        return {path.name: path.read_bytes() for path in self.directory.glob("certificates/*/*")}

    def build_command_line(self, *arguments):
        return [
            sys.executable,
            "-c",
            SCRIPTED_SEARCH_SETUP + "from dgproofs.cli.app import main; main()",
            *map(str, arguments),
        ]

    def run_command(self, *arguments):
        return subprocess.run(self.build_command_line(*arguments), capture_output=True, text=True, check=False)
