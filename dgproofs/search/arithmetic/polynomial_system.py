"""Conversion of comparisons to a polynomial system without solved equations or denominators, and back.

A solver searches for parts, from the `build_*_part` methods, whose polynomials sum to zero and of which one is a
positive multiple of strict constraints. `build_combine_step` lifts them to a step about the original comparisons.
"""

from collections import Counter
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass, field
from functools import reduce

from flint import fmpq, fmpq_mat

from dgproofs.algebra.polynomials import (
    collect_atoms,
    convert_to_term,
    divide_exactly,
    factor_polynomial,
    scale_polynomial,
)
from dgproofs.algebra.psd_factorization import find_psd_witness
from dgproofs.kernel import terms as t
from dgproofs.kernel.polynomials import UNIT, Monomial, Poly, Ring, combine_linearly
from dgproofs.kernel.proofs.positivstellensatz import (
    STRICT_RELATIONS,
    build_non_negative_factor,
    expand_part,
    normalize_comparison,
)
from dgproofs.kernel.proofs.rules import Combine, Gram, Multiple, Part, Product
from dgproofs.kernel.terms import Term, make_node
from dgproofs.search.arithmetic.equality_elimination import EqualityElimination


@dataclass(frozen=True)
class Constraint:
    """poly ≥ 0, poly > 0 or poly == 0. An equation may be vector-valued."""

    poly: Poly
    relation: str
    source_literals: tuple[Term, ...]  # the inequalities whose product it is, or the one equation that it multiplies
    multiplier: Poly = field(default_factory=lambda: UNIT)  # of that equation


RationalFunction = tuple[Poly, Counter[Term]]  # a numerator, and denominator exponents by each factor's sign literal


