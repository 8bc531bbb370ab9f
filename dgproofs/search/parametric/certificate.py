"""The kernel step of a decomposition: a combination with polynomial weights, each a product of proved signs."""

from collections.abc import Callable
from dataclasses import dataclass

from flint import fmpq, fmpq_mpoly

from dgproofs.algebra.polynomials import convert_to_term
from dgproofs.kernel import terms as t
from dgproofs.kernel.polynomials import combine_linearly
from dgproofs.kernel.proofs import rules as s
from dgproofs.kernel.proofs.positivstellensatz import is_positive, normalize_comparison
from dgproofs.kernel.terms import Term, make_node
from dgproofs.search.parametric.model import LinearModel
from dgproofs.search.parametric.multipliers import Decomposition
from dgproofs.search.parametric.rational_functions import (
    CONTEXT,
    MINUS_ONE,
    ONE,
    Form,
    RationalFunction,
    combine_forms,
    evaluate_polynomial,
    get_gram_row,
    multiply_vectors,
)


@dataclass
class UnprovedCondition(Exception):
    """A condition on the parameters was not proved. If it is a disequality, its equation can be a separate case."""

    formula: Term


@dataclass(frozen=True)
class _WeightedPart:
    weight: RationalFunction
    premises: tuple[Term, ...]
    factor: Form | None = None  # the vector that is squared, or the multiplier of an equation

    @property
    def is_equation(self) -> bool:
        return any(premise.op == "==" for premise in self.premises)


