"""Benchmark the learners against river and NumPy, by dimension and at start-up, and benchmark `sweep`.

Run as `python -m tests.benchmarks.learners [--quick]`. It reads a9a and heart from DGPROOFS_TEST_DATA/libsvm,
and uses random data of their shapes if that is not set. Times are CPU times, the best of a few passes.
"""

import argparse
import math
import os
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import psutil
from scipy.sparse import csr_array
from threadpoolctl import threadpool_limits

from dgproofs import sweep
from dgproofs.games.streams import Dataset, read_libsvm
from dgproofs.learners import Loss, MetaGrad, MetaGradCoordinate, MetaGradSketch, box, slab, tuned
from tests.learners.numpy_reference import predict_metagrad_on_slab

LOGISTIC = Loss("logistic")
SHAPES = {"a9a": (32_561, 123, 0.11), "heart_scale": (270, 13, 1.0)}
WARM_START = (
    "import time; from dgproofs.learners import *; {}.learn([1, 2], 1, Loss('hinge')); print(time.process_time())"
)


def measure_min_cpu_seconds(passes, *jobs):
    """Return the minimum CPU time of each of `jobs`. They are interleaved, so that load affects them equally."""
    times = np.empty((passes, len(jobs)))
    for index in np.ndindex(times.shape):
        start = time.process_time()
        jobs[index[1]]()
        times[index] = time.process_time() - start
    return times.min(axis=0)


def get_process_tree_seconds():
    """Return the CPU time of this process and its running workers."""
    return time.process_time() + sum(sum(child.cpu_times()[:2]) for child in psutil.Process().children())


def run_python(*arguments):
    return subprocess.run([sys.executable, *map(str, arguments)], check=True, capture_output=True).stdout


def measure_command_seconds(*arguments):
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    run_python(*arguments)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def load_stream(name, rounds):
    """Return the label and logistic stream of the data set `name`, truncated or repeated to `rounds` rows."""
    if directory := os.environ.get("DGPROOFS_TEST_DATA"):
        dataset = read_libsvm(Path(directory) / "libsvm" / f"{name}.gz")
    else:
        rng, (rows, d, density) = np.random.default_rng(0), SHAPES[name]
        x = rng.uniform(-1, 1, (rows, d)) * (rng.random((rows, d)) < density)
        dataset = Dataset(name, csr_array(x), np.sign(x[:, 0] + rng.normal(size=rows)))
        name = f"random, like {name}"
    order = np.arange(rounds) % len(dataset.targets)
    return name, Dataset(name, dataset.features[order], dataset.targets[order]).with_intercept().stream(LOGISTIC)


def print_table_header(*titles):
    print(f"\n| {' | '.join(titles)} |\n|{'---|' * len(titles)}")


def print_table_row(*cells):
    print(f"| {' | '.join(map(str, cells))} |", flush=True)


def compare_with_river(label, stream, name, passes):
    from river import linear_model, optim

    dense, targets = list(stream.features.toarray()), stream.targets.tolist()
    examples = [{i: v for i, v in enumerate(x.tolist()) if v and i} for x in dense]  # river has its own intercept
    labels, problem = [y > 0 for y in targets], stream.build_problem("ball" if name == "ogd" else "box")

    def run_river():
        model = linear_model.LogisticRegression(optim.SGD() if name == "ogd" else optim.AdaGrad())
        for x, y in zip(examples, labels, strict=True):
            model.learn_one(x, y)

    def run_single_rounds():
        learner = tuned(name, problem)
        for x, y in zip(dense, targets, strict=True):
            learner.learn(x, y, LOGISTIC)

    def run_batch():
        tuned(name, problem).run(stream.features, stream.targets, LOGISTIC)

    river_rate, *dgproofs_rates = (
        len(targets) / measure_min_cpu_seconds(passes, run_river, run_single_rounds, run_batch) / 1000
    )
    print_table_row(
        label, name, f"{river_rate:,.0f}", *(f"{rate:,.0f} ({rate / river_rate:.1f}×)" for rate in dgproofs_rates)
    )


