"""An interpreter of kernel terms that shares no code with the witness check. Every operation is total."""

import operator
from dataclasses import dataclass, field
from functools import reduce

from flint import fmpq

from dgproofs.kernel import terms as t

RELATIONS = {
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
    "==": operator.eq,
    "!=": operator.ne,
}


@dataclass(frozen=True)
class PiecewiseQuadratic:
    """The sum over the coordinates of kink·|z| + c·z²/2, with c = `left` below 0 and `right` above."""

    left: fmpq
    right: fmpq
    kink: fmpq

    def compute_value(self, x):
        return sum(self._get_curvature(z) * z * z / 2 + self.kink * abs(z) for z in x)

    def compute_gradient(self, x, sign_at_zero=-1):
        return tuple(self._get_curvature(z) * z + self.kink * ((z > 0) - (z < 0) or sign_at_zero) for z in x)

    def compute_proximal_point(self, step, x):
        if step <= 0 or min(self.left, self.right) < 0:
            return x
        shrunk = [max(abs(z) - step * self.kink, 0) * (1 if z > 0 else -1) for z in x]
        return tuple(z / (1 + step * self._get_curvature(z)) for z in shrunk)

    def has_subgradient(self, g, x):
        bounds = zip(self.compute_gradient(x, -1), g, self.compute_gradient(x, 1), strict=True)
        return min(self.left, self.right) >= 0 and all(low <= entry <= high for low, entry, high in bounds)

    def has_curvature(self, mu, L=None):
        return mu <= min(self.left, self.right) and (L is None or (self.kink == 0 and max(self.left, self.right) <= L))

    def _get_curvature(self, z):
        return self.right if z > 0 else self.left


class Box:
    """[0, 3/5] × [0, 4/5], of diameter 1."""

    def project_point(self, x):
        return tuple(min(max(z, fmpq(0)), side) for z, side in zip(x, (fmpq(3, 5), fmpq(4, 5)), strict=True))


def _add_values(a, b):
    return tuple(map(operator.add, a, b)) if isinstance(a, tuple) else a + b


def _multiply_values(a, b):
    a, b = (b, a) if isinstance(a, tuple) else (a, b)
    return tuple(a * entry for entry in b) if isinstance(b, tuple) else a * b


_OPERATIONS = {
    **RELATIONS,
    "zero": lambda: (fmpq(0), fmpq(0)),
    "dimension": lambda: fmpq(2),
    "origin": lambda: 0,
    "basis": lambda i: (fmpq(i == 0), fmpq(i == 1)) if i in (0, 1) else (fmpq(3), i),
    "-": lambda a: _multiply_values(fmpq(-1), a),
    "/": lambda a, b: _multiply_values(a, 1 / b if b else fmpq(7)),
    "**": lambda a, n: a ** int(n) if n >= 0 else fmpq(7),
    "dot": lambda u, v: sum(map(operator.mul, u, v)),
    "max": lambda *values: max(values),
    "not": operator.not_,
    "value": PiecewiseQuadratic.compute_value,
    "grad": PiecewiseQuadratic.compute_gradient,
    "prox": PiecewiseQuadratic.compute_proximal_point,
    "subgradient": lambda g, f, x: f.has_subgradient(g, x),
    "convex": PiecewiseQuadratic.has_curvature,
    "smooth": PiecewiseQuadratic.has_curvature,
    "smooth-nonconvex": lambda f, L: f.has_curvature(-L, L),
    "lipschitz": lambda f, G: f.left == f.right == 0 and 2 * f.kink**2 <= G * G,
    "proj": Box.project_point,
    "in": lambda x, box: box.project_point(x) == x,
    "diameter": lambda _, D: D * D >= 1,
}


@dataclass(frozen=True)
class ReferenceModel:
    """The plane, and outcomes with `weights` and `paths`. A quantifier ranges over the finite set in `domains`."""

    values: dict  # by name; a callable for a symbol with arguments
    weights: list = field(default_factory=lambda: [1])
    paths: list = field(default_factory=lambda: [()])
    domains: dict = field(default_factory=dict)

    def list_cell(self, time, outcome):
        length = max(int(time), 0)
        return [other for other, path in enumerate(self.paths) if path[:length] == self.paths[outcome][:length]]

    def evaluate_term(self, term, bound=()):
        op, args = term.op, term.args
        if op == "num":
            return term.data
        if op in t.BOUND_VARIABLES:
            return bound[term.data]
        if op in ("forall", "exists"):
            domain = range(len(self.paths)) if term.data == t.OUTCOME else self.domains[term.data]
            return (all if op == "forall" else any)(self.evaluate_term(args[0], (v, *bound)) for v in domain)
        if op == "if":
            return self.evaluate_term(args[1 if self.evaluate_term(args[0], bound) else 2], bound)
        if op == "expectation":
            cell = self.list_cell(*[self.evaluate_term(arg, bound) for arg in args[:2]])
            total = sum(self.weights[w] for w in cell)
            values = [
                _multiply_values(fmpq(self.weights[w], total), self.evaluate_term(args[2], (w, *bound))) for w in cell
            ]
        elif op in t.BINDERS:
            start, end = (4 if arg is t.INFINITY else int(self.evaluate_term(arg, bound)) for arg in args[:2])
            values = [self.evaluate_term(args[2], (fmpq(i), *bound)) for i in range(start, end)]
        else:
            values = [self.evaluate_term(arg, bound) for arg in args]
        return self._apply_operator(term, values)

    def _apply_operator(self, term, values):
        match term.op:
            case "var":
                return self.values[term.data.name](*values) if values else self.values[term.data.name]
            case "history":
                return fmpq(self.list_cell(*values)[0])
            case "and" | "all":
                return all(values)
            case "or" | "any":
                return any(values)
            case "+" | "sum" | "expectation":
                return reduce(_add_values, values, self.evaluate_term(t.get_zero_like(term)))
            case "*" | "prod":
                return reduce(_multiply_values, values, fmpq(1))
        return _OPERATIONS[term.op](*values)
