"""`prove`: search for missing certificates, check them and store them."""

import os
from collections.abc import Callable, Iterable, Mapping
from concurrent.futures import Future
from dataclasses import replace
from graphlib import CycleError, TopologicalSorter
from pathlib import Path
from queue import Empty, SimpleQueue

from dgproofs.api.verify import replay_claim
from dgproofs.claims.certificate_store import check_certificate, get_certificate_path
from dgproofs.claims.certificate_strength import CLAIM_CERTIFICATE, merge_certificates
from dgproofs.claims.claims import Claim, add_error_location
from dgproofs.claims.reader import is_bundled
from dgproofs.claims.results import ClaimResult, Verification
from dgproofs.claims.selection import ClaimLibrary, Settings, Target, select_claims
from dgproofs.io.files import format_json
from dgproofs.io.inputs import track_inputs
from dgproofs.io.output import check_outputs, write_output
from dgproofs.kernel.errors import BadInput, Rejected
from dgproofs.search.workers.messages import SearchTask, list_lemma_ids
from dgproofs.search.workers.pool import SearchResult, WorkerPool

DEFAULT_TIMEOUT_SECONDS = 60.0
MAX_TIMEOUT_SECONDS = 10**6

ProgressCallback = Callable[[int, int, ClaimResult | None], None]  # completed searches, total searches, latest result


@track_inputs()
def prove(
    *targets: Target,
    certificates: Target | None = None,
    settings: Settings | None = None,
    timeout: float = DEFAULT_TIMEOUT_SECONDS,
    jobs: int | None = None,
    force: bool = False,
    progress: ProgressCallback | None = None,
) -> Verification:
    """Run `verify`, after searching for up to `timeout` seconds for each claim without a sufficient certificate.

    `force` searches for every claim. Each certificate is stored when its search ends, so an interruption keeps it.
    """
    selection = select_claims(targets, settings)
    directory = None if certificates is None else Path(certificates)
    results = decide_claims(selection.claims, selection.library, directory, timeout, jobs, force, progress)
    return Verification.from_results(selection, results)


def decide_claims(
    claims: Iterable[Claim],
    library: ClaimLibrary,
    directory: Path | None = None,
    timeout: float = DEFAULT_TIMEOUT_SECONDS,
    jobs: int | None = None,
    force: bool = False,
    progress: ProgressCallback | None = None,
    known_results: Mapping[Claim, ClaimResult] | None = None,
) -> dict[Claim, ClaimResult]:
    """Return a result for each of `claims`, and for the lemmas that their searches needed.

    The results in `known_results` are reused. The certificate of a claim without a file is not stored.
    """
    if not 0 < timeout <= MAX_TIMEOUT_SECONDS:
        raise BadInput(f"timeout must be above 0 and at most {MAX_TIMEOUT_SECONDS:,} seconds, not {timeout}")
    if jobs is not None and jobs < 1:
        raise BadInput(f"jobs must be at least 1, not {jobs}")
    requested_claims = dict.fromkeys(claims)
    lemmas = _collect_lemmas(requested_claims, library)
    paths = _assign_certificate_paths(lemmas, requested_claims, directory)
    results = dict(known_results or {})
    pending_searches: dict[Claim, list[Claim]] = {}
    for claim in (worklist := list(requested_claims)):
        if claim not in results:
            results[claim] = (
                replay_claim(claim, directory, paths[claim]) if claim in paths else _load_read_only_result(claim)
            )
            if (
                (force or not _is_decided(results[claim]))
                if claim in requested_claims
                else results[claim].verdict == "unknown"
            ):
                _ = claim.statement  # bad input is reported before any search starts
                pending_searches[claim] = lemmas[claim]
                worklist += lemmas[claim]
    check_outputs(*((paths.get(claim), CLAIM_CERTIFICATE) for claim in pending_searches))

    sorter = TopologicalSorter(
        {
            claim: [lemma for lemma in claim_lemmas if lemma in pending_searches]
            for claim, claim_lemmas in pending_searches.items()
        }
    )
    sorter.prepare()
    report_progress, completed_count = progress or (lambda *_: None), 0
    completed_searches: SimpleQueue[tuple[Claim, Future[SearchResult]]] = SimpleQueue()
    report_progress(completed_count, len(pending_searches), None)
    with WorkerPool(jobs or _count_cores()) as pool:
        while sorter.is_active():
            for claim in sorter.get_ready():
                future = _submit_search(pool, claim, [results[lemma] for lemma in lemmas[claim]], timeout)
                future.add_done_callback(lambda future, claim=claim: completed_searches.put((claim, future)))  # type: ignore[misc]
            try:  # on Windows, Ctrl-C cannot interrupt an unlimited wait
                claim, future = completed_searches.get(timeout=1)
            except Empty:
                continue
            with add_error_location(claim.location):
                attempt = future.result()
            results[claim] = _store_best_certificate(results[claim], attempt, paths.get(claim))
            sorter.done(claim)
            report_progress(completed_count := completed_count + 1, len(pending_searches), results[claim])
    return results


