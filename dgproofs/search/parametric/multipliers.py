"""Exact multipliers: a minimal set of facts, a zero pattern that determines their weights, and an LDLᵀ residual."""

from collections.abc import Container, Iterator
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from dgproofs.kernel.terms import Term
from dgproofs.numerics.conic_solver import FloatArray
from dgproofs.numerics.deadline import Deadline
from dgproofs.search.parametric.model import LinearFact, LinearModel
from dgproofs.search.parametric.rational_functions import (
    ONE,
    Form,
    Key,
    RationalFunction,
    combine_forms,
    evaluate_function,
    get_gram_row,
    multiply_vectors,
)
from dgproofs.search.parametric.sampled_program import SampleTable, build_blocks, build_table, solve_blocks

INITIAL_SAMPLE_COUNT = 4
MAX_REFINEMENTS = 3  # each adds a sample at which the previous decomposition had a negative weight
Functional = dict[Key, int]  # a linear combination of the residual's coefficients


@dataclass(frozen=True)
class Decomposition:
    """target = Σ weight · fact + Σ weight · ‖vector‖² + `constant`, modulo the relations among the parameters."""

    facts: list[tuple[RationalFunction, LinearFact]]
    squares: list[tuple[RationalFunction, Form]]
    constant: RationalFunction


