"""A fake search that follows the claim's hints, for tests of the code around the search.

It can prove only that a square is non-negative. The hint `witness` lists values, and `proof` lists faults to inject.
"""

import ctypes
import json
import os
import sys
import time
from pathlib import Path

from flint import fmpq

from dgproofs.kernel.claim_checker import build_negated_goal
from dgproofs.kernel.errors import BadInput
from dgproofs.kernel.json_reader import create_document
from dgproofs.kernel.proofs.rules import Combine, Product
from dgproofs.kernel.syntax.statement import read_statement
from dgproofs.search.serialization import ProofSerializer
from dgproofs.search.workers.messages import SearchOutcome

ENTRY_POINT = ("tests.scripted_search:search",)


def search(task):
    statement = read_statement(task.statement)
    script = {key: value for hint in task.hints.get("proof", []) for key, value in hint.items()}
    with Path(os.environ.get("SEARCH_LOG", os.devnull)).open("a") as log:
        print(json.dumps([task.id, sorted(task.lemmas), os.getpid(), os.environ.get("OPENBLAS_NUM_THREADS")]), file=log)
    print("solvers print", flush=True)
    encoder, parts = ProofSerializer(), {}

    def build_outcome():
        envelope = {"id": task.id, "statement": task.statement, "terms": encoder.rows, "lemmas": [], "foundation": []}
        return SearchOutcome(create_document("claim", **envelope, **parts), script.get("note", ""))

    if "square" in script:
        negated_goal = build_negated_goal(statement, fmpq(script.get("upper", "0")))
        square = Product((), fmpq(1), statement.parse_expression("square", script["square"]))
        slack = [Product((), fmpq(script["slack"]))] if "slack" in script else []
        parts = {
            "defined": [],
            "proof": encoder.serialize_proof((Combine((Product((negated_goal,), fmpq(1)), square, *slack)),)),
        }
        parts |= {"upper": script["upper"]} if "upper" in script else {}
        yield build_outcome()
    if "contradiction" in script:
        contradiction = Combine(tuple(Product((hypothesis,), fmpq(1)) for hypothesis in statement.hypotheses))
        parts = {"defined": [], "contradiction": encoder.serialize_proof((contradiction,))}
        yield build_outcome()
    inject_fault(script.get("then"))
    if "witness" in task.hints:
        values = dict(task.hints["witness"])
        witness = {"dimension": int(values.pop("dimension", 0)), "values": values}
        parts |= {"example" if parts or statement.goal is None else "counterexample": witness}
        parts |= {"lower": script["lower"]} if "lower" in script else {}
        yield build_outcome()
    if not parts:
        yield SearchOutcome(None, "nothing was tried")


def inject_fault(name):
    match name:
        case "hang":  # in C, holding the interpreter's lock, as some solvers do
            ctypes.PyDLL(None).sleep(600) if sys.platform != "win32" else time.sleep(600)
        case "wait":
            time.sleep(600)
        case "raise":
            raise ZeroDivisionError("oops")
        case "die":
            os._exit(9)
        case "refuse":
            raise BadInput("hint 1: there is no such rule")
