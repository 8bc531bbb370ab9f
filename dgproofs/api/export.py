"""Export claims and their certificates as a file that Coq checks without the kernel."""

import gc
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from dgproofs.api.verify import verify
from dgproofs.claims.results import ClaimResult
from dgproofs.claims.selection import Settings, Target
from dgproofs.exporters.coq.file import COQ_OUTPUT, CoqFile, Theorem
from dgproofs.exporters.errors import UnsupportedExport
from dgproofs.io.inputs import track_inputs
from dgproofs.io.output import check_outputs, write_output
from dgproofs.kernel.errors import BadInput, Rejected

_RECURSION_LIMIT = 20_000  # evaluating a defined sequence recurses once for each index


@dataclass(frozen=True)
class Export:
    text: str = field(repr=False)
    theorems: tuple[Theorem, ...]
    claims: tuple[ClaimResult, ...] = field(repr=False)
    problems: tuple[str, ...]  # a line for each claim that is omitted, or whose verdict is not as expected
    output: Path | None
    side_theorems: tuple[Theorem, ...] = ()  # on definedness, causality, derivatives and examples
    omissions: tuple[str, ...] = ()  # a line for each side theorem that cannot be exported

    @property
    def ok(self) -> bool:
        return not self.problems

    def to_json(self) -> dict[str, Any]:
        return {
            "ok": self.ok,
            "to": "coq",
            "output": self.output and str(self.output),
            "problems": list(self.problems),
            "theorems": [theorem.to_json() for theorem in self.theorems],
            "side_theorems": [theorem.to_json() for theorem in self.side_theorems],
            "omissions": list(self.omissions),
            "claims": [claim.to_json() for claim in self.claims],
            "text": None if self.output else self.text,
        }


@track_inputs()
def export(
    *targets: Target,
    to: str = "coq",
    output: Target | None = None,
    certificates: Target | None = None,
    settings: Settings | None = None,
) -> Export:
    """Build one Coq file with a theorem for each claim that `verify` replays for `targets`; write it to `output`.

    Raise Rejected, and write nothing, if no claim can be exported.
    """
    if to.lower() != "coq":
        raise BadInput(f"unsupported export format {to!r:.40}; expected coq")
    path = None if output is None else Path(output)
    verification = verify(*targets, certificates=certificates, settings=settings)
    if not verification.claims:
        raise BadInput("there is no claim to export; a cited finding has none")
    check_outputs((path, COQ_OUTPUT))
    file = CoqFile()
    with _raise_recursion_limit():
        messages = [(result.id, _add_result(file, result)) for result in verification.claims]
    problems = tuple(f"{claim_id}: {message}" for claim_id, message in messages if message)
    if not file.theorems:
        raise Rejected(problems[0] + (f" (and {len(problems) - 1} more)" if problems[1:] else ""))
    text = file.format_file()
    if path is not None:
        write_output(path, text, COQ_OUTPUT)
    return Export(
        text,
        tuple(file.theorems),
        verification.claims,
        problems,
        path,
        tuple(file.side_theorems),
        tuple(file.omissions),
    )


def _add_result(file: CoqFile, result: ClaimResult) -> str:
    """Add the theorems of `result` to `file`. Return the claim's problem, or an empty string."""
    if result.checked is None:
        return f"not exported: {result.problem}"
    witness = result.witness_view.format_equations() if result.witness and result.verdict != "proved" else []
    try:
        with _pause_garbage_collection():
            file.add_claim(result.checked, result.claim.title, result.claim.source, witness)
    except UnsupportedExport as error:
        is_partial = any(theorem.claim == result.id for theorem in file.theorems[-1:])
        return f"it is {result.verdict}, but {'its lower bound ' * is_partial}cannot be exported to Coq: {error}"
    return result.problem


@contextmanager
def _pause_garbage_collection() -> Iterator[None]:
    """Disable the cycle collector, which would repeatedly scan the live nodes of a growing proof term."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


@contextmanager
def _raise_recursion_limit() -> Iterator[None]:
    limit = sys.getrecursionlimit()
    sys.setrecursionlimit(max(limit, _RECURSION_LIMIT))
    try:
        yield
    finally:
        sys.setrecursionlimit(limit)
