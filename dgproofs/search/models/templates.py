"""Templates of functions and convex sets with unknown coefficients."""

from collections.abc import Callable, Iterator
from itertools import combinations, permutations
from typing import Any

from dgproofs.kernel.models.interpretations import compute_inner_product, subtract_vectors
from dgproofs.search.models.expression_graph import ExpressionGraph, Node, UnsupportedConfiguration, Vector
from dgproofs.search.witness_format import serialize_hull, serialize_samples

NodeSerializer = Callable[[Any], Any]  # serializes a node, or nested tuples of nodes


class QuadraticTemplate:
    """xᵀ·hessian·x/2 + ⟨linear, x⟩ + constant."""

    def __init__(self, hessian: tuple[Vector, ...], linear: Vector, constant: Node) -> None:
        self.hessian, self.linear, self.constant, self.graph = hessian, linear, constant, constant.graph

    def evaluate_at(self, x: Vector) -> tuple[Vector, Node]:
        image = tuple(compute_inner_product(row, x) for row in self.hessian)
        gradient = tuple(a + b for a, b in zip(image, self.linear, strict=True))
        return gradient, compute_inner_product(image, x) / 2 + compute_inner_product(self.linear, x) + self.constant

    def compute_proximal_point(self, step: Node, x: Vector) -> Vector:
        zero = self.graph.zero
        if any(entry is not zero for i, row in enumerate(self.hessian) for j, entry in enumerate(row) if i != j):
            raise UnsupportedConfiguration("prox of a quadratic needs a diagonal Hessian")
        return tuple((x[i] - step * b) / (step * self.hessian[i][i] + 1) for i, b in enumerate(self.linear))

    def constrain_subgradient(self, gradient: Vector, x: Vector) -> Node:
        return self.graph.compare_vectors("==", gradient, self.evaluate_at(x)[0])

    def constrain_non_subgradient(self, gradient: Vector, x: Vector) -> Node:
        return self.graph.compare_vectors("!=", gradient, self.evaluate_at(x)[0])

    def constrain_hessian(self, lower: Node | None, upper: Node | None) -> Node:
        graph = self.graph
        if lower is not None and lower is upper:
            entries = sum(self._shift_hessian(1, lower), ())
            return graph.compare_vectors("==", entries, (graph.zero,) * len(entries))
        matrices = [self._shift_hessian(sign, bound) for sign, bound in ((1, lower), (-1, upper)) if bound is not None]
        return graph.constrain_nonnegative(slack for matrix in matrices for slack in _iter_psd_slacks(matrix))

    def list_point_tuples(self, size: int) -> list[tuple[Vector, ...]]:
        return [((self.graph.zero,) * len(self.linear),) * size]

    def serialize_value(self, serialize_node: NodeSerializer) -> dict[str, Any]:
        return {
            "hessian": serialize_node(self.hessian),
            "linear": serialize_node(self.linear),
            "constant": serialize_node(self.constant),
        }

    def _shift_hessian(self, sign: int, shift: Node) -> list[Vector]:
        """Return sign · (hessian − shift · I)."""
        rows = enumerate(self.hessian)
        return [tuple(sign * (e - shift if i == j else e) for j, e in enumerate(row)) for i, row in rows]


def constrain_norm(vector: Vector, max_norm: Node) -> Node:
    """Build the constraint ‖vector‖ ≤ max_norm; in dimension 1 as two linear inequalities, which solve faster."""
    slacks = (
        [max_norm - vector[0], max_norm + vector[0]]
        if len(vector) == 1
        else [max_norm * max_norm - compute_inner_product(vector, vector)]
    )
    return max_norm.graph.constrain_nonnegative(slacks)


def _iter_psd_slacks(matrix: list[Vector]) -> Iterator[Node]:
    """Yield expressions that are all non-negative exactly if `matrix` is positive semidefinite.

    They are the entries of a diagonal matrix, or else the elementary symmetric functions of the eigenvalues, by
    Faddeev–LeVerrier.
    """
    zero, size = matrix[0][0].graph.zero, len(matrix)
    if all(entry is zero for i, row in enumerate(matrix) for j, entry in enumerate(row) if i != j):
        yield from (matrix[i][i] for i in range(size))
        return
    power = matrix
    for k in range(1, size + 1):
        coefficient = sum((power[i][i] for i in range(size)), zero) / k
        yield coefficient
        power = [
            tuple(coefficient * e - compute_inner_product(row, column) for e, column in zip(row, power, strict=True))
            for row in matrix
        ]


