"""Elaborate a kernel proof into a proof term, one step at a time."""

from collections.abc import Callable, Hashable, Mapping, Sequence
from functools import partial
from typing import Any, NamedTuple

from dgproofs.exporters.elaboration import connectives
from dgproofs.exporters.elaboration.axioms import prove_closed_convex, prove_fact
from dgproofs.exporters.elaboration.coercions import cast_map_arguments, cast_to_real, cast_to_sort, is_inverse
from dgproofs.exporters.elaboration.combinations import refute_by_combination
from dgproofs.exporters.elaboration.congruence import convert_proof, prove_congruent, replace_argument
from dgproofs.exporters.elaboration.context import ProofContext
from dgproofs.exporters.elaboration.declarations import DeclarationTable
from dgproofs.exporters.elaboration.definitions import prove_sequence_exists
from dgproofs.exporters.elaboration.derivatives import prove_derivative
from dgproofs.exporters.elaboration.reflection import ReflectedStep, Rewrite
from dgproofs.exporters.elaboration.sorts import get_symbol_type, get_type
from dgproofs.exporters.elaboration.translation import bind_indices, create_index_variables
from dgproofs.exporters.errors import get_entry
from dgproofs.exporters.ir import SPACE, Binder, Expression, Variable, apply, make_forall, make_lambda
from dgproofs.exporters.library import Constant, Lemma
from dgproofs.kernel import terms as t
from dgproofs.kernel.polynomials import get_constant_value
from dgproofs.kernel.proofs import rules as s
from dgproofs.kernel.proofs.checker import build_conclusion, list_alternatives
from dgproofs.kernel.syntax.printer import format_term
from dgproofs.kernel.syntax.statement import Statement
from dgproofs.kernel.terms import Symbol, Term


class LemmaReference(NamedTuple):
    """A claim that the file has already proved, as the theorem `variable`."""

    statement: Statement
    variable: Variable
    structures: tuple[Variable, ...]


class _Continuation(NamedTuple):
    """An elimination `rule`, whose last argument is the rest of the proof as a function of `binders`."""

    rule: Expression
    binders: list[Binder]


def build_lemma_clause(lemma: Statement) -> Term:
    """Build the disjunction that says that a hypothesis of `lemma` fails, or its goal holds."""
    return t.make_implication(lemma.hypotheses, t.FALSE if lemma.goal is None else lemma.goal)


