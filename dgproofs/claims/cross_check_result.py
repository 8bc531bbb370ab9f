"""The outcome of an independent check of one result. It can fail a run, but it never gives a verdict."""

from dataclasses import dataclass
from typing import Any, Literal

NAMED_CHECKS = ("motzkin-straus",)  # what a claim's key `cross_check` can add


@dataclass(frozen=True)
class CrossCheckResult:
    status: Literal["passed", "failed", "skipped"]
    methods: tuple[str, ...]  # the libraries that agreed
    reason: str = ""  # why it failed or was skipped

    @property
    def problem(self) -> str:
        return f"the cross-check failed: {self.reason}" if self.status == "failed" else ""

    def format_line(self) -> str:
        if self.status == "passed":
            return f"cross-checked with {', '.join(self.methods)}"
        return self.problem or f"cross-check skipped: {self.reason}"

    def to_json(self) -> dict[str, Any]:
        return {"status": self.status, "methods": list(self.methods), "reason": self.reason}