class MultiplierSearch:
    """Searches for decompositions of `target` ≥ 0 into the facts of `model`, first without `secondary_facts`."""

    def __init__(self, model: LinearModel, target: Form, secondary_facts: Container[Term], deadline: Deadline) -> None:
        self._secondary_facts = secondary_facts
        self._model, self._target, self._deadline = model, target, deadline
        self._table: SampleTable = build_table(model, [target])
        self._samples = self._table.select_samples(INITIAL_SAMPLE_COUNT)
        self._generic_sample = self._samples[len(self._samples) // 2]
        self.support = list(range(len(model.facts)))  # the facts of the last attempt
        self.is_refuted = False  # whether a later sample has no multipliers

    def is_feasible(self, support: list[int] | None = None, functionals: list[Functional] | None = None) -> bool:
        """Return whether multipliers of `support` (by default, all facts) that annul `functionals` exist."""
        support = list(range(len(self._model.facts))) if support is None else support
        rows = None if functionals is None else self._build_rows(functionals)
        return solve_blocks(build_blocks(self._table, self._samples, support, rows), self._deadline).is_feasible

    def iter_decompositions(self) -> Iterator[Decomposition]:
        """Yield decompositions whose weights are non-negative at all samples."""
        tried = []
        for prefers_simple_facts in (True, False):
            for _ in range(MAX_REFINEMENTS):
                self.support = self._select_support(prefers_simple_facts)
                if (self.support, self._samples) in tried:
                    break
                tried.append((self.support, self._samples))
                functionals = self._select_functionals()
                if functionals is None or (decomposition := self._solve_exactly(functionals)) is None:
                    break
                if (sample := self._find_violating_sample(decomposition)) is None:
                    yield decomposition
                    break
                if sample in self._samples:
                    break
                self._samples = [*self._samples, sample]
                if not self.is_feasible():
                    self.is_refuted = True
                    return

    def _select_support(self, prefers_simple_facts: bool) -> list[int]:
        """Return a minimal feasible set of facts. An equation is kept only if it is needed."""
        support = list(range(len(self._model.facts)))
        simple = [j for j in support if self._model.facts[j].formula not in self._secondary_facts]
        if prefers_simple_facts and len(simple) < len(support) and self.is_feasible(simple):
            support = simple
        blocks = build_blocks(self._table, self._samples, support)
        multipliers = solve_blocks(blocks, self._deadline, multiplier_cost=1e-6).multipliers
        maxima = np.max([np.abs(y) / (np.abs(y).max(initial=0) or 1) for y in multipliers], axis=0)
        usage = dict(zip(support, maxima, strict=True))
        for threshold in (1e-3, 1e-5):
            used = [j for j in support if usage[j] > threshold]
            if len(used) == len(support) or self.is_feasible(used):
                support = used
                break
        for j in sorted(support, key=lambda j: usage[j]):
            remaining = [i for i in support if i != j]
            if self._is_consistent(remaining, self._list_scalar_functionals()) and self.is_feasible(remaining):
                support = remaining
        return support

    def _list_scalar_functionals(self) -> list[Functional]:
        return [{key: 1} for key in self._table.keys if len(key) == 1]

    def _iter_zero_patterns(self) -> Iterator[list[Functional]]:
        """Yield the equations that say: a simple vector is in the null space; an entry is zero; the constant is."""
        vectors = self._table.vectors
        null_vectors = [{a: 1} for a in vectors]
        null_vectors += [{a: 1, b: sign} for sign in (1, -1) for a, b in combinations(vectors, 2)]
        for vector in null_vectors:
            yield [{(min(a, b), max(a, b)): c * (1 + (a == b)) for b, c in vector.items()} for a in vectors]
        yield [{(): 1}]
        products: list[Key] = [key for key in self._table.keys if len(key) == 2]
        yield from ([{key: 1}] for key in products)

    def _select_functionals(self) -> list[Functional] | None:
        """Return independent functionals whose vanishing determines the multipliers, or None."""
        required = self._list_scalar_functionals()
        independent = self._extend_basis([], required)
        for pattern in self._iter_zero_patterns():
            if len(independent) == len(self.support):
                break
            extended = self._extend_basis(independent, pattern)
            if (
                len(extended) > len(independent)
                and self._is_consistent(self.support, required + pattern)
                and self.is_feasible(self.support, required + pattern)
            ):
                required, independent = required + pattern, extended
        return independent if len(independent) == len(self.support) else None

    def _build_rows(self, functionals: list[Functional]) -> FloatArray:
        rows = np.zeros((len(functionals), len(self._table.keys)))
        for i, functional in enumerate(functionals):
            for key, weight in functional.items():
                rows[i, self._table.keys.index(key)] = weight
        return rows

    def _build_system(self, support: list[int], functionals: list[Functional]) -> tuple[FloatArray, FloatArray]:
        rows, facts = self._build_rows(functionals), self._table.facts[self._generic_sample][:, support]
        target = self._table.targets[self._generic_sample][:, 0]
        facts = facts / np.maximum(np.abs(facts).max(axis=0, initial=0), 1e-300)
        return rows @ facts, rows @ target / (np.abs(target).max() or 1)

    def _is_consistent(self, support: list[int], functionals: list[Functional]) -> bool:
        matrix, target = self._build_system(support, functionals)
        fitted = matrix @ np.linalg.lstsq(matrix, target, rcond=1e-11)[0] if matrix.size else 0
        return bool(np.abs(fitted - target).max(initial=0) < 1e-9)

    def _extend_basis(self, independent: list[Functional], candidates: list[Functional]) -> list[Functional]:
        functionals = independent + candidates
        matrix, _ = self._build_system(self.support, functionals)
        chosen = list(range(len(independent)))
        for i in range(len(independent), len(functionals)):
            if matrix[i].any() and np.linalg.matrix_rank(matrix[[*chosen, i]], tol=1e-9) > len(chosen):
                chosen.append(i)
        return [functionals[i] for i in chosen]

    def _solve_exactly(self, functionals: list[Functional]) -> Decomposition | None:
        facts = [self._model.facts[j] for j in self.support]
        forms = [*(fact.form for fact in facts), self._target]
        rows: list[Form] = [
            combine_forms(
                (RationalFunction.from_number(weight), {(j,): form[key] for j, form in enumerate(forms) if key in form})
                for key, weight in functional.items()
            )
            for functional in functionals
        ]
        solved: dict[Key, Form] = {}
        while rows:
            pivots = [
                (value.get_size(), len(row), i, key)
                for i, row in enumerate(rows)
                for key, value in row.items()
                if key != (len(facts),)
            ]
            pivot = next((p for p in sorted(pivots) if not self._model.is_zero(rows[p[2]][p[3]])), None)
            if pivot is None:
                return None
            row, key = rows.pop(pivot[2]), pivot[3]
            row = combine_forms([(ONE / row[key], row)])
            rows = [_eliminate_key(other, key, row) for other in rows]
            solved = {k: _eliminate_key(other, key, row) for k, other in solved.items()} | {key: row}
        weighted = [(row[len(facts),], facts[j]) for (j,), row in solved.items() if (len(facts),) in row]
        residual = combine_forms([(ONE, self._target), *((-weight, fact.form) for weight, fact in weighted)])
        return self._factor_residual(weighted, residual)

    def _factor_residual(self, facts: list[tuple[RationalFunction, LinearFact]], form: Form) -> Decomposition | None:
        squares: list[tuple[RationalFunction, Form]] = []
        while True:
            form = {key: value for key, value in form.items() if not self._model.is_zero(value)}
            diagonal = [key for key in form if len(key) == 2 and key[0] == key[1]]
            if not diagonal:
                constant = form.pop((), RationalFunction.from_number(0))
                return None if form else Decomposition(facts, squares, constant)
            key = min(diagonal, key=lambda key: form[key].get_size())
            vector = combine_forms([(ONE / form[key], get_gram_row(form, key[0]))])
            squares.append((form[key], vector))
            form = combine_forms([(ONE, form), (-form[key], multiply_vectors(vector, vector))])

    def _find_violating_sample(self, decomposition: Decomposition) -> int | None:
        weights = [weight for weight, fact in decomposition.facts if fact.formula.op != "=="]
        weights += [*(weight for weight, _ in decomposition.squares), decomposition.constant]
        values = np.array([evaluate_function(weight, self._model.samples) for weight in weights])
        minima = np.nan_to_num(values, nan=0.0, posinf=0.0, neginf=0.0).min(axis=0)
        return int(minima.argmin()) if minima.min() < -1e-10 else None


def _eliminate_key(row: Form, key: Key, pivot_row: Form) -> Form:
    return combine_forms([(ONE, row), (-row[key], pivot_row)]) if key in row else row
