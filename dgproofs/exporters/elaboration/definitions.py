"""Construct the sequence that a `define` step introduces, by primitive recursion."""

from functools import partial

from dgproofs.exporters.elaboration.coercions import cast_map_arguments, cast_to_real, cast_to_sort
from dgproofs.exporters.elaboration.congruence import convert_proof
from dgproofs.exporters.elaboration.context import ProofContext
from dgproofs.exporters.elaboration.sorts import get_equality_type, get_symbol_type
from dgproofs.exporters.ir import Binder, Expression, Variable, apply, make_lambda
from dgproofs.exporters.library import Constant, Lemma
from dgproofs.kernel import terms as t
from dgproofs.kernel.proofs.rules import Define
from dgproofs.kernel.terms import Term, make_node


def prove_sequence_exists(context: ProofContext, step: Define, equation: Term) -> tuple[Expression, Expression]:
    """Return `equation` as a predicate of the sequence of `step`, and the proof that a sequence satisfies it."""
    scopes, translator, symbol = context.scopes, context.translator, step.symbol
    predicate = scopes.build_function([symbol], partial(translator.translate_term, equation))
    time, *arguments = map(scopes.create_symbol, symbol.signature)
    previous = scopes.create_symbol(symbol.sort, arguments=symbol.arguments)
    base, recurrence = (cast_to_sort(cast_map_arguments(body), symbol.sort) for body in (step.base, step.step))
    variables = [t.make_variable(parameter) for parameter in (time, *arguments)]
    previous_entry = t.make_variable(previous, *[t.make_bound(*pair) for pair in enumerate(symbol.arguments, 1)])
    next_entry = t.substitute_symbols(t.instantiate_body(recurrence, *variables), {symbol: previous_entry})
    next_function = scopes.build_function([time, previous, *arguments], partial(translator.translate_term, next_entry))
    recursion = get_symbol_type(previous), translator.translate_body(base, symbol.signature), next_function
    body = make_node("if", make_node("<=", t.make_bound(0), t.ZERO), cast_to_real(base), cast_to_real(recurrence))
    instance = t.build_definition_equation(symbol, body)

    def prove_instance() -> Expression:
        application = t.make_variable(previous, *variables[1:])
        read_entry = scopes.build_function([previous], partial(translator.translate_as_real, application))
        index = scopes.symbol_values[time]
        return apply(Lemma.RECURSE_EQUATION, *recursion, index, get_equality_type(application), read_entry)

    def prove_at_time() -> Expression:
        is_natural = Binder(None, apply(Constant.INT_LE, 0, scopes.symbol_values[time]))
        return make_lambda([is_natural], scopes.build_function(arguments, prove_instance))

    def convert_instance() -> Expression:
        hypothesis = Variable("instance")
        binder = Binder(hypothesis, translator.translate_term(instance))
        scopes.open_scope()
        return make_lambda([binder], scopes.close_scope(convert_proof(context, instance, equation, hypothesis)))

    sequence = apply(Constant.RECURSE, *recursion)
    proof = apply(
        scopes.build_function([symbol], convert_instance), sequence, scopes.build_function([time], prove_at_time)
    )
    return predicate, apply(Lemma.EXISTS_INTRO, get_symbol_type(symbol), predicate, sequence, proof)
