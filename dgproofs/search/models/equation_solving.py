"""Symbolic elimination: solve equations for pivot unknowns, so that they hold exactly when the others are rounded."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import zip_longest
from random import Random

from dgproofs.numerics.deadline import Deadline
from dgproofs.search.models.autodiff import Tape, get_active_argument
from dgproofs.search.models.expression_graph import ExpressionGraph, Node, collect_descendants

_MAX_DEGREE = 4  # of intermediate results, whose leading terms may cancel
_INVERSES = {"exp": "log", "log": "exp"}

UnivariatePolynomial = list[Node]  # coefficients by increasing degree


@dataclass(frozen=True)
class Pivot:
    """An unknown and its formula, which solves `equation`, of `degree` 1 or 2 in it."""

    unknown_index: int
    formula: Node
    equation: Node
    degree: int


def substitute_unknowns(
    roots: Sequence[Node], values: Mapping[Node, Node], point: Sequence[float] | None = None
) -> list[Node]:
    """Substitute `values` for unknowns in `roots`; with `point`, also select each branch that is active there."""
    float_values = None if point is None else Tape(roots).evaluate_nodes(point)
    mask = sum(node.support for node in values) if float_values is None else -1
    substituted = dict(values)
    for node in collect_descendants(roots, lambda node: node.support & mask):
        if not node.args or not node.support & mask:
            substituted.setdefault(node, node)
        elif float_values is not None and node.op in ("if", "max", "min"):
            substituted[node] = substituted[get_active_argument(node, float_values)]
        else:
            substituted[node] = node.graph.apply_operator(node.op, *[substituted[arg] for arg in node.args])
    return [substituted[root] for root in roots]


def eliminate_unknowns(
    graph: ExpressionGraph, equations: list[Node], point: Sequence[float], deadline: Deadline
) -> list[Pivot]:
    """Return pivots for the solution of `equations` near `point`, linear first. No formula uses an earlier pivot.

    An equation without a pivot holds only if the rounded values happen to satisfy it.
    """
    generator = Random(0)
    perturbed_point = [x * (1 + generator.random() / 50) + generator.random() / 50 for x in point]
    pivots = []
    pending_linear, pending_nonlinear = list(equations), list[Node]()
    while (pending_linear or pending_nonlinear) and not deadline.is_expired():
        degree = 1 if pending_linear else 2
        equation = (pending_linear or pending_nonlinear).pop(0)
        if abs(Tape([equation]).evaluate_nodes(perturbed_point)[equation]) < 1e-12:
            continue
        pivot = _select_pivot(graph, equation, degree, point, perturbed_point)
        if pivot is None and degree == 2 and (squared := _eliminate_square_roots(equation)) is not equation:
            pivot = _select_pivot(graph, squared, degree, point, perturbed_point)
        if pivot is None and degree == 2:
            pivots_after_inversion = (
                _select_pivot(graph, e, degree, point, perturbed_point) for e in _iter_inversions(equation)
            )
            pivot = next(filter(None, pivots_after_inversion), None)
        if pivot is not None:
            pivots.append(pivot)
            substitution = {graph.unknowns[pivot.unknown_index]: pivot.formula}
            pending_linear, pending_nonlinear = (
                substitute_unknowns(pending_linear, substitution),
                substitute_unknowns(pending_nonlinear, substitution),
            )
        elif degree == 1:
            pending_nonlinear.append(equation)
    return pivots


def _select_pivot(
    graph: ExpressionGraph, equation: Node, degree: int, point: Sequence[float], perturbed_point: Sequence[float]
) -> Pivot | None:
    """Select the pivot of `equation`: prefer a low degree, a constant leading coefficient and a late unknown."""
    candidates = []
    for unknown in reversed(graph.unknowns):
        if not unknown.support & equation.support or unknown.data in graph.integer_indices:
            continue
        polynomial = compute_numerator(equation, unknown)
        tape = Tape(polynomial)
        point_values, perturbed_values = tape.evaluate_nodes(point), tape.evaluate_nodes(perturbed_point)
        while polynomial and abs(perturbed_values[polynomial[-1]]) < 1e-12:
            polynomial.pop()
        if not 2 <= len(polynomial) <= degree + 1 or not abs(point_values[polynomial[-1]]) > 1e-7:
            continue
        if len(polynomial) == 2:
            pivot = Pivot(unknown.data, -polynomial[0] / polynomial[1], equation, 1)
            if not polynomial[1].support:
                return pivot
            candidates.append((min(abs(point_values[polynomial[1]]), 0.1), pivot))
        else:
            c, b, a = polynomial
            derivative = 2 * point_values[a] * point[unknown.data] + point_values[b]
            root = graph.apply_operator("sqrt", b * b - 4 * a * c) * int(math.copysign(1, derivative))
            candidates.append((abs(derivative), Pivot(unknown.data, (root - b) / (2 * a), equation, 2)))
    return min(candidates, key=lambda pair: (pair[1].degree, -pair[0]))[1] if candidates else None


def _eliminate_square_roots(equation: Node) -> Node:
    """Return a consequence of `equation` with up to two square roots eliminated by squaring."""
    for _ in range(2):
        roots = [node for node in collect_descendants([equation]) if node.op == "sqrt" and node.support]
        if roots and len(coefficients := compute_numerator(equation, roots[-1])) == 2:
            equation = coefficients[1] * coefficients[1] * roots[-1].args[0] - coefficients[0] * coefficients[0]
    return equation


def _iter_inversions(equation: Node) -> Iterator[Node]:
    """Yield u = log(c) for each exp(u) = c that `equation` gives by a linear solve, and u = exp(c) for log(u) = c."""
    for node in reversed(collect_descendants([equation])):
        if node.op in _INVERSES and node.support and len(coefficients := compute_numerator(equation, node)) == 2:
            yield node.args[0] - node.graph.apply_operator(_INVERSES[node.op], -coefficients[0] / coefficients[1])


def compute_numerator(equation: Node, variable: Node) -> UnivariatePolynomial:
    """Return the numerator of `equation` as a rational function of `variable`, or [] if it has none of low degree."""
    one = [equation.graph.one]
    quotients = {variable: ([equation.graph.zero, *one], one)}
    for node in collect_descendants([equation], lambda node: node is not variable and node.support & variable.support):
        if node is variable or not any(arg in quotients for arg in node.args):
            continue
        if node.op not in ("+", "-", "*", "/"):
            return []
        (a, b), (c, d) = (quotients.get(arg, ([arg], one)) for arg in node.args)
        if node.op == "/" and node.args[1] not in quotients:
            numerator, denominator = [coefficient / node.args[1] for coefficient in a], b
        elif node.op in ("*", "/"):
            numerator, denominator = (
                (_multiply_polynomials(a, c), _multiply_polynomials(b, d))
                if node.op == "*"
                else (_multiply_polynomials(a, d), _multiply_polynomials(b, c))
            )
        else:
            left, right, denominator = (
                (a, c, b)
                if b == d
                else (_multiply_polynomials(a, d), _multiply_polynomials(c, b), _multiply_polynomials(b, d))
            )
            numerator = [node.graph.apply_operator(node.op, x, y) for x, y in zip_longest(left, right, fillvalue=0)]
        if max(len(numerator), len(denominator)) > _MAX_DEGREE + 1:
            return []
        quotients[node] = numerator, denominator
    return list(quotients[equation][0]) if equation in quotients else []


def _multiply_polynomials(left: UnivariatePolynomial, right: UnivariatePolynomial) -> UnivariatePolynomial:
    product = [left[0].graph.zero] * (len(left) + len(right) - 1)
    for i, a in enumerate(left):
        for j, b in enumerate(right):
            product[i + j] += a * b
    return product
