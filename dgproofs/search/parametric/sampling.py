"""Seeded rejection sampling of parameter values that satisfy the constraints on the parameters alone."""

from collections.abc import Callable, Sequence

import numpy as np

from dgproofs.kernel import terms as t
from dgproofs.kernel.polynomials import Poly
from dgproofs.numerics.conic_solver import FloatArray
from dgproofs.search.failures import NotApplicable
from dgproofs.search.parametric.parameters import ParameterField
from dgproofs.search.parametric.rational_functions import MAX_PARAMETERS

SAMPLE_COUNT = 60
DRAWS = ((1500, 0.6), (6000, 1.5), (20_000, 3.0))  # the number of draws, and the deviation of their logarithms
MAX_INTEGER = 40
NEWTON_ITERATIONS = 25
Constraint = tuple[Poly, str]  # with ">=", ">", "!=" or "=="
_FUNCTIONS: dict[str, Callable[[FloatArray], FloatArray]] = {
    "/": np.reciprocal, "sqrt": np.sqrt, "log": np.log, "exp": np.exp,
}  # fmt: skip


class _Point:
    """Evaluates polynomials at arrays of values of the independent parameters."""

    def __init__(self, field: ParameterField, values: dict[int, FloatArray], count: int) -> None:
        self._field, self._values, self._count = field, dict(values), count

    def evaluate_polynomial(self, poly: Poly) -> FloatArray:
        total, magnitude = np.zeros(self._count), np.zeros(self._count)
        for monomial, number in poly.items():
            term = np.full(self._count, float(number))
            for atom in monomial:
                term = term * self.evaluate_atom(atom)
            total, magnitude = total + term, magnitude + np.abs(term)
        return np.where(np.abs(total) < 1e-14 * magnitude, 0.0, total)

    def evaluate_atom(self, atom: int) -> FloatArray:
        if atom not in self._values:
            if atom in self._field.substitutions:
                self._values[atom] = self.evaluate_polynomial(self._field.substitutions[atom])
            else:
                function = _FUNCTIONS[self._field.ring.get_atom_term(atom).op]
                self._values[atom] = function(self.evaluate_polynomial(self._field.arguments[atom]))
        return self._values[atom]


def sample_parameters(field: ParameterField, constraints: Sequence[Constraint]) -> FloatArray:
    """Return distinct rows of values of `field.generators`, in increasing order of their smallest integer."""
    generator = np.random.default_rng(0)
    rows = np.zeros((0, MAX_PARAMETERS))
    with np.errstate(all="ignore"):
        for count, deviation in DRAWS:
            rows = np.vstack([rows, _draw_rows(field, constraints, generator, count, deviation)])[:SAMPLE_COUNT]
            if len(rows) == SAMPLE_COUNT:
                break
    if not len(rows):
        raise NotApplicable("no values of the parameters that satisfy their constraints were found")
    rows = np.unique(rows, axis=0)
    generator.shuffle(rows)
    integers = [i for i, atom in enumerate(field.generators) if field.ring.get_atom_term(atom).sort == t.INT]
    return rows[np.argsort(rows[:, integers].min(axis=1), kind="stable")] if integers else rows


def _draw_rows(
    field: ParameterField, constraints: Sequence[Constraint], generator: np.random.Generator, count: int, spread: float
) -> FloatArray:
    signed = {m[0] for poly, relation in constraints if relation[0] == ">" for m, c in poly.items() if m and c > 0}
    values: dict[int, FloatArray] = {}
    reals = []
    roots = [poly for atom, poly in field.arguments.items() if field.ring.get_atom_term(atom).op == "sqrt"]
    radicands = {atom for poly in roots for monomial in poly for atom in monomial}  # their roots span the usual range
    for atom in field.generators:
        if atom in field.arguments or atom in field.substitutions:
            continue
        if field.ring.get_atom_term(atom).sort == t.INT:
            limit = MAX_INTEGER ** (2 if atom in radicands else 1) * max(spread, 1)
            values[atom] = np.floor(np.exp(generator.uniform(0, np.log(limit), count))) - 1
        else:
            signs = generator.choice([1.0, -1.0], count, p=[0.97, 0.03] if atom in signed else [0.7, 0.3])
            values[atom] = signs * np.exp(generator.normal(0, spread, count))
            reals.append(atom)
    _solve_equations(field, [poly for poly, relation in constraints if relation == "=="], values, reals, count)
    point, is_valid = _Point(field, values, count), np.ones(count, dtype=bool)
    for poly, relation in constraints:
        value = point.evaluate_polynomial(poly)
        is_valid &= {">=": value >= 0, ">": value > 0, "!=": value != 0, "==": np.abs(value) < 1e-11}[relation]
    for atom in field.parameters:
        is_valid &= np.abs(point.evaluate_atom(atom)) < 1e8
    rows = np.zeros((int(is_valid.sum()), MAX_PARAMETERS))
    for i, atom in enumerate(field.generators):
        rows[:, i] = point.evaluate_atom(atom)[is_valid]
    return rows


def _solve_equations(
    field: ParameterField, equations: list[Poly], values: dict[int, FloatArray], reals: list[int], count: int
) -> None:
    """Move one of `reals` for each violated equation, by Newton's method."""
    unknowns: list[tuple[int, Poly]] = []
    for equation in equations:
        if np.any(np.abs(_Point(field, values, count).evaluate_polynomial(equation)) > 1e-9):
            choices = field.list_dependencies(equation).intersection(reals) - {atom for atom, _ in unknowns}
            unknowns += [(max(choices), equation)] if choices else []
    for atom, equation in unknowns * NEWTON_ITERATIONS:
        residual = _Point(field, values, count).evaluate_polynomial(equation)
        shifted = _Point(field, values | {atom: values[atom] + 1e-7}, count).evaluate_polynomial(equation)
        values[atom] = values[atom] - np.where(residual == 0, 0, residual * 1e-7 / (shifted - residual))
