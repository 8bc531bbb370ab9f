"""Enclose the largest risk of a logistic or Theorem 2 instance at a point, the objective of Group DRO."""

from collections.abc import Sequence
from fractions import Fraction

from flint import ctx

from dgproofs.algebra.rationals import build_column, convert_to_fmpq
from dgproofs.games.constants.statement import build_constants_statement
from dgproofs.games.instances import LogisticInstance, Theorem2Instance
from dgproofs.kernel.errors import BadInput
from dgproofs.kernel.games import logistic
from dgproofs.kernel.games.constants import Enclosure, build_enclosure
from dgproofs.kernel.games.quartic import read_quartic_statement
from dgproofs.numerics.multiprecision import round_enclosure


def get_dimension(instance: LogisticInstance | Theorem2Instance) -> int:
    return instance.environments[0].dimension if isinstance(instance, LogisticInstance) else 1


def evaluate_objective(instance: LogisticInstance | Theorem2Instance, point: Sequence[Fraction]) -> Enclosure:
    """Enclose max over e of f_e(`point`): exactly for Theorem 2's game, and to 30 digits for the logistic loss."""
    if len(point) != get_dimension(instance):
        raise BadInput(f"the point has {len(point)} entries; expected {get_dimension(instance)}")
    if instance.radius is not None and sum(entry * entry for entry in point) > instance.radius**2:
        raise BadInput(f"the point is outside B, the ball of radius {instance.radius}")
    statement = build_constants_statement(instance)
    if isinstance(instance, Theorem2Instance):
        return build_enclosure([max(read_quartic_statement(statement).evaluate_risks(convert_to_fmpq(point[0])))] * 2)
    game = logistic.read_logistic_statement(statement)
    with ctx.workprec(logistic.PRECISION_BITS):
        risks = [game.evaluate_risk(e, build_column(point))[0] for e in range(len(game.environments))]
    lower_bounds, upper_bounds = zip(*map(logistic.get_endpoints, risks), strict=True)
    return build_enclosure(round_enclosure(max(lower_bounds), max(upper_bounds), 30))
