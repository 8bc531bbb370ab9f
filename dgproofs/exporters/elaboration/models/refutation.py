"""Prove the negation of a statement by instantiating it at a witness."""

from collections.abc import Iterator
from typing import Any

from dgproofs.exporters.elaboration.classes import build_distinctness_condition, build_interpolation_condition
from dgproofs.exporters.elaboration.connectives import derive_contradiction
from dgproofs.exporters.elaboration.declarations import DeclarationTable
from dgproofs.exporters.elaboration.models.evaluation import WitnessEvaluator
from dgproofs.exporters.elaboration.models.functions import Interpolant
from dgproofs.exporters.elaboration.models.outcomes import define_space
from dgproofs.exporters.elaboration.models.recursion import refute_with_sequences
from dgproofs.exporters.elaboration.models.tables import LookupTables
from dgproofs.exporters.elaboration.models.values import WitnessValues
from dgproofs.exporters.elaboration.sorts import STRUCTURE_TYPES, get_type
from dgproofs.exporters.elaboration.translation import TermTranslator, apply_operator
from dgproofs.exporters.errors import UnsupportedExport
from dgproofs.exporters.ir import (
    COORDINATES,
    PROBABILITY,
    PROXIMAL,
    SPACE,
    Binder,
    Binding,
    Expression,
    Negation,
    Proposition,
    RecordName,
    SampledFunction,
    Variable,
    apply,
    make_forall,
    make_lambda,
)
from dgproofs.exporters.library import Constant, Lemma
from dgproofs.kernel import terms as t
from dgproofs.kernel.models.checker import Witness
from dgproofs.kernel.models.residuals import list_quantified_sorts
from dgproofs.kernel.terms import Symbol, Term

_CLAIM, _CLAIM_PROOF = Variable("claim"), Variable("claim_proof")


def elaborate_refutation(
    declarations: DeclarationTable, proposition: Proposition, witness: dict[str, Any]
) -> tuple[Negation, Expression]:
    """Return the negation of `proposition` that `witness` establishes, and its proof."""
    if "let" in witness:
        raise UnsupportedExport("its witness names its vectors with `let`, and the kernel compares those in intervals")
    target = t.negate_formula(proposition.goal) if list_quantified_sorts(proposition.goal) else None
    evaluator = WitnessEvaluator(declarations, Witness(proposition.statement, witness, target))
    scopes, translator, values = evaluator.context.scopes, evaluator.context.translator, evaluator.values
    basis_bindings = []
    for i, symbol in enumerate(values.basis_symbols, 1):
        scopes.symbol_values[symbol] = variable = scopes.create_variable("e")
        basis_bindings.append(Binding(variable, apply(Constant.BASIS, values.dimension, i), SPACE))
    for i, outcome in enumerate(values.outcomes):
        scopes.symbol_values[outcome.data] = apply(Constant.NTH_OUTCOME, len(values.outcomes) - 1, i)
    contradiction = _instantiate_claim(evaluator, proposition)
    interpolants = list(evaluator.functions.interpolants.values())
    binders = [binder for interpolant in interpolants for binder in _bind_interpolant(translator, interpolant)]
    binders += [Binder(PROXIMAL, STRUCTURE_TYPES[PROXIMAL])] if PROXIMAL in proposition.structures else []
    binders.append(Binder(_CLAIM_PROOF, _CLAIM))
    proof, proved = make_lambda(binders, contradiction), make_forall(binders, Constant.FALSE)
    for interpolant in reversed(interpolants):
        for condition, formula in reversed(list(_iter_data_conditions(translator, interpolant))):
            proved = scopes.add_binding(proved, hint="e")
            proof = apply(Lemma.AND_INTRO, condition, proved, evaluator.prove_formula(formula), proof)
            proved = apply(Constant.AND, condition, proved)
    # The proposition comes first, because type inference for its notation is slow under many bindings.
    bindings = [
        Binding(_CLAIM, proposition, Constant.PROP_TYPE),
        Binding(SPACE, apply(Constant.EUCLIDEAN, values.dimension)),
    ]
    if COORDINATES in {*proposition.structures, *translator.structures}:
        bindings.append(Binding(COORDINATES, apply(Constant.STANDARD_COORDINATES, values.dimension)))
    if PROBABILITY in proposition.structures:
        bindings.append(Binding(PROBABILITY, define_space(values.model.space)))
    scopes.prepend_bindings([*bindings, *basis_bindings])
    functions = tuple(_describe_interpolant(values, interpolant) for interpolant in interpolants)
    return Negation(proposition, values.basis_symbols, functions), scopes.close_scope(proof)