def _collect_lemmas(claims: Iterable[Claim], library: ClaimLibrary) -> dict[Claim, list[Claim]]:
    """Return the direct lemmas of each of `claims` and, transitively, of those lemmas."""
    lemmas: dict[Claim, list[Claim]] = {}
    for claim in (worklist := list(claims)):
        if claim not in lemmas:
            lemmas[claim] = [library.resolve_claim(id, claim) for id in list_lemma_ids(claim.hints)]
            worklist += lemmas[claim]
            if bracket_ids := [lemma.id for lemma in lemmas[claim] if lemma.has_bracket]:
                raise BadInput(f"{claim.location}: {bracket_ids[0]} gives a bracket, so it cannot serve as a lemma")
    try:
        TopologicalSorter(lemmas).prepare()
    except CycleError as error:
        cycle = error.args[1][::-1]
        raise BadInput(f"{cycle[0].location}: lemmas form a cycle: {' uses '.join(c.id for c in cycle)}") from None
    return lemmas


def _assign_certificate_paths(
    claims: Iterable[Claim], requested_claims: Iterable[Claim], directory: Path | None
) -> dict[Claim, Path]:
    """Return the output path of each certificate. A bundled claim that is only a user's lemma has none."""
    includes_bundled = any(claim.file and is_bundled(claim.file) for claim in requested_claims)
    paths: dict[Claim, Path] = {}
    claim_by_path: dict[str, Claim] = {}
    for claim in claims:
        if claim.file is not None and (includes_bundled or not is_bundled(claim.file)):
            paths[claim] = get_certificate_path(claim, directory, for_writing=True)
            if (owner := claim_by_path.setdefault(os.path.abspath(paths[claim]).casefold(), claim)) is not claim:
                raise BadInput(
                    f"{claim.location}: certificate path {paths[claim]} collides with a claim in {owner.file}; "
                    "rename one file"
                )
    return paths


def _load_read_only_result(claim: Claim) -> ClaimResult:
    """Return the result of a claim with no output path: a bundled lemma, or a claim without a file."""
    return ClaimResult(claim) if claim.file is None else replay_claim(claim, None)


def _is_decided(result: ClaimResult) -> bool:
    """Return whether `result` needs no search. A failing bracket needs one, and so does a missing example."""
    if result.claim.has_bracket:
        return result.ok or result.vacuous is True
    if result.lacks_example:
        return not result.claim.require_example and "witness" not in result.claim.hints
    return result.verdict != "unknown"


def _submit_search(pool: WorkerPool, claim: Claim, lemmas: list[ClaimResult], timeout: float) -> Future[SearchResult]:
    documents = {}
    for lemma in lemmas:
        if lemma.document is None or lemma.verdict != "proved" or lemma.vacuous:
            blocked_future: Future[SearchResult] = Future()
            blocked_future.set_result(
                SearchResult((), f"its lemma {lemma.id} is {'vacuous' if lemma.vacuous else lemma.verdict}", 0)
            )
            return blocked_future
        documents[lemma.id] = {**lemma.document, "id": lemma.id}
    return pool.submit_task(
        SearchTask(claim.id, claim.table, claim.hints, documents, claim.expect, timeout, claim.require_example)
    )


def _store_best_certificate(stored: ClaimResult, attempt: SearchResult, path: Path | None) -> ClaimResult:
    """Merge the last certificate of `attempt` that the kernel accepts with `stored`, and write the result to `path`."""
    from dgproofs.crosscheck.runner import find_evaluation_disagreement  # it loads mpmath

    claim, note, seconds = stored.claim, attempt.note, round(attempt.seconds, 3)
    stored = replace(stored, failed_hint=attempt.failed_hint, found_hints=attempt.found_hints)
    for data in reversed(attempt.certificates):
        try:
            certificate = check_certificate(claim, data)
        except Rejected as error:
            note = f"internal error in the search: {error}"
            continue
        if disagreement := find_evaluation_disagreement(certificate.checked):
            note = f"no certificate is stored, since the source text contradicts the parsed claim: {disagreement}"
            break
        if (stored_certificate := stored.accepted_certificate) is not None:
            certificate = merge_certificates(stored_certificate, certificate)
            if certificate is stored_certificate:
                break
        if path is None or write_output(path, format_json(certificate.document), CLAIM_CERTIFICATE):
            return replace(
                stored,
                checked=certificate.checked,
                document=certificate.document,
                certificate=path,
                note=note,
                seconds=seconds,
            )
        stored = replay_claim(claim, None, path)  # another process has stored a stronger certificate during the search
        break
    if stored.checked is not None:
        note = "; ".join(filter(None, ["the stored certificate is kept", note]))
    return replace(stored, note=note or "the search found neither a proof nor a counterexample", seconds=seconds)


def _count_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