class ProofElaborator:
    """Elaborates one proof about `statement`, which may cite `lemmas` by id. It is its context's ProofStrategy."""

    def __init__(
        self, declarations: DeclarationTable, statement: Statement, lemmas: Mapping[str, LemmaReference]
    ) -> None:
        self._context = ProofContext(self)
        self._declarations, self._statement, self._lemmas = declarations, statement, lemmas
        self._lemma_statements = {claim_id: lemma.statement for claim_id, lemma in lemmas.items()}
        # By step type. A rule gets the step and its conclusion, and returns a proof of that or a continuation.
        self._step_rules: dict[type, Callable[[Any, Term], Expression | _Continuation]] = {
            s.Fact: partial(prove_fact, self._context),
            s.Lemma: self._elaborate_lemma,
            s.Instance: self._elaborate_instance,
            s.Obtain: self._elaborate_obtain,
            s.Define: self._elaborate_define,
            s.Rewrite: self._elaborate_rewrite,
            s.Have: self._elaborate_have,
            s.Cases: self._elaborate_cases,
            s.Clash: self._elaborate_clash,
            s.Combine: self._elaborate_combine,
        }

    @property
    def used_structures(self) -> set[Variable | None]:
        """The structures that the elaborated proof refers to."""
        return self._context.translator.structures

    def elaborate_theorem(self, hypotheses: Sequence[Term], goal: Term, proof: s.Proof) -> Expression:
        """Build a function from the symbols, the closed convexity of each set and `hypotheses` to a proof of `goal`."""
        context, scopes = self._context, self._context.scopes
        symbols = list(self._statement.symbols.values())
        binders = scopes.open_function(symbols)
        for symbol in [symbol for symbol in symbols if symbol.sort == t.SET]:
            indices = create_index_variables(len(symbol.signature))
            is_closed_convex = apply(Constant.CLOSED_CONVEX, SPACE, apply(scopes.symbol_values[symbol], *indices))
            context.set_hypotheses[symbol] = scopes.create_variable()
            binders.append(
                Binder(
                    context.set_hypotheses[symbol],
                    make_forall(bind_indices(indices, symbol.signature), is_closed_convex),
                )
            )
        prove_goal = partial(connectives.prove_by_contradiction, context, goal, partial(self._derive_false, proof))
        if goal.op == "diff":
            prove_goal = partial(prove_derivative, context, goal)
        body = scopes.close_scope(connectives.assume_formulas(context, hypotheses, prove_goal))
        return scopes.close_scope(make_lambda(binders, body))

    def prove_formula(self, formula: Term) -> Expression:
        """Prove the conjunction `formula` from its members, which are in scope."""
        if formula.op != "and":
            raise AssertionError(
                f"the kernel accepted a step that cites `{format_term(formula, 80)}`, which is not in scope"
            )
        return connectives.prove_conjunction(self._context, formula, self._context.get_proof)

    def create_step(self) -> ReflectedStep:
        """Create a step that rewrites each atom to the first atom with the same normal form.

        The kernel identifies such atoms and a proof assistant does not, so each pair needs a congruence proof.
        """
        context = self._context
        representatives: dict[Hashable, Term] = {}

        def rewrite_atom(atom: Term) -> Rewrite | None:
            value = (
                get_constant_value(context.ring.normalize_term(atom.args[1]))
                if is_inverse(atom) or atom.op == "**"
                else None
            )
            if value is not None and (is_inverse(atom) or value >= 0):
                replacement = replace_argument(atom, 1, t.make_number(value))
            else:
                replacement = representatives.setdefault(context.ring.get_canonical_id(atom), atom)
            if replacement is atom:
                return None
            build_proof = partial(prove_congruent, context, atom, replacement)
            return replacement, context.scopes.share_proof("equal", [atom, replacement], build_proof)

        return ReflectedStep(context.translator, self._declarations, rewrite_atom)

    def finish_step(self, step: ReflectedStep, conclusion: Expression, proofs: Sequence[Expression] = ()) -> Expression:
        """Prove `conclusion` from `proofs`, with no further premises."""
        return step.build_proof(conclusion, proofs)

    def _derive_false(self, proof: s.Proof) -> Expression:
        context, continuations = self._context, []
        for step in proof:
            elaborate_step = get_entry(self._step_rules, type(step), "elaboration of the step")
            formula = build_conclusion(step, self._lemma_statements)
            result = elaborate_step(step, formula)
            if isinstance(result, _Continuation):
                continuations.append(result)
            else:
                connectives.record_proof(context, formula, result)
        body = context.get_proof(t.FALSE)
        for rule, binders in reversed(continuations):
            body = apply(rule, make_lambda(binders, context.scopes.close_scope(body)))
        return body

    def _elaborate_obtain(self, step: s.Obtain, formula: Term) -> _Continuation:
        context, premise = self._context, step.premise
        predicate = context.translator.translate_body(t.bind_symbols(formula, step.symbol), [step.symbol.sort])
        if premise.op == "exists":
            rule = apply(Lemma.EXISTS_ELIM, get_type(premise.data), predicate, context.get_proof(premise))
        else:
            limits = context.translator.translate_limits(premise)
            opposition = connectives.build_body_opposition(context, premise.args[2])
            lemma = Lemma.LEAST_IN if len(limits) == 2 else Lemma.LEAST_FROM
            rule = apply(lemma, *limits, *opposition, context.get_proof(premise))
        return self._introduce_symbol(rule, step.symbol, predicate, formula)

    def _elaborate_define(self, step: s.Define, formula: Term) -> _Continuation:
        predicate, proof = prove_sequence_exists(self._context, step, formula)
        rule = apply(Lemma.EXISTS_ELIM, get_symbol_type(step.symbol), predicate, proof)
        return self._introduce_symbol(rule, step.symbol, predicate, formula)

    def _introduce_symbol(
        self, rule: Expression, symbol: Symbol, predicate: Expression, formula: Term
    ) -> _Continuation:
        """Open the scope of `symbol`, in which `formula`, which is `predicate` of it, is assumed."""
        scopes = self._context.scopes
        binders, hypothesis = scopes.open_function([symbol]), scopes.create_variable()
        connectives.record_proof(self._context, formula, hypothesis)
        # The binder's type cannot use the new scope's bindings, so it is a predicate applied to the new variable.
        return _Continuation(rule, [*binders, Binder(hypothesis, apply(predicate, scopes.symbol_values[symbol]))])

    def _elaborate_instance(self, step: s.Instance, formula: Term) -> Expression:
        translator = self._context.translator
        if step.premise.op == "forall":
            value = cast_to_sort(step.index, step.premise.data)
            proof = apply(self._context.get_proof(step.premise), translator.translate_term(value))
            return convert_proof(self._context, t.instantiate_body(step.premise.args[0], value), formula, proof)
        limits, body = translator.translate_limits(step.premise), translator.translate_body(step.premise.args[2])
        lemma = Lemma.INSTANCE_IN if len(limits) == 2 else Lemma.INSTANCE_FROM
        return apply(lemma, *limits, body, translator.translate_term(step.index), self._context.get_proof(step.premise))

    def _elaborate_have(self, step: s.Have, formula: Term) -> Expression:
        return connectives.prove_by_contradiction(self._context, formula, partial(self._derive_false, step.proof))

    def _elaborate_cases(self, step: s.Cases, formula: Term) -> Expression:
        disjunction = self._context.get_proof(step.premise)
        if step.premise.op == "!=":
            sides = map(self._context.translator.translate_as_real, step.premise.args)
            disjunction = apply(Lemma.DICHOTOMY, *sides, disjunction)
        refutations = [None if proof is None else partial(self._derive_false, proof) for proof in step.proofs]
        return connectives.eliminate_cases(self._context, list_alternatives(step.premise), refutations, disjunction)

    def _elaborate_clash(self, step: s.Clash, formula: Term) -> Expression:
        return connectives.derive_contradiction(self._context, step.premise, self._context.get_proof(step.premise))

    def _elaborate_combine(self, step: s.Combine, formula: Term) -> Expression:
        return refute_by_combination(self._context, step.parts, step.divisors)

    def _elaborate_lemma(self, step: s.Lemma, formula: Term) -> Expression:
        context, lemma, terms = self._context, self._lemmas[step.id], dict(step.values)
        values = {symbol: cast_to_sort(terms[symbol.name], symbol.sort) for symbol in lemma.statement.symbols.values()}
        arguments = [context.translator.translate_body(value, symbol.signature) for symbol, value in values.items()]
        for symbol, value in values.items():
            if symbol.sort == t.SET:
                indices = create_index_variables(len(symbol.signature))
                binders = bind_indices(indices, symbol.signature)
                arguments.append(make_lambda(binders, prove_closed_convex(context, value, indices)))
        self.used_structures.update(lemma.structures)
        instance = t.substitute_symbols(cast_map_arguments(build_lemma_clause(lemma.statement)), values)
        return convert_proof(context, instance, formula, apply(lemma.variable, SPACE, *lemma.structures, *arguments))

    def _elaborate_rewrite(self, step: s.Rewrite, formula: Term) -> Expression:
        context, (old, new) = self._context, step.equation.args
        new, hole = cast_to_real(new) if old.sort == t.REAL else new, context.scopes.create_symbol(old.sort)
        template = t.substitute_symbols(step.premise, {old.data: t.make_variable(hole)})
        motive = context.scopes.build_function([hole], lambda: context.translator.translate_term(template))
        (before, after), equation = context.translator.translate_terms(old, new), context.get_proof(step.equation)
        if old.sort == t.INT:
            equation = apply(Lemma.CAST_INJECTIVE, before, after, equation)
        premise = context.get_proof(step.premise)
        proof = apply(Lemma.SUBSTITUTION, get_type(old.sort), before, motive, premise, after, equation)
        return convert_proof(context, t.substitute_symbols(step.premise, {old.data: new}), formula, proof)
