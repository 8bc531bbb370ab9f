"""Define the learners' Python interface: single rounds, batches of rounds, and the regret bound."""

import math
import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, ClassVar

import numpy as np
from numpy.typing import ArrayLike

from dgproofs.learners.domains import SLAB, Domain, validate_vector
from dgproofs.learners.errors import BadValue, OutsideAssumptions
from dgproofs.learners.jit import compile_entry_point
from dgproofs.learners.losses import Loss
from dgproofs.learners.rounds import (
    FEATURES,
    GRADIENT_SUM,
    PLAY,
    POINT,
    UPDATE,
    FeatureMatrix,
    StepFunction,
    build_step_function,
    build_training_loop,
    create_workspace,
)
from dgproofs.learners.vector_ops import Array

_FLOAT = np.dtype(np.float64)
_BATCH_SECONDS = 0.05  # compiled code cannot be interrupted, so `run` returns to Python about this often
_MAX_BATCH_SIZE = 4096
_ENTRY_POINT_CACHE: dict[tuple[StepFunction, str], Callable[..., Any]] = {}


@dataclass(frozen=True)
class Bound:
    """An upper bound on the regret of the rounds played so far, as the literature gives it.

    Where a bundled claim states the same bound, `claim` is its id and `values` are those of its variables.
    """

    value: float
    formula: str
    source: str
    claim: str | None = None
    values: Mapping[str, float] = field(default_factory=dict)


