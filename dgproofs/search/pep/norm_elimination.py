"""Eliminate norms by squaring comparisons, which makes them linear in inner products."""

from flint import fmpq

from dgproofs.algebra.polynomials import convert_to_term
from dgproofs.kernel import terms as t
from dgproofs.kernel.polynomials import Poly
from dgproofs.kernel.proofs.positivstellensatz import normalize_comparison
from dgproofs.kernel.proofs.rules import Cases, Combine, Fact, Have, Multiple, Part, Product
from dgproofs.kernel.terms import Term, make_node
from dgproofs.search.pep.derivations import UnsupportedProblem
from dgproofs.search.pep.grounding import Grounding
from dgproofs.search.pep.interval_bounds import ONE


class NormEliminator:
    """Treats the square of each norm, and of an objective that is an extremum of norms, as an unknown scalar."""

    def __init__(self, grounding: Grounding, objective: Term) -> None:
        self.equations: list[Term] = []  # norm(v)**2 == sqnorm(v)
        self._ring, self._constants, self._derivations = grounding.ring, grounding.constants, grounding.derivations
        self._sign_formulas: dict[int, Term] = {}
        for atom, term in grounding.atoms.items():
            if term.op == "sqrt" and not self._constants.are_constant([(atom,)]):
                self._register_norm(atom, term)
        self.is_objective_squared = any(
            self._is_norm(term) for term in (objective.args if objective.op in ("max", "min") else ())
        )
        self.is_objective_squared |= self._is_norm(objective)
        if self.is_objective_squared:
            ((atom,),) = self._ring.normalize_term(objective)
            self._sign_formulas[atom] = make_node(">=", objective, t.ZERO)
            self._derivations.assume_formula(self._sign_formulas[atom])  # it exceeds a bound that is not negative

    def square_comparison(self, comparison: Term) -> Term:
        """Derive a**2 >= b**2 from a >= b >= 0, or a**2 == b**2 from a == b, if `comparison` has a norm."""
        poly = normalize_comparison(self._ring, comparison)
        if not any(sum(map(self._sign_formulas.__contains__, monomial)) == 1 for monomial in poly):
            return comparison
        larger_side, smaller_side = {m: c for m, c in poly.items() if c > 0}, {m: -c for m, c in poly.items() if c < 0}
        a, b = convert_to_term(self._ring, larger_side), convert_to_term(self._ring, smaller_side)
        squares = make_node("**", a, t.TWO), make_node("**", b, t.TWO)
        parts: list[Part] = [
            *self._multiply_by_side(comparison, larger_side),
            *self._multiply_by_side(comparison, smaller_side),
        ]
        if comparison.op == "==":
            parts = [Multiple(comparison, t.make_product(t.make_difference(*squares[::-1]), t.make_sum(a, b)))]
        return self._constants.derive_formula(make_node("==" if comparison.op == "==" else ">=", *squares), *parts)

    def _multiply_by_side(self, inequality: Term, side: Poly) -> list[Product]:
        """Multiply `inequality` by `side`, a non-negative constant or such a multiple of a norm."""
        norms = {tuple(atom for atom in monomial if atom in self._sign_formulas) for monomial in side}
        weight = {
            tuple(atom for atom in monomial if atom not in self._sign_formulas): c for monomial, c in side.items()
        }
        if len(norms) > 1 or not self._constants.are_constant(weight):
            raise UnsupportedProblem("a comparison has a sum of norms, or a norm with a variable coefficient")
        sign = make_node(">=", convert_to_term(self._ring, weight), t.ZERO)
        if not self._constants.decide_comparison(sign):
            raise UnsupportedProblem("a comparison of norms has a coefficient of unknown sign")
        factors = (
            self._constants.derive_formula(sign),
            *[self._sign_formulas[atom] for norm in norms for atom in norm],
        )
        return [Product((inequality, *factors), ONE)]

    def _is_norm(self, term: Term) -> bool:
        return term.op == "sqrt" and not self._constants.are_constant(self._ring.normalize_term(term))

    def _register_norm(self, atom: int, root: Term) -> None:
        (square,) = root.args
        if square.op != "dot" or square.args[0] is not square.args[1]:
            raise UnsupportedProblem("a square root is neither constant nor a norm")
        rule = self._derivations.add_step(Fact("square-root", (square,)))
        negative = Combine((Product(rule.args[:1], ONE), Product((), ONE, square.args[0])))
        self._sign_formulas[atom], equation = self._derivations.add_step(Cases(rule, ((negative,), None))).args
        self.equations.append(equation)


def square_negated_bound(objective: Term, negated_bound: Term, upper: fmpq) -> tuple[Have, list[Part]]:
    """From objective > upper ≥ 0, derive objective ≥ 0 and the parts that sum to objective² − upper²."""
    sign = make_node(">=", objective, t.ZERO)
    positive = Combine((Product((negated_bound,), ONE), Product((t.negate_formula(sign),), ONE), Product((), upper)))
    return Have(sign, (positive,)), [Product((negated_bound, negated_bound), ONE), Product((negated_bound,), 2 * upper)]
