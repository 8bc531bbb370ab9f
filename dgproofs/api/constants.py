"""`constants`: kernel-checked enclosures of a game's constants, and the bounds on its value that follow."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from fractions import Fraction
from os import PathLike
from pathlib import Path
from typing import Any

from dgproofs.games.constants.certificate_files import CONSTANTS_CERTIFICATE, write_constants_certificate
from dgproofs.games.constants.certify import build_constants_certificate
from dgproofs.games.constants.one_shot_solution import OneShotSolution, build_one_shot_solution
from dgproofs.games.constants.value_bounds import (
    MAX_ISOTROPIC_VALUE_ROUNDS,
    ValueBound,
    compute_value_bounds,
    enclose_game_value,
)
from dgproofs.games.instance_files import INSTANCE_FILE, write_instance
from dgproofs.games.instances import GraphInstance, Instance, QuadraticInstance
from dgproofs.games.loaders.dispatch import InstanceSource, load_instance, replace_alpha
from dgproofs.games.loaders.grouped_csv import RowCounts
from dgproofs.io.inputs import track_inputs
from dgproofs.io.numbers import Number, parse_fraction
from dgproofs.io.output import check_outputs
from dgproofs.kernel.errors import BadInput, Rejected
from dgproofs.kernel.games.checker import check_constants_certificate
from dgproofs.kernel.games.constants import Enclosure, GameConstants
from dgproofs.kernel.games.logistic import LogisticStatement
from dgproofs.kernel.json_reader import Document
from dgproofs.numerics.deadline import NO_DEADLINE
from dgproofs.numerics.worker_process import WorkerError, call_in_worker

MAX_DIGITS = 4000
MAX_ROUNDS = 10**18
MAX_IN_PROCESS_ENTRIES = 50_000
MAX_IN_PROCESS_OPERATIONS = 2 * 10**7
"""Above these, one call of Clarabel or FLINT may take seconds, and neither checks for Ctrl-C."""


@dataclass(frozen=True)
class ConstantsResult:
    """`value` encloses V_T by the proved `value_bounds`. The others have `digits` digits, unless a note says not."""

    sigma_min: Enclosure
    sigma_max: Enclosure
    g: Enclosure
    theorem1_constant: Enclosure
    critical_alpha: Enclosure
    theorem1_applies: bool
    value: Enclosure
    value_bounds: dict[str, ValueBound]
    group_dro: OneShotSolution
    extrapolated: OneShotSolution | None
    digits: int
    rounds: int
    notes: tuple[str, ...]
    rows: RowCounts | None
    certificate: Path | None
    instance: Instance = field(repr=False)
    document: Document = field(repr=False)
    enclosures: dict[str, Enclosure] = field(repr=False)
    """The five constants, by their JSON keys."""

    @property
    def ok(self) -> bool:
        """Always true, since a missing or rejected certificate raises."""
        return True

    def to_json(self) -> dict[str, Any]:
        return {
            "kind": self.instance.kind,
            "environments": list(self.environment_names),
            "digits": self.digits,
            **{key: enclosure.to_json() for key, enclosure in self.enclosures.items()},
            "theorem1_applies": self.theorem1_applies,
            "rounds": self.rounds,
            "value": self.value.to_json(),
            "value_bounds": {key: bound.to_json() for key, bound in self.value_bounds.items()},
            "group_dro": self.group_dro.to_json(),
            "extrapolated": self.extrapolated and self.extrapolated.to_json(),
            "rows": self.rows and self.rows.to_json(),
            "notes": list(self.notes),
            "certificate": self.certificate and str(self.certificate),
        }

    @property
    def environment_names(self) -> tuple[str, ...]:
        """The environments' names, or their numbers from 1."""
        declared_names = [environment.name for environment in getattr(self.instance, "environments", ())]
        return tuple((declared_names and declared_names[e]) or str(e + 1) for e in range(len(self.group_dro.weights)))


