"""The time limit of a search, and the exception that signals it."""

import time
from dataclasses import dataclass
from math import inf


class SearchTimeout(Exception):
    """A search reached its deadline."""


@dataclass(frozen=True, order=True)
class Deadline:
    """An instant on the monotonic clock. Of two deadlines, `min` gives the earlier."""

    instant: float

    @classmethod
    def from_timeout(cls, seconds: float) -> "Deadline":
        """Return the deadline `seconds` from now."""
        return cls(time.monotonic() + seconds)

    @property
    def remaining_seconds(self) -> float:
        """The time until the deadline, or 0 after it."""
        return max(self.instant - time.monotonic(), 0.0)

    def is_expired(self) -> bool:
        return time.monotonic() >= self.instant

    def raise_if_expired(self) -> None:
        if self.is_expired():
            raise SearchTimeout

    def take_fraction(self, fraction: float, max_seconds: float = inf) -> "Deadline":
        """Return the deadline after `fraction` of the remaining time, but at most `max_seconds` from now."""
        seconds = fraction * self.remaining_seconds if fraction else 0.0  # 0*inf is NaN
        return min(self, Deadline.from_timeout(min(seconds, max_seconds)))


NO_DEADLINE = Deadline(inf)
