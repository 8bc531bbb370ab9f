"""`sweep`: run a grid of problems, learners and seeds, in parallel and resumably."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from os import PathLike
from pathlib import Path
from typing import Any

from dgproofs.api.play import play
from dgproofs.games.learners.adapter import build_tuned_learner
from dgproofs.games.user_code import UserCodeError, resolve_import_reference
from dgproofs.io.inputs import track_inputs
from dgproofs.io.output import OutputKind, check_outputs
from dgproofs.kernel.errors import BadInput
from dgproofs.sweeps.checkpoint import CHECKPOINT_KIND, open_checkpoint
from dgproofs.sweeps.executors import open_executor
from dgproofs.sweeps.grid import ProgressCallback, SweepRun, run_grid
from dgproofs.sweeps.problems import DatasetProblem, GameProblem, LearnerConfig, RunOutcome, SweepProblem
from dgproofs.sweeps.results_file import RESULTS_KIND, write_results
from dgproofs.sweeps.spec import SweepSpec, read_spec
from dgproofs.sweeps.summary import LearnerSummary, build_result_rows, summarize_learners


@dataclass(frozen=True)
class SweepResult:
    """The runs of a sweep, and a summary for each learner.

    `resumed` counts the runs read from the checkpoint. `dropped_lines` lists each file's incomplete rows.
    `previous_csv` is the backup of a runs.csv that other code wrote, if this sweep replaced one.
    """

    runs: Sequence[SweepRun]
    summaries: Sequence[LearnerSummary]
    baseline: str
    resumed: int
    dropped_lines: dict[str, list[int]]
    csv: Path
    previous_csv: Path | None

    @property
    def dropped(self) -> dict[str, int]:
        return {name: len(lines) for name, lines in self.dropped_lines.items()}

    @property
    def ok(self) -> bool:
        """Whether every bound held and every comparator passed its optimality test."""
        return not any(summary.violation_count or summary.failed_count for summary in self.summaries)

    def to_json(self) -> dict[str, Any]:
        return {
            "ok": self.ok,
            "baseline": self.baseline,
            "learners": [summary.to_json() for summary in self.summaries],
            "runs": build_result_rows(self.runs, self.baseline),
            "resumed": self.resumed,
            "dropped_rows": self.dropped,
            "dropped_lines": self.dropped_lines,
            "csv": str(self.csv),
            "previous_csv": self.previous_csv and str(self.previous_csv),
        }


@dataclass(frozen=True)
class SweepPlan:
    """A sweep whose inputs have been read, and whose runs have not started."""

    spec_name: str
    spec: SweepSpec
    csv_path: Path
    checkpoint_path: Path

    @property
    def outputs(self) -> list[tuple[Path, OutputKind]]:
        return [(self.csv_path, RESULTS_KIND), (self.checkpoint_path, CHECKPOINT_KIND)]


@track_inputs()
def sweep(
    spec: str | PathLike[str] | Mapping[str, Any],
    *,
    learners: Sequence[Any] = (),
    adversaries: Sequence[Any] = (),
    output: str | PathLike[str] | None = None,
    data: str | PathLike[str] | None = None,
    jobs: int | None = None,
    scheduler: str | None = None,
    progress: ProgressCallback = lambda stage, done, total: None,
) -> SweepResult:
    """Execute the runs that the checkpoint in `output` lacks, and write runs.csv there.

    `spec` is a TOML file or a dict with the same keys. `learners` and `adversaries` are added to the spec's: each is
    a name, `module:Name`, an object or a factory, as for `play`, and an adversary may be an array of weights.
    `output` is `<spec's stem>-results` by default, or `sweep-results` for a dict. `data` replaces the spec's
    `folder`. The runs take `jobs` cores, by default all, or go to the Dask cluster at `scheduler`.
    """
    return execute_sweep(prepare_sweep(spec, output, data, learners, adversaries), jobs, scheduler, progress)


def prepare_sweep(
    spec: str | PathLike[str] | Mapping[str, Any],
    output: str | PathLike[str] | None,
    data: str | PathLike[str] | None,
    learners: Sequence[Any] = (),
    adversaries: Sequence[Any] = (),
) -> SweepPlan:
    """Read `spec` and every file that it names. Workers open no input, so this records all of them."""
    if not isinstance(spec, str | PathLike | Mapping):
        raise BadInput(f"spec must be a path or a dict, not {type(spec).__name__}")
    source = spec if isinstance(spec, Mapping) else Path(spec)
    name, stem = (str(source), source.stem) if isinstance(source, Path) else ("the spec", "sweep")
    output_directory = Path(f"{stem}-results" if output is None else output)
    extra_learners, extra_adversaries = (
        [*map(resolve_import_reference, values if isinstance(values, list | tuple) else [values])]
        for values in (learners, adversaries)
    )
    parsed_spec = read_spec(source, None if data is None else Path(data), extra_learners, extra_adversaries)
    return SweepPlan(name, parsed_spec, output_directory / "runs.csv", output_directory / "journal.jsonl")


def execute_sweep(plan: SweepPlan, jobs: int | None, scheduler: str | None, progress: ProgressCallback) -> SweepResult:
    """Check the outputs of `plan`, execute the runs that its checkpoint lacks, and write runs.csv."""
    if jobs is not None and (jobs < 1 or scheduler is not None):
        raise BadInput(f"--jobs {jobs}: expected a number of cores of at least 1, and no --scheduler")
    check_outputs(*plan.outputs)
    spec = plan.spec
    with open_executor(jobs, scheduler) as executor:
        checkpoint = open_checkpoint(plan.checkpoint_path)
        runs, resumed_count = run_grid(spec, _execute_run, executor, checkpoint, progress)
    if all(run.outcome.status == "skipped" for run in runs):
        raise BadInput(f"{plan.spec_name}: no learner applies to any problem: {runs[0].outcome.note}")
    backup_path = write_results(plan.csv_path, build_result_rows(runs, spec.baseline), checkpoint)
    dropped_lines: dict[str, list[int]] = {}
    for dataset in {case.source.dataset: None for case in spec.cases if isinstance(case.source, DatasetProblem)}:
        if dataset.dropped_lines:  # two tables may read different columns of one file
            dropped_lines[dataset.name] = sorted({*dropped_lines.get(dataset.name, ()), *dataset.dropped_lines})
    summaries = summarize_learners(runs, spec.baseline, spec.reference or {})
    return SweepResult(runs, summaries, spec.baseline, resumed_count, dropped_lines, plan.csv_path, backup_path)


def _execute_run(source: SweepProblem, learner_config: LearnerConfig, seed: int) -> RunOutcome:
    try:
        return _run_learner(source, learner_config, seed)
    except UserCodeError as error:
        raise UserCodeError(f"the run of {learner_config.label} with seed {seed}: {error}") from None


def _run_learner(source: SweepProblem, learner_config: LearnerConfig, seed: int) -> RunOutcome:
    if not isinstance(source, GameProblem):
        return source.run_learner(learner_config, seed)
    if "domain" in learner_config.options:
        return RunOutcome("skipped", note="an instance has its own domain")
    learner: Any = learner_config.name
    if learner_config.code:
        learner = learner_config.code.load_copy()
    elif learner_config.options:
        learner = partial(build_tuned_learner, learner_config.name, **learner_config.options)
    try:
        play_result = play(
            source.instance,
            learner,
            source.adversary if isinstance(source.adversary, str) else source.adversary.load_copy(),
            source.rounds,
            seed=seed,
            alpha=source.alpha,
            radius=source.radius,
        )
    except UserCodeError:
        raise
    except BadInput as error:  # names and files are validated, so the learner, adversary and instance are incompatible
        return RunOutcome("skipped", note=str(error))
    violated_bounds = [bound for bound in play_result.bounds if play_result.check_bound(bound) is False]
    upper_bounds = [bound for bound in play_result.bounds if bound.side == "upper" and not bound.in_expectation]
    reported_bound = next(iter(violated_bounds or sorted(upper_bounds, key=lambda bound: bound.value)), None)
    interval_notes = (
        []
        if play_result.is_regret_exact
        else [f"the regret is a lower bound; the upper bound is {play_result.regret_upper:g}"]
    )
    return RunOutcome.from_regret(
        play_result.ok, play_result.rounds, play_result.regret, reported_bound, *interval_notes, *play_result.notes
    )