def _instantiate_claim(evaluator: WitnessEvaluator, proposition: Proposition) -> Expression:
    """Prove False by applying the assumed proof of `proposition` to the values of the witness."""
    context, statement = evaluator.context, proposition.statement
    tables = LookupTables(evaluator)
    symbols = [*tables.symbols, *tables.unclipped.values()]
    variables = dict(zip(symbols, context.scopes.open_scope(symbols), strict=True))

    def refute_claim(recurrence_proofs: dict[Symbol, Expression]) -> Expression:
        evaluator.recurrence_proofs = recurrence_proofs
        recurrences = dict(zip(statement.recursion, recurrence_proofs.values(), strict=True))
        arguments: list[Expression] = [SPACE] if proposition.has_space else []
        arguments += proposition.structures
        arguments += [context.scopes.symbol_values[symbol] for symbol in statement.symbols.values()]
        arguments += [tables.prove_closed_convex(symbol) for symbol in tables.symbols if symbol.sort == t.SET]
        arguments += [recurrences.get(i) or tables.prove_hypothesis(h) for i, h in enumerate(statement.hypotheses)]
        return derive_contradiction(context, proposition.goal, apply(_CLAIM_PROOF, *arguments))

    contradiction = refute_with_sequences(context, statement.definitions, refute_claim)
    bindings = [binding for symbol in tables.symbols for binding in tables.build_bindings(symbol, variables)]
    context.scopes.prepend_bindings(bindings)
    return context.scopes.close_scope(contradiction)


def _iter_data_conditions(translator: TermTranslator, interpolant: Interpolant) -> Iterator[tuple[Expression, Term]]:
    """Yield each condition on the samples of `interpolant`, with the formula to which it unfolds."""
    samples = interpolant.samples
    data: Expression = interpolant.sample_list
    yield apply(Constant.DISTINCT_POINTS, SPACE, data), build_distinctness_condition(samples)
    if interpolant.repeats:
        data = apply(Constant.APPEND, apply(Constant.SAMPLE_TYPE, SPACE), data, interpolant.repeat_list)
        samples += interpolant.repeats
    for class_name, parameters in interpolant.class_hypotheses:
        predicate = t.make_node(class_name, t.make_variable(Symbol("f'", t.FUNCTION)), *parameters)
        condition = apply(RecordName("data", class_name), SPACE, data, *translator.translate_terms(*parameters))
        yield condition, build_interpolation_condition(predicate, samples)


def _bind_interpolant(translator: TermTranslator, interpolant: Interpolant) -> list[Binder]:
    """Return the binders of `interpolant`, of its interpolation hypothesis and of its class hypotheses."""
    f = interpolant.variable
    interpolates = apply(Constant.THROUGH, SPACE, interpolant.sample_list, f)
    binders = [Binder(f, get_type(t.FUNCTION)), Binder(interpolant.hypothesis, interpolates)]
    if interpolant.repeats:
        has_subgradients = apply(Constant.SUBGRADIENTS_AT, SPACE, interpolant.repeat_list, f)
        binders.append(Binder(interpolant.repeat_hypothesis, has_subgradients))
    for (class_name, parameters), hypothesis in interpolant.class_hypotheses.items():
        binders.append(Binder(hypothesis, apply_operator(class_name, f, *translator.translate_terms(*parameters))))
    return binders


def _describe_interpolant(values: WitnessValues, interpolant: Interpolant) -> SampledFunction:
    """Describe `interpolant` for the theorem's statement, with its points written in coordinates."""
    samples, repeats = (
        tuple(tuple(values.build_term(values.model.evaluate_term(term)) for term in row) for row in rows)
        for rows in (interpolant.samples, interpolant.repeats)
    )
    return SampledFunction(samples, repeats, tuple(interpolant.class_hypotheses))
