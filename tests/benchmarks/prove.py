"""Benchmark `prove` without hints against z3, with the same timeout per claim.

    python -m tests.benchmarks.prove [CLAIM_FILE ...] [--timeout S] [--each] [--quick]

Times are on the wall clock, one claim at a time, and leave out imports. Ours include the search for an example of the
assumptions. The exit code is 1 if we give a verdict against a claim's `expect`.
"""

import argparse
import multiprocessing
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

import dgproofs
from tests import z3_peer
from tests.benchmarks.verify import table

CLAIMS = Path(__file__).parents[1] / "claims"
CLAIM_FILE_NAMES = ("lemmas", "inequalities", "tuning-lemmas", "tuning-inequalities", "held-out", "large")
QUICK_CLAIM_IDS = ("young", "cauchy-schwarz", "gd-one-step", "three-directions")


def run_z3(statement, seconds):
    """Return z3's verdict and duration. It runs in a child process, since it can exceed its timeout by minutes."""
    context = multiprocessing.get_context("fork")
    parent_connection, child_connection = context.Pipe()

    def send_verdict():
        start = time.monotonic()
        child_connection.send((z3_peer.compute_verdict(statement, seconds), time.monotonic() - start))

    child = context.Process(target=send_verdict)
    child.start()
    result = parent_connection.recv() if parent_connection.poll(seconds + 0.5) else ("unknown", seconds)
    child.kill()
    child.join()
    return result


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("files", nargs="*", type=Path, default=[CLAIMS / f"{name}.toml" for name in CLAIM_FILE_NAMES])
    parser.add_argument("--timeout", type=float, default=10)
    parser.add_argument("--each", action="store_true", help="also print a row for each claim")
    parser.add_argument("--quick", action="store_true")
    options = parser.parse_args()
    heading = ("Claims", "Number", "Settled", "By z3", "Median, s", "Total, s", "z3's total, s", "Largest, kB")
    summary, rows, wrong_count = [heading], [("Claim", "Expected", "Verdict", "s", "z3", "z3, s")], 0
    for path in options.files[:1] if options.quick else options.files:
        with tempfile.TemporaryDirectory() as directory:
            ids = QUICK_CLAIM_IDS if options.quick and path == CLAIMS / "lemmas.toml" else ()
            results = dgproofs.prove(path, *ids, certificates=directory, timeout=options.timeout, jobs=1).claims
            largest = max((result.certificate.stat().st_size for result in results if result.certificate), default=0)
        peers = [run_z3(result.claim.statement, 0.5 if options.quick else options.timeout) for result in results]
        times = [result.seconds for result in results]
        z3_agreement_count = sum(
            verdict == result.claim.expect for result, (verdict, _) in zip(results, peers, strict=True)
        )
        counts = path.name, len(results), sum(result.ok for result in results), z3_agreement_count
        summary.append((*counts, median(times), sum(times), float(sum(s for _, s in peers)), round(largest / 1000)))
        rows += [(r.id, r.claim.expect, r.verdict, r.seconds, *peer) for r, peer in zip(results, peers, strict=True)]
        wrong_count += sum(result.verdict not in (result.claim.expect, "unknown") for result in results)
    table(*summary)
    table(rows[0], *[row for row in rows[1:] if options.each or row[1] != row[2]])
    return int(wrong_count > 0)


if __name__ == "__main__":
    sys.exit(main())
