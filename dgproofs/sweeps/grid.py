"""Execute the runs of a sweep's grid that its checkpoint lacks."""

from collections.abc import Callable, Mapping
from contextlib import closing
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from dgproofs.sweeps.checkpoint import Checkpoint, compute_task_key
from dgproofs.sweeps.executors import Executor, Task
from dgproofs.sweeps.problems import DatasetProblem, GridCase, LearnerConfig, RunOutcome, SweepProblem
from dgproofs.sweeps.spec import SweepSpec

RunFunction = Callable[[SweepProblem, LearnerConfig, int], RunOutcome]
"""Executes one run, given a problem, a learner and a seed."""

ProgressCallback = Callable[[str, int, int], None]
"""Receives the stage (`comparators`, then `runs`), its number of completed tasks, and its total."""


@dataclass(frozen=True)
class SweepRun:
    """`seed` is None for a data set in file order, which runs once."""

    case: GridCase
    learner: str
    seed: int | None
    outcome: RunOutcome


def run_grid(
    spec: SweepSpec, run_function: RunFunction, executor: Executor, checkpoint: Checkpoint, progress: ProgressCallback
) -> tuple[list[SweepRun], int]:
    """Return every run in the order of `spec`, and the number of them that `checkpoint` already had."""
    identities = {case: compute_task_key(case.source.identity) for case in spec.cases}
    unsolved = {
        identities[case]: case.source
        for case in spec.cases
        if isinstance(case.source, DatasetProblem) and case.source.comparator is None
    }
    _execute_pending_tasks(
        "comparators",
        {key: source.compute_comparator for key, source in unsolved.items()},
        executor,
        checkpoint,
        progress,
    )
    comparators = {key: checkpoint.results[key] for key in unsolved}
    failures = {
        key: RunOutcome("failed", note=result) for key, result in comparators.items() if isinstance(result, str)
    }
    solved = {key: replace(unsolved[key], comparator=comparators[key]) for key in unsolved if key not in failures}
    grid_points, tasks = [], {}
    for case, identity in identities.items():
        source = solved.get(identity, case.source)
        for seed in spec.seeds if source.uses_seed else [None]:
            for learner_config in spec.learner_configs:
                key = compute_task_key(identity, learner_config.identity, learner_config.options, seed)
                grid_points.append((case, learner_config.label, seed, key))
                if identity not in failures:
                    tasks[key] = partial(_run_and_serialize, run_function, source, learner_config, seed or 0)
    resumed_count = sum(key in checkpoint.results for *_, key in grid_points)
    _execute_pending_tasks("runs", tasks, executor, checkpoint, progress)
    runs = [
        SweepRun(case, label, seed, failures.get(identities[case]) or RunOutcome.from_json(checkpoint.results[key]))
        for case, label, seed, key in grid_points
    ]
    return runs, resumed_count


def _run_and_serialize(
    run_function: RunFunction, source: SweepProblem, learner_config: LearnerConfig, seed: int
) -> dict[str, Any]:
    return run_function(source, learner_config, seed).to_json()


def _execute_pending_tasks(
    stage: str, tasks: Mapping[str, Task], executor: Executor, checkpoint: Checkpoint, progress: ProgressCallback
) -> None:
    pending = {key: task for key, task in tasks.items() if key not in checkpoint.results}
    if not pending:
        return
    progress(stage, completed_count := len(tasks) - len(pending), len(tasks))
    with closing(executor(pending)) as results:  # on Ctrl-C, this stops the workers
        for task_number, (key, result) in enumerate(results, completed_count + 1):
            checkpoint.append_result(key, result)
            progress(stage, task_number, len(tasks))
