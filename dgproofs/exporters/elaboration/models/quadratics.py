"""Prove that an explicit quadratic function is in a class, by writing each axiom as a sum of squares."""

from collections.abc import Sequence
from functools import partial

from flint import fmpq

from dgproofs.exporters.elaboration import classes
from dgproofs.exporters.elaboration.combinations import refute_by_combination
from dgproofs.exporters.elaboration.connectives import prove_by_contradiction
from dgproofs.exporters.elaboration.context import ProofContext
from dgproofs.exporters.elaboration.models.numbers import build_linear_form, build_number_term, get_provable_sign
from dgproofs.exporters.elaboration.models.values import WitnessValues
from dgproofs.exporters.errors import UnsupportedExport
from dgproofs.exporters.ir import Binder, Expression, apply, make_forall
from dgproofs.exporters.library import Constant, Lemma
from dgproofs.kernel import terms as t
from dgproofs.kernel.models.exact_reals import Field, Number
from dgproofs.kernel.models.gram_templates import GramTemplate, compile_class_axioms
from dgproofs.kernel.models.interpretations import QuadraticFunction, factor_psd
from dgproofs.kernel.proofs.rules import Product
from dgproofs.kernel.registry import CLASSES
from dgproofs.kernel.signature import Axiom
from dgproofs.kernel.terms import Term, make_node

AffineMap = list[dict[int, Number]]  # each row maps a variable to its coefficient; the last variable is the constant 1


def prove_quadratic_membership(
    context: ProofContext, values: WitnessValues, quadratic: QuadraticFunction, predicate: Term
) -> Expression:
    """Prove the class `predicate` about `quadratic`: each member of its definition in turn."""
    members = [
        (context.translator.translate_term(other), context.strategy.prove_formula(other))
        for other in classes.list_superclass_predicates(predicate)
    ]
    axioms = classes.list_assumed_axioms(CLASSES[predicate.op])
    members += [_prove_axiom(context, values, quadratic, predicate, axiom) for axiom in axioms]
    proposition, proof = members.pop()
    for first, first_proof in reversed(members):
        proof = apply(Lemma.AND_INTRO, first, proposition, first_proof, proof)
        proposition = apply(Constant.AND, first, proposition)
    return proof


def _prove_axiom(
    context: ProofContext, values: WitnessValues, quadratic: QuadraticFunction, predicate: Term, axiom: Axiom
) -> tuple[Expression, Expression]:
    """Return the proposition that `axiom` holds at all points, and its proof."""
    scopes = context.scopes
    symbols = [scopes.create_symbol(t.VECTOR) for _ in axiom.variables]
    values.generic_symbols.update(symbols)
    points = list(map(t.make_variable, symbols))
    inequality = classes.instantiate_axiom(predicate, axiom, points)[-1]
    template = next(x for x in compile_class_axioms(predicate.op) if x.axiom_name == axiom.name)
    matrix = _build_slack_matrix(template, quadratic, [values.model.evaluate_term(p) for p in predicate.args[1:]])
    variables = [*[make_node("dot", e, x) for x in points for e in values.basis], t.ONE]
    parts = [Product((t.negate_formula(inequality),), fmpq(1)), *_decompose_form(values.model.field, matrix, variables)]
    binders: list[Binder] = scopes.open_function(symbols)
    proposition = make_forall(binders, scopes.close_scope(context.translator.translate_term(inequality)))
    refute = partial(refute_by_combination, context, parts)
    return proposition, scopes.build_function(symbols, partial(prove_by_contradiction, context, inequality, refute))


def _build_slack_matrix(
    template: GramTemplate, quadratic: QuadraticFunction, parameters: Sequence[Number]
) -> list[tuple[Number, ...]]:
    """Return the symmetric matrix of the axiom's slack, as a quadratic form in the points' coordinates and 1."""
    dimension = len(quadratic.linear)
    one = template.point_count * dimension
    vectors: list[AffineMap] = []  # each point, and then its gradient
    for start in (i * dimension for i in range(template.point_count)):
        vectors.append([{start + k: fmpq(1)} for k in range(dimension)])
        rows = zip(quadratic.hessian, quadratic.linear, strict=True)
        vectors.append([{k: c for k, c in (*enumerate(row, start), (one, b)) if c != 0} for row, b in rows])
    matrix = [[fmpq(0)] * (one + 1) for _ in range(one + 1)]

    def add_inner_product(weight: Number, left: AffineMap, right: AffineMap) -> None:
        for left_row, right_row in zip(left, right, strict=True):
            for i, a in left_row.items():
                for j, b in right_row.items():
                    half = weight * a * b * fmpq(1, 2)
                    matrix[i][j] += half
                    matrix[j][i] += half

    for feature, weight in template.compute_coefficients(parameters).items():
        if len(feature) == 2:
            add_inner_product(weight, vectors[feature[0]], vectors[feature[1]])
            continue
        matrix[one][one] += weight * quadratic.constant if feature else weight
        for i in feature:  # f(x) = ⟨∇f(x) + linear, x⟩/2 + constant
            for addend in (vectors[2 * i + 1], [{one: b} for b in quadratic.linear]):
                add_inner_product(weight * fmpq(1, 2), addend, vectors[2 * i])
    return list(map(tuple, matrix))


def _decompose_form(field: Field, rows: list[tuple[Number, ...]], variables: Sequence[Term]) -> list[Product]:
    """Write the quadratic form of the PSD matrix `rows` in `variables` as weighted squares, by LDLᵀ factorization."""
    if (factors := factor_psd(field, rows)) is None:
        raise UnsupportedExport("an axiom of a class is not a sum of squares at a quadratic of its witness")
    return [
        Product(
            (make_node(">", build_number_term(scale), t.ZERO),), fmpq(1), build_linear_form(row, variables[-len(row) :])
        )
        for scale, row in factors
        if get_provable_sign(field, row[0])
    ]
