"""Every benchmark in turn, each beside its peers: `python -m tests.benchmarks [--quick]`."""

import subprocess
import sys
from pathlib import Path

TOPICS = ("verify", "prove", "induction", "pep", "pepit_suite", "explain", "coq", "graphs", "games", "learners")

for topic in TOPICS:
    print(f"\n## {topic}\n", flush=True)
    command = [sys.executable, "-m", f"tests.benchmarks.{topic}", *sys.argv[1:]]
    subprocess.run(command, cwd=Path(__file__).parents[2], check=True)
