"""Implicants of a constraint problem: conjunctions of relations, with one disjunct from each disjunction."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from random import Random

from dgproofs.numerics.deadline import Deadline
from dgproofs.search.models.autodiff import NodeValues, Tape
from dgproofs.search.models.expression_graph import Node
from dgproofs.search.models.local_solver import TARGET_SLACK, maximize_min_slack

# The violation allowed in an equation or a weak inequality: at a solver's point, and at a rounded point.
_SOLVER_TOLERANCE, _ROUNDED_TOLERANCE = 1e-8, 1e-11
_ERROR_CHECK_THRESHOLD = 1e-3  # the rounding error is bounded only for slacks below this


@dataclass(frozen=True)
class Implicant:
    relations: tuple[Node, ...]

    def get_expressions(self, *ops: str) -> list[Node]:
        """Return the expressions that the relations with an operator in `ops` compare with zero."""
        return [relation.args[0] for relation in self.relations if relation.op in ops]

    @cached_property
    def tape(self) -> Tape:
        return Tape(relation.args[0] for relation in self.relations)

    def compute_margin(self, point: Sequence[float], is_rounded: bool = False) -> float:
        """Return the minimum slack of the strict relations, capped at 1, or 0 if `point` is infeasible.

        The slack must exceed both the floating-point error and the violations of the other relations.
        """
        values = self.tape.evaluate_nodes(point)
        slacks = {expression: values[expression] for expression in self.get_expressions(">")} | {
            s: abs(values[s]) for s in self.get_expressions("!=")
        }
        violations = [-values[expression] for expression in self.get_expressions(">=")] + [
            abs(values[expression]) for expression in self.get_expressions("==")
        ]
        min_slack = min(slacks.values(), default=1.0)
        tolerance = min(_ROUNDED_TOLERANCE if is_rounded else _SOLVER_TOLERANCE, min_slack / 16)
        if not all(slack > 0 for slack in slacks.values()) or not all(
            violation <= tolerance for violation in violations
        ):
            return 0.0
        errors = self.tape.bound_rounding_errors(values) if min_slack < _ERROR_CHECK_THRESHOLD else {}
        return (
            min(min_slack, 1.0) if all(slacks[expression] > errors.get(expression, 0) for expression in slacks) else 0.0
        )

    def maximize_margin(
        self, point: Sequence[float], free_indices: list[int], deadline: Deadline, target_slack: float = TARGET_SLACK
    ) -> list[float]:
        """Increase the margin of `point` towards `target_slack` by a short local optimization."""
        lower_bounds = dict.fromkeys(self.get_expressions(">="), 0.0)
        return maximize_min_slack(
            point,
            free_indices,
            self.get_expressions(">"),
            lower_bounds,
            self.get_expressions("=="),
            deadline,
            25,
            target_slack,
        )


def select_relations(
    condition: Node, values: NodeValues, generator: Random, random_choice_probability: float
) -> Iterator[Node]:
    """Yield relations that imply `condition`.

    A disjunction contributes its least violated disjunct, or a random one with `random_choice_probability`.
    """
    if condition.op == "and":
        for part in condition.args:
            yield from select_relations(part, values, generator, random_choice_probability)
    elif condition.op == "or":
        least_violated = min(condition.args, key=values.__getitem__)
        disjunct = (
            generator.choice(condition.args) if generator.random() < random_choice_probability else least_violated
        )
        yield from select_relations(disjunct, values, generator, random_choice_probability)
    else:
        yield condition


def orient_disequality(relation: Node, values: NodeValues) -> Node:
    """Replace a disequality by the strict inequality that has the sign of its expression in `values`."""
    expression = relation.args[0]
    return (
        relation.graph.apply_operator(">", -expression if values[expression] < 0 else expression)
        if relation.op == "!="
        else relation
    )