class PolynomialSystem:
    """The constraints of `literals`. `prove_condition(formula)` decides side conditions, such as a divisor's sign.

    `skip_preprocessing` disables equality elimination and denominator clearing. A disequality is omitted unless it is
    in `squared`. One of `fixed_equations` is not solved for an atom.
    """

    def __init__(
        self,
        ring: Ring,
        literals: Iterable[Term],
        prove_condition: Callable[[Term], bool] | None = None,
        *,
        skip_preprocessing: bool = False,
        squared: Iterable[Term] = (),
        fixed_equations: Collection[Term] = (),
    ) -> None:
        self.ring, self.literals, self._squared = ring, list(literals), list(squared)
        self._prove_condition = (
            (lambda _: False) if skip_preprocessing else prove_condition or set(self.literals).__contains__
        )
        self._inverses: dict[int, RationalFunction | None] = {}  # inner divisors come before those that contain them
        equations = [literal for literal in self.literals if literal.op == "==" and literal not in fixed_equations]
        self.elimination = EqualityElimination(
            ring,
            [] if skip_preprocessing else equations,
            frozenset() if skip_preprocessing else self._collect_denominator_atoms(),
        )
        inequalities = [literal for literal in self.literals if literal.op not in ("==", "!=")]
        constraints = [
            self.build_constraint(f)
            for f in (
                *inequalities,
                *self._squared,
                *fixed_equations,
                *(equations if skip_preprocessing else self.elimination.unsolved),
            )
        ]
        signs = dict.fromkeys(sign for inverse in self._inverses.values() if inverse for sign in inverse[1])
        constraints += [self.build_constraint(sign) for sign in signs]
        self.constraints = list(
            {
                (c.relation, _compute_canonical_key(c.poly)): c
                for c in reversed(constraints)
                if c.poly or c.relation == ">"
            }.values()
        )[::-1]

    def extend_with_literals(self, *literals: Term) -> "PolynomialSystem":
        """Return this system with `literals` added."""
        return PolynomialSystem(self.ring, [*self.literals, *literals], self._prove_condition, squared=self._squared)

    def build_constraint(self, literal: Term) -> Constraint:
        """Return `literal`, reduced by the solved equations and multiplied by its positive denominator."""
        original = (
            normalize_comparison(self.ring, literal)
            if literal.op == "=="
            else build_non_negative_factor(self.ring, literal)
        )
        poly, denominator = self.reduce_to_fraction(original)
        if literal.op == "==":
            return Constraint(poly, "==", (literal,), self._expand_factors(denominator))
        odd_power_factors = Counter(sign for sign, power in denominator.items() if sign.op == "!=" and power % 2)
        signs = [
            sign
            for sign, power in (denominator + odd_power_factors).items()
            for _ in range(power // 2 if sign.op == "!=" else power)
        ]
        relation = ">" if literal.op in STRICT_RELATIONS else ">="
        return Constraint(
            self.ring.multiply_polynomials(poly, self._expand_factors(odd_power_factors)), relation, (literal, *signs)
        )

    def reduce_to_fraction(self, poly: Poly) -> RationalFunction:
        """Return `poly`, reduced, as a fraction in lowest terms. A divisor that may be zero stays an atom."""
        groups: dict[Monomial, Poly] = {}
        for monomial, coefficient in self.elimination.reduce_polynomial(poly).items():
            inverses = tuple(atom for atom in monomial if self._get_inverse(atom) is not None)
            groups.setdefault(inverses, {})[tuple(a for a in monomial if a not in inverses)] = coefficient
        parts = []
        for inverses, numerator in groups.items():
            inverse_fractions = [inverse for atom in inverses if (inverse := self._get_inverse(atom)) is not None]
            parts.append(
                (
                    reduce(self.ring.multiply_polynomials, [f[0] for f in inverse_fractions], numerator),
                    sum((f[1] for f in inverse_fractions), Counter[Term]()),
                )
            )
        common_denominator = reduce(Counter.__or__, [denominator for _, denominator in parts], Counter[Term]())
        total = combine_linearly(
            (1, self.ring.multiply_polynomials(numerator, self._expand_factors(common_denominator - denominator)))
            for numerator, denominator in parts
        )
        for sign in list(common_denominator):
            while (
                common_denominator[sign]
                and (quotient := divide_exactly(total, normalize_comparison(self.ring, sign))) is not None
            ):
                total, common_denominator[sign] = quotient, common_denominator[sign] - 1
        return total, +common_denominator

    def derive_atom_signs(self) -> dict[int, Constraint]:
        """Return ±atom ≥ 0 or > 0, for each atom of a nonlinear monomial whose sign is provable."""
        sign_constraints = {}
        for atom in sorted({a for c in self.constraints for m in c.poly if len(m) > 1 for a in m if a > 0}):
            term = self.ring.get_atom_term(atom)
            # Proving the sign of a function value or an inner product is expensive and seldom succeeds.
            is_opaque = term.op in ("value", "dot") or (term.op == "var" and t.VECTOR in term.data.arguments)
            prove_condition = self.literals.__contains__ if is_opaque else self._prove_condition
            for side in "><":
                strict, weak = make_node(side, term, t.ZERO), make_node(f"{side}=", term, t.ZERO)
                plausible = term.op != "log" or prove_condition(make_node(f"{side}=", term.args[0], t.ONE))
                if strict in self.literals or weak in self.literals or (plausible and prove_condition(weak)):
                    sign = strict if prove_condition(strict) else weak
                    sign_constraints[atom] = Constraint(
                        normalize_comparison(self.ring, sign), ">" if sign is strict else ">=", (sign,)
                    )
                    break
        return sign_constraints

    def build_product_part(
        self, constraints: Sequence[Constraint], weight: fmpq, square: Poly | None = None
    ) -> Product:
        """Return the part `weight` · `square`² · Π `constraints`."""
        root = None if square is None or square == UNIT else convert_to_term(self.ring, square)
        return Product(tuple(f for constraint in constraints for f in constraint.source_literals), weight, root)

    def build_gram_part(
        self, constraints: Sequence[Constraint], basis: Sequence[Poly], matrix: fmpq_mat
    ) -> Gram | None:
        """Return the part `basis`ᵀ · `matrix` · `basis` · Π `constraints`, or None if `matrix` is not PSD."""
        witness = find_psd_witness(matrix)
        source_literals = tuple(f for constraint in constraints for f in constraint.source_literals)
        return (
            None
            if witness is None
            else Gram(source_literals, tuple(convert_to_term(self.ring, b) for b in basis), matrix, witness)
        )

    def build_multiple_part(self, equation: Constraint, multiplier: Poly) -> Multiple:
        """Return the part `equation` · `multiplier`, a non-zero polynomial that is a vector if `equation` is."""
        return Multiple(
            equation.source_literals[0],
            convert_to_term(self.ring, self.ring.multiply_polynomials(equation.multiplier, multiplier)),
        )

    def build_combine_step(self, parts: Iterable[Part]) -> Combine:
        """Return the step of `parts`, completed with multiples of the solved equations and the divisors to clear."""
        parts = list(parts)
        if not self._inverses and not self.elimination.solved:
            return Combine(tuple(parts))
        total = combine_linearly((1, expand_part(self.ring, part)) for part in parts)
        present_atoms, divisors = collect_atoms(self.ring, self.elimination.reduce_polynomial(total)), []
        for atom, inverse in reversed(self._inverses.items()):
            if inverse is not None and atom in present_atoms:
                divisors.append(self.ring.get_atom_term(atom).args[1])
                present_atoms |= collect_atoms(self.ring, self.ring.normalize_term(divisors[-1]))
        return Combine((*parts, *self.elimination.compute_equation_multiples(total)), tuple(divisors))

    def _get_divisor(self, atom: int) -> Term | None:
        return (
            None
            if atom in self.ring.pairs or self.ring.get_atom_term(atom).op != "/"
            else self.ring.get_atom_term(atom).args[1]
        )

    def _collect_denominator_atoms(self) -> frozenset[int]:
        """Return the reciprocals and the atoms of their divisors. Eliminating one would change the denominators."""
        worklist = [
            atom
            for literal in self.literals
            for atom in collect_atoms(self.ring, normalize_comparison(self.ring, literal))
        ]
        denominator_atoms: set[int] = set()
        while worklist:
            atom = worklist.pop()
            if (divisor := self._get_divisor(atom)) is not None:
                divisor_atoms = collect_atoms(self.ring, self.ring.normalize_term(divisor))
                worklist += divisor_atoms - denominator_atoms
                denominator_atoms |= divisor_atoms | {atom}
        return frozenset(denominator_atoms)

    def _get_inverse(self, atom: int) -> RationalFunction | None:
        if atom not in self._inverses:
            divisor = self._get_divisor(atom)
            if divisor is None:
                return None
            self._inverses[atom] = (
                self._invert_divisor(divisor) if self._prove_condition(make_node("!=", divisor, t.ZERO)) else None
            )
        return self._inverses[atom]

    def _invert_divisor(self, divisor: Term) -> RationalFunction | None:
        numerator, denominator = self.reduce_to_fraction(self.ring.normalize_term(divisor))
        if not numerator:
            return None
        content, factors = factor_polynomial(numerator)
        powers = Counter[Term]()
        for poly, power in factors:
            choices = [
                make_node(op, convert_to_term(self.ring, scale_polynomial(poly, s)), t.ZERO)
                for op, s in ((">", 1), (">", -1), ("!=", 1))
            ]
            sign = next(filter(self._prove_condition, choices), None)
            if sign is None:
                return None
            content *= (-1 if sign is choices[1] else 1) ** power
            powers[sign] = power
        return scale_polynomial(self._expand_factors(denominator), 1 / content), powers

    def _expand_factors(self, powers: Counter[Term]) -> Poly:
        return reduce(
            self.ring.multiply_polynomials, [normalize_comparison(self.ring, sign) for sign in powers.elements()], UNIT
        )


def _compute_canonical_key(poly: Poly) -> frozenset[tuple[Monomial, str]]:
    """Return a key that `poly` shares with its positive multiples."""
    scale = abs(poly[min(poly)]) if poly else 1
    return frozenset((monomial, str(coefficient / scale)) for monomial, coefficient in poly.items())
