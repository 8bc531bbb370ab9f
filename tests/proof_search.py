"""Run the search on a claim's table in this process, and replay its result in the kernel."""

import json
from math import inf

from dgproofs.kernel import terms as t
from dgproofs.kernel.claim_checker import check_claim
from dgproofs.kernel.polynomials import Ring
from dgproofs.kernel.proofs.checker import ProofChecker
from dgproofs.kernel.syntax.statement import read_statement
from dgproofs.numerics.deadline import Deadline
from dgproofs.search import sos
from dgproofs.search.arithmetic.polynomial_system import PolynomialSystem
from dgproofs.search.portfolio import search_claim
from dgproofs.search.workers.messages import SearchTask

SEARCH_TIMEOUT_SECONDS = 120  # far above the duration of any successful search


def decide_claim(seconds=SEARCH_TIMEOUT_SECONDS, expect="proved", require_example=True, **table):
    """Return the kernel's result for the last certificate of `table`, or None, and the last note."""
    outcomes = list(
        search_claim(
            SearchTask("claim", table, expect=expect, timeout_seconds=seconds, require_example=require_example)
        )
    )
    documents = [outcome.certificate for outcome in outcomes if outcome.certificate is not None]
    return check_claim(json.loads(json.dumps(documents[-1]))) if documents else None, outcomes[-1].note


def build_negated_system(**table):
    """Return the statement of `table` and the system of its assumptions and negated goal, all comparisons."""
    statement = read_statement(table)
    return statement, PolynomialSystem(Ring(work_limit=inf), [*statement.hypotheses, t.negate_formula(statement.goal)])


def prove_by_sos(seconds=SEARCH_TIMEOUT_SECONDS, work_limit=inf, **table):
    """Return the kernel-checked proof of `table` that the SOS search alone finds, or None."""
    statement, system = build_negated_system(**table)
    proof = sos.refute_system(system, Deadline.from_timeout(seconds), system.literals[-1:], work_limit)
    if proof is not None:
        ProofChecker(statement, {}).check_refutation(system.literals, proof)
    return proof