class CertificateBuilder:
    """`prove_condition(formula, is_needed)` proves a condition on the parameters, with more effort if it is needed."""

    def __init__(self, model: LinearModel, prove_condition: Callable[[Term, bool], bool]) -> None:
        self._model, self._field, self._prove_condition = model, model.field, prove_condition

    def build_step(self, negated_goal: Term, decomposition: Decomposition) -> s.Combine:
        """Return the step that refutes `negated_goal`, or raise UnprovedCondition."""
        parts = [_WeightedPart(ONE, (negated_goal,)), _WeightedPart(decomposition.constant, ())]
        parts += [_WeightedPart(weight, (fact.formula,)) for weight, fact in decomposition.facts]
        parts += [_WeightedPart(w, (), self._model.restore_vector(vector)) for w, vector in decomposition.squares]
        parts = [part for part in parts if part.weight]
        parts += self._build_equation_parts(self._sum_parts(parts, substitute=True))
        divisors = self._list_divisors(parts)
        for key, value in self._sum_parts(parts, substitute=False).items():  # zero by relations among the parameters
            relation = self._require_condition(make_node("==", self._field.build_term(value.numerator), t.ZERO))
            parts.append(_WeightedPart(MINUS_ONE / RationalFunction(value.denominator), (relation,), {key: ONE}))
        parts = [_clear_factor_denominators(part) for part in parts]
        scale = CONTEXT.constant(1)
        for part in parts:
            scale *= part.weight.denominator / scale.gcd(part.weight.denominator)
        multiplier, signs = self._build_positive_multiple(scale)
        is_strict = negated_goal.op not in ("<", ">")
        steps = [self._convert_part(part, multiplier, signs, is_strict) for part in parts]
        if not any(map(is_positive, steps)):
            raise UnprovedCondition(t.negate_formula(negated_goal))
        return s.Combine(tuple(steps), divisors)

    def _require_condition(self, formula: Term) -> Term:
        if not self._prove_condition(formula, True):
            raise UnprovedCondition(formula)
        return formula

    def _sum_parts(self, parts: list[_WeightedPart], *, substitute: bool) -> Form:
        products: list[tuple[RationalFunction, Form]] = []
        for part in parts:
            forms = [
                self._field.convert_polynomial(normalize_comparison(self._model.ring, premise), substitute=substitute)
                for premise in part.premises
            ]
            if part.factor is not None:
                forms = [multiply_vectors(forms[0] if forms else part.factor, part.factor)]
            products.append((part.weight, forms[0] if forms else {(): ONE}))
        return combine_forms(products)

    def _build_equation_parts(self, total: Form) -> list[_WeightedPart]:
        """Return the multiples of the vector equations that cancel `total`."""
        multipliers: dict[Term, Form] = {}
        for equation in self._model.solved:
            row = get_gram_row(total, equation.pivot)
            if not row:
                continue
            diagonal = row.get((equation.pivot,), RationalFunction.from_number(0))
            vector = combine_forms([(RationalFunction.from_number(-2), row), (diagonal, equation.form)])
            total = combine_forms([(ONE, total), (ONE, multiply_vectors(equation.form, vector))])
            for source, weight in equation.sources.items():
                multipliers[source] = combine_forms([(ONE, multipliers.get(source, {})), (weight, vector)])
        return [_WeightedPart(ONE, (source,), vector) for source, vector in multipliers.items() if vector]

    def _list_divisors(self, parts: list[_WeightedPart]) -> tuple[Term, ...]:
        """Return the divisors in `parts`, each before those that it contains, and prove them non-zero."""
        ring, atoms = self._model.ring, set[int]()
        polys = [normalize_comparison(ring, premise) for part in parts for premise in part.premises]
        while polys:
            found = {atom for monomial in polys.pop() for atom in monomial if self._field.is_reciprocal(atom)}
            polys += [self._field.arguments[atom] for atom in found - atoms]
            atoms |= found
        divisors = [ring.get_atom_term(atom).args[1] for atom in sorted(atoms, reverse=True)]
        return tuple(self._require_condition(make_node("!=", divisor, t.ZERO)).args[0] for divisor in divisors)

    def _orient_factor(self, factor: fmpq_mpoly) -> fmpq_mpoly | None:
        """Return ±`factor` such that it is non-negative at all samples, or None."""
        values = evaluate_polynomial(factor, self._model.samples)
        return factor if (values >= 0).all() else -factor if (values <= 0).all() else None

    def _build_positive_multiple(self, poly: fmpq_mpoly) -> tuple[fmpq_mpoly, dict[str, Term]]:
        """Return a positive multiple of `poly`, and the proved strict sign or disequality of each of its factors."""
        multiple, signs = CONTEXT.constant(1), {}
        for factor, power in poly.factor()[1]:
            oriented = self._orient_factor(factor)
            term = self._field.build_term(factor if oriented is None else oriented)
            is_nonzero = evaluate_polynomial(factor, self._model.samples).all()
            if oriented is not None and is_nonzero and self._prove_condition(make_node(">", term, t.ZERO), False):
                signs[str(factor)] = make_node(">", term, t.ZERO)
                multiple *= oriented**power
            elif is_nonzero and self._prove_condition(make_node("!=", term, t.ZERO), False):
                signs[str(factor)] = make_node("!=", term, t.ZERO)
                multiple *= factor ** (power + power % 2)
            else:
                raise UnprovedCondition(make_node("!=", term, t.ZERO))
        return multiple, signs

    def _convert_part(
        self, part: _WeightedPart, multiplier: fmpq_mpoly, signs: dict[str, Term], is_strict: bool
    ) -> s.Part:
        weight = part.weight.numerator * (multiplier / part.weight.denominator)
        if part.is_equation:
            return s.Multiple(part.premises[0], self._build_form_term(part.factor or {(): ONE}, weight))
        premises, root, unsigned = list(part.premises), CONTEXT.constant(1), CONTEXT.constant(1)
        content, factors = weight.factor()
        for factor, power in factors:
            sign, oriented = signs.get(str(factor)), self._orient_factor(factor)
            if sign is not None and sign.op == "!=":
                premises += [sign] * (power // 2)
                power, sign = power % 2, None
            if sign is None and oriented is not None and is_strict:
                strict = make_node(">", self._field.build_term(oriented), t.ZERO)
                sign = strict if self._prove_condition(strict, True) else None
            if sign is None:
                root *= factor ** (power // 2)
                power %= 2
            if power and oriented is None:
                unsigned *= factor
            elif power:
                premises += [self._require_sign(oriented) if sign is None else sign] * power
                content *= 1 if oriented == factor else (-1) ** power
        if not unsigned.is_one():
            premises.append(self._require_sign(unsigned * content))
            content = fmpq(1)
        if content < 0:
            raise UnprovedCondition(make_node(">=", self._field.build_term(weight), t.ZERO))
        has_square = part.factor is not None or not root.is_one()
        square = self._build_form_term(part.factor or {(): ONE}, root) if has_square else None
        return s.Product(tuple(premises), content, square)

    def _require_sign(self, poly: fmpq_mpoly) -> Term:
        return self._require_condition(make_node(">=", self._field.build_term(poly), t.ZERO))

    def _build_form_term(self, form: Form, scale: fmpq_mpoly) -> Term:
        """Return `scale` · `form`, whose coefficients are polynomials, as a term."""
        ring, polys = self._model.ring, []
        for key, coefficient in form.items():
            monomial = (ring.get_inner_product_atom(*key),) if len(key) == 2 else key
            scalar = self._field.build_polynomial(scale * coefficient.numerator)
            polys.append((1, ring.multiply_polynomials({monomial: fmpq(1)}, scalar)))
        return convert_to_term(ring, combine_linearly(polys))


def _clear_factor_denominators(part: _WeightedPart) -> _WeightedPart:
    if part.factor is None:
        return part
    common = CONTEXT.constant(1)
    for coefficient in part.factor.values():
        common *= coefficient.denominator / common.gcd(coefficient.denominator)
    scale = RationalFunction(common)
    weight = part.weight / scale if part.is_equation else part.weight / scale / scale
    return _WeightedPart(weight, part.premises, combine_forms([(scale, part.factor)]))
