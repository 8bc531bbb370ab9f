"""Summarise a sweep's runs: regret ratios, their medians, and the result rows."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean, median
from typing import Any

from dgproofs.sweeps.grid import SweepRun
from dgproofs.sweeps.reference import ReferenceRegrets, is_within_tolerance


@dataclass(frozen=True)
class LearnerSummary:
    """One learner's results on the grid. The last three fields cover the cases that have a reference regret."""

    learner: str
    run_count: int
    skipped_count: int
    violation_count: int
    failed_count: int
    bound_statuses: list[str]
    ratio_count: int
    median_ratio: float | None
    reference_count: int
    agreement_count: int
    published_ratio: float | None

    def to_json(self) -> dict[str, Any]:
        return {
            "learner": self.learner,
            "runs": self.run_count,
            "skipped": self.skipped_count,
            "broken": self.violation_count,
            "failed": self.failed_count,
            "bounds": self.bound_statuses,
            "ratios": self.ratio_count,
            "median_ratio": self.median_ratio,
            "compared": self.reference_count,
            "agreeing": self.agreement_count,
            "published_ratio": self.published_ratio,
        }


def compute_regret_ratios(runs: Sequence[SweepRun], baseline: str) -> list[float | None]:
    """Return each run's regret over that of `baseline` for the same case and seed; None unless that is positive."""
    baseline_regrets = {(run.case, run.seed): run.outcome.regret for run in runs if run.learner == baseline}
    return [_compute_ratio(run.outcome.regret, baseline_regrets[run.case, run.seed]) for run in runs]


def summarize_learners(runs: Sequence[SweepRun], baseline: str, reference: ReferenceRegrets) -> list[LearnerSummary]:
    runs_by_learner = defaultdict(list)
    for run, ratio in zip(runs, compute_regret_ratios(runs, baseline), strict=True):
        runs_by_learner[run.learner].append((run, ratio))
    summaries = []
    for learner, learner_runs in runs_by_learner.items():
        status_counts = Counter(run.outcome.status for run, _ in learner_runs)
        defined_ratios = [ratio for _, ratio in learner_runs if ratio is not None]
        regrets = defaultdict(list)
        for run, _ in learner_runs:
            if run.outcome.regret is not None and (run.case.problem, run.case.setting, learner) in reference:
                regrets[run.case.problem, run.case.setting].append(run.outcome.regret)
        reference_ratios = [
            _compute_ratio(reference[*case, learner], reference.get((*case, baseline))) for case in regrets
        ]
        summaries.append(
            LearnerSummary(
                learner,
                run_count=len(learner_runs) - status_counts["skipped"] - status_counts["failed"],
                skipped_count=status_counts["skipped"],
                violation_count=status_counts["broken"],
                failed_count=status_counts["failed"],
                bound_statuses=sorted(
                    {run.outcome.bound_status for run, _ in learner_runs if run.outcome.bound_status}
                ),
                ratio_count=len(defined_ratios),
                median_ratio=_compute_median(defined_ratios),
                reference_count=len(regrets),
                agreement_count=sum(
                    is_within_tolerance(fmean(case_regrets), reference[*case, learner])
                    for case, case_regrets in regrets.items()
                ),
                published_ratio=_compute_median([ratio for ratio in reference_ratios if ratio is not None]),
            )
        )
    return summaries


def build_result_rows(runs: Sequence[SweepRun], baseline: str) -> list[dict[str, Any]]:
    return [
        {
            "problem": run.case.problem,
            "setting": run.case.setting,
            "parameters": run.case.parameters,
            "learner": run.learner,
            "seed": run.seed,
            "ratio": ratio,
            **run.outcome.to_json(),
        }
        for run, ratio in zip(runs, compute_regret_ratios(runs, baseline), strict=True)
    ]


def _compute_ratio(regret: float | None, baseline_regret: float | None) -> float | None:
    return (
        regret / baseline_regret if regret is not None and baseline_regret is not None and baseline_regret > 0 else None
    )


def _compute_median(values: Sequence[float]) -> float | None:
    return median(values) if values else None
