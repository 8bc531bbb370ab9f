"""`check`: replay self-contained certificates of any kind, and report what each proves."""

import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol

from dgproofs.api.check_claim import ClaimFileMatcher, check_standalone_claim
from dgproofs.claims.claims import add_error_location
from dgproofs.claims.cross_check_result import CrossCheckResult
from dgproofs.claims.selection import Target
from dgproofs.io.files import read_bytes
from dgproofs.kernel.errors import BadInput, Rejected
from dgproofs.kernel.json_reader import MAX_BYTES, Document, read_document


class CheckerResult(Protocol):
    """The result of a checker. An optional `problem` attribute says why a valid certificate does not pass."""

    def to_json(self) -> dict[str, Any]: ...

    def describe(self) -> str: ...


# Returns what a certificate establishes. Raises Rejected if it is invalid, or is not about the `against` file.
Checker = Callable[[Document], CheckerResult]
CERTIFICATE_KINDS = ("claim", "stable-set", "game-constants")


@dataclass(frozen=True)
class CheckedFile:
    path: Path
    kind: str
    established: CheckerResult | None  # None if the certificate is rejected
    problem: str = ""
    missing_id: str | None = None  # the claim of the file `path` that has no certificate, if this entry reports one
    cross_check: CrossCheckResult | None = None

    @property
    def ok(self) -> bool:
        return not self.problem

    def to_json(self) -> dict[str, Any]:
        entry: dict[str, Any] = {
            "id": self.path.stem if self.missing_id is None else self.missing_id,
            "kind": self.kind,
            "verdict": "unknown",
            "assumes": [],
            "vacuous": None,
        }
        if self.established is not None:
            entry |= {"verdict": "proved", "proves": self.established.describe(), **self.established.to_json()}
        if self.cross_check is not None:
            entry["cross_check"] = self.cross_check.to_json()
        certificate = str(self.path) if self.missing_id is None else None
        return entry | {"certificate": certificate, "ok": self.ok, "note": self.problem}


@dataclass(frozen=True)
class CheckResult:
    claims: tuple[CheckedFile, ...]
    note: str = ""  # which claims of the `against` file a single certificate leaves unchecked

    @property
    def ok(self) -> bool:
        return all(entry.ok for entry in self.claims)

    def __bool__(self) -> bool:
        return self.ok

    def to_json(self) -> dict[str, Any]:
        return {"ok": self.ok, "claims": [entry.to_json() for entry in self.claims]}


def check(
    *certificates: Target,
    against: Target | None = None,
    format: str | None = None,
    read: str | Sequence[str] = (),
    cross_check: bool = False,
) -> CheckResult:
    """Check certificates, or directories of them, and that each is about the claim file, graph or instance `against`.

    Unless `certificates` is a single file, every claim of the claim file `against` must have a certificate.
    `format` and `read` say how to read a graph file, as for `reduce`. `cross_check` also re-derives each claim from
    its source text, and tests the reduction on each graph.
    """
    if not certificates:
        raise BadInput("name at least one certificate")
    against_path = None if against is None else Path(against)
    matcher: ClaimFileMatcher | None = None
    checkers: dict[str, Checker] = {}
    entries, claim_ids = [], []
    for path in [path for target in certificates for path in _find_certificate_files(Path(target))]:
        kind, document = _read_certificate(path)
        if (format is not None or read) and (against is None or kind != "stable-set"):
            raise BadInput(f"{path}: --format and --read apply only to a stable-set certificate with --against GRAPH")
        if kind == "claim":
            claim_ids.append(str(document.get("id")))
            matcher = matcher or (ClaimFileMatcher(against_path) if against_path else None)
        if kind not in checkers:
            checkers[kind] = (
                _build_claim_checker(matcher) if kind == "claim" else _build_checker(kind, against_path, format, read)
            )
        try:
            with add_error_location(path):
                established = checkers[kind](document)
            outcome = _run_cross_check(kind, document, established) if cross_check else None
            problem = getattr(established, "problem", "") or (outcome.problem if outcome else "")
            entries.append(CheckedFile(path, kind, established, problem, cross_check=outcome))
        except Rejected as error:
            entries.append(CheckedFile(path, kind, None, f"rejected: {error}"))
    if matcher is None or not (unchecked_ids := matcher.find_unchecked_ids(claim_ids)):
        return CheckResult(tuple(entries))
    if len(certificates) == 1 and not os.path.isdir(certificates[0]):
        return CheckResult(tuple(entries), f"Not checked in {matcher.path}: {', '.join(unchecked_ids)}.")
    for id in unchecked_ids:
        problem = f"claim {id!r:.80} has no certificate among those given; run `dgproofs prove` on this file"
        entries.append(CheckedFile(matcher.path, "claim", None, problem, id))
    return CheckResult(tuple(entries))


def _run_cross_check(kind: str, document: Document, established: Any) -> CrossCheckResult:
    from dgproofs.crosscheck.runner import cross_check_claim, cross_check_graph

    if kind == "stable-set":
        return cross_check_graph(document, established.lower, established.upper)
    if kind == "claim":
        return cross_check_claim(established.checked)
    return CrossCheckResult("skipped", (), "a certificate of constants has no source text")


def _build_claim_checker(matcher: ClaimFileMatcher | None) -> Checker:
    if matcher is None:
        return check_standalone_claim
    return lambda document: matcher.match_certificate(document, check_standalone_claim(document))


def _build_checker(kind: str, against: Path | None, format: str | None, read: str | Sequence[str]) -> Checker:
    """Return the checker for a graph's or a game's certificate. Only `against` imports the file readers and NumPy."""
    replay_certificate: Callable[[Document], Any]
    compare_with_file: Callable[[Document, Any], None] | None = None
    if kind == "stable-set":
        from dgproofs.kernel.graphs.stable_set import check_stable_set

        replay_certificate = check_stable_set
        if against is not None:
            from dgproofs.api.reduce import load_graph_comparer

            compare_with_file = load_graph_comparer(against, format, read)
    else:
        from dgproofs.kernel.games.checker import check_constants_certificate

        replay_certificate = check_constants_certificate
        if against is not None:
            from dgproofs.games.constants.statement import build_instance_file_check

            compare_with_file = build_instance_file_check(against)

    def check_document(document: Document) -> CheckerResult:
        established: CheckerResult = replay_certificate(document)
        if compare_with_file is not None:
            compare_with_file(document, established)
        return established

    return check_document


def _find_certificate_files(path: Path) -> list[Path]:
    if not os.path.isdir(path):
        return [path]
    if paths := sorted(path.rglob("[!.]*.json")):  # a write that was killed leaves a hidden file
        return paths
    raise BadInput(f"{path}: the directory holds no .json file")


def _read_certificate(path: Path) -> tuple[str, Document]:
    data = read_bytes(path, MAX_BYTES)
    with add_error_location(path):
        document = read_document(data)
        if not isinstance(kind := document.get("kind"), str) or kind not in CERTIFICATE_KINDS:
            raise BadInput(
                f"unknown kind of certificate {kind!r:.40}; this release reads {', '.join(CERTIFICATE_KINDS)}"
            )
    return kind, document
