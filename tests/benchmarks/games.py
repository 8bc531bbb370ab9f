"""`constants` and `play`, through Python and the command, with ERM beside re-solving with cvxpy.

    python -m tests.benchmarks.games [--quick]

Times are CPU seconds, and memory is a process's peak.
"""

import argparse
import subprocess
import sys
import tempfile
from pathlib import Path

import cvxpy as cp
import numpy as np

from dgproofs import constants, play
from dgproofs.games import families
from dgproofs.games.instance_files import write_instance
from tests.benchmarks.graphs import measure_call, print_header, print_row

# A process inherits its parent's peak memory, so a small launcher starts each command and reports on it.
LAUNCHER = """
import resource, subprocess, sys
subprocess.run([sys.executable, "-m", "dgproofs", *sys.argv[1:]], stdout=subprocess.DEVNULL, check=True)
usage = resource.getrusage(resource.RUSAGE_CHILDREN)
print(usage.ru_utime + usage.ru_stime, usage.ru_maxrss // 1024)
"""


def measure_command(*arguments):
    """Return the CPU seconds and peak MiB of the command with `arguments`."""
    command_line = [sys.executable, "-c", LAUNCHER, *map(str, arguments)]
    seconds, peak = subprocess.run(command_line, stdout=subprocess.PIPE, check=True).stdout.split()
    return float(seconds), int(peak)


def write_csv(path, rows, decimals, features=20, groups=10):
    rng = np.random.default_rng(rows)
    group = rng.integers(groups, size=rows)
    x = rng.normal(size=(rows, features)) * rng.uniform(0.5, 2, (groups, features))[group]
    y = (x * rng.normal(size=(groups, features))[group]).sum(axis=1) + rng.normal(size=rows)
    names = [f"x{i}" for i in range(features)]
    layout = ["%d"] + [f"%.{decimals}f"] * (features + 1)
    np.savetxt(path, np.column_stack([group, y, x]), layout, ",", header=",".join(["g", "y", *names]), comments="")
    return {"group": "g", "target": "y", "features": ",".join(names), "ridge": "1/10"}


def benchmark_constants(directory, quick):
    print_header("`constants`: 20 features, 10 groups", "digits", "Python, s", "command, s", "command, MiB")
    cases = [(100_000, 6, 12), (100_000, 17, 12), (100_000, 6, 1000), (1_000_000, 6, 12)]
    for rows, decimals, digits in [(2000, 6, 12)] if quick else cases:
        path = directory / "data.csv"
        options = write_csv(path, rows, decimals) | {"digits": digits}
        flags = [f"--{key}={value}" for key, value in options.items()]
        seconds = measure_call(constants, path, **options)[0]
        print_row(f"{rows:,} rows of {decimals} decimals", digits, seconds, *measure_command("constants", path, *flags))


def benchmark_groups(directory, quick):
    print_header("`constants`: 3 features, 20 rows a group", "command, s", "command, MiB")
    for groups in [3, 100] if quick else [3, 250, 500, 1000]:
        options = write_csv(path := directory / "groups.csv", 20 * groups, 3, features=3, groups=groups)
        flags = [f"--{key}={value}" for key, value in options.items()]
        print_row(f"{groups:,} groups", *measure_command("constants", path, *flags))


def measure_cvxpy_round(instance, rounds):
    """Return the seconds for one leader: the problem is compiled once, with the weights as parameters."""
    _, risks, _ = instance.to_cvxpy()
    weights = cp.Parameter(len(risks), nonneg=True, value=np.ones(len(risks)))
    problem = cp.Problem(cp.Minimize(sum(weights[e] * risk for e, risk in enumerate(risks))))

    def solve_rounds(round_count):
        for t in range(round_count):
            weights.value = weights.value + np.eye(len(risks))[t % len(risks)]
            problem.solve(solver=cp.CLARABEL)

    solve_rounds(1)
    return measure_call(solve_rounds, rounds, repeats=3)[0] / rounds


def benchmark_rounds(quick):
    instance, rounds = families.quadratic(10, 1, kappa=1.1), 5000 if quick else 100_000
    cvxpy_seconds = measure_cvxpy_round(instance, 30 if quick else 500)
    print_header("`ftl` at d = 10, E = 3, against", "µs a round", "cvxpy, µs a leader", "ratio")
    for adversary in ("iid", "drift", "urn", "theorem1", "greedy"):
        round_seconds = measure_call(play, instance, "ftl", adversary, rounds, repeats=1 if quick else 3)[0] / rounds
        print_row(
            f"`{adversary}`", round_seconds * 1e6, round(cvxpy_seconds * 1e6), round(cvxpy_seconds / round_seconds)
        )


def benchmark_long_runs(directory, quick):
    print_header("`play`, `ftl` against `iid`, d = 10", "Python, s", "command, s", "command, MiB")
    path = directory / "game.json"
    write_instance(path, families.quadratic(10, 2))
    for rounds in [1000] if quick else [1000, 100_000, 1_000_000]:
        seconds = measure_call(play, path, "ftl", "iid", rounds)[0]
        print_row(
            f"{rounds:,} rounds", seconds, *measure_command("play", path, "--adversary", "iid", "--rounds", rounds)
        )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true")
    quick = parser.parse_args().quick
    with tempfile.TemporaryDirectory() as directory:
        benchmark_constants(Path(directory), quick)
        benchmark_groups(Path(directory), quick)
        benchmark_rounds(quick)
        benchmark_long_runs(Path(directory), quick)


if __name__ == "__main__":
    main()
