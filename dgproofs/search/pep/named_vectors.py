"""Write the vectors of an instance as a straight-line program, for a claim whose coefficients are nested roots.

The free vectors are rational. Each other vector is the solution of its equation, in terms of earlier names.
"""

from collections.abc import Mapping
from typing import Any

from dgproofs.algebra.polynomials import convert_to_term, make_monomial
from dgproofs.kernel.models.interpretations import Vector
from dgproofs.kernel.polynomials import Monomial, Poly
from dgproofs.kernel.proofs.positivstellensatz import normalize_comparison
from dgproofs.kernel.syntax.statement import Statement
from dgproofs.kernel.terms import Term
from dgproofs.search.pep.derivations import UnsupportedProblem
from dgproofs.search.pep.gram_basis import GramBasis
from dgproofs.search.witness_format import serialize_vector


class VectorProgram:
    """Builds `definitions`, the key "let" of a witness."""

    def __init__(
        self, statement: Statement, space: GramBasis, free_vectors: Mapping[int, Vector], dimension: int
    ) -> None:
        self.definitions: dict[str, Any] = {}
        self._statement, self._space, self._free_vectors = statement, space, free_vectors
        self._origin = ["0"] * max(dimension, 1)
        self._names: dict[int, str | None] = {}  # by atom; None while its definition is being written
        self._names_by_text: dict[str, str] = {}
        self._prefix = "v"
        while any(name.startswith(self._prefix) and name[-1].isdigit() for name in statement.symbols):
            self._prefix += "_"
        for atom in space.defining_equations:  # in order, so that the recursion stays shallow
            self._name_atom(atom)

    def name_vector(self, vector: Term) -> str:
        return self._name_polynomial(
            self._space.constants.substitute_rationals(self._space.ring.normalize_term(vector))
        )

    def _name_atom(self, atom: int) -> str:
        if atom not in self._names:
            self._names[atom] = None
            if atom in self._space.defining_equations:
                self._names[atom] = self._name_polynomial(self._solve_equation(atom))
            else:
                self._names[atom] = self._add_definition(
                    serialize_vector(self._free_vectors.get(atom, ())) or self._origin
                )
        if (name := self._names[atom]) is None:
            raise UnsupportedProblem("the equations with irrational coefficients are cyclic")
        return name

    def _solve_equation(self, atom: int) -> Poly:
        space = self._space
        poly = space.constants.substitute_rationals(normalize_comparison(space.ring, space.defining_equations[atom]))
        if [monomial for monomial in poly if monomial[0] == atom] != [(atom,)]:
            raise UnsupportedProblem(
                "an equation is solved for a vector that it lacks or has with an irrational factor"
            )
        return {monomial: -weight / poly[atom,] for monomial, weight in poly.items() if monomial != (atom,)}

    def _name_polynomial(self, poly: Poly) -> str:
        groups: dict[Monomial, list[str]] = {}
        for (atom, *factors), weight in poly.items():
            name = self._name_atom(atom)
            groups.setdefault(tuple(factors), []).append({"1": "", "-1": "-"}.get(str(weight), f"{weight}*") + name)
        addends = groups.pop((), [])
        for monomial, vectors in groups.items():
            coefficient = convert_to_term(self._space.ring, make_monomial(*monomial))
            addends.append(f"({self._statement.format_term(coefficient, 10**6)})*({' + '.join(vectors)})")
        text = " + ".join(addends).replace("+ -", "- ")
        return text if text in self.definitions else self._add_definition(text or self._origin)

    def _add_definition(self, value: str | list[str]) -> str:
        if str(value) not in self._names_by_text:
            self._names_by_text[str(value)] = name = f"{self._prefix}{len(self.definitions)}"
            self.definitions[name] = value
        return self._names_by_text[str(value)]
