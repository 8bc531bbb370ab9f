"""Probabilistic equality of terms modulo equations, by evaluation at one random solution."""

import random
from collections.abc import Hashable, Iterable
from math import prod
from typing import Any

import numpy as np

from dgproofs.kernel import terms as t
from dgproofs.kernel.polynomials import Poly, Ring
from dgproofs.kernel.terms import Term
from dgproofs.search.arithmetic.equality_elimination import EqualityElimination


class TermFingerprinter:
    def __init__(self, ring: Ring, equations: Iterable[Term]) -> None:
        self._ring = ring
        self._solved = {solved.atom: solved.value for solved in EqualityElimination(ring, equations).solved}
        self._values: dict[int, Any] = {}

    def compute_application_key(self, term: Term) -> Hashable:
        """Return a key that `term` shares with applications of its operator to probably equal arguments."""
        return term.op, term.data, *map(self._compute_term_key, term.args)

    def _compute_term_key(self, term: Term) -> Hashable:
        if term.loose or term.sort == t.FORMULA:
            return self._ring.get_canonical_id(term)
        if term.sort not in (*t.SCALARS, t.VECTOR):
            return self.compute_application_key(term)
        return f"{round(float(np.sum(self._evaluate_polynomial(self._ring.normalize_term(term)))), 9) + 0.0:.8g}"

    def _evaluate_polynomial(self, poly: Poly) -> Any:
        return sum(
            float(coefficient) * prod(map(self._evaluate_atom, monomial)) for monomial, coefficient in poly.items()
        )

    def _evaluate_atom(self, atom: int) -> Any:
        if atom not in self._values:
            sample_uniform = random.Random(atom).uniform
            self._values[atom] = (
                np.array([sample_uniform(0.5, 1.5), sample_uniform(0.5, 1.5)]) if atom < 0 else sample_uniform(0.5, 1.5)
            )
            if atom in self._solved:
                self._values[atom] = self._evaluate_polynomial(self._solved[atom])
            elif atom in self._ring.pairs:
                self._values[atom] = float(np.sum(prod(map(self._evaluate_atom, self._ring.pairs[atom]))))
            elif (term := self._ring.get_atom_term(atom)).op == "/":
                self._values[atom] = 1 / (self._evaluate_polynomial(self._ring.normalize_term(term.args[1])) or 1)
        return self._values[atom]
