"""`explain` and `report` beside `verify`, on one claim, one file, ten such files and the bundled papers.

    python -m tests.benchmarks.explain [--quick]

Times are CPU seconds. The Python functions are timed after their import.
"""

import argparse
import shutil
import sys
import tempfile
from pathlib import Path

from tests.benchmarks.verify import COMMAND, measure, table

ROOT = Path(__file__).parents[2]
CALL = """
import sys, time, dgproofs
function = getattr(dgproofs, sys.argv[1])
start = time.process_time()
result = function(*sys.argv[2:])
assert result.ok and (sys.argv[1] != "explain" or result.text())
print(time.process_time() - start)
"""


def copy_claims(directory, count):
    """The file of Theorem 1's claims, so many times over, as a user's files with their certificates."""
    files = []
    for i in range(count):
        shutil.copytree(ROOT / "certificates/dg-theorem1", directory / str(i) / "certificates/dg-theorem1")
        files.append(shutil.copy(ROOT / "dgproofs/papers/dg-theorem1.toml", directory / str(i)))
    return files


def measure_interfaces(directory, targets):
    page = directory / "page.html"
    jobs = {"verify": [], "explain": [], "report": ["-o", page]}
    runs = {job: measure([*COMMAND, job, *targets, *options], directory) for job, options in jobs.items()}
    calls = {job: measure([sys.executable, "-c", CALL, job, *targets], directory) for job in ("explain", "report")}
    return {
        **{f"`dgproofs {job}`, s": run[0] for job, run in runs.items()},
        **{f"`{job}()`, s": float(call[2]) for job, call in calls.items()},
        "`dgproofs report`, peak MB": runs["report"][1],
        "The page, MB": page.stat().st_size / 1e6,
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true")
    quick = parser.parse_args().quick
    with tempfile.TemporaryDirectory() as scratch:
        directory = Path(scratch)
        inputs = {"`dg.theorem1.long`": ["dg.theorem1.long"]}
        if not quick:
            inputs |= {
                "Theorem 1's file": copy_claims(directory / "one", 1),
                "Ten copies": copy_claims(directory / "ten", 10),
            }
            inputs["Both papers"] = sorted(ROOT.glob("dgproofs/papers/*.toml"))
        columns = [measure_interfaces(directory, targets) for targets in inputs.values()]
        table(("", *inputs), *((job, *(timings[job] for timings in columns)) for job in columns[0]))


if __name__ == "__main__":
    main()
