"""Plot a one-dimensional witness: its functions, points and sets, and both sides of the failed comparison."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from dgproofs.claims.witness_view import format_decimal
from dgproofs.exporters.formulas.simplification import simplify_term
from dgproofs.exporters.formulas.text import to_text
from dgproofs.exporters.prose.witness import WitnessTypesetter
from dgproofs.kernel import terms as t
from dgproofs.kernel.models.exact_reals import Number
from dgproofs.kernel.models.interpretations import ConvexHull, QuadraticFunction, SampledFunction

WIDTH, LEFT, RIGHT, TOP, BOTTOM = 480, 44, 468, 10, 190  # the picture's width, and the edges of its plot, in pixels
MAX_CURVES, MAX_POINTS = 4, 6
_SEGMENTS, _CHARACTER_WIDTH, _MAX_MAGNITUDE = 48, 7, 1e60
Point = tuple[float, float]


@dataclass(frozen=True)
class Curve:
    label: str
    line: tuple[Point, ...]  # empty for interpolation data, which say nothing between their points
    tangents: tuple[tuple[Point, Point, Point], ...]  # a point of the graph, and the ends of a piece of its tangent


@dataclass(frozen=True)
class Mark:
    label: str
    x: float
    row: int  # labels that would overlap go in different rows


@dataclass(frozen=True)
class Bar:
    label: str
    start: float
    end: float


@dataclass(frozen=True)
class WitnessPlot:
    """All coordinates are in pixels."""

    curves: tuple[Curve, ...]
    marks: tuple[Mark, ...]
    sets: tuple[Bar, ...]
    x_ticks: tuple[tuple[str, float], ...]  # (label, position)
    y_ticks: tuple[tuple[str, float], ...]
    sides: tuple[Bar, ...]  # of the comparison that fails


@dataclass(frozen=True)
class Axis:
    low: float
    high: float
    start: float
    end: float

    @classmethod
    def from_values(cls, values: list[float], margin: float, start: float, end: float) -> "Axis":
        low, high = min(values), max(values)
        span = high - low if high - low > 1e-9 * max(abs(low), abs(high), 1e-60) else max(abs(low), 1.0)
        return cls(low - margin * span, high + margin * span, start, end)

    def __call__(self, value: float) -> float:
        return round(self.start + (value - self.low) / (self.high - self.low) * (self.end - self.start), 1)

    def compute_ticks(self) -> tuple[tuple[str, float], ...]:
        target_step = (self.high - self.low) / 6
        step = min(s for m in (1, 2, 5, 10) if (s := m * 10.0 ** math.floor(math.log10(target_step))) >= target_step)
        steps = range(math.ceil(self.low / step), math.floor(self.high / step) + 1)
        return tuple((f"{k * step:g}".replace("-", "−"), self(k * step)) for k in steps)


def plot_witness(typesetter: WitnessTypesetter) -> WitnessPlot | None:
    """Return the plot, or None unless the witness has points in dimension 1 that floats can represent."""
    try:
        return _build_plot(typesetter) if typesetter.view.dimension == 1 else None
    except OverflowError:
        return None


def _build_plot(typesetter: WitnessTypesetter) -> WitnessPlot | None:
    statement = typesetter.notation.statement
    formulas = [*statement.hypotheses, *([] if statement.goal is None else [statement.goal])]
    uses = [
        part
        for part in t.list_subterms(simplify_term(t.make_term("and", formulas)))
        if part.op in ("value", "grad", "proj")
    ]
    point_terms = {part.args[1] for part in uses} | {part for part in uses if part.op == "proj"}
    named = [
        (to_text(name), value)
        for name, value in [*typesetter.list_entries(), *typesetter.list_abbreviation_values(point_terms)]
    ]
    points: dict[str, list[str]] = {}
    coordinates: dict[str, float] = {}
    for name, value in named:
        if isinstance(value, tuple) and (
            (exact := to_text(typesetter.typeset_value(value))) in points or len(points) < MAX_POINTS
        ):
            points.setdefault(exact, []).append(name)
            coordinates[exact] = _to_float(value[0])
    if not points:
        return None
    functions = [(name, f) for name, f in named if isinstance(f, QuadraticFunction | SampledFunction)][:MAX_CURVES]
    hulls = [(name, [_to_float(x) for (x,) in hull.points]) for name, hull in named if isinstance(hull, ConvexHull)][
        :MAX_CURVES
    ]
    samples = [_sample_function(f, coordinates.values()) for _, f in functions]
    xs = [
        *coordinates.values(),
        *(x for rows in samples for x, _, _ in rows),
        *(x for _, endpoints in hulls for x in endpoints),
    ]
    x_axis = Axis.from_values(xs, 0.6 if functions else 0.2, LEFT, RIGHT)
    grid = [x_axis.low + (x_axis.high - x_axis.low) * i / _SEGMENTS for i in range(_SEGMENTS + 1)]
    lines = [_sample_function(f, grid) if isinstance(f, QuadraticFunction) else [] for _, f in functions]
    tangent_radius = (x_axis.high - x_axis.low) / 16
    pieces = [
        [[(x + d, y + d * slope) for d in (0, -tangent_radius, tangent_radius)] for x, y, slope in rows]
        for rows in samples
    ]
    ys = [y for rows in lines for _, y, _ in rows] + [y for rows in pieces for piece in rows for _, y in piece]
    y_axis = Axis.from_values(ys or [0.0], 0.08, BOTTOM, TOP)

    def to_pixels(data_points: Iterable[Any]) -> Any:
        return tuple((x_axis(x), y_axis(y)) for x, y, *_ in data_points)

    curves = [
        Curve(name, to_pixels(line), tuple(map(to_pixels, rows)))
        for (name, _), line, rows in zip(functions, lines, pieces, strict=True)
    ]
    labels = {
        " = ".join([*names[:3], _format_short(exact, coordinates[exact])]): x_axis(coordinates[exact])
        for exact, names in points.items()
    }
    sets = tuple(Bar(name, x_axis(min(endpoints)), x_axis(max(endpoints))) for name, endpoints in hulls)
    return WitnessPlot(
        tuple(curves),
        _assign_label_rows(labels),
        sets,
        x_axis.compute_ticks(),
        y_axis.compute_ticks() if curves else (),
        _build_comparison_bars(typesetter),
    )


def _to_float(number: Number) -> float:
    value = float(format_decimal(number, 17))
    if abs(value) > _MAX_MAGNITUDE:
        raise OverflowError
    return value


def _format_short(exact: str, approximation: float) -> str:
    return exact if len(exact) < 10 else f"about {approximation:.3g}"


def _sample_function(
    function: QuadraticFunction | SampledFunction, xs: Iterable[float]
) -> list[tuple[float, float, float]]:
    """Return (x, value, derivative) at `xs` for a quadratic, or at the samples of interpolation data."""
    if isinstance(function, SampledFunction):
        return [(_to_float(x), _to_float(value), _to_float(derivative)) for (x,), (derivative,), value in function.data]
    a, b, c = map(_to_float, (function.hessian[0][0], function.linear[0], function.constant))
    return [(x, a * x * x / 2 + b * x + c, a * x + b) for x in xs]


def _assign_label_rows(labels: dict[str, float]) -> tuple[Mark, ...]:
    row_ends: dict[int, float] = {}
    marks = []
    for label, x in sorted(labels.items(), key=lambda entry: entry[1]):
        half = _CHARACTER_WIDTH * len(label) / 2 + 4
        row = next(row for row in range(len(labels)) if row_ends.get(row, -math.inf) <= x - half)
        row_ends[row] = x + half
        marks.append(Mark(label, x, row))
    return tuple(marks)


def _build_comparison_bars(typesetter: WitnessTypesetter) -> tuple[Bar, ...]:
    part, _ = next(typesetter.view.iter_false_instances(), (None, ""))
    if part is None or part.op not in t.NEGATED_RELATIONS or part.args[0].sort == t.VECTOR:
        return ()
    values = [typesetter.evaluate_term(side) for side in part.args]
    axis = Axis.from_values([0.0, *map(_to_float, values)], 0.01, 170, RIGHT)
    return tuple(
        Bar(
            f"{name} side {_format_short(to_text(typesetter.typeset_value(value)), _to_float(value))}",
            *sorted([axis(0), axis(_to_float(value))]),
        )
        for name, value in zip(("left", "right"), values, strict=True)
    )
