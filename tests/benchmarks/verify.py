"""`verify` beside the import of the solvers, the refusal of malformed files, and each interface at two sizes.

    python -m tests.benchmarks.verify [--quick]

Times are CPU seconds of a process and its children. This script imports little, since a child's peak memory starts at
its parent's.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

COMMAND = [sys.executable, "-m", "dgproofs"]
PYTEST = [sys.executable, "-m", "pytest", "-q", "-p", "no:cacheprovider", "-p", "dgproofs.pytest_plugin"]
# Each is a statement of its own for each k, so that no work is shared.
LEMMAS = (
    'vectors = ["a", "b"]\ngoal = "2*dot(a, b) <= {k}*sqnorm(a) + sqnorm(b)/{k}"',
    'vectors = ["x"]\nfunctions.f = {{ L = {k} }}\ngoal = "f(x - grad(f, x)/{k}) <= f(x) - sqnorm(grad(f, x))/(2*{k})"',
    'vectors = ["x", "u"]\nsets.K = {{}}\nassume = ["u in K"]\ngoal = "sqnorm(proj(K, x) - u) <= {k}*sqnorm(x - u)"',
    'reals = ["x"]\ngoal = "x**2 >= {k}*x"\nexpect = "refuted"',
)
CALL = """
import sys, time, dgproofs
function = getattr(dgproofs, sys.argv[1])
start = time.process_time()
assert function(sys.argv[2]).ok
print(time.process_time() - start)
"""


def table(*rows):
    """Print a Markdown table whose first row is its heading."""
    lines = [rows[0], ["---"] * len(rows[0]), *rows[1:]]
    print(
        *("| " + " | ".join(f"{c:.2f}" if isinstance(c, float) else str(c) for c in r) + " |" for r in lines),
        "",
        sep="\n",
    )


def measure(line, directory, codes=(0,)):
    """A process's CPU seconds, peak megabytes and output."""
    environment = os.environ | {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1", "OPENBLAS_NUM_THREADS": "1"}
    with subprocess.Popen(
        line, cwd=directory, env=environment, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
    ) as process:
        output = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
    if os.waitstatus_to_exitcode(status) not in codes:
        sys.exit(f"{line} ended unexpectedly:\n{output}")
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss >> (20 if sys.platform == "darwin" else 10), output


def beside_imports(directory, repeats):
    lines = [*COMMAND, "verify"], [sys.executable, "-c", "import sympy, cvxpy"]
    runs = [[measure(line, directory) for line in lines] for _ in range(repeats)]
    ours, theirs = (min(run[side] for run in runs) for side in (0, 1))
    table(
        ("Process", "CPU s", "MB", "Ratio"),
        ("`dgproofs verify`", *ours[:2], ours[0] / theirs[0]),
        ('`python -c "import sympy, cvxpy"`', *theirs[:2], 1.0),
    )


def malformed_files():
    """For each fault, a claim file and a certificate that have it."""

    def both(goal, more=""):
        envelope = {"format": "dgproofs-certificate", "version": 1, "kind": "claim", "id": "c"}
        parts = {"statement": {"goal": goal}, "terms": [], "lemmas": [], "foundation": [], "defined": [], "proof": []}
        return f"[c]\ngoal = {json.dumps(goal)}\n{more}", json.dumps(envelope | parts)

    claim, certificate = both("1 > 0")
    nest = "[" * 10_000 + "]" * 10_000
    return {
        "Truncated": (claim[:-4], certificate[:-4]),
        "Duplicate key": (claim + 'goal = "2 > 0"', certificate.replace('"id"', '"id": "d", "id"')),
        "Unknown key or version": (claim + "version = 2", certificate.replace(": 1,", ": 2,")),
        "A Python call": both("__import__('os').getpid() > 0"),
        "`9**9**9`": both("9**9**9 > 0"),
        "Brackets 10,000 deep": both("(" * 10_000 + "1" + ")" * 10_000 + " > 0"),
        "Lists 10,000 deep": (f"{claim}reals = {nest}", certificate.replace("[]", nest, 1)),
        "A key 10,000 deep": (claim + "a." * 10_000 + "a = 1", certificate.replace("[]", '{"a":' * 10_000, 1)),
    }


def refusals(directory, count):
    rows = []
    for fault, texts in list(malformed_files().items())[:count]:
        rows.append([fault])
        for command, name, text in zip(("verify", "check"), ("bad.toml", "bad.json"), texts, strict=True):
            (directory / name).write_text(text)
            seconds, megabytes, output = measure([*COMMAND, command, name], directory, codes=(2,))
            if output.count("\n") != 1:
                sys.exit(f"{fault}: not one line:\n{output}")
            rows[-1] += [seconds, megabytes]
    table(("Fault", "Claim file, CPU s", "MB", "Certificate, CPU s", "MB"), *rows)


def interfaces(directory, size, count):
    name, stored = f"n{size}.claims.toml", f"certificates/n{size}.claims"
    claims = (f"[c{i}]\n{LEMMAS[i % len(LEMMAS)].format(k=i + 1)}\n" for i in range(size))
    (directory / name).write_text("\n".join(claims))

    def seconds(*line):
        return measure(line, directory)[0]

    def call(function, argument):
        return float(measure([sys.executable, "-c", CALL, function, argument], directory)[2])

    jobs = {
        "`dgproofs prove`, with no certificates": (seconds, *COMMAND, "prove", name),
        "`pytest`": (seconds, *PYTEST, name),
        "`dgproofs prove`, unchanged": (seconds, *COMMAND, "prove", name),
        "`dgproofs verify`": (seconds, *COMMAND, "verify", name),
        "`dgproofs check`": (seconds, *COMMAND, "check", stored),
        "`prove()`, unchanged": (call, "prove", name),
        "`verify()`": (call, "verify", name),
        "`check()`": (call, "check", stored),
    }
    return {job: timer(*arguments) for job, (timer, *arguments) in list(jobs.items())[:count]}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true")
    quick = parser.parse_args().quick
    with tempfile.TemporaryDirectory() as scratch:
        directory, sizes = Path(scratch), (4,) if quick else (20, 200)
        beside_imports(directory, 1 if quick else 5)
        refusals(directory, 1 if quick else None)
        columns = [interfaces(directory, size, 2 if quick else None) for size in sizes]
        table(
            ("CPU s", *(f"{size} claims" for size in sizes)),
            *((job, *(column[job] for column in columns)) for job in columns[0]),
        )


if __name__ == "__main__":
    main()
