"""Measure the time to export Coq files, through the CLI and the Python API, and to compile them.

    python -m tests.benchmarks.coq [--quick]

Times are CPU seconds of a process and its children. It fails if a file depends on a non-standard axiom.
"""

import argparse
import shutil
import sys
import tempfile
from pathlib import Path

from tests.benchmarks.verify import COMMAND, measure, table
from tests.coq import STANDARD_AXIOMS, parse_assumptions

API_SCRIPT = """
import sys, time
from dgproofs import export
start = time.process_time()
assert export(*sys.argv[1:]).ok
print(time.process_time() - start)
"""
GRADIENT_DESCENT_CLAIM = """
[rate]
naturals = ["T"]
vectors = ["x[t]", "best"]
functions.f = {{ L = "1" }}
assume = ["grad(f, best) == 0", "sqnorm(x[0] - best) <= 1", "all(x[t + 1] == x[t] - grad(f, x[t]) for t in range(T))"]
maximize = "f(x[T]) - f(best)"
set = {{ T = {steps} }}
"""


def measure_export(directory, title, *targets):
    command_seconds = measure([*COMMAND, "export", *targets, "-o", "exported.v"], directory)[0]
    api_seconds = float(measure([sys.executable, "-c", API_SCRIPT, *targets], directory)[2])
    seconds, megabytes, stdout = measure(["coqc", "-noglob", "exported.v"], directory)
    assert parse_assumptions(stdout) <= STANDARD_AXIOMS, stdout
    return title, api_seconds, command_seconds, (directory / "exported.v").stat().st_size // 1000, seconds, megabytes


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true")
    quick = parser.parse_args().quick
    if shutil.which("coqc") is None:
        print("skipped: coqc is not installed")
        return
    with tempfile.TemporaryDirectory() as temporary_directory:
        directory = Path(temporary_directory)
        rows = [measure_export(directory, "The claims of `dg.lemma4`", "dg.lemma4")]
        if not quick:
            rows += [
                measure_export(directory, "`dg.theorem1.long`", "dg.theorem1.long"),
                measure_export(directory, "Every bundled claim"),
            ]
        for steps in () if quick else (2, 20):
            (directory / "rate.toml").write_text(GRADIENT_DESCENT_CLAIM.format(steps=steps))
            measure([*COMMAND, "prove", "rate.toml"], directory)
            rows.append(measure_export(directory, f"Both bounds on {steps} gradient steps", "rate.toml"))
        table(("Export of", "Python, s", "Command, s", "File, kB", "`coqc`, s", "`coqc`, MB"), *rows)


if __name__ == "__main__":
    main()
