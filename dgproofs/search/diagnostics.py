"""Explain a failed proof search: a false hint with its counterexample, or the open subgoal and what was tried."""

from dgproofs.numerics.deadline import Deadline
from dgproofs.search.context import SearchContext
from dgproofs.search.failures import NotApplicable, ProofSearchFailed
from dgproofs.search.workers.messages import SearchOutcome

HINT_COUNTEREXAMPLE_SECONDS = 5.0


def find_false_hint(context: SearchContext, failure: ProofSearchFailed, deadline: Deadline) -> SearchOutcome | None:
    """Return the outcome that reports the outermost open hint of `failure` that has a counterexample, or None."""
    for index, hint in enumerate(failure.open_hints):
        time_fraction = 1 / (len(failure.open_hints) - index)
        counterexample = context.find_hint_counterexample(
            hint, deadline.take_fraction(time_fraction, HINT_COUNTEREXAMPLE_SECONDS)
        )
        if counterexample is not None:
            note = f"{hint.path}, `{hint.text}`, is false: it has a counterexample that satisfies the assumptions"
            if (innermost := failure.open_hints[-1]) is not hint:
                note += f". The search stopped inside it, at {innermost.path}, `{innermost.text}`"
            failed_hint = {"path": hint.path, "formula": hint.text, "counterexample": counterexample}
            return SearchOutcome(None, note, failed_hint=failed_hint)
    return None


def describe_failure(failure: ProofSearchFailed, advice: str, remark: str = "") -> str:
    """Return the note for `failure`. It advises a longer timeout only if an attempt timed out."""
    sentences = [str(failure).replace(", was", " was").rstrip(",") + remark]
    if failure.subgoal:
        sentences.append(f"Open subgoal: {failure.subgoal}")
    attempts = [
        f"{name}: {error}"
        for name, error in failure.attempts
        if not isinstance(error, NotApplicable) and str(error) not in str(failure)
    ]
    if attempts:
        sentences.append(f"Also tried {'; '.join(attempts)}")
    if failure.is_timeout or any(error.is_timeout for _, error in failure.attempts):
        sentences.append("A longer --timeout may help")
    return ". ".join([*sentences, advice]) + "."
