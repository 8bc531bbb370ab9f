"""The points at which the search imposes a formula that is quantified over all reals, vectors or integers.

They only guide the search. The kernel accepts a witness with a proof of the formula at every point.
"""

from typing import Any

from flint import fmpq

from dgproofs.kernel import terms as t
from dgproofs.search.models.expression_graph import ExpressionGraph, Node, Vector

# By the number of enclosing quantifiers. Large and small values expose a wrong growth and a wrong slope.
_SAMPLE_VALUES = (
    (fmpq(0), fmpq(1), fmpq(-1), fmpq(1, 4), fmpq(-1, 2), fmpq(3), fmpq(64), fmpq(-64)),
    (fmpq(0), fmpq(2), fmpq(-16)),
    (fmpq(1, 2),),
)
INTEGER_SAMPLES = (0, 1, -1, 2, 3, 17)
_NEIGHBOUR_STEP = fmpq(1, 16)


def list_samples(graph: ExpressionGraph, sort: str, dimension: int, outer_values: tuple[Any, ...]) -> list[Any]:
    """Return values for a variable of `sort`, including neighbours of the innermost of `outer_values` of that sort."""
    continuous_values = [value for value in outer_values if isinstance(value, Node | tuple)]
    depth = min(len(continuous_values), len(_SAMPLE_VALUES) - 1)
    values = [graph.make_constant(value) for value in _SAMPLE_VALUES[depth]]
    size = dimension if sort == t.VECTOR else 1
    points = [
        tuple(values[(i + 2 * axis) % len(values)] if i else values[0] for axis in range(size))
        for i in range(len(values))
    ]
    if size > 1 and not depth:
        points += [tuple(graph.make_constant(int(i == axis)) for i in range(size)) for axis in range(size)]
    for outer in [value for value in continuous_values if isinstance(value, tuple) == (sort == t.VECTOR)][:1]:
        center = outer if isinstance(outer, tuple) else (outer,)
        for axis, sign in [(axis, sign) for axis in range(size) for sign in (1, -1)]:
            points.append(tuple(x + sign * _NEIGHBOUR_STEP * (i == axis) for i, x in enumerate(center)))
    return points if sort == t.VECTOR else [x for (x,) in points]


def offset_from_outer_value(offset: Any, outer_values: tuple[Any, ...]) -> Any:
    """Add the innermost of `outer_values` of the same sort to `offset`, so that a small offset suits a large sample."""
    outer = next((value for value in outer_values if type(value) is type(offset)), None)
    if outer is None:
        return offset
    return tuple(a + b for a, b in zip(outer, offset, strict=True)) if isinstance(outer, tuple) else outer + offset


def list_member_samples(vertices: tuple[Vector, ...]) -> list[Vector]:
    """Return `vertices`, and points on the segment from the first to the last."""
    pairs = list(zip(vertices[0], vertices[-1], strict=True))
    return [*vertices, *[tuple(a + (b - a) * weight for a, b in pairs) for weight in (fmpq(1, 2), _NEIGHBOUR_STEP)]]
