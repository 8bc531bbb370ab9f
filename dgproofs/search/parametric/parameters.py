"""The split of atoms into parameters and state, such that every formula is linear in the state."""

from collections import Counter
from collections.abc import Sequence

from flint import fmpq_mpoly

from dgproofs.algebra.polynomials import convert_to_term
from dgproofs.kernel import terms as t
from dgproofs.kernel.polynomials import Poly, Ring
from dgproofs.kernel.terms import Term
from dgproofs.search.failures import NotApplicable
from dgproofs.search.parametric.rational_functions import (
    CONTEXT,
    MAX_PARAMETERS,
    ONE,
    Form,
    Key,
    RationalFunction,
    combine_forms,
)

COMPUTED_OPERATORS = ("/", "sqrt", "log", "exp")  # an atom with one is a function of its last argument


class ParameterField:
    """Converts polynomials to forms, whose coefficients are rational functions of the parameters of `polys`.

    `equations` are those of `polys` that are known to be zero. One that defines a parameter is substituted. With
    `has_linear_logs`, a logarithm is part of the state, so that only the facts about it constrain it.
    """

    def __init__(
        self, ring: Ring, polys: Sequence[Poly], equations: Sequence[Poly], *, has_linear_logs: bool = False
    ) -> None:
        self.ring = ring
        self._nonlinear_operators = {*COMPUTED_OPERATORS, "**"} - ({"log"} if has_linear_logs else set())
        self.arguments: dict[int, Poly] = {}  # of each parameter that is computed from others
        self.substitutions: dict[int, Poly] = {}
        self.parameters: set[int] = set()
        self._values: dict[tuple[int, bool], RationalFunction] = {}
        self._select_parameters(polys, equations)
        self.generators = [a for a in sorted(self.parameters) if not self.is_reciprocal(a)]
        if len(self.generators) > MAX_PARAMETERS:
            raise NotApplicable(f"the step has {len(self.generators)} parameters; the limit is {MAX_PARAMETERS}")
        for equation in filter(self.is_parametric, equations):
            self._add_substitution(equation)

    def is_reciprocal(self, atom: int) -> bool:
        return atom in self.arguments and self.ring.get_atom_term(atom).op == "/"

    def is_parametric(self, poly: Poly) -> bool:
        return all(atom in self.parameters for monomial in poly for atom in monomial)

    def is_linear(self, poly: Poly) -> bool:
        return all(sum(atom not in self.parameters for atom in monomial) <= 1 for monomial in poly)

    def convert_polynomial(self, poly: Poly, *, substitute: bool = True) -> Form:
        """Return the form of `poly`, which must be linear in the state."""
        parts = []
        for monomial, number in poly.items():
            coefficient = RationalFunction.from_number(number)
            key: Key = ()
            for atom in monomial:
                if atom in self.parameters:
                    coefficient *= self._get_value(atom, substitute)
                else:
                    key = self.ring.pairs.get(atom, (atom,))
            parts.append((ONE, {key: coefficient}))
        return combine_forms(parts)

    def convert_scalar(self, poly: Poly, *, substitute: bool = True) -> RationalFunction:
        """Return the value of `poly`, whose atoms are all parameters."""
        return self.convert_polynomial(poly, substitute=substitute).get((), RationalFunction.from_number(0))

    def build_polynomial(self, poly: fmpq_mpoly) -> Poly:
        return {
            tuple(atom for atom, power in zip(self.generators, powers, strict=False) for _ in range(power)): number
            for powers, number in poly.terms()
        }

    def build_term(self, poly: fmpq_mpoly) -> Term:
        return convert_to_term(self.ring, self.build_polynomial(poly))

    def list_dependencies(self, poly: Poly) -> set[int]:
        """Return the atoms of `poly`, and those of the arguments and substitutions of these, transitively."""
        atoms = {atom for monomial in poly for atom in monomial}
        definitions = [table[a] for table in (self.arguments, self.substitutions) for a in atoms if a in table]
        return atoms.union(*map(self.list_dependencies, definitions))

    def _get_value(self, atom: int, substitute: bool) -> RationalFunction:
        if (atom, substitute) not in self._values:
            if self.is_reciprocal(atom):
                if not (divisor := self.convert_scalar(self.arguments[atom], substitute=substitute)):
                    raise NotApplicable("a divisor is zero in this case")
                value = ONE / divisor
            elif substitute and atom in self.substitutions:
                value = self.convert_scalar(self.substitutions[atom])
            else:
                value = RationalFunction(CONTEXT.gen(self.generators.index(atom)))
            self._values[atom, substitute] = value
        return self._values[atom, substitute]

    def _add_parameter(self, atom: int) -> None:
        if atom in self.parameters:
            return
        self.parameters.add(atom)
        term = self.ring.get_atom_term(atom)
        if term.op in COMPUTED_OPERATORS:
            argument = self.ring.normalize_term(term.args[-1])
            atoms = {a for monomial in argument for a in monomial}
            if atoms.isdisjoint(self.ring.pairs):
                self.arguments[atom] = argument
                for inner in atoms:
                    self._add_parameter(inner)

    def _select_parameters(self, polys: Sequence[Poly], equations: Sequence[Poly]) -> None:
        monomials = {monomial for poly in polys for monomial in poly}
        for monomial in monomials:
            scalars = [atom for atom in monomial if atom > 0 and atom not in self.ring.pairs]
            for atom in scalars:
                term = self.ring.get_atom_term(atom)
                is_nonlinear = len(scalars) < len(monomial) or monomial.count(atom) > 1
                if is_nonlinear or term.sort == t.INT or term.op in self._nonlinear_operators:
                    self._add_parameter(atom)

        def list_state_scalars(atoms: Sequence[int]) -> list[int]:
            return [a for a in atoms if a > 0 and a not in self.ring.pairs and a not in self.parameters]

        while products := [atoms for m in monomials if len(atoms := list_state_scalars(m)) > 1]:
            counts = Counter(atom for atoms in products for atom in atoms)
            ranks = {a: (-self.ring.get_atom_term(a).depth, count, -a) for a, count in counts.items()}
            self._add_parameter(max(counts, key=ranks.__getitem__))
        for equation in [*equations, *equations]:  # an atom that an equation ties to parameters is one too
            state = {atom for monomial in equation for atom in monomial} - self.parameters
            if len(state) == 1 and any(atom in self.parameters for monomial in equation for atom in monomial):
                for atom in list_state_scalars(list(state)):
                    self._add_parameter(atom)

    def _add_substitution(self, equation: Poly) -> None:
        candidates = [m[0] for m in equation if len(m) == 1 and m[0] not in self.arguments | self.substitutions]
        is_integral = all(self.ring.get_atom_term(a).sort == t.INT for monomial in equation for a in monomial)
        for atom in candidates:
            value = {m: -number / equation[atom,] for m, number in equation.items() if m != (atom,)}
            is_solvable = is_integral or self.ring.get_atom_term(atom).sort != t.INT
            if is_solvable and atom not in self.list_dependencies(value):
                self.substitutions[atom] = value
                return
