"""Certified worst cases beside PEPit's floats, and long horizons through Python and the command.

    python -m tests.benchmarks.pep [--quick]

Each figure comes from a process of its own, after a warm-up at T = 2, so that imports are left out. Times are CPU
seconds. Ours include reading the claim, the definedness proofs, and the kernel's check of both bounds from JSON.
"""

import argparse
import json
import os
import resource
import subprocess
import sys
import tempfile
import tomllib
from pathlib import Path

from tests.benchmarks.graphs import measure_call, print_header, print_row

EXAMPLES = Path(__file__).parents[2] / "docs" / "examples" / "worst-cases.toml"
PROVE_SCRIPT = """
import dgproofs, sys
assert dgproofs.prove(sys.argv[1], "ogd-fixed", settings={"T": sys.argv[2]}, certificates=sys.argv[3]).ok
"""
COMPARED_CLAIMS = ("ogd-fixed", "nesterov", "gradient-descent", "fista", "halpern", "ftrl", "ftrl-exact")
PEER_SECONDS, PEER_BYTES = 30, 6 * 2**30


def solve_with_dgproofs(name, T):
    from dgproofs.kernel.claim_checker import check_claim
    from dgproofs.kernel.json_reader import read_document
    from dgproofs.kernel.syntax.statement import STATEMENT_KEYS
    from dgproofs.search.portfolio import search_claim
    from dgproofs.search.workers.messages import SearchTask

    table = {key: value for key, value in tomllib.loads(EXAMPLES.read_text())[name].items() if key in STATEMENT_KEYS}
    table["set"] = {key: str(value) for key, value in (table["set"] | {"T": T}).items()}
    *_, outcome = search_claim(SearchTask(name, table, timeout_seconds=120))
    checked = check_claim(read_document(json.dumps(outcome.certificate).encode()))
    assert checked.verdict == "bounded", outcome.note
    return [float(checked.lower), float(checked.upper)]


def solve_ftrl_with_pepit(T, solver):
    """Solve the claim `ftrl`, formulated in the manner of PEPit's online examples."""
    from PEPit import PEP
    from PEPit.functions import ConvexIndicatorFunction, ConvexLipschitzFunction
    from PEPit.primitive_steps import proximal_step

    problem = PEP()
    losses = [problem.declare_function(ConvexLipschitzFunction, M=1) for _ in range(T)]
    domain = problem.declare_function(ConvexIndicatorFunction, D=1)
    u, start = (proximal_step(problem.set_initial_point(), domain, 1)[0] for _ in range(2))
    x, unprojected, regret = start, start, 0
    for t, loss in enumerate(losses, 1):
        gradient, value = loss.oracle(x)
        regret, unprojected = value - loss.value(u) + regret, unprojected - gradient / T**0.5
        x = proximal_step(unprojected, domain, 1)[0] if t < T else x
    problem.set_performance_metric(regret)
    return problem.solve(solver=solver, verbose=0)


def solve_with_pepit(name, T, solver):
    from PEPit.examples import (
        composite_convex_minimization,
        fixed_point_problems,
        online_learning,
        unconstrained_convex_minimization,
    )

    options = {"n": T, "solver": solver, "verbose": -1}
    if name == "gradient-descent":
        return unconstrained_convex_minimization.wc_gradient_descent(L=1, gamma=1, **options)[0]
    if name == "nesterov":
        return unconstrained_convex_minimization.wc_accelerated_gradient_convex(mu=0, L=1, **options)[0]
    if name == "fista":
        return composite_convex_minimization.wc_accelerated_proximal_gradient(mu=0, L=1, **options)[0]
    if name == "halpern":
        return fixed_point_problems.wc_halpern_iteration(**options)[0]
    if name == "ftrl":
        return solve_ftrl_with_pepit(T, solver)
    example = "gradient_descent" if name == "ogd-fixed" else "follow_regularized_leader"
    return getattr(online_learning, f"wc_online_{example}")(1, 1, T, solver=solver, verbose=-1)[0]


