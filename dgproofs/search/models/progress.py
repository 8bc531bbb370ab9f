"""Record how far a failed search for a counterexample got."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field

from dgproofs.kernel.terms import Symbol

MIN_REPORTED_ATTEMPTS = 3  # a size with fewer completed attempts does not count as tried


@dataclass
class SearchProgress:
    attempt_counts: Counter[tuple[str, int]] = field(default_factory=Counter)  # by the name and value of a natural
    attempt_count: int = 0
    refusal_counts: Counter[str] = field(default_factory=Counter)

    def record_attempt(self, sizes: Iterable[tuple[Symbol, int]]) -> None:
        self.attempt_count += 1
        self.attempt_counts.update((symbol.name, value) for symbol, value in sizes if not symbol.signature)

    def record_refusal(self, reason: str) -> None:
        self.refusal_counts[reason] += 1

    def describe_search(self) -> str:
        """Return a clause for a note. The search is local, so the clause never says that no counterexample exists."""
        if not self.attempt_count:
            reasons = [reason for reason, _ in self.refusal_counts.most_common(1)]
            return f"the counterexample search completed no attempt{''.join(f': {reason}' for reason in reasons)}"
        tried: dict[str, list[int]] = {}
        for (name, value), count in sorted(self.attempt_counts.items()):
            if count >= MIN_REPORTED_ATTEMPTS:
                tried.setdefault(name, []).append(value)
        ranges = " and ".join(_describe_values(name, values) for name, values in tried.items())
        return f"a local search found no counterexample{f' at {ranges}' if ranges else ''}, but may have missed one"


def _describe_values(name: str, values: list[int]) -> str:
    """Describe the first run of consecutive integers in the sorted `values`."""
    last = max(value for i, value in enumerate(values) if value == values[0] + i)
    return f"{name} = {last}" if last == values[0] else f"{name} = {values[0]} to {last}"