def compare_with_numpy(label, stream, passes):
    x, y, losses = stream.features.toarray(), stream.targets, {}
    domain, sigma = stream.build_problem("slab").domain, float(np.linalg.norm(stream.comparator))

    def run_numpy():
        z = predict_metagrad_on_slab(x, lambda t, z: -y[t] / (1 + math.exp(y[t] * z)), domain.region.radius, sigma)
        losses["numpy"] = np.log1p(np.exp(-y * z))

    def run_batch():
        losses["dgproofs"] = MetaGrad(domain, sigma).run(x, y, LOGISTIC)

    numpy_rate, dgproofs_rate = len(y) / measure_min_cpu_seconds(passes, run_numpy, run_batch) / 1000
    np.testing.assert_allclose(losses["dgproofs"].sum(), losses["numpy"].sum(), rtol=1e-6)
    print_table_row(
        label,
        x.shape[1],
        f"{len(y):,}",
        f"{numpy_rate:,.1f}",
        f"{dgproofs_rate:,.1f} ({dgproofs_rate / numpy_rate:.1f}×)",
    )


def measure_dimension_scaling(label, constructor, rounds, passes):
    rng = np.random.default_rng(0)
    y = rng.choice([-1.0, 1.0], rounds)
    streams = [rng.normal(size=(rounds, d)) / math.sqrt(d) for d in (100, 1000)]
    jobs = [lambda x=x: constructor(x.shape[1]).run(x, y, LOGISTIC) for x in streams]
    small, large = measure_min_cpu_seconds(passes, *jobs) / rounds * 1e6
    print_table_row(label, f"{small:,.1f}", f"{large:,.1f}", f"{large / small:.1f}×")


def measure_sweep(seed_count, directory):
    spec = directory / f"{seed_count}.toml"
    streams = '[[streams]]\nkind = "hinge"\nrounds = 10_000'
    spec.write_text(f'learners = ["ogd-norm", "adagrad", "metagrad"]\nseeds = {seed_count}\n{streams}')
    start = get_process_tree_seconds()
    sweep(spec, output=directory / f"function-{seed_count}", jobs=1)
    function_seconds = get_process_tree_seconds() - start
    command = ["-m", "dgproofs", "sweep", spec, "--jobs", 1, "-o", directory / f"command-{seed_count}"]
    print_table_row(
        3 * seed_count,
        f"{function_seconds:.2f}",
        f"{measure_command_seconds(*command):.2f}",
        f"{measure_command_seconds(*command):.2f}",
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true", help="short streams and two passes")
    quick = parser.parse_args().quick
    rounds, passes = (2000, 2) if quick else (SHAPES["a9a"][0], 5)
    streams = [load_stream(name, rounds) for name in SHAPES]

    print_table_header("Thousand rounds a second", "Learner", "river `learn_one`", "`learn`", "`run`")
    for label, stream in streams:
        for name in ("ogd", "adagrad"):
            compare_with_river(label, stream, name, passes)

    print_table_header("MetaGrad Full, thousand rounds a second", "d", "Rounds", "Plain NumPy", "`run`")
    for name, length in [("heart_scale", 540)] if quick else [("heart_scale", 5400), ("a9a", 5400)]:
        compare_with_numpy(*load_stream(name, length), passes)

    print_table_header("Microseconds a round", "d = 100", "d = 1,000", "Growth")
    learners = {
        "MetaGrad Coordinate": lambda d: MetaGradCoordinate(box([-1] * d, [1] * d)),
        **{f"MetaGrad Sketch, m = {m}": lambda d, m=m: MetaGradSketch(slab(d, 3), m, 1) for m in (2, 11, 51)},
        **({} if quick else {"MetaGrad Full": lambda d: MetaGrad(slab(d, 3), 1)}),
    }
    for label, constructor in learners.items():
        measure_dimension_scaling(label, constructor, 200 if quick else 1000, 2)

    print_table_header("Warm start: from a new process to the end of its first round", "Seconds")
    for constructor in ["OGD(ball(2), 9)"] if quick else ["OGD(ball(2), 9)", "MetaGradSketch(ball(2))"]:
        print_table_row(
            f"`{constructor}`",
            f"{min(float(run_python('-c', WARM_START.format(constructor))) for _ in range(passes)):.2f}",
        )

    print_table_header(
        "`sweep` on one core: runs of 10,000 rounds", "Function, s", "Command, s", "Command with all done, s"
    )
    with tempfile.TemporaryDirectory() as directory:
        for seeds in [2] if quick else [30, 300]:
            measure_sweep(seeds, Path(directory))


if __name__ == "__main__":
    with threadpool_limits(1), tempfile.TemporaryDirectory() as bytecode:
        if os.environ.pop("PYTHONDONTWRITEBYTECODE", None):  # a warm start has its bytecode, as pip leaves it
            os.environ["PYTHONPYCACHEPREFIX"] = bytecode
        main()
