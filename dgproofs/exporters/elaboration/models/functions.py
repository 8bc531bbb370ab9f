"""Interpret the functions of a witness: define them, evaluate them, and prove their classes and subgradients."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial

from flint import fmpq

from dgproofs.exporters.elaboration.classes import Sample
from dgproofs.exporters.elaboration.congruence import prove_equal, prove_reflexivity
from dgproofs.exporters.elaboration.context import ProofContext
from dgproofs.exporters.elaboration.models.numbers import build_linear_form, build_number_term
from dgproofs.exporters.elaboration.models.quadratics import prove_quadratic_membership
from dgproofs.exporters.elaboration.models.values import WitnessValues
from dgproofs.exporters.elaboration.reflection import Rewrite
from dgproofs.exporters.ir import PROXIMAL, SPACE, Expression, Variable, apply, make_list
from dgproofs.exporters.library import Constant, Lemma
from dgproofs.kernel import terms as t
from dgproofs.kernel.models.interpretations import (
    QuadraticFunction,
    SampledFunction,
    is_equal_vector,
)
from dgproofs.kernel.terms import Term, make_node


@dataclass
class Interpolant:
    """A function that the theorem quantifies over. `hypothesis` says that it interpolates `samples`.

    `repeats` are further samples at the same points, and `repeat_hypothesis` says that they give subgradients.
    """

    variable: Variable
    samples: tuple[Sample, ...]
    sample_list: Variable
    hypothesis: Variable
    repeats: tuple[Sample, ...]
    repeat_list: Expression
    repeat_hypothesis: Variable
    class_hypotheses: dict[tuple[str, tuple[Term, ...]], Variable] = field(default_factory=dict)  # by class, parameters


class FunctionInterpreter:
    """Interprets each function as a quadratic or an interpolant of samples."""

    def __init__(self, context: ProofContext, values: WitnessValues) -> None:
        self.interpolants: dict[tuple[Sample, ...], Interpolant] = {}
        self._context, self._values = context, values

    def define_function(self, function: QuadraticFunction | SampledFunction) -> Expression:
        """Return the expression of `function`."""
        if isinstance(function, SampledFunction):
            return self._get_interpolant(function).variable
        scopes, x = self._context.scopes, self._context.scopes.create_symbol(t.VECTOR)
        bodies = [self._expand_quadratic(function, op, t.make_variable(x)) for op in ("value", "grad")]
        maps = [scopes.build_function([x], partial(self._context.translator.translate_term, body)) for body in bodies]
        return apply(Constant.MAKE_FUNCTION, SPACE, *maps)

    def rewrite_application(self, term: Term) -> Rewrite:
        """Rewrite f(x) or grad(f, x) to a term without f."""
        function = self._values.model.evaluate_term(term.args[0])
        if isinstance(function, SampledFunction):
            return self._apply_interpolant(function, term)
        return self._expand_quadratic(function, term.op, term.args[1]), prove_reflexivity(self._context, term)

    def rewrite_proximal_point(self, term: Term) -> Rewrite:
        """Rewrite prox(f, step, x) to the point p at which (x − p)/step is a subgradient."""
        context, values, (f, step, x) = self._context, self._values, term.args
        if values.is_open(x):
            p = values.expand_term(term)
            g = make_node("grad", f, p)
            is_subgradient = self.prove_from_gradient(make_node("subgradient", g, f, p), prove_reflexivity(context, g))
        else:
            p = values.build_term(values.model.evaluate_term(term))
            g = values.build_term(values.model.evaluate_term(make_node("/", t.make_difference(x, p), step)))
            is_subgradient = context.strategy.prove_formula(make_node("subgradient", g, f, p))
        premises = map(context.strategy.prove_formula, (make_node("convex", f, t.ZERO), make_node(">", step, t.ZERO)))
        arguments = *context.translator.translate_terms(f, step, x, p, g), *premises, is_subgradient
        equation = prove_equal(context, x, t.make_sum(p, t.make_product(step, g)))
        return p, apply(Lemma.PROX_VALUE, SPACE, PROXIMAL, *arguments, equation)

    def prove_class(self, formula: Term) -> Expression:
        """Prove the class predicate `formula`, whose parameters are values. For an interpolant it is a hypothesis."""
        function = self._values.model.evaluate_term(formula.args[0])
        if isinstance(function, QuadraticFunction):
            return prove_quadratic_membership(self._context, self._values, function, formula)
        hypotheses = self._get_interpolant(function).class_hypotheses
        return hypotheses.setdefault((formula.op, formula.args[1:]), self._context.scopes.create_variable())

    def prove_subgradient(self, formula: Term) -> Expression:
        """Prove `g in subdiff(f, x)` or its negation, whose arguments are values."""
        context, is_true = self._context, self._values.model.evaluate_term
        g, f, x = (formula.args[0] if formula.op == "not" else formula).args
        function = self._values.model.evaluate_term(f)
        comparison = make_node("!=" if formula.op == "not" else "==", g, make_node("grad", f, x))
        if isinstance(function, QuadraticFunction) or (formula.op != "not" and is_true(comparison)):
            return self.prove_from_gradient(formula, context.strategy.prove_formula(comparison))
        interpolant = self._get_interpolant(function)
        if formula.op != "not":
            matches = (
                is_true(make_node("==", x, p)) and is_true(make_node("==", g, h)) for p, h, _ in interpolant.repeats
            )
            arguments = interpolant.repeat_list, interpolant.variable, list(matches).index(True)
            return apply(Lemma.SAMPLE_SUBGRADIENT, SPACE, *arguments, interpolant.repeat_hypothesis)

        def build_violation(y: Term) -> Term:
            tangent = t.make_sum(make_node("value", f, x), make_node("dot", g, t.make_difference(y, x)))
            return make_node("<", make_node("value", f, y), tangent)

        y = next(sample.point for sample in interpolant.samples if is_true(build_violation(sample.point)))
        proof = context.strategy.prove_formula(build_violation(y))
        return apply(Lemma.SUBGRADIENT_REFUTATION, SPACE, *context.translator.translate_terms(f, g, x, y), proof)

    def prove_from_gradient(self, formula: Term, proof: Expression) -> Expression:
        """Prove `g in subdiff(f, x)` from `proof` of g = grad(f, x), or for a quadratic its negation from that of ≠."""
        context, (g, f, x) = self._context, (formula.args[0] if formula.op == "not" else formula).args
        arguments = SPACE, *context.translator.translate_terms(f, g, x)
        if formula.op != "not":
            is_convex = context.strategy.prove_formula(make_node("convex", f, t.ZERO))
            return apply(Lemma.GRADIENT_IS_SUBGRADIENT, *arguments, is_convex, proof)
        hessian = self._values.model.evaluate_term(f).hessian
        trace = build_number_term(sum((row[i] for i, row in enumerate(hessian)), fmpq(0)))
        is_smooth = context.strategy.prove_formula(make_node("smooth", f, t.ZERO, trace))
        return apply(Lemma.SUBGRADIENT_DIFFERS, *arguments, context.translator.translate_term(trace), is_smooth, proof)

    def _get_interpolant(self, function: SampledFunction) -> Interpolant:
        scopes, define_point = self._context.scopes, self._values.define_point
        rows = scopes.memoize_value(
            function,
            lambda: tuple(Sample(define_point(x), define_point(g), build_number_term(y)) for x, g, y in function.data),
        )
        if rows not in self.interpolants:
            first_rows: dict[Term, Sample] = {}
            repeats = tuple(row for row in rows if first_rows.setdefault(row.point, row) is not row)
            samples = tuple(first_rows.values())
            sample_list, repeat_list = self._define_samples(samples), self._define_samples(repeats)
            variable, hypothesis, repeat_hypothesis = map(scopes.create_variable, "fhh")
            self.interpolants[rows] = Interpolant(
                variable, samples, sample_list, hypothesis, repeats, repeat_list, repeat_hypothesis
            )
        return self.interpolants[rows]

    def _define_samples(self, samples: Sequence[Sample]) -> Variable:
        scopes, translator = self._context.scopes, self._context.translator
        items = [apply(Constant.SAMPLE, SPACE, *translator.translate_terms(*sample)) for sample in samples]
        return scopes.add_binding(
            make_list(apply(Constant.SAMPLE_TYPE, SPACE), items), scope=scopes.outermost, hint="data"
        )

    def _apply_interpolant(self, function: SampledFunction, term: Term) -> Rewrite:
        (f, x), model = term.args, self._values.model
        interpolant, point = self._get_interpolant(function), model.evaluate_term(x)
        index, sample = next(
            (i, sample)
            for i, sample in enumerate(interpolant.samples)
            if is_equal_vector(model.field, model.evaluate_term(sample.point), point)
        )
        self._context.strategy.prove_formula(make_node("==", x, sample.point))  # raises if their equality is unprovable
        arguments = interpolant.sample_list, interpolant.variable, index, interpolant.hypothesis
        equations = self._context.translator.translate_terms(
            make_node("==", make_node("value", f, sample.point), sample.value),
            make_node("==", make_node("grad", f, sample.point), sample.gradient),
        )
        lemma, result = (Lemma.AND_LEFT, sample.value) if term.op == "value" else (Lemma.AND_RIGHT, sample.gradient)
        return result, apply(lemma, *equations, apply(Lemma.SAMPLE_VALUES, SPACE, *arguments))

    def _expand_quadratic(self, quadratic: QuadraticFunction, op: str, x: Term) -> Term:
        """Build the formula for the value or the gradient, as `op` selects, of `quadratic` at `x`."""
        values = self._values
        coordinates = [make_node("dot", e, x) for e in values.basis]
        rows = [build_linear_form(row, coordinates) for row in quadratic.hessian]
        product, linear = values.combine_basis(rows), values.build_term(quadratic.linear)
        if op == "grad":
            return linear if product is t.ZERO_VECTOR else t.make_sum(product, linear)
        constant = build_number_term(quadratic.constant)
        return t.make_sum(make_node("/", make_node("dot", product, x), t.TWO), make_node("dot", linear, x), constant)
