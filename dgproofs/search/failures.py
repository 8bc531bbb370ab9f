"""The exceptions by which a proof search reports why it has no result."""

from dataclasses import dataclass

from dgproofs.kernel.terms import Term


@dataclass(frozen=True)
class OpenHint:
    """A hint whose formula was not proved."""

    path: str
    text: str
    violation: Term  # closed; true in a model exactly if the hint is false there, in the cases that enclose it


class ProofSearchFailed(Exception):
    """The search could not prove a step; the message names the step."""

    def __init__(self, message: str, *, is_timeout: bool = False, subgoal: str = "") -> None:
        super().__init__(message)
        self.is_timeout = is_timeout
        self.subgoal = subgoal  # the formula that is left to prove, with its case
        self.open_hints: list[OpenHint] = []  # the hints that enclose the step, outermost first
        self.attempts: tuple[tuple[str, ProofSearchFailed], ...] = ()  # by strategy name


class NotApplicable(ProofSearchFailed):
    """A strategy does not handle this kind of goal; the message says why."""
