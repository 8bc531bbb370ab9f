"""Import and construct a user's learner or adversary, and validate each of its moves."""

import inspect
import os
import pkgutil
import re
import sys
from collections.abc import Sequence
from typing import Any

import numpy as np

from dgproofs.games.loaders.weight_files import find_weight_error, project_weights
from dgproofs.games.oracles.base import Game
from dgproofs.games.protocol import Bound, HasBounds
from dgproofs.kernel.errors import BadInput
from dgproofs.numerics.domains import Box, Domain, Vector

LEARNER_METHODS = ("play", "update")
ADVERSARY_METHODS = ("respond",)
_IMPORT_REFERENCE = re.compile(r"[^\W\d][\w.]*:[^\W\d][\w.]*")


class UserCodeError(BadInput):
    """A user's learner or adversary does not follow its protocol."""


def is_user_code(value: object) -> bool:
    """Return whether `value` is a learner, an adversary or a factory. No value parsed from a file is."""
    return callable(value) or hasattr(value, "play") or hasattr(value, "respond")


def resolve_import_reference(argument: Any) -> Any:
    """Import `argument` if it is the string `module:Name`, and otherwise return it.

    Call this only on a command's arguments, never on text from a file. The working directory is searched first.
    """
    if not isinstance(argument, str) or not _IMPORT_REFERENCE.fullmatch(argument) or os.path.isfile(argument):
        return argument
    module_name, _, attribute = argument.partition(":")
    if os.getcwd() not in sys.path:
        sys.path.insert(0, os.getcwd())
    try:
        imported = pkgutil.resolve_name(argument)
    except Exception as error:  # importing runs the user's module
        hint = f"; write {module_name[:-3]}:{attribute}" if module_name.endswith(".py") else ""
        raise BadInput(f"cannot import {argument}: {type(error).__name__}: {error}{hint}") from error
    if not is_user_code(imported):
        raise BadInput(f"{argument} has type {type(imported).__name__}; expected a class, a function or an object")
    return imported


def get_code_name(code: object) -> str:
    return str(getattr(code, "__name__", None) or getattr(getattr(code, "func", type(code)), "__name__", "user"))


def construct_participant(code: Any, match: object, methods: Sequence[str]) -> Any:
    """Return `code` if it is an object with `methods`. Otherwise call it, with `match` if it accepts an argument."""
    participant, name = code, get_code_name(code)
    if isinstance(code, type) or (callable(code) and not all(hasattr(code, method) for method in methods)):
        participant = code(*_select_factory_arguments(code, match))
    if missing_methods := [method for method in methods if not callable(getattr(participant, method, None))]:
        raise UserCodeError(
            f"{name} has no method {missing_methods[0]}: a learner is a name, an object with play() and update(loss),"
            " or a factory of one, and an adversary has respond(point)"
        )
    return participant


def _select_factory_arguments(factory: Any, match: object) -> tuple[object, ...]:
    """Return no argument if `factory` needs none and has no parameter named `match`, and otherwise `match`."""
    parameters = inspect.signature(factory).parameters
    required = [p for p in parameters.values() if p.default is p.empty and p.kind is not p.VAR_KEYWORD]
    if len([p for p in required if p.kind is not p.VAR_POSITIONAL]) > 1:
        raise UserCodeError(
            f"{get_code_name(factory)} requires the arguments {', '.join(p.name for p in required)};"
            " expected one argument, the Match, or none"
        )
    return (match,) if required or next(iter(parameters), None) == "match" else ()


def _convert_move(move: object, size: int, description: str) -> Vector:
    try:
        vector = np.asarray(move)
    except (TypeError, ValueError):
        vector = np.asarray(None)
    if vector.dtype.kind not in "biufO" or not all(hasattr(x, "__float__") for x in vector.flat[:1]):
        raise UserCodeError(f"{description} must play {size} numbers, and played {move!r:.60}")
    if vector.size != size:
        raise UserCodeError(f"{description} must play {size} numbers, and played {vector.size}")
    try:
        return vector.astype(float).ravel()
    except (TypeError, ValueError):
        raise UserCodeError(f"{description} must play {size} numbers, and played {move!r:.60}") from None


class _ValidatedParticipant:
    def __init__(self, participant: Any) -> None:
        self._participant, self._round = participant, 0

    @property
    def notes(self) -> Sequence[str]:
        return getattr(self._participant, "notes", ())

    def bounds(self, comparator: Vector) -> Sequence[Bound]:
        return self._participant.bounds(comparator) if isinstance(self._participant, HasBounds) else ()


class ValidatedLearner(_ValidatedParticipant):
    """Rejects an invalid point of a user's learner before the adversary receives it."""

    def __init__(self, learner: Any, dimension: int, domain: Domain | Box) -> None:
        super().__init__(learner)
        self._dimension, self._domain, self.update = dimension, domain, learner.update

    def play(self) -> Vector:
        self._round += 1
        description = f"in round {self._round:,} the learner"
        point = _convert_move(self._participant.play(), self._dimension, description)
        if not self._domain.contains_points(point):
            cause = "" if np.isfinite(point).all() else ", with a NaN or infinite entry"
            raise UserCodeError(f"{description} played a point outside B{cause}: {point!s:.80}")
        return point


class ValidatedAdversary(_ValidatedParticipant):
    """Rejects weights of a user's adversary that are not playable. It is adaptive unless it declares otherwise."""

    def __init__(self, adversary: Any, game: Game) -> None:
        super().__init__(adversary)
        self._game, self.adaptive = game, bool(getattr(adversary, "adaptive", True))

    def respond(self, point: Vector) -> Vector:
        self._round += 1
        description = f"in round {self._round:,} the adversary"
        weights = _convert_move(self._participant.respond(point), self._game.environment_count, description)[None]
        if error := find_weight_error(weights, self._game.alpha, self._round):
            raise UserCodeError(f"the adversary: {error[1]}")
        projected: Vector = project_weights(weights, self._game.alpha)[0]
        return projected
