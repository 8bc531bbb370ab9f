"""`play`: Algorithm 1 of the paper, with its regret and the bounds that apply."""

import math
from collections.abc import Callable, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, field, replace
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from dgproofs.games.adversaries.generic import select_strongest_adversary
from dgproofs.games.adversaries.registry import resolve_adversary
from dgproofs.games.instance_files import INSTANCE_FILE, write_instance
from dgproofs.games.learners.registry import get_learner_factory, is_gradient_learner, replace_bundled_class
from dgproofs.games.loaders.dispatch import InstanceSource, load_instance, replace_alpha
from dgproofs.games.loaders.grouped_csv import RowCounts
from dgproofs.games.loaders.weight_files import WEIGHTS_FILE, open_weights_writer
from dgproofs.games.oracles.base import Game
from dgproofs.games.oracles.factory import build_game
from dgproofs.games.protocol import Adversary, Bound, ClaimBound, HasBounds, Learner, LearnerFactory, Match
from dgproofs.games.simulation import Transcript, estimate_rounding_error, simulate_game
from dgproofs.games.user_code import (
    LEARNER_METHODS,
    ValidatedLearner,
    construct_participant,
    get_code_name,
    resolve_import_reference,
)
from dgproofs.io.inputs import track_inputs
from dgproofs.io.numbers import Number, parse_fraction
from dgproofs.io.output import check_outputs
from dgproofs.kernel.errors import BadInput
from dgproofs.numerics.domains import Vector

DEFAULT_ROUNDS = 1000
MAX_ROUNDS = 10**9

if TYPE_CHECKING:
    from dgproofs import learners


@dataclass(frozen=True, eq=False)
class PlayResult:
    """One run. Where the best fixed β is not found exactly, the regret lies in [`regret`, `regret_upper`]."""

    learner: str
    adversary: str
    rounds: int
    seed: int
    regret: float
    regret_upper: float
    rounding_error: float
    loss: float
    comparator: tuple[float, ...]
    bounds: tuple[Bound, ...]
    notes: tuple[str, ...]
    rows: RowCounts | None
    game: Game = field(repr=False)
    transcript: Transcript = field(repr=False)

    @property
    def is_regret_exact(self) -> bool:
        return self.regret == self.regret_upper

    def check_bound(self, bound: Bound) -> bool | None:
        """Return whether the run satisfies `bound`, up to rounding; None for a bound on the expected regret."""
        if bound.in_expectation:
            return None
        tolerance = 1e-9 * abs(bound.value) + self.rounding_error
        if bound.side == "upper":
            return bool(self.regret <= bound.value + tolerance)
        return bool(self.regret_upper >= bound.value - tolerance)

    @property
    def ok(self) -> bool:
        return all(self.check_bound(bound) is not False for bound in self.bounds)

    def compute_regret_curve(self) -> list[tuple[int, float, float]]:
        """Return, at about 200 rounds t, t and the lower and upper regret against the best fixed β up to t."""
        minima = ((totals, self.game.find_minimum(totals.weights)) for totals in self.transcript.checkpoints)
        return [(totals.rounds, totals.loss - minimum.value, totals.loss - minimum.lower) for totals, minimum in minima]

    def to_json(self) -> dict[str, Any]:
        return {
            "kind": self.game.instance.kind,
            "alpha": self.game.alpha,
            "learner": self.learner,
            "adversary": self.adversary,
            "rounds": self.rounds,
            "seed": self.seed,
            "regret": self.regret,
            "regret_exact": self.is_regret_exact,
            "regret_bracket": {"lower": self.regret, "upper": self.regret_upper},
            "loss": self.loss,
            "comparator": list(self.comparator),
            "last_play": self.transcript.last_play.tolist(),
            "bounds": [{**bound.to_json(), "holds": self.check_bound(bound)} for bound in self.bounds],
            "notes": list(self.notes),
            "rows": self.rows and self.rows.to_json(),
            "ok": self.ok,
        }