@track_inputs()
def constants(
    source: InstanceSource,
    *,
    digits: int = 12,
    rounds: int = 1000,
    alpha: Number | None = None,
    radius: Number | None = None,
    output: str | PathLike[str] | None = None,
    certificate: str | PathLike[str] | None = None,
    group: Sequence[str] | str | None = None,
    target: str | None = None,
    features: Sequence[str] | str | None = None,
    ridge: Number | None = None,
    loss: str | None = None,
    decimal: str | None = None,
) -> ConstantsResult:
    """Certify the constants of an instance, or of the game on the groups of a CSV or a data frame.

    `alpha` chooses the extrapolated one-shot game. `output` stores the instance, and `certificate` the proof.
    """
    if not 1 <= digits <= MAX_DIGITS:
        raise BadInput(f"digits must be from 1 to {MAX_DIGITS:,}, not {digits}")
    if not 1 <= rounds <= MAX_ROUNDS:
        raise BadInput(f"rounds must be from 1 to 10^18, not {rounds}")
    exact_alpha = None if alpha is None else parse_fraction(alpha, "alpha")
    if exact_alpha is not None and exact_alpha < 0:
        raise BadInput(f"alpha must be at least 0, not {exact_alpha}")
    instance, rows = load_instance(
        source, group=group, target=target, features=features, ridge=ridge, decimal=decimal, radius=radius, loss=loss
    )
    instance_path, certificate_path = (Path(path) if path else None for path in (output, certificate))
    check_outputs((instance_path, INSTANCE_FILE), (certificate_path, CONSTANTS_CERTIFICATE))
    arguments = instance, digits, rounds, exact_alpha
    if _has_long_library_calls(instance, digits):
        try:
            result = call_in_worker(NO_DEADLINE, _compute_constants, *arguments)
        except WorkerError as error:
            raise Rejected(f"no certificate was found: {error}") from None
    else:
        result = _compute_constants(*arguments)
    notes = list(result.notes)
    if certificate_path and not write_constants_certificate(certificate_path, result.document):
        notes.append("The certificate file already has more digits for this game, so its enclosures are kept.")
    if instance_path and not write_instance(instance_path, replace_alpha(instance, alpha)):
        notes.append("The instance file already has a tighter stable-set bracket for this graph, which is kept.")
    return replace(result, notes=tuple(notes), rows=rows, certificate=certificate_path)


def _has_long_library_calls(instance: Instance, digits: int) -> bool:
    """Estimate the size of the conic program and the digit operations of one linear solve."""
    if isinstance(instance, GraphInstance):
        environment_count, dimension, coefficients = 2, len(instance.vertices), [instance.alpha]
    elif isinstance(instance, QuadraticInstance):
        environment_count, dimension = len(instance.environments), instance.environments[0].dimension
        coefficients = [entry for f in instance.environments for row in f.hessian for entry in row]
    else:
        return False
    input_digits = max(x.numerator.bit_length() + x.denominator.bit_length() for x in coefficients) // 3
    operation_count = dimension * (dimension**2 + environment_count**2) * (digits + input_digits)
    return environment_count * dimension**2 > MAX_IN_PROCESS_ENTRIES or operation_count > MAX_IN_PROCESS_OPERATIONS


def _compute_constants(instance: Instance, digits: int, rounds: int, alpha: Fraction | None) -> ConstantsResult:
    """Search for a certificate and check it. This writes no file, so its process may be killed at any time."""
    document = build_constants_certificate(instance, digits, alpha)
    checked = check_constants_certificate(document)
    bounds = compute_value_bounds(checked, instance, rounds, digits)
    group_dro, *extrapolated = (build_one_shot_solution(game, digits) for game in checked.one_shot)
    return ConstantsResult(
        sigma_min=checked.sigma_min,
        sigma_max=checked.sigma_max,
        g=checked.g,
        theorem1_constant=checked.theorem1_constant,
        critical_alpha=checked.critical_alpha,
        theorem1_applies=checked.theorem1_applies,
        value=enclose_game_value(bounds),
        value_bounds=bounds,
        group_dro=group_dro,
        extrapolated=extrapolated[0] if extrapolated else None,
        digits=digits,
        rounds=rounds,
        notes=tuple(_iter_notes(checked, instance.alpha if alpha is None else alpha, rounds)),
        rows=None,
        certificate=None,
        instance=instance,
        document=document,
        enclosures=checked.enclosures,
    )


def _iter_notes(checked: GameConstants, alpha: Fraction, rounds: int) -> Iterator[str]:
    if isinstance(checked.statement, LogisticStatement):
        yield (
            "For the logistic loss, g, c and the critical α are brackets that more digits do not narrow, and the"
            " one-shot games are solved to about the precision of floats."
        )
    if not checked.theorem1_applies:
        relation = "lacks" if checked.statement.domain == "simplex" else "is not shown to contain"
        yield f"Theorem 1 does not apply: B {relation} the unconstrained minimisers."
    elif checked.g.upper == 0:
        yield "The environments share a minimiser, so g = 0 and there is no regret to force."
    if alpha > 0 and len(checked.one_shot) == 1:
        if checked.critical_alpha.lower and alpha < checked.critical_alpha.lower:
            yield "The extrapolated game is not solved for this kind of instance."
        else:
            comparison = "is past" if alpha > (checked.critical_alpha.upper or alpha) else "is not shown to be below"
            yield f"α = {alpha} {comparison} the critical α, so the extrapolated game, not being convex, is not solved."
    if checked.sigma_min.lower == checked.sigma_max.upper and rounds > MAX_ISOTROPIC_VALUE_ROUNDS:
        yield f"The known value is computed up to {MAX_ISOTROPIC_VALUE_ROUNDS:,} rounds."