class _SubgradientPoint(tuple[Node, ...]):
    """The point of a sample with a given subgradient. It is equal only to itself, so a point can have several."""

    __hash__ = object.__hash__

    def __eq__(self, other: object) -> bool:
        return self is other


class SampledFunction:
    """An unknown gradient and value at each queried point. Build its constraints after the last query."""

    def __init__(self, graph: ExpressionGraph) -> None:
        self.graph = graph
        self.samples: dict[Vector, tuple[Vector, Node]] = {}
        self._proximal_points: dict[tuple[Node, Vector], Vector] = {}

    def evaluate_at(self, x: Vector) -> tuple[Vector, Node]:
        if x not in self.samples:
            self.samples[x] = self._make_sample(x)
        return self.samples[x]

    def _make_sample(self, x: Vector) -> tuple[Vector, Node]:
        gradient = self.graph.make_unknown_vector(len(x))
        return gradient, self._get_function_value(x)

    def _get_function_value(self, x: Vector) -> Node:
        values = (value for point, (_, value) in self.samples.items() if tuple(point) == x)
        return next(values, None) or self.graph.make_unknown()

    def compute_proximal_point(self, step: Node, x: Vector) -> Vector:
        if (step, x) not in self._proximal_points:
            gradient = self.graph.make_unknown_vector(len(x))
            self._proximal_points[step, x] = tuple(a - step * g for a, g in zip(x, gradient, strict=True))
            self.constrain_subgradient(gradient, self._proximal_points[step, x])
        return self._proximal_points[step, x]

    def constrain_subgradient(self, gradient: Vector, x: Vector) -> Node:
        self.samples[_SubgradientPoint(x)] = gradient, self._get_function_value(x)
        return self.graph.true

    def constrain_non_subgradient(self, gradient: Vector, x: Vector) -> Node:
        y = self.graph.make_unknown_vector(len(x))
        tangent = self.evaluate_at(x)[1] + compute_inner_product(gradient, subtract_vectors(y, x))
        return self.graph.apply_operator(">", tangent - self.evaluate_at(y)[1])

    def list_point_tuples(self, size: int) -> list[tuple[Vector, ...]]:
        return list(permutations(self.samples, size))

    def serialize_value(self, serialize_node: NodeSerializer) -> dict[str, Any]:
        points = sorted(self.samples, key=lambda x: isinstance(x, _SubgradientPoint))  # `grad` reads the first row
        return serialize_samples(serialize_node((x, *self.samples[x])) for x in points)


class HuberTemplate(SampledFunction):
    """A univariate function with `inner_curvature` between two knots and `outer_curvature` outside them."""

    def __init__(self, graph: ExpressionGraph) -> None:
        super().__init__(graph)
        self.outer_curvature, self.inner_curvature, self.left_knot, self.right_knot, self.linear, self.constant = (
            graph.make_unknown_vector(6)
        )

    def _make_sample(self, x: Vector) -> tuple[Vector, Node]:
        (u,) = x
        clipped, curvature_difference = (
            self.graph.clip_value(u, self.left_knot, self.right_knot),
            self.inner_curvature - self.outer_curvature,
        )
        value = (
            self.outer_curvature * u * u / 2
            + curvature_difference * clipped * (u - clipped / 2)
            + self.linear * u
            + self.constant
        )
        return (self.outer_curvature * u + curvature_difference * clipped + self.linear,), value

    def compute_proximal_point(self, step: Node, x: Vector) -> Vector:
        """Invert p + step·f'(p), which is piecewise linear with the same knots."""
        shifted = x[0] - step * self.linear
        clipped = self.graph.clip_value(shifted / (step * self.inner_curvature + 1), self.left_knot, self.right_knot)
        difference = self.inner_curvature - self.outer_curvature
        point = ((shifted - step * difference * clipped) / (step * self.outer_curvature + 1),)
        self.evaluate_at(point)
        return point

    def constrain_subgradient(self, gradient: Vector, x: Vector) -> Node:
        return self.graph.compare_vectors("==", gradient, self.evaluate_at(x)[0])

    def constrain_hessian(self, lower: Node | None, upper: Node | None) -> Node:
        curvatures = (self.inner_curvature, self.outer_curvature)
        slacks = [] if lower is None else [curvature - lower for curvature in curvatures]
        slacks += [] if upper is None else [upper - curvature for curvature in curvatures]
        return self.graph.constrain_nonnegative([*slacks, self.right_knot - self.left_knot])


