"""The models in which the interpreter evaluates a statement: a certificate's witness, or seeded random values."""

from collections.abc import Mapping
from dataclasses import dataclass
from fractions import Fraction
from random import Random
from typing import Any

from dgproofs.crosscheck.interpreter import Indices, Interpreter
from dgproofs.crosscheck.source import Undefined, Unsupported, index_by_name

Vector = tuple[Any, ...]
SAMPLE_COUNT = 3  # for each quantifier over the reals or the vectors


@dataclass(frozen=True)
class QuadraticFunction:
    interpreter: Interpreter
    hessian: tuple[Vector, ...]
    linear: Vector
    constant: Any

    def __call__(self, x: Any) -> Any:
        dot, point = self.interpreter.compute_dot, self.interpreter.convert_to_vector(x)
        doubled = dot(self.compute_gradient(point), point) + dot(self.linear, point)
        return self.interpreter.arithmetic.divide_numbers(doubled, 2) + self.constant

    def compute_gradient(self, x: Vector) -> Vector:
        return tuple(self.interpreter.compute_dot(row, x) + b for row, b in zip(self.hessian, self.linear, strict=True))

    def compute_prox(self, step: Any, x: Vector) -> Vector:
        arithmetic = self.interpreter.arithmetic
        if arithmetic.compute_sign(step, 0) <= 0:
            raise Undefined
        if not x:
            return x
        context = arithmetic.context
        matrix = context.eye(len(x)) + step * context.matrix(self.hessian)
        return tuple(context.lu_solve(matrix, [a - step * b for a, b in zip(x, self.linear, strict=True)]))

    def get_subdifferential(self, x: Vector) -> "PointHull":
        return PointHull(self.interpreter, (self.compute_gradient(x),))


@dataclass(frozen=True)
class SampledFunction:
    interpreter: Interpreter
    samples: tuple[tuple[Vector, Vector, Any], ...]  # point, gradient, value

    def __call__(self, x: Any) -> Any:
        return self._list_samples_at(x)[0][2]

    def compute_gradient(self, x: Vector) -> Vector:
        return self._list_samples_at(x)[0][1]

    def compute_prox(self, step: Any, x: Vector) -> Vector:
        for point, gradient, _ in self.samples:
            if self.interpreter.is_equal_vector(x, tuple(p + step * g for p, g in zip(point, gradient, strict=True))):
                return point
        raise Undefined

    def get_subdifferential(self, x: Vector) -> "PointHull":
        return PointHull(self.interpreter, tuple(gradient for _, gradient, _ in self._list_samples_at(x)))

    def _list_samples_at(self, x: Any) -> list[tuple[Vector, Vector, Any]]:
        self.interpreter.charge_work(len(self.samples))
        if not (samples := [sample for sample in self.samples if self.interpreter.is_equal_vector(sample[0], x)]):
            raise Undefined
        return samples


@dataclass(frozen=True)
class PointHull:
    """A convex hull. A witness lists every projection that its claim takes, so the nearest point is the projection."""

    interpreter: Interpreter
    points: tuple[Vector, ...]

    def project_point(self, x: Vector) -> Vector:
        def compute_distance(point: Vector) -> Any:
            difference = tuple(a - b for a, b in zip(x, point, strict=True))
            return self.interpreter.compute_dot(difference, difference)

        return min(self.points, key=compute_distance)

    def contains_point(self, x: Vector) -> bool:
        return any(self.interpreter.is_equal_vector(x, point) for point in self.points)

    def list_members(self) -> list[Vector]:
        return list(self.points[:SAMPLE_COUNT])


@dataclass(frozen=True)
class Cube:
    """The set [0, side]^dimension."""

    interpreter: Interpreter
    side: Any

    def project_point(self, x: Vector) -> Vector:
        sign = self.interpreter.arithmetic.compute_sign
        return tuple(0 if sign(z, 0) < 0 else self.side if sign(z, self.side) > 0 else z for z in x)

    def contains_point(self, x: Vector) -> bool:
        return self.interpreter.is_equal_vector(x, self.project_point(x))

    def list_members(self) -> list[Vector]:
        return [self.interpreter.convert_to_vector(corner) for corner in (0, self.side)]


class _StatementModel:
    def __init__(self, table: Mapping[str, Any], dimension: int) -> None:
        self.dimension = dimension
        self.declarations = {
            name: (key, *entry)
            for key in ("reals", "naturals", "vectors", "functions", "sets", "maps")
            for name, entry in index_by_name(table, key).items()
        }

    def list_samples(self, sort: str, interpreter: Interpreter) -> list[Any]:
        random, convert = Random(sort), interpreter.arithmetic.convert_rational
        vectors = [
            tuple(convert(draw_rational(random)) for _ in range(self.dimension + 1)) for _ in range(SAMPLE_COUNT)
        ]
        return [vector[0] if sort == "Reals" else vector[1:] for vector in vectors]

    def list_outcomes(self) -> list[tuple[Fraction, tuple[Any, ...]]]:
        return [(Fraction(1), ())]


