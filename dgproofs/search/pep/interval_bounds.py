"""Proved interval bounds and exact values of the scalars that the hypotheses fix, such as a step size 1/√t."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from math import prod

from flint import fmpq

from dgproofs.algebra.polynomials import convert_to_term, make_monomial
from dgproofs.algebra.rationals import bound_sqrt, round_outward, round_to_digits
from dgproofs.kernel import terms as t
from dgproofs.kernel.models.exact_reals import Field, Number
from dgproofs.kernel.polynomials import Monomial, Poly, Ring, combine_linearly
from dgproofs.kernel.proofs.positivstellensatz import expand_part, normalize_comparison
from dgproofs.kernel.proofs.rules import Cases, Combine, Fact, Gram, Have, Multiple, Part, Product
from dgproofs.kernel.terms import Term, make_node, make_number
from dgproofs.search.pep.derivations import Derivations, UnsupportedProblem

ENCLOSURE_DIGITS, BOUND_DIGITS = 18, 8  # significant digits of an enclosure, and of a bracket's endpoint
ONE = fmpq(1)


def round_up_to_short_rational(number: fmpq) -> fmpq:
    """Return `number` if it has few bits, or else round it up to BOUND_DIGITS significant digits."""
    return number if number.height_bits() < 24 else round_to_digits(number, BOUND_DIGITS, up=True)


@dataclass(frozen=True)
class Enclosure:
    low: fmpq
    high: fmpq
    lower_bound_formula: Term  # the known formula term >= low
    upper_bound_formula: Term  # the known formula term <= high


class ConstantBounds:
    def __init__(self, ring: Ring, derivations: Derivations) -> None:
        self.ring, self.derivations, self.field = ring, derivations, Field()
        self.rational_values: dict[int, fmpq] = {}
        self._enclosures: dict[Monomial, Enclosure] = {}
        self._sources: dict[int, tuple[str, Poly]] = {}  # "sqrt", "/" or "==", and its operand
        self._exact_values: dict[int, Number] = {}

    def are_constant(self, monomials: Iterable[Monomial]) -> bool:
        return all(atom in self._sources for monomial in monomials for atom in monomial)

    def register_constant(self, term: Term, equation: Term | None = None) -> bool:
        """Enclose `term`, a root, a quotient or the left side of `equation`; return whether it is newly constant."""
        if equation is None:
            operand = term.args[term.op == "/"]
            poly = self.ring.build_reciprocal(operand) if term.op == "/" else self.ring.normalize_term(term)
        else:
            operand, poly = equation.args[1], self.ring.normalize_term(term)
        if self.are_constant(poly) or not self.are_constant(self.ring.normalize_term(operand)):
            return False
        ((atom,),) = poly
        if equation is not None:
            parts = [[Multiple(equation, make_number(sign))] for sign in (1, -1)]
            self._derive_enclosure((atom,), *self.compute_bounds(self.ring.normalize_term(operand)), *parts)
        elif term.op == "/":
            self._derive_reciprocal_enclosure(atom, operand)
        else:
            self._derive_root_enclosure(atom, term)
        self._sources[atom] = (term.op if equation is None else "==", self.ring.normalize_term(operand))
        if (enclosure := self._enclosures[atom,]).low == enclosure.high:
            self.rational_values[atom] = enclosure.low
        return True

    def substitute_rationals(self, poly: Poly) -> Poly:
        """Substitute the values of the rational constants into `poly`."""
        if not self.rational_values or all(self.rational_values.keys().isdisjoint(m) for m in poly):
            return poly
        return combine_linearly(
            (prod(self.rational_values.get(a, 1) for a in m), {tuple(a for a in m if a not in self.rational_values): c})
            for m, c in poly.items()
        )

    def compute_bounds(self, poly: Poly) -> tuple[fmpq, fmpq]:
        poly = self.substitute_rationals(poly)
        low = high = poly.get((), fmpq(0))
        for monomial, coefficient in poly.items():
            if monomial:
                enclosure = self.enclose_monomial(monomial)
                term_low, term_high = sorted((coefficient * enclosure.low, coefficient * enclosure.high))
                low, high = low + term_low, high + term_high
        return low, high

    def enclose_monomial(self, monomial: Monomial) -> Enclosure:
        """Enclose `monomial`, a product of constant atoms, by the products of its factors' bounds."""
        if monomial not in self._enclosures:
            a, b = self.enclose_monomial(monomial[:1]), self.enclose_monomial(monomial[1:])
            lower, upper = (
                Product((a.lower_bound_formula, b.lower_bound_formula), ONE),
                Product((a.lower_bound_formula, b.upper_bound_formula), ONE),
            )
            remainders = [
                combine_linearly([(1, make_monomial(*monomial)), (s, expand_part(self.ring, p))])
                for s, p in ((-1, lower), (1, upper))
            ]
            self._derive_enclosure(
                monomial, self.compute_bounds(remainders[0])[0], self.compute_bounds(remainders[1])[1], [lower], [upper]
            )
        return self._enclosures[monomial]

    def enclose_polynomial(self, poly: Poly) -> Enclosure:
        if list(poly.values()) == [ONE]:
            return self.enclose_monomial(min(poly))
        return self._derive_bounds(poly, *self.compute_bounds(poly), (), ())

    def count_roots(self) -> tuple[int, int]:
        """Return the number of irrational square roots, and the number of those whose radicand is irrational."""
        radicands = [p for a, (op, p) in self._sources.items() if op == "sqrt" and a not in self.rational_values]
        return len(radicands), sum(any(self.substitute_rationals(radicand)) for radicand in radicands)

    def evaluate_exactly(self, poly: Poly) -> Number:
        """Return the value of `poly` as an exact real of the kernel."""
        for atom in list(self._sources)[len(self._exact_values) :] if any(poly) else ():
            op, inner = self._sources[atom]
            number = self._evaluate_polynomial(inner)
            if op != "==":
                number = self.field.compute_inverse(number) if op == "/" else self.field.apply_function(op, number)
            self._exact_values[atom] = number
        return self._evaluate_polynomial(poly)

    def decide_comparison(self, comparison: Term) -> bool | None:
        """Return the truth value of `comparison`; None if it is not constant or its enclosure does not decide it."""
        if comparison.op not in t.NEGATED_RELATIONS or comparison.args[0].sort == t.VECTOR:
            return None
        if not self.are_constant(poly := normalize_comparison(self.ring, comparison)):
            return None
        low, high = self.compute_bounds(poly)
        if low <= 0 <= high and low != high:
            return None
        if comparison.op in ("==", "!="):
            return bool(low == 0) == (comparison.op == "==")
        return bool(low > 0 or (low == 0 and comparison.op in ("<=", ">=")))

    def refute_comparison(self, comparison: Term) -> Combine:
        """Refute `comparison`, a false comparison of constants."""
        if comparison.op != "==":
            return self.complete_refutation([Product((comparison,), ONE)])
        return self.complete_refutation(
            [
                Multiple(
                    comparison,
                    make_number(-1 if self.compute_bounds(normalize_comparison(self.ring, comparison))[0] > 0 else 1),
                )
            ]
        )

    def derive_formula(self, formula: Term, *parts: Part) -> Term:
        """Derive `formula`, whose negation plus `parts` must sum to a constant."""
        return self.derivations.add_step(
            Have(formula, (self.complete_refutation([Product((t.negate_formula(formula),), ONE), *parts]),))
        )

    def complete_refutation(self, parts: list[Part], total: Poly | None = None) -> Combine:
        """Complete `parts`, whose sum `total` is at most zero, with the values and enclosures of the constants."""
        # A given `total` has the rational constants substituted, so only the parts that hold one need expanding.
        expanded_parts = parts if total is None else self._select_parts_with_rationals(parts)
        expansion = combine_linearly((1, expand_part(self.ring, part)) for part in expanded_parts)
        parts = list(parts)
        cofactors: dict[int, list[tuple[fmpq, Poly]]] = {}
        for monomial, coefficient in expansion.items():
            rest = list(monomial)
            for atom in filter(self.rational_values.__contains__, monomial):
                rest.remove(atom)
                cofactors.setdefault(atom, []).append((-coefficient, make_monomial(*rest)))
                coefficient *= self.rational_values[atom]
        for atom, addends in cofactors.items():
            parts.append(
                Multiple(self._derive_value_equation(atom), convert_to_term(self.ring, combine_linearly(addends)))
            )
        total = self.substitute_rationals(expansion if total is None else total)
        for monomial, coefficient in total.items():
            if monomial:
                enclosure = self.enclose_monomial(monomial)
                parts.append(
                    Product(
                        (enclosure.upper_bound_formula if coefficient > 0 else enclosure.lower_bound_formula,),
                        abs(coefficient),
                    )
                )
        slack = -self.compute_bounds(total)[1]
        return Combine((*parts, Product((), slack)) if slack else tuple(parts))

    def _select_parts_with_rationals(self, parts: list[Part]) -> list[Part]:
        @cache
        def has_rational_atom(term: Term) -> bool:
            if term.op in ("+", "-", "*", "dot", "num", *t.NEGATED_RELATIONS):
                return any(map(has_rational_atom, term.args))
            return any(atom in self.rational_values for monomial in self.ring.normalize_term(term) for atom in monomial)

        def list_terms(part: Part) -> tuple[Term, ...]:
            if isinstance(part, Multiple):
                return part.premise, part.multiplier
            factors = part.basis if isinstance(part, Gram) else () if part.square is None else (part.square,)
            return *part.premises, *factors

        return [part for part in parts if self.rational_values and any(map(has_rational_atom, list_terms(part)))]

    def _evaluate_polynomial(self, poly: Poly) -> Number:
        return sum((prod((self._exact_values[atom] for atom in m), start=c) for m, c in poly.items()), fmpq(0))

    def _derive_value_equation(self, atom: int) -> Term:
        enclosure = self._enclosures[atom,]
        equation = make_node("==", *enclosure.lower_bound_formula.args)
        if equation not in self.derivations:
            sides = [
                (Combine((Product((t.negate_formula(f),), ONE), Product((f,), ONE))),)
                for f in (enclosure.lower_bound_formula, enclosure.upper_bound_formula)
            ]
            self.derivations.add_step(Have(equation, (Cases(t.negate_formula(equation), tuple(sides)),)))
        return equation

    def _derive_enclosure(
        self, monomial: Monomial, low: fmpq, high: fmpq, lower: Iterable[Part], upper: Iterable[Part]
    ) -> None:
        self._enclosures[monomial] = self._derive_bounds(make_monomial(*monomial), low, high, lower, upper)

    def _derive_bounds(
        self, poly: Poly, low: fmpq, high: fmpq, lower: Iterable[Part], upper: Iterable[Part]
    ) -> Enclosure:
        (low, high), term = _round_outward(low, high), convert_to_term(self.ring, poly)
        lower_bound_formula, upper_bound_formula = (
            self.derive_formula(make_node(">=", term, make_number(low)), *lower),
            self.derive_formula(make_node("<=", term, make_number(high)), *upper),
        )
        return Enclosure(low, high, lower_bound_formula, upper_bound_formula)

    def _derive_root_enclosure(self, atom: int, root: Term) -> None:
        """Enclose r = √c: for b ≥ 0, r − b has the sign of (r − b)(r + b) = c − b²."""
        low, high = self.compute_bounds(self.ring.normalize_term(root.args[0]))
        if low < 0:
            raise UnsupportedProblem("the enclosure of a radicand has negative values")
        rule = self.derivations.add_step(Fact("square-root", root.args))
        sign, square = self.derivations.add_step(Cases(rule, ((self.refute_comparison(rule.args[0]),), None))).args
        low, high = bound_sqrt(low, ENCLOSURE_DIGITS, up=False), bound_sqrt(high, ENCLOSURE_DIGITS, up=True)
        formulas = make_node(">=", root, make_number(low)), make_node("<=", root, make_number(high))
        for formula, side in zip(formulas, (1, -1), strict=True):
            if formula is not sign:
                negated, bound = t.negate_formula(formula), formula.args[1].data
                products = (
                    [Product((negated, sign), ONE), Product((negated,), bound)]
                    if bound
                    else [Product((negated,) * 2, ONE)]
                )
                self.derivations.add_step(
                    Have(formula, (self.complete_refutation([*products, Multiple(square, make_number(side))]),))
                )
        self._enclosures[atom,] = Enclosure(low, high, *formulas)

    def _derive_reciprocal_enclosure(self, atom: int, divisor: Term) -> None:
        """Enclose 1/c: 1/c − b has the sign of (1/c − b)|c|."""
        low, high = self.compute_bounds(self.ring.normalize_term(divisor))
        if low <= 0 <= high:
            raise UnsupportedProblem("the enclosure of a divisor contains 0")
        sign, inverse = (
            self.derive_formula(make_node(">" if low > 0 else "<", divisor, t.ZERO)),
            self.ring.get_atom_term(atom),
        )
        zero_equation, side = make_node("==", divisor, t.ZERO), 1 if low > 0 else -1
        self.derivations.add_step(
            Have(
                t.negate_formula(zero_equation),
                (Combine((Product((sign,), ONE), Multiple(zero_equation, make_number(-side)))),),
            )
        )
        inverse_equation = make_node("==", t.make_product(divisor, inverse), t.ONE)
        self.derivations.add_step(
            Have(inverse_equation, (Combine((Product((t.negate_formula(inverse_equation),), ONE),), (divisor,)),))
        )
        low, high = _round_outward(1 / high, 1 / low)
        formulas = make_node(">=", inverse, make_number(low)), make_node("<=", inverse, make_number(high))
        for formula, direction in zip(formulas, (side, -side), strict=True):
            parts: list[Part] = [
                Product((t.negate_formula(formula), sign), ONE),
                Multiple(inverse_equation, make_number(direction)),
            ]
            self.derivations.add_step(Have(formula, (self.complete_refutation(parts),)))
        self._enclosures[atom,] = Enclosure(low, high, *formulas)


def _round_outward(low: fmpq, high: fmpq) -> tuple[fmpq, fmpq]:
    return (low, high) if low == high else round_outward(low, high, ENCLOSURE_DIGITS)
