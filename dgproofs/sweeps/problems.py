"""Define the three kinds of sweep problem, and the outcome of one learner on one problem."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from hashlib import sha256
from typing import Any, Literal

import numpy as np

from dgproofs.games.instances import Instance
from dgproofs.games.learners.adapter import UnsupportedProblem, convert_learner_errors
from dgproofs.games.protocol import Bound
from dgproofs.games.streams import Dataset, Stream, best_fixed, run_stream
from dgproofs.games.streams.comparators import ComparatorNotOptimal
from dgproofs.games.streams.synthetic import GENERATORS
from dgproofs.games.streams.user_learner import compute_user_regret
from dgproofs.learners import Loss
from dgproofs.learners.tuning import LEARNERS
from dgproofs.sweeps.serialized_code import SerializedCode


@dataclass(frozen=True)
class LearnerConfig:
    """A learner's name and options, with its label in the results. `code` is set for a user's learner."""

    label: str
    name: str
    options: Mapping[str, Any] = field(default_factory=dict)
    code: SerializedCode | None = None

    @property
    def identity(self) -> str:
        return self.code.digest if self.code else self.name


@dataclass(frozen=True)
class RunOutcome:
    """The result of one run.

    `status` is `broken` if the regret exceeds a bound, `skipped` if the learner does not apply to the problem, and
    `failed` if the comparator failed its optimality test.
    """

    status: Literal["ok", "broken", "skipped", "failed"]
    rounds: int | None = None
    regret: float | None = None
    bound: float | None = None
    bound_status: str | None = None
    note: str = ""

    def to_json(self) -> dict[str, Any]:
        return {
            "status": self.status,
            "rounds": self.rounds,
            "regret": self.regret,
            "bound": self.bound,
            "bound_status": self.bound_status,
            "note": self.note,
        }

    @staticmethod
    def from_json(document: Mapping[str, Any]) -> "RunOutcome":
        return RunOutcome(*(document[key] for key in ("status", "rounds", "regret", "bound", "bound_status", "note")))

    @staticmethod
    def from_regret(ok: bool, rounds: int, regret: float, bound: Bound | None, *notes: str) -> "RunOutcome":
        value, status = (float(bound.value), bound.status) if bound else (None, None)
        bound_notes = [f"{bound.name} ({bound.source})"] if bound else []
        return RunOutcome(
            "ok" if ok else "broken", rounds, float(regret), value, status, "; ".join([*bound_notes, *notes])
        )


@dataclass(frozen=True, eq=False)
class DatasetProblem:
    """A data set with a loss. `comparator` is None until it has been computed."""

    dataset: Dataset
    loss: Loss
    comparator: list[float] | None
    stretch: float
    uses_seed: bool

    @property
    def identity(self) -> object:
        x, digest = self.dataset.features, sha256()
        for part in (x.shape, x.indptr, x.indices, x.data, self.dataset.targets):
            digest.update(np.asarray(part, "<f8").tobytes())
        return [
            digest.hexdigest(),
            self.loss.name,
            self.loss.ridge,
            self.comparator,
            self.stretch,
            self.uses_seed,
        ]

    def compute_comparator(self) -> list[float] | str:
        """Return the comparator, or the error message if it fails the optimality test."""
        try:
            return [*map(float, best_fixed(self.dataset.features, self.dataset.encode_targets(self.loss), self.loss))]
        except ComparatorNotOptimal as error:
            return f"{self.dataset.name}: {error}"

    def run_learner(self, learner_config: LearnerConfig, seed: int) -> RunOutcome:
        stream = self.dataset.stream(self.loss, np.array(self.comparator), self.stretch)
        return _run_on_stream(stream.shuffle_rows(seed) if self.uses_seed else stream, learner_config, seed)


@dataclass(frozen=True)
class GeneratedProblem:
    generator: str
    parameters: Mapping[str, Any]
    uses_seed = True

    @property
    def identity(self) -> object:
        return [self.generator, self.parameters]

    def run_learner(self, learner_config: LearnerConfig, seed: int) -> RunOutcome:
        with convert_learner_errors(f"stream {self.generator}: "):
            stream = GENERATORS[self.generator].generate(seed=seed, **self.parameters)
        return _run_on_stream(stream, learner_config, seed)


@dataclass(frozen=True, eq=False)
class GameProblem:
    """An instance with an adversary. `alpha` and `radius` are decimals, or None for the instance's own."""

    instance: Instance
    adversary: str | SerializedCode
    rounds: int
    alpha: str | None = None
    radius: str | None = None
    uses_seed = True

    @property
    def identity(self) -> object:
        adversary = self.adversary if isinstance(self.adversary, str) else self.adversary.digest
        return [repr(self.instance), adversary, self.rounds, self.alpha, self.radius]


SweepProblem = DatasetProblem | GeneratedProblem | GameProblem


@dataclass(frozen=True, eq=False)
class GridCase:
    """One problem of the grid. `varied_parameters` has the keys for which the spec lists several values."""

    problem: str
    setting: str
    varied_parameters: Mapping[str, Any]
    source: SweepProblem

    @property
    def label(self) -> str:
        return " ".join(filter(None, [self.problem, self.setting, self.parameters]))

    @property
    def parameters(self) -> str:
        return " ".join(f"{key}={value}" for key, value in self.varied_parameters.items())


def _run_on_stream(stream: Stream, learner_config: LearnerConfig, seed: int) -> RunOutcome:
    if not learner_config.code and learner_config.name not in LEARNERS:
        return RunOutcome("skipped", note=f"{learner_config.name} plays instances only")
    try:
        if learner_config.code:
            regret = compute_user_regret(stream, learner_config.code.load_copy(), seed)
            return RunOutcome.from_regret(True, len(stream.targets), regret, None)
        run = run_stream(stream, learner_config.name, **learner_config.options)
    except UnsupportedProblem as error:
        return RunOutcome("skipped", note=str(error))
    return RunOutcome.from_regret(run.ok, len(run.curve), run.regret, run.bound)