class WitnessModel(_StatementModel):
    """The values of a witness, as a certificate stores it."""

    def __init__(self, table: Mapping[str, Any], witness: Mapping[str, Any]) -> None:
        super().__init__(table, witness["dimension"])
        self._witness = witness

    def list_outcomes(self) -> list[tuple[Fraction, tuple[Any, ...]]]:
        outcomes = [(Fraction(row["probability"]), tuple(row["path"])) for row in self._witness.get("outcomes", [])]
        return outcomes or super().list_outcomes()

    def _evaluate_start(self, stored: Any, outcome: int, interpreter: Interpreter) -> Any:
        """Evaluate the first entry of a recursion without a base case."""
        stored = stored["by_outcome"][outcome] if isinstance(stored, dict) and "by_outcome" in stored else stored
        if isinstance(stored, dict):
            raise Unsupported("a recursion of maps has no base case")
        return (
            tuple(map(interpreter.evaluate_text, stored))
            if isinstance(stored, list)
            else interpreter.evaluate_text(stored)
        )

    def get_value(self, name: str, indices: Indices, outcome: int, interpreter: Interpreter) -> Any:
        if name not in self.declarations and (start := self._witness["values"].get(f"{name}_0")) is not None:
            return self._evaluate_start(start, outcome, interpreter)
        if name not in self.declarations or name not in self._witness["values"]:
            raise Unsupported(f"the witness has no entry for {name}")
        (key, pattern, _), stored = self.declarations[name], self._witness["values"][name]

        def select_outcome(value: Any) -> Any:
            return value["by_outcome"][outcome] if isinstance(value, dict) and "by_outcome" in value else value

        stored = select_outcome(stored)
        stored = select_outcome(stored["at"].get(",".join(map(str, indices)), stored["else"])) if indices else stored
        index_values = dict(zip(pattern.indices, indices, strict=True))

        def evaluate_stored(value: Any) -> Any:
            if isinstance(value, list):
                return tuple(map(evaluate_stored, value))
            return interpreter.evaluate_text(value, index_values)

        if key == "sets":
            return PointHull(interpreter, evaluate_stored(stored["points"]))
        if key == "functions" and "data" in stored:
            rows = [[row["point"], row["gradient"], row["value"]] for row in stored["data"]]
            return SampledFunction(interpreter, evaluate_stored(rows))
        if key == "functions":
            return QuadraticFunction(
                interpreter, *evaluate_stored([stored[k] for k in ("hessian", "linear", "constant")])
            )
        if key == "maps" and "body" not in stored:
            raise Unsupported(f"the witness gives the map {name} by samples")
        if key == "maps":
            return lambda *arguments: interpreter.evaluate_text(
                stored["body"], index_values | dict(zip(stored["parameters"], arguments, strict=True))
            )
        return evaluate_stored(stored)


def draw_rational(random: Random) -> Fraction:
    """Draw a rational that is more often positive and below 1, as parameters are, and is seldom special."""
    return Fraction(random.randint(1, 96), random.choice([97, 97, 31])) * random.choice([1, 1, 1, 1, -1])


class RandomModel(_StatementModel):
    """Seeded values. With `respects_classes`, each function and set that is read is in its declared class."""

    def __init__(self, table: Mapping[str, Any], seed: int, respects_classes: bool) -> None:
        super().__init__(table, 1 + seed % 2)
        self._seed, self._respects_classes = seed, respects_classes

    def draw_values(self, name: str, indices: Indices) -> list[Fraction]:
        """Return the rationals from which the value of `name` at `indices` is built."""
        random = Random(f"{self._seed} {name} {indices}")
        if name in self.declarations and self.declarations[name][0] == "naturals":
            return [Fraction(random.randint(1, 4) if self._seed else 3)]
        return [draw_rational(random) for _ in range(self.dimension + 2)]

    def get_value(self, name: str, indices: Indices, outcome: int, interpreter: Interpreter) -> Any:
        if name not in self.declarations or self.declarations[name][0] == "maps":
            raise Unsupported(f"{name} has no random value")
        (key, pattern, declared_options), drawn = self.declarations[name], self.draw_values(name, indices)
        if key == "naturals":
            return int(drawn[0])
        first, second, *vector = map(interpreter.arithmetic.convert_rational, drawn)
        if key in ("reals", "vectors"):
            return first if key == "reals" else tuple(vector)
        index_values = dict(zip(pattern.indices, indices, strict=True))
        options = {
            option: interpreter.evaluate_text(text, index_values)
            for option, text in (declared_options.items() if self._respects_classes else ())
            if option != "convex"
        }
        if any(value < 0 for value in options.values()) or options.get("mu", 0) > options.get("L", float("inf")):
            raise Undefined
        if key == "sets":
            return Cube(interpreter, options["diameter"] / 2 if "diameter" in options else abs(first))
        curvature = min(options.get("mu", 0) + abs(first), options.get("L", float("inf")))
        if "lipschitz" in options:
            curvature, vector = 0, [options["lipschitz"] * entry / (2 + 2 * abs(entry)) for entry in vector]
        hessian = tuple(tuple(curvature * (i == j) for j in range(self.dimension)) for i in range(self.dimension))
        return QuadraticFunction(interpreter, hessian, tuple(vector), second)