@track_inputs()
def play(
    source: InstanceSource,
    learner: "str | Learner | learners.Learner | Callable[..., Any]" = "ftl",
    adversary: str | PathLike[str] | ArrayLike | Adversary | Callable[..., Adversary] = "strongest",
    rounds: int | None = None,
    *,
    seed: int = 0,
    alpha: Number | None = None,
    radius: Number | None = None,
    save: str | PathLike[str] | None = None,
    output: str | PathLike[str] | None = None,
    group: Sequence[str] | str | None = None,
    target: str | None = None,
    features: Sequence[str] | str | None = None,
    ridge: Number | None = None,
    loss: str | None = None,
    decimal: str | None = None,
) -> PlayResult:
    """Play `rounds` rounds (1,000, or all of a file of weights) on an instance or a grouped CSV.

    `learner` is a name, `module:Name`, an object with `play` and `update`, or a factory that takes a `Match`.
    `adversary` is the same with `respond`, or a file or an array of weights. `save` stores the weights played, and
    `output` the instance.
    """
    if rounds is not None and not 1 <= rounds <= MAX_ROUNDS:
        raise BadInput(f"rounds must be from 1 to {MAX_ROUNDS:,}, not {rounds}")
    if seed < 0:
        raise BadInput(f"seed must be at least 0, not {seed}")
    learner = replace_bundled_class(resolve_import_reference(learner))
    learner_factory = _resolve_learner_factory(learner)
    instance, rows = load_instance(
        source,
        group=group,
        target=target,
        features=features,
        ridge=ridge,
        decimal=decimal,
        radius=radius,
        loss=loss,
    )
    game = build_game(instance, None if alpha is None else parse_fraction(alpha, "alpha"))
    if isinstance(adversary, str) and adversary == "strongest":
        adversary = select_strongest_adversary(game, rounds or DEFAULT_ROUNDS)
    adversary_source = resolve_adversary(resolve_import_reference(adversary), game, decimal)
    weights_path, instance_path = (Path(path) if path else None for path in (save, output))
    check_outputs((weights_path, WEIGHTS_FILE), (instance_path, INSTANCE_FILE))
    if (available_rounds := adversary_source.round_count) is not None and available_rounds < (rounds or 1):
        raise BadInput(f"{adversary_source.name}: weights for only {available_rounds:,} rounds")
    rounds = rounds or available_rounds or DEFAULT_ROUNDS
    learner_rng, adversary_rng = np.random.default_rng(seed).spawn(2)
    opponent = adversary_source.factory(Match(game, rounds, adversary_rng))
    learner_game = game if isinstance(learner, str) else game.copy_read_only()
    player = learner_factory(Match(learner_game, rounds, learner_rng))
    with open_weights_writer(weights_path, game.environment_count) if weights_path else nullcontext() as record_weights:
        transcript = simulate_game(game, learner_game, player, opponent, rounds, record_weights)
    final_totals = transcript.checkpoints[-1]
    minimum = game.find_minimum(final_totals.weights)
    if not math.isfinite(final_totals.loss - minimum.lower):
        raise BadInput("the losses are too large for floats; rescale the instance")
    bounds = [*_collect_bounds(opponent, minimum.point), *_collect_bounds(player, minimum.point)]
    inapplicable = [b for b in bounds if opponent.adaptive and b.in_expectation and b.side == "upper"]
    notes = [f"the bound “{b.name}” does not apply, as this adversary sees each play" for b in inapplicable]
    if instance_path and not write_instance(instance_path, replace_alpha(instance, alpha)):
        notes.append("the instance file already has a tighter stable-set bracket for this graph, which is kept")
    return PlayResult(
        learner=learner if isinstance(learner, str) else get_code_name(learner),
        adversary=adversary_source.name,
        rounds=rounds,
        seed=seed,
        regret=final_totals.loss - minimum.value,
        regret_upper=final_totals.loss - minimum.lower,
        rounding_error=estimate_rounding_error(game, transcript, minimum),
        loss=final_totals.loss,
        comparator=tuple(minimum.point.tolist()),
        bounds=tuple(bound for bound in bounds if bound not in inapplicable),
        notes=(*getattr(player, "notes", ()), *notes),
        rows=rows,
        game=game,
        transcript=transcript,
    )


def _collect_bounds(participant: object, comparator: Vector) -> list[Bound]:
    """Return the bounds of a learner or an adversary. Only one evaluated from a bundled claim stays `proved`."""
    bounds = participant.bounds(comparator.copy()) if isinstance(participant, HasBounds) else ()
    return [replace(b, status="cited") if b.status == "proved" and not isinstance(b, ClaimBound) else b for b in bounds]


def _resolve_learner_factory(learner: Any) -> LearnerFactory:
    if isinstance(learner, str):
        return get_learner_factory(learner)

    def build_user_learner(match: Match) -> Learner:
        player = construct_participant(learner, match, LEARNER_METHODS)
        if is_gradient_learner(player):
            from dgproofs.games.learners.adapter import UserTunedLearnerAdapter  # imports numba

            player = UserTunedLearnerAdapter(player, match.game)
        return ValidatedLearner(player, match.game.dimension, match.game.domain)

    return build_user_learner
