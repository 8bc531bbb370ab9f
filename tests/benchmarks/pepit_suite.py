"""Compare each claim of the gallery with the PEPit example that its `source` names, in value and in CPU time.

    python -m tests.benchmarks.pepit_suite [ID ...] [--horizon N] [--solvers SCS CLARABEL] [--timeout S] [--quick]

Both run in this process, after a warm-up. Our time includes the search and the kernel's check of the certificate's
JSON; PEPit's is that of its faster solver. They agree if the bracket contains the last successful solver's value.
"""

import argparse
import ast
import contextlib
import importlib
import inspect
import io
import json
import math
from pathlib import Path
from statistics import geometric_mean

from cvxpy import SolverError

from dgproofs.claims.reader import load_entries
from dgproofs.kernel.claim_checker import check_claim
from dgproofs.kernel.errors import BadInput, Rejected
from dgproofs.kernel.json_reader import read_document
from dgproofs.search.portfolio import search_claim
from dgproofs.search.workers.messages import SearchTask
from tests.benchmarks.graphs import measure_call, print_header, print_row

GALLERY = Path(__file__).parents[2] / "docs" / "examples" / "gallery"
# In these, another argument of the PEPit example depends on the horizon, or the claim holds only for some horizons.
FIXED_HORIZON_IDS = {"accelerated-proximal-point", "cyclic-coordinates", "epsilon-subgradient", "silver", "subgradient"}
RELATIVE_TOLERANCE, ABSOLUTE_TOLERANCE = 1e-3, 1e-6  # of PEPit's floating-point value


def load_gallery():
    return {id: claim for path in sorted(GALLERY.glob("*.toml")) for id, claim in load_entries(path).items()}


def parse_source(source):
    """Return the PEPit function that `source` names, and its keyword arguments."""
    call = ast.parse(source.removeprefix("PEPit "), mode="eval").body
    module = importlib.import_module("PEPit.examples." + ast.unparse(call.func))
    (function,) = (value for name, value in vars(module).items() if name.startswith("wc_"))

    def parse_value(node):
        return {"inf": math.inf}.get(node.id, node.id) if isinstance(node, ast.Name) else ast.literal_eval(node)

    return function, {keyword.arg: parse_value(keyword.value) for keyword in call.keywords}


def solve_with_pepit(function, arguments, solver):
    """Return PEPit's value, or None if `solver` fails."""
    options = {"solver": solver} if "solver" in inspect.signature(function).parameters else {}
    with contextlib.redirect_stdout(io.StringIO()), contextlib.suppress(SolverError):
        return function(**arguments, **options, verbose=-1)[0]
    return None


def solve_with_dgproofs(claim, timeout):
    """Return the certified bounds as floats, with NaN for a missing one."""
    *_, outcome = search_claim(SearchTask(claim.id, claim.table, timeout_seconds=timeout))
    if outcome.certificate is None:
        return math.nan, math.nan
    try:
        checked = check_claim(read_document(json.dumps(outcome.certificate).encode()))
    except (BadInput, Rejected):
        return math.nan, math.nan
    return tuple(math.nan if bound is None else float(bound) for bound in (checked.lower, checked.upper))


def compare_claim(claim, options):
    """Print the row of `claim`, and return PEPit's time divided by ours; None unless the results agree."""
    function, arguments = parse_source(claim.source)
    if options.horizon:
        claim, arguments = claim.apply_settings({"N": str(options.horizon)}), arguments | {"n": options.horizon}
    seconds, (lower, upper) = measure_call(solve_with_dgproofs, claim, options.timeout)
    runs = [measure_call(solve_with_pepit, function, arguments, solver) for solver in options.solvers]
    runs = [run for run in runs if run[1] is not None] or [(math.nan, math.nan)]
    peer_seconds, value = min(run[0] for run in runs), runs[-1][1]
    tolerance = RELATIVE_TOLERANCE * abs(value) + ABSOLUTE_TOLERANCE
    is_agreed = lower - tolerance <= value <= upper + tolerance
    bounds = (f"{number:.8g}" for number in (lower, upper, value))
    print_row(claim.id, *bounds, "yes" if is_agreed else "NO", seconds, peer_seconds, peer_seconds / seconds)
    return peer_seconds / seconds if is_agreed else None


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("ids", nargs="*")
    parser.add_argument("--horizon", type=int)
    parser.add_argument("--solvers", nargs="+", default=["SCS", "CLARABEL"])
    parser.add_argument("--timeout", type=float, default=120)
    parser.add_argument("--quick", action="store_true", help="only the first five claims")
    options = parser.parse_args()
    gallery = load_gallery()
    claims = [gallery[id] for id in options.ids or gallery][: 5 if options.quick else None]
    if options.horizon:
        claims = [claim for claim in claims if claim.has_variable("N") and claim.id not in FIXED_HORIZON_IDS]
    solve_with_dgproofs(gallery["contraction"], options.timeout)
    for solver in options.solvers:
        solve_with_pepit(*parse_source(gallery["contraction"].source), solver)
    print_header("Claim", "Lower", "Upper", "PEPit", "Agree", "Our time", "PEPit's time", "Speed-up")
    speedups = [speedup for claim in claims if (speedup := compare_claim(claim, options))]
    print(f"\n{len(speedups)} of {len(claims)} agree.")
    if speedups:
        print(f"Their speed-up has geometric mean {geometric_mean(speedups):.2f} and minimum {min(speedups):.2f}.")


if __name__ == "__main__":
    main()
