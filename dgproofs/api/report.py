"""`report`: write one offline HTML page about the claims and findings that this run has checked."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from dgproofs.api.verify import verify
from dgproofs.claims.results import Verification
from dgproofs.claims.selection import Settings, Target
from dgproofs.exporters.report.page import render_page
from dgproofs.io.inputs import track_inputs
from dgproofs.io.output import OutputKind, check_outputs, write_output
from dgproofs.kernel.errors import BadInput

_REPORT = OutputKind("a report", rb"\s*<!doctype html>.{0,1000}<title>[^<]*: dgproofs report</title>")


@dataclass(frozen=True)
class Report:
    run: Verification = field(repr=False)
    html: str = field(repr=False)
    output: Path | None

    @property
    def ok(self) -> bool:
        return self.run.ok

    def to_json(self) -> dict[str, Any]:
        return self.run.to_json() | {"output": self.output and str(self.output)}


@track_inputs()
def report(
    *targets: Target, output: Target | None = None, certificates: Target | None = None, settings: Settings | None = None
) -> Report:
    """Build the page for what `verify` replays for `targets`. Write it to `output` even if a result is unexpected."""
    path = None if output is None else Path(output)
    if path is not None and path.suffix.lower() in (".toml", ".json"):
        raise BadInput(f"{path}: the report is HTML, but the suffix is {path.suffix}; write -o FILE.html")
    check_outputs((path, _REPORT))
    run = verify(*targets, certificates=certificates, settings=settings)
    html = render_page(run)
    if path is not None:
        write_output(path, html, _REPORT)
    return Report(run, html, path)