class Learner(ABC):
    """An online learner. A subclass provides its state, its compiled `play` and `update` functions, and its bound."""

    name: ClassVar[str]

    def __init__(self, domain: Domain, state: Any, play: StepFunction, update: StepFunction) -> None:
        self.domain = domain
        self._state = state
        self._arena = create_workspace(domain)
        self._rules = play, update
        self._shape = (domain.dimension,)

    def play(self, features: ArrayLike | None = None) -> Array:
        """Return a copy of this round's point. Only a slab needs the round's `features`."""
        if self._arena.region.kind != SLAB:
            x = self._arena.vectors[FEATURES]
        elif features is None:
            raise BadValue("on a slab, play needs the round's features")
        else:
            x = self._convert_vector("the features", features)
        if math.isnan(self._run_step(self._state, self._arena, x, 0.0, PLAY, 0.0)):
            raise BadValue(f"the features must be finite, not {x!s:.60}")
        return np.array(self._arena.vectors[POINT])

    def update(self, gradient: ArrayLike) -> None:
        """End the round with a (sub)gradient of its loss at the point played."""
        g = self._convert_vector("the gradient", gradient)
        if self._arena.region.kind == SLAB:
            self._check_parallel_to_features(g)
        if math.isnan(self._run_step(self._state, self._arena, g, 0.0, UPDATE, 0.0)):
            raise BadValue(f"the gradient must be finite, not {g!s:.60}")

    def learn(self, features: ArrayLike, target: float, loss: Loss) -> float:
        """Play one round on `features` and `target`. Return the value of `loss` before the update."""
        x = self._convert_vector("the features", features)
        loss_value = self._run_step(self._state, self._arena, x, float(target), loss.kind, loss.ridge)
        if math.isnan(loss_value):
            raise BadValue(self._describe_invalid_round(target, loss))
        return loss_value

    def run(self, features: Any, targets: ArrayLike, loss: Loss) -> Array:
        """Play one round for each row of `features`, a dense or SciPy sparse matrix. Return the losses."""
        y = np.ascontiguousarray(targets, _FLOAT)
        if y.ndim != 1:
            raise BadValue(f"the targets must be a vector, not of shape {y.shape}")
        rows, losses = _convert_features(features, (len(y), self.domain.dimension)), np.empty(len(y))
        arguments = self._state, self._arena, rows, y, loss.kind, loss.ridge, losses
        run_rounds = self._load_entry_point(
            build_training_loop, self._state, self._arena, _EMPTY_MATRIX, _EMPTY_ARRAY, 0, 0.0, _EMPTY_ARRAY, 0, 0
        )
        start, batch_size = 0, 1
        while start < len(y):
            stop, start_time = min(start + batch_size, len(y)), time.monotonic()
            if (t := run_rounds(*arguments, start, stop)) >= 0:
                raise BadValue(f"row {t + 1}: {self._describe_invalid_round(y[t], loss)}")
            is_fast = time.monotonic() - start_time < _BATCH_SECONDS
            start, batch_size = stop, min(2 * batch_size, _MAX_BATCH_SIZE) if is_fast else max(1, batch_size // 2)
        return losses

    @property
    def rounds(self) -> int:
        return int(self._get_statistic("rounds"))

    def linearised_regret(self, comparator: ArrayLike) -> float:
        """Return Σ g_t·(w_t − comparator), an upper bound on the regret for convex losses."""
        u = validate_vector("the comparator", comparator, self.domain.dimension)
        return self._get_statistic("linear_loss") - float(u @ self._arena.vectors[GRADIENT_SUM])

    def bound(self, comparator: ArrayLike) -> Bound:
        """Return the bound on the regret so far against `comparator`, a point of the domain."""
        u = validate_vector("the comparator", comparator, self.domain.dimension)
        if not self.domain.contains(u):
            raise OutsideAssumptions(f"the comparator lies outside the {self.domain.name}")
        if self.rounds == 0:
            raise BadValue("a bound needs at least one round")
        return self._compute_bound(u)

    @abstractmethod
    def _compute_bound(self, comparator: Array) -> Bound: ...

    def _get_statistic(self, name: str) -> float:
        return float(self._arena.statistics[0][name])

    def _get_max_gradient_norm(self, gradient_bound: float = math.inf) -> float:
        max_norm = math.sqrt(self._get_statistic("square_max"))
        if max_norm > gradient_bound * (1 + 1e-9):
            raise OutsideAssumptions(
                f"{self.name} was tuned for gradients up to {gradient_bound:g} but received one of norm {max_norm:g}"
            )
        return max_norm

    def _convert_vector(self, name: str, values: ArrayLike) -> Array:
        x = np.ascontiguousarray(values, _FLOAT)
        if x.shape != self._shape:
            raise BadValue(f"{name} must be a vector of {self._shape[0]} numbers, not of shape {x.shape}")
        return x

    def _check_parallel_to_features(self, g: Array) -> None:
        x = self._arena.vectors[FEATURES]
        if not self._get_statistic("ready"):
            raise BadValue("on a slab, call play with the round's features before update")
        if (g @ g) * (1 - 1e-9) > ((g @ x) ** 2 / (x @ x) if x.any() else 0):
            raise OutsideAssumptions("on a slab, the gradient must be a multiple of the round's features")

    def _describe_invalid_round(self, target: float, loss: Loss) -> str:
        if loss.is_classification and abs(target) != 1:
            return f"the {loss.name} loss needs labels −1 and 1, not {target:g}"
        if loss.ridge > 0 and self._arena.region.kind == SLAB:
            return "a ridge term has no bounded gradient on a slab"
        return "the features, the target, the loss and its gradient must be finite"

    def _load_entry_point(
        self, build_function: Callable[[StepFunction, StepFunction], Any], *example_arguments: object
    ) -> Callable[..., Any]:
        update = self._rules[1]
        if (update, build_function.__name__) not in _ENTRY_POINT_CACHE:
            name = update.__module__.rpartition(".")[2]
            _ENTRY_POINT_CACHE[update, build_function.__name__] = compile_entry_point(
                build_function(*self._rules), name, *example_arguments
            )
        return _ENTRY_POINT_CACHE[update, build_function.__name__]

    def _run_step(self, *arguments: object) -> float:
        """Load the compiled step function, which then shadows this method, and call it with `arguments`."""
        step = self._load_entry_point(build_step_function, self._state, self._arena, _EMPTY_ARRAY, 0.0, 0, 0.0)
        self.__dict__["_run_step"] = step
        return float(step(*arguments))

    def __getstate__(self) -> dict[str, Any]:
        return {key: value for key, value in self.__dict__.items() if key != "_run_step"}


_EMPTY_ARRAY = np.empty(0)
_EMPTY_MATRIX = FeatureMatrix(np.empty(0, np.int64), np.empty(0, np.int64), _EMPTY_ARRAY)


def _convert_features(features: Any, shape: tuple[int, int]) -> FeatureMatrix:
    is_sparse = hasattr(features, "tocsr")
    matrix: Any = features.tocsr() if is_sparse else np.ascontiguousarray(features, _FLOAT)
    if matrix.shape != shape:
        raise BadValue(f"the features must be a {shape[0]} × {shape[1]} matrix, not of shape {matrix.shape}")
    if not is_sparse:
        return _EMPTY_MATRIX._replace(values=matrix.ravel())
    matrix.check_format()  # compiled code has no bounds checks
    row_starts, column_indices = (np.ascontiguousarray(part, np.int64) for part in (matrix.indptr, matrix.indices))
    return FeatureMatrix(row_starts, column_indices, np.ascontiguousarray(matrix.data, _FLOAT))
