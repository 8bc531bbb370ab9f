"""`reduce` and `generate` beside networkx and cliquer.

    python -m tests.benchmarks.graphs [--quick]

Times are CPU seconds. The public graphs are looked for in DGPROOFS_TEST_DATA.
"""

import argparse
import os
import re
import resource
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import geometric_mean

import networkx as nx

import dgproofs
from dgproofs.graphs.formats.writers import export_graph
from dgproofs.graphs.graph import convert_networkx
from dgproofs.graphs.input_source import read_input_source
from dgproofs.graphs.jit import compile_functions
from dgproofs.graphs.stable_set.certify import certify_graph
from dgproofs.kernel.graphs.stable_set import check_stable_set

CLIQUE_GRAPHS = (
    *("keller4", "C125.9", "MANN_a27", "brock200_1"),
    *("p_hat300-3", "DSJC500.5", "gen200_p0.9_44", "sanr200_0.9"),
)


def print_header(*cells):
    print()
    print_row(*cells)
    print_row(*["---"] * len(cells))


def print_row(*cells):
    print("|", " | ".join(f"{c:.3g}" if isinstance(c, float) else str(c) for c in cells), "|", flush=True)


def measure_call(function, *arguments, repeats=1, **options):
    """Return the minimum CPU time of `repeats` calls of `function`, and its result."""
    times = []
    for _ in range(repeats):
        start = time.process_time()
        result = function(*arguments, **options)
        times.append(time.process_time() - start)
    return min(times), result


def run_subprocess(command, limit=None, cwd=None):
    """Return the CPU time and output of `command`, which is killed after `limit` CPU seconds."""

    def set_cpu_limit():
        resource.setrlimit(resource.RLIMIT_CPU, (limit, limit))

    start_time = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    process = subprocess.run(
        list(map(str, command)), cwd=cwd, capture_output=True, text=True, preexec_fn=set_cpu_limit if limit else None
    )
    if process.returncode and not (limit and process.returncode < 0):
        raise RuntimeError(process.stdout + process.stderr)
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - start_time, process.stdout + process.stderr


def run_cliquer(graph, directory, limit):
    """Return cliquer's time, its largest clique in the complement of `graph`, and whether it finished."""
    path = directory / "peer.clq"
    export_graph(path, graph)
    seconds, output = run_subprocess(["stdbuf", "-oL", "cliquer", "--unweighted", path], limit)
    sizes = re.findall(r"(?:\(max +|size=)(\d+)", output)
    return seconds, max(map(int, sizes), default=0), "size=" in output


def run_networkx_clique(graph, limit):
    """Return networkx's time, and its clique size or None after `limit` seconds."""

    def raise_timeout(*_):
        raise TimeoutError

    peer = nx.from_numpy_array(graph.build_complement().build_adjacency_matrix())
    signal.signal(signal.SIGPROF, raise_timeout)
    signal.setitimer(signal.ITIMER_PROF, limit)
    try:
        return measure_call(lambda: nx.max_weight_clique(peer, weight=None)[1])
    except TimeoutError:
        return float(limit), None
    finally:
        signal.setitimer(signal.ITIMER_PROF, 0)


def benchmark_peers(data, directory, quick):
    paths = [data / "dimacs" / f"{name}.clq" for name in CLIQUE_GRAPHS[: 1 if quick else None]]
    graphs = {path.stem: read_input_source(path).graphs[0].build_complement() for path in paths}
    if not quick:
        graphs["frb30-15-1"] = read_input_source(data / "bhoslib" / "frb30-15-1.mis").graphs[0]
    print_header("Graph", "Number", "Search", "Check", "networkx", "÷ search", "cliquer", "÷ search")
    check_ratios, speedups = [], []
    for name, graph in graphs.items():
        search_seconds, document = measure_call(certify_graph, graph, 120, repeats=3)
        check_seconds, bounds = measure_call(check_stable_set, document, repeats=3)
        networkx_seconds, networkx_size = run_networkx_clique(graph, max(15, 60 * search_seconds))
        cliquer_seconds, cliquer_size, finished = run_cliquer(graph, directory, 15)
        assert bounds.lower == bounds.upper == (networkx_size or bounds.lower)
        assert not finished or cliquer_size == bounds.lower
        cells = []
        for seconds, is_finished in ((networkx_seconds, networkx_size), (cliquer_seconds, finished)):
            cells += [
                f"{'' if is_finished else '> '}{seconds:.3g}",
                f"{'' if is_finished else '> '}{seconds / search_seconds:.0f}",
            ]
        print_row(name, bounds.lower, search_seconds, check_seconds, *cells)
        check_ratios.append(check_seconds / search_seconds)
        speedups.append(cliquer_seconds / search_seconds)
    print(
        f"\nGeometric means: cliquer takes at least {geometric_mean(speedups):.0f} times the search, "
        f"and the check {geometric_mean(check_ratios):.1f} times."
    )


def benchmark_commands(data, directory, quick):
    """Measure each command, from start-up to the written files, and its Python function."""

    def measure_command_and_function(label, name, source, **options):
        flags = [word for key, value in options.items() for word in (f"--{key}", value)]
        dgproofs_command = [sys.executable, "-m", "dgproofs"]
        command = run_subprocess([*dgproofs_command, name, source, *flags, "-o", "out.json"], cwd=directory)[0]
        function = measure_call(getattr(dgproofs, name), source, output=directory / "out.json", **options)[0]
        check = run_subprocess([*dgproofs_command, "check", "out.certificate.json"], cwd=directory)[0]
        print_row(f"`{name}`, {label}", command, function, check)

    print_header("Job", "Command", "Python", "`check`")
    for size in (1000,) if quick else (1000, 10_000):
        measure_command_and_function(f"planted, {size:,} vertices", "generate", "planted", size=size)
    for size in (10_000,) if quick else (10_000, 100_000):
        path = directory / "sparse.dimacs"
        export_graph(path, convert_networkx(nx.gnm_random_graph(size, 5 * size // 4, seed=1)))
        measure_command_and_function(f"sparse random, {size:,} vertices", "reduce", path)
    for size in () if quick else (130, 400):
        path = directory / "dense.dimacs"
        export_graph(path, convert_networkx(nx.gnp_random_graph(size, 0.5, seed=1)))
        measure_command_and_function(f"density 1/2, {size} vertices", "reduce", path)
    if data and not quick:
        measure_command_and_function("CA-GrQc, 5,242 vertices", "reduce", data / "edgelist" / "CA-GrQc-snap.txt")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true")
    options = parser.parse_args()
    data = os.environ.get("DGPROOFS_TEST_DATA")
    data = Path(data, "graphs").resolve() if data else None
    compile_functions()
    with tempfile.TemporaryDirectory() as directory:
        if data and shutil.which("cliquer"):
            benchmark_peers(data, Path(directory), options.quick)
        else:
            print("The comparison with peers needs DGPROOFS_TEST_DATA and cliquer.")
        benchmark_commands(data, Path(directory), options.quick)


if __name__ == "__main__":
    main()
