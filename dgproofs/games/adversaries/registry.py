"""Build the adversary that an argument of `play` denotes: a name, a weights file, an array or the user's code."""

import os
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from dgproofs.games.adversaries.generic import ADVERSARIES, ObliviousAdversary
from dgproofs.games.loaders.weight_files import find_weight_error, project_weights, read_weights
from dgproofs.games.oracles.base import Game
from dgproofs.games.protocol import Adversary, Match
from dgproofs.games.user_code import (
    ADVERSARY_METHODS,
    ValidatedAdversary,
    construct_participant,
    get_code_name,
    is_user_code,
)
from dgproofs.io.inputs import record_input
from dgproofs.kernel.errors import BadInput
from dgproofs.numerics.domains import Vector


@dataclass(frozen=True)
class AdversarySource:
    """An adversary's name and factory. `round_count` is the length of a fixed sequence of weights."""

    name: str
    factory: Callable[[Match], Adversary]
    round_count: int | None = None


def resolve_adversary(adversary: Any, game: Game, decimal: str | None) -> AdversarySource:
    """Resolve `adversary` for `game`. A string is a bundled name or a path, and is never imported."""
    if isinstance(adversary, str) and adversary in ADVERSARIES:
        return AdversarySource(adversary, ADVERSARIES[adversary])
    if isinstance(adversary, str | PathLike):
        if not os.path.isfile(adversary):
            raise BadInput(
                f"the adversary {str(adversary)!r:.80} is neither a file nor one of {', '.join(ADVERSARIES)},"
                " nor module:Name"
            )
        record_input(path := Path(adversary))
        return _build_sequence_source(str(adversary), lambda: read_weights(path, game, decimal))
    if is_user_code(adversary):

        def build_user_adversary(match: Match) -> Adversary:
            private_match = replace(match, game=game.copy_read_only())
            return ValidatedAdversary(construct_participant(adversary, private_match, ADVERSARY_METHODS), game)

        return AdversarySource(get_code_name(adversary), build_user_adversary)
    weights = _convert_weight_array(adversary, game)
    return _build_sequence_source("array", lambda: [weights])


def _build_sequence_source(name: str, iter_blocks: Callable[[], Iterable[Vector]]) -> AdversarySource:
    return AdversarySource(name, lambda _: ObliviousAdversary(iter_blocks()), sum(map(len, iter_blocks())))


def _convert_weight_array(values: Any, game: Game) -> Vector:
    names = [environment.name for environment in getattr(game.instance, "environments", ())]
    if names and sorted(map(str, getattr(values, "columns", ()))) == sorted(set(names)):  # a data frame, by name
        values = values.rename(columns=str)[names]
    try:
        weights = np.array(values, dtype=float)
    except (TypeError, ValueError):
        raise BadInput(
            "an adversary is a name, a file or an array of weights, an object with respond(point), or a factory of"
            f" one; got {values!r:.60}"
        ) from None
    if weights.ndim != 2 or weights.shape[1] != game.environment_count:
        raise BadInput(f"the weights have shape {weights.shape}; expected (rounds, {game.environment_count})")
    if error := find_weight_error(weights, game.alpha, 1):
        raise BadInput(error[1])
    return project_weights(weights, game.alpha)
