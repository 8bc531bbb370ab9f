"""Implement `tabulate`: decide claims at each point of a grid of settings."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from dgproofs.api.prove import DEFAULT_TIMEOUT_SECONDS, ProgressCallback, decide_claims
from dgproofs.claims.claims import Claim
from dgproofs.claims.results import ClaimResult, Verification
from dgproofs.claims.selection import Target, select_claims
from dgproofs.claims.setting_grid import GridSettings, expand_settings
from dgproofs.io.inputs import track_inputs


@dataclass(frozen=True)
class TableRow:
    """The result of one claim at `settings`, which holds only the names that the claim declares."""

    settings: dict[str, str]
    result: ClaimResult


@dataclass(frozen=True)
class ResultTable:
    """The rows of each claim in turn. `names` are the settings with more than one value."""

    names: tuple[str, ...]
    rows: tuple[TableRow, ...]

    @property
    def ok(self) -> bool:
        return all(row.result.ok for row in self.rows)

    @property
    def verification(self) -> Verification:
        return Verification.merge_results([row.result for row in self.rows])

    def group_rows(self) -> list[list[TableRow]]:
        """Return the rows of each claim."""
        groups: dict[tuple[Path | None, str], list[TableRow]] = {}
        for row in self.rows:
            groups.setdefault((row.result.claim.file, row.result.id), []).append(row)
        return list(groups.values())

    def to_json(self) -> dict[str, Any]:
        return {**self.verification.to_json(), "varied": list(self.names)}


@track_inputs()
def tabulate(
    *targets: Target,
    settings: GridSettings,
    certificates: Target | None = None,
    timeout: float = DEFAULT_TIMEOUT_SECONDS,
    jobs: int | None = None,
    force: bool = False,
    progress: ProgressCallback | None = None,
) -> ResultTable:
    """Run `prove` at each combination of `settings`, whose values are iterables or text such as "1..30" or "1/2,1".

    All searches share one pool of `jobs` processes, and each combination has its own certificate.
    """
    grid = expand_settings(settings)
    select_claims(targets, grid[0])  # rejects a name that no claim declares
    selection = select_claims(targets)
    variants = [variant for claim in selection.claims for variant in _list_variants(claim, grid)]
    directory = None if certificates is None else Path(certificates)
    claims = [claim for _, claim in variants]
    results = decide_claims(claims, selection.library, directory, timeout, jobs, force, progress)
    return ResultTable(
        tuple(name for name in settings if len({point[name] for point in grid}) > 1),
        tuple(TableRow(point, results[claim]) for point, claim in variants),
    )


def _list_variants(claim: Claim, grid: list[dict[str, str]]) -> list[tuple[dict[str, str], Claim]]:
    points = dict.fromkeys(tuple(item for item in point.items() if claim.has_variable(item[0])) for point in grid)
    return [(point, claim.apply_settings(point)) for point in map(dict, points)]
