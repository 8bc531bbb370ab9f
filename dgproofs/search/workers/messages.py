"""The messages between the pool and a search: a task and its outcomes. Importing this module loads no solver."""

from dataclasses import dataclass, field
from typing import Any

from dgproofs.kernel.json_reader import Document


@dataclass(frozen=True)
class SearchTask:
    id: str
    statement: dict[str, Any]  # the claim's table, as the kernel reads it
    hints: dict[str, Any] = field(default_factory=dict)  # by key: "proof", "defined" or "witness"
    lemmas: dict[str, Document] = field(default_factory=dict)  # a certificate for each lemma in `hints`
    expect: str = "proved"  # affects only the order of the strategies
    timeout_seconds: float = 60.0
    require_example: bool = True  # if false, the example search gets only a short time slice


@dataclass(frozen=True)
class SearchOutcome:
    """An unchecked certificate or None, and a `note` on the methods tried and the next steps for the user."""

    certificate: Document | None
    note: str = ""
    failed_hint: dict[str, Any] | None = None  # the "path", "formula" and "counterexample" of a false hint
    found_hints: tuple[Any, ...] = ()  # entries of `proof` with which the search finds this certificate directly


def list_lemma_ids(hints: object) -> list[str]:
    """Return the ids of the claims that `hints` use as lemmas, without duplicates."""
    if isinstance(hints, dict):
        direct_ids = [hints["use"]] if isinstance(hints.get("use"), str) else []
        return list(
            dict.fromkeys(direct_ids + list_lemma_ids([hints.get(key) for key in ("proof", "defined", "by", "else")]))
        )
    return (
        list(dict.fromkeys(name for hint in hints for name in list_lemma_ids(hint))) if isinstance(hints, list) else []
    )