class SampledSet:
    """An unknown point for each projection, with its variational inequalities. Call `build_constraints` last."""

    def __init__(self, graph: ExpressionGraph, vertices: tuple[Vector, ...]) -> None:
        self.graph, self.vertices = graph, vertices
        self.members: list[Vector] = []
        self.projections: dict[Vector, Vector] = {}

    def project_point(self, x: Vector) -> Vector:
        if x not in self.projections:
            self.projections[x] = self._make_projection(x)
        return self.projections[x]

    def _make_projection(self, x: Vector) -> Vector:
        return self.graph.make_unknown_vector(len(x))

    def contains_point(self, x: Vector) -> Node:
        self.members.append(x)
        return self.graph.true

    def list_points(self) -> list[Vector]:
        return list(dict.fromkeys([*self.vertices, *self.members, *self.projections.values()]))

    def build_constraints(self) -> Node:
        points, projections = self.list_points(), self.projections.items()
        return self.graph.constrain_nonnegative(
            compute_inner_product(subtract_vectors(x, p), subtract_vectors(p, q))
            for x, p in projections
            for q in points
        )

    def list_point_tuples(self, size: int) -> list[tuple[Vector, ...]]:
        """Return the tuples at which to impose an axiom of sets. Those axioms are symmetric."""
        return list(combinations(self.list_points(), size))

    def serialize_value(self, serialize_node: NodeSerializer) -> dict[str, Any]:
        return serialize_hull(map(serialize_node, self.list_points()))


class BoxTemplate(SampledSet):
    """The box between two vertices. The hull of its serialized points has the same projections."""

    def _make_projection(self, x: Vector) -> Vector:
        return tuple(map(self.graph.clip_value, x, *self.vertices))

    def contains_point(self, x: Vector) -> Node:
        self.project_point(x)
        return self.graph.constrain_nonnegative(
            [*subtract_vectors(x, self.vertices[0]), *subtract_vectors(self.vertices[1], x)]
        )

    def build_constraints(self) -> Node:
        return self.graph.constrain_nonnegative(subtract_vectors(self.vertices[1], self.vertices[0]))

    def list_point_tuples(self, size: int) -> list[tuple[Vector, ...]]:
        return list(combinations(self.vertices[::-1], size))


class PolytopeTemplate(SampledSet):
    """The convex hull of given vertices. A projection is a convex combination of them with unknown weights."""

    def __init__(self, graph: ExpressionGraph, vertices: tuple[Vector, ...]) -> None:
        super().__init__(graph, vertices)
        self._weights: list[Node] = []

    def _make_projection(self, x: Vector) -> Vector:
        if x in self.vertices:
            return x
        free_weights = self.graph.make_unknown_vector(len(self.vertices) - 1)
        weights = (self.graph.one - sum(free_weights), *free_weights)
        self._weights += weights
        return tuple(compute_inner_product(weights, coordinates) for coordinates in zip(*self.vertices, strict=True))

    def contains_point(self, x: Vector) -> Node:
        return self.graph.compare_vectors("==", x, self.project_point(x))

    def build_constraints(self) -> Node:
        projection_slacks = [
            compute_inner_product(subtract_vectors(x, p), subtract_vectors(p, q))
            for x, p in self.projections.items()
            for q in self.vertices
        ]
        return self.graph.constrain_nonnegative([*self._weights, *projection_slacks])
