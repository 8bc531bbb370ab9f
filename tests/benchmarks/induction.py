"""Benchmark theorems for every horizon, without hints.

    python -m tests.benchmarks.induction [CLAIM_FILE ...] [--timeout S] [--only ID ...] [--quick]

Times are CPU seconds in this process. They include the search for an example of the assumptions and the kernel's check.
The exit code is 1 if a verdict contradicts a claim's `expect`.
"""

import argparse
import json
import sys
import time
from pathlib import Path
from statistics import median

from dgproofs.claims.reader import read_claim_file
from dgproofs.kernel.claim_checker import check_claim
from dgproofs.search.portfolio import search_claim
from dgproofs.search.workers.messages import SearchTask

CLAIMS = Path(__file__).parents[1] / "search" / "synthesis" / "claims"
CLAIM_FILE_NAMES = ("every-horizon", "textbook", "best-constants", "language", "variants")
QUICK_CLAIM_IDS = ("descent", "ogd-fixed")


def measure_claim(claim, timeout_seconds):
    """Return the kernel's result for `claim`, or None, and the CPU seconds."""
    start = time.process_time()
    task = SearchTask(claim.id, claim.table, expect=claim.expect, timeout_seconds=timeout_seconds)
    documents = [outcome.certificate for outcome in search_claim(task) if outcome.certificate is not None]
    checked = check_claim(json.loads(json.dumps(documents[-1]))) if documents else None
    return checked, time.process_time() - start


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("files", nargs="*", type=Path, default=[CLAIMS / f"{name}.toml" for name in CLAIM_FILE_NAMES])
    parser.add_argument("--timeout", type=float, default=30)
    parser.add_argument("--only", nargs="+", default=(), metavar="ID")
    parser.add_argument("--quick", action="store_true")
    options = parser.parse_args()
    ids, wrong_count = options.only or (QUICK_CLAIM_IDS if options.quick else ()), 0
    for path in options.files[:1] if options.quick else options.files:
        claims = [claim for claim in read_claim_file(path).values() if not ids or claim.id in ids]
        times, decided_count = [], 0
        for claim in claims:
            checked, seconds = measure_claim(claim, options.timeout)
            verdict = "unknown" if checked is None else checked.verdict
            details = f" [{checked.lower}, {checked.upper}]" if checked and claim.has_bracket else ""
            details += " without an example" if verdict == "proved" and checked.vacuous is not False else ""
            print(f"{claim.id:36} {seconds:6.2f}  {verdict}{details}", flush=True)
            times.append(seconds)
            decided_count += verdict == claim.expect
            wrong_count += verdict not in (claim.expect, "unknown")
        if claims:
            print(f"{path.name}: {decided_count} of {len(claims)} decided, median {median(times):.2f} s\n")
    return int(wrong_count > 0)


if __name__ == "__main__":
    sys.exit(main())