def print_measurement(name, T, solver, repeats):
    """Print the CPU seconds, peak MiB and result of one solve. Runs in the child process."""
    function, extra = (solve_with_dgproofs, ()) if solver == "ours" else (solve_with_pepit, (solver,))
    function(name, 2, *extra)
    seconds, answer = measure_call(function, name, int(T), *extra, repeats=int(repeats))
    print(json.dumps([seconds, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1024, answer]))


def measure_in_subprocess(name, T, solver="ours", repeats=1):
    """Return the child's measurement, or None if PEPit exceeds its time or memory limit."""

    def limit_resources():
        resource.setrlimit(resource.RLIMIT_CPU, (PEER_SECONDS, PEER_SECONDS))
        resource.setrlimit(resource.RLIMIT_AS, (PEER_BYTES, PEER_BYTES))
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))

    command = [sys.executable, "-m", __spec__.name, "--child", name, str(T), solver, str(repeats)]
    is_dgproofs = solver == "ours"
    process = subprocess.run(
        command, capture_output=True, text=True, check=is_dgproofs, preexec_fn=None if is_dgproofs else limit_resources
    )
    return json.loads(process.stdout) if process.returncode == 0 else None


def format_relative_width(lower, upper):
    return f"{(upper - lower) / upper:.0e}"


def compare_with_pepit(quick):
    print_header(
        "claim", "T", "dgproofs, s", "width", "PEPit with SCS, s", "with Clarabel, s", "times as fast", "PEPit − upper"
    )
    cases = [(name, T) for name in COMPARED_CLAIMS for T in (10, 20)]
    for name, T in cases[2:3] if quick else cases:
        repeats = 3 if T == 10 and name != "ftrl-exact" and not quick else 1
        seconds, _, bounds = measure_in_subprocess(name, T, repeats=repeats)
        peers = [measure_in_subprocess(name, T, solver, repeats) for solver in ("SCS", "CLARABEL")]
        best = min(filter(None, peers), default=None)
        ratio = best[0] / seconds if best else "no answer"
        error = f"{best[2] - bounds[1]:+.0e}" if best else ""
        print_row(
            f"`{name}`",
            T,
            seconds,
            format_relative_width(*bounds),
            *[peer[0] if peer else "stopped" for peer in peers],
            ratio,
            error,
        )


def benchmark_long_horizons(quick):
    print_header("claim", "T", "seconds", "MiB", "width")
    cases = [("ogd-fixed", 40), ("ogd-fixed", 196), ("ogd-fixed", 200), ("ogd-anytime", 40), ("ftrl", 196)]
    for name, T in (
        cases[:1]
        if quick
        else [*cases, ("gradient-descent", 40), ("follow-the-leader", 12), ("nesterov", 50), ("fista", 50)]
    ):
        seconds, peak_mebibytes, bounds = measure_in_subprocess(name, T)
        print_row(f"`{name}`", T, seconds, peak_mebibytes, format_relative_width(*bounds))


def measure_cpu_seconds(*arguments):
    """Return the CPU seconds of a Python process and its workers, imports included."""
    before = sum(os.times()[2:4])
    subprocess.run([sys.executable, *arguments], capture_output=True, check=True)
    return sum(os.times()[2:4]) - before


def benchmark_interfaces():
    print_header("`ogd-fixed`", "`dgproofs.prove`, s", "`dgproofs prove`, s", "`dgproofs verify`, s")
    for T in (9, 100):
        with tempfile.TemporaryDirectory() as directory:
            options = [EXAMPLES, "ogd-fixed", "--set", f"T={T}", "--certificates", Path(directory, "command")]
            function_seconds = measure_cpu_seconds("-c", PROVE_SCRIPT, EXAMPLES, str(T), Path(directory, "function"))
            print_row(
                f"T = {T}",
                function_seconds,
                *[measure_cpu_seconds("-m", "dgproofs", command, *options) for command in ("prove", "verify")],
            )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true")
    parser.add_argument("--child", nargs=4, help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.child:
        print_measurement(*options.child)
    else:
        compare_with_pepit(options.quick)
        benchmark_long_horizons(options.quick)
        if not options.quick:
            benchmark_interfaces()
