"""Prove an open formula at a witness from its residual, the formula of real arithmetic to which the kernel reduces it.

The proof follows the structure of the formula. At each subformula, the conjuncts of its residual are in scope.
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

from flint import fmpq

from dgproofs.exporters.elaboration import connectives
from dgproofs.exporters.elaboration.combinations import refute_by_combination
from dgproofs.exporters.elaboration.congruence import convert_proof
from dgproofs.exporters.elaboration.context import ProofContext
from dgproofs.exporters.elaboration.declarations import DeclarationTable
from dgproofs.exporters.elaboration.models import quantifiers
from dgproofs.exporters.elaboration.models.functions import FunctionInterpreter
from dgproofs.exporters.elaboration.models.hulls import HullInterpreter
from dgproofs.exporters.elaboration.models.values import WitnessValues
from dgproofs.exporters.elaboration.proofs import ProofElaborator
from dgproofs.exporters.elaboration.scopes import Thunk
from dgproofs.exporters.elaboration.sorts import get_operation, get_type
from dgproofs.exporters.errors import UnsupportedExport, get_entry
from dgproofs.exporters.ir import Binder, Binding, Expression, apply, make_lambda
from dgproofs.exporters.library import Lemma
from dgproofs.kernel import terms as t
from dgproofs.kernel.proofs.rules import Multiple, Part, Product
from dgproofs.kernel.terms import Symbol, Term, make_node

AtValues = Callable[[Callable[[Term], Expression], Term], Expression]


class _Closure(NamedTuple):
    """A `body`, with the value of each loose variable for the kernel's `environment` and as one of `terms`."""

    body: Term
    environment: tuple[Any, ...] = ()
    terms: tuple[Term, ...] = ()

    @property
    def formula(self) -> Term:
        return t.instantiate_body(self.body, *self.terms)

    def enter_binder(self, value: Any, term: Term) -> "_Closure":
        return _Closure(self.body.args[-1], (value, *self.environment), (term, *self.terms))


class ResidualProver:
    """`prove_at_values` calls a prover on a formula with its arguments evaluated, and converts the proof back."""

    def __init__(
        self,
        context: ProofContext,
        values: WitnessValues,
        functions: FunctionInterpreter,
        hulls: HullInterpreter,
        declarations: DeclarationTable,
        prove_at_values: AtValues,
    ) -> None:
        self._context, self._values, self._functions, self._hulls = context, values, functions, hulls
        self._declarations, self._prove_at_values = declarations, prove_at_values
        self._residual_proofs = {residual.formula: residual.proof for residual in values.witness.residuals}
        self._rules: dict[str, Callable[[_Closure], Expression]] = {
            **dict.fromkeys(t.NEGATED_RELATIONS, self._prove_comparison),
            **dict.fromkeys(("in", "subgradient", "not"), self._prove_predicate),
            **dict.fromkeys(("all", "forall"), self._prove_universal),
            **dict.fromkeys(("any", "exists"), self._prove_existential),
            "and": self._prove_conjunction,
            "or": self._prove_disjunction,
        }

    def prove_quantified(self, formula: Term) -> Expression:
        """Prove the hypothesis or negated goal `formula` by replaying the witness's proofs of its residual."""
        context, closure = self._context, _Closure(formula)
        statement = replace(self._values.witness.statement, symbols={})
        context.scopes.open_scope()
        for conjunct in t.list_conjuncts(self._expand_closure(closure)):
            elaborator = ProofElaborator(self._declarations, statement, {})
            proof = elaborator.elaborate_theorem((), conjunct, self._residual_proofs[conjunct])
            context.translator.structures.update(elaborator.used_structures)
            connectives.record_proof(context, conjunct, proof)
        return context.scopes.close_scope(self._prove_closure(closure))

    def prove_from_expansion(self, formula: Term) -> Expression:
        """Build a function from a proof of the expansion of the open `formula` to a proof of `formula`."""
        body, variables = self._values.abstract_generic_symbols(formula)
        closure = _Closure(body, variables, variables)
        prove = partial(self._prove_closure, closure)
        return connectives.assume_formulas(self._context, [self._expand_closure(closure)], prove)

    def _expand_closure(self, closure: _Closure) -> Any:
        return self._values.partial_evaluator.expand_term(closure.body, closure.environment)

    def _get_known_proof(self, residual: Term) -> Expression:
        proof = self._context.find_proof(residual)
        if proof is None and residual.op != "and":
            raise UnsupportedExport("a residual of its witness does not have the structure of its formula")
        return proof or connectives.prove_conjunction(self._context, residual, self._get_known_proof)

    def _prove_closure(self, closure: _Closure) -> Expression:
        if not self._values.is_open(formula := closure.formula):
            return self._context.strategy.prove_formula(formula)
        return get_entry(self._rules, formula.op, "proof at a quantified variable")(closure)

    def _list_members(self, closure: _Closure) -> list[_Closure]:
        return [closure._replace(body=member) for member in closure.body.args]

    def _prove_conjunction(self, closure: _Closure) -> Expression:
        members = {member.formula: member for member in self._list_members(closure)}
        return connectives.prove_conjunction(self._context, closure.formula, lambda f: self._prove_closure(members[f]))

    def _prove_disjunction(self, closure: _Closure) -> Expression:
        def prove_by_member(index: int, member: _Closure) -> Expression:
            return connectives.prove_disjunction(self._context, closure.formula, index, self._prove_closure(member))

        members = enumerate(self._list_members(closure))
        cases = ((self._expand_closure(member), partial(prove_by_member, i, member)) for i, member in members)
        return self._split_cases(closure.formula, cases)

    def _split_cases(self, formula: Term, cases: Iterable[tuple[Term, Thunk]]) -> Expression:
        """Prove `formula`, whose residual is the disjunction of `cases`. Each has a proof of `formula` from it."""
        context = self._context
        provers: dict[Term, Thunk] = {}
        for residual, prove in cases:
            if residual is t.TRUE:
                return prove()
            if residual is not t.FALSE:
                provers.setdefault(residual, prove)
        if len(provers) == 1:
            return provers.popitem()[1]()

        def refute_case(prove: Thunk) -> Expression:
            return connectives.derive_contradiction(context, formula, prove())

        refutations = [partial(refute_case, prove) for prove in provers.values()]
        disjunction = self._get_known_proof(t.make_disjunction(*provers))
        refute = partial(connectives.eliminate_cases, context, list(provers), refutations, disjunction)
        return connectives.prove_by_contradiction(context, formula, refute)

    def _create_coordinates(self, closure: _Closure) -> tuple[list[Symbol], _Closure]:
        """Return new generic symbols for the variable of the quantifier `closure`, and its body at them."""
        values, sort = self._values, closure.body.data
        sorts = [t.REAL] * values.dimension if sort == t.VECTOR else [sort]
        symbols = list(map(self._context.scopes.create_symbol, sorts))
        values.generic_symbols.update(symbols)
        variables = tuple(map(t.make_variable, symbols))
        if sort != t.VECTOR:
            return symbols, closure.enter_binder(variables[0], variables[0])
        vector = t.make_sum(t.ZERO_VECTOR, *map(t.make_product, variables, values.basis))
        return symbols, closure.enter_binder(variables, vector)

    def _prove_universal(self, closure: _Closure) -> Expression:
        context, values, formula = self._context, self._values, closure.formula
        scopes, translator = context.scopes, context.translator
        if t.get_bound_sort(formula) == t.OUTCOME or formula.op == "all":

            def prove_instance(index: int, term: Term) -> Expression:
                return self._prove_closure(closure.enter_binder(index, term))

            return self._prove_at_values(
                partial(quantifiers.prove_each_instance, context, values, prove_instance), formula
            )
        universal = self._get_known_proof(self._expand_closure(closure))
        symbols, inner = self._create_coordinates(closure)

        def prove_body() -> Expression:
            residual = self._expand_closure(inner)
            arguments = [scopes.symbol_values[symbol] for symbol in symbols if symbol in residual.symbols]
            connectives.record_proof(context, residual, apply(universal, *arguments))
            return self._prove_closure(inner)

        proof = scopes.build_function(symbols, prove_body)
        if formula.data != t.VECTOR:
            return proof

        def instantiate_at_coordinates(vector: Term) -> Expression:
            return apply(proof, *translator.translate_terms(*[make_node("dot", e, vector) for e in values.basis]))

        predicate = translator.translate_body(formula.args[0], [t.VECTOR])
        instances = scopes.build_abstraction(t.VECTOR, instantiate_at_coordinates)
        return apply(Lemma.ALL_VECTORS, values.dimension, predicate, instances)

    def _prove_existential(self, closure: _Closure) -> Expression:
        context, formula = self._context, closure.formula

        def prove_by_instance(inner: _Closure) -> Expression:
            prove = partial(quantifiers.prove_from_instance, context, inner.terms[0], self._prove_closure(inner))
            return self._prove_at_values(prove, formula)

        if t.get_bound_sort(formula) == t.OUTCOME or formula.op == "any":
            instances = (
                closure.enter_binder(*row) for row in quantifiers.list_bound_values(self._values, formula).items()
            )
            return self._split_cases(
                formula, ((self._expand_closure(x), partial(prove_by_instance, x)) for x in instances)
            )
        symbols, inner = self._create_coordinates(closure)
        used_symbols = self._expand_closure(inner).symbols

        def refute_instance() -> Expression:
            return connectives.derive_contradiction(context, formula, prove_by_instance(inner))

        refute = partial(self._obtain_symbols, self._expand_closure(closure), symbols, used_symbols, refute_instance)
        return connectives.prove_by_contradiction(context, formula, refute)

    def _obtain_symbols(
        self, residual: Term, symbols: Sequence[Symbol], used_symbols: frozenset[Symbol], refute: Thunk
    ) -> Expression:
        """Call `refute` in the scope of `symbols`. The existential `residual` provides `used_symbols`; others are 0."""
        if not symbols:
            return refute()
        context, scopes, (symbol, *rest) = self._context, self._context.scopes, symbols
        if symbol not in used_symbols:
            (variable,) = scopes.open_scope([symbol])
            scopes.prepend_bindings([Binding(variable, get_operation(symbol.sort, "zero"))])
            return scopes.close_scope(self._obtain_symbols(residual, rest, used_symbols, refute))
        predicate = context.translator.translate_body(residual.args[0], [symbol.sort])
        rule = apply(Lemma.EXISTS_ELIM, get_type(symbol.sort), predicate, self._get_known_proof(residual))
        binders, hypothesis = scopes.open_function([symbol]), scopes.create_variable()
        instance = t.instantiate_body(residual.args[0], t.make_variable(symbol))
        connectives.record_proof(context, instance, hypothesis)
        binders.append(Binder(hypothesis, apply(predicate, scopes.symbol_values[symbol])))
        contradiction = self._obtain_symbols(instance, rest, used_symbols, refute)
        return apply(rule, make_lambda(binders, scopes.close_scope(contradiction)))

    def _prove_comparison(self, closure: _Closure) -> Expression:
        context, formula = self._context, closure.formula
        if formula.args[0].sort != t.VECTOR:
            residual = self._expand_closure(closure)
            return convert_proof(context, residual, formula, self._get_known_proof(residual))
        negation, (left, right) = t.negate_formula(formula), map(self._expand_closure, self._list_members(closure))

        def prove_by_combination(parts: list[Part]) -> Expression:
            return connectives.prove_by_contradiction(context, formula, partial(refute_by_combination, context, parts))

        if formula.op == "==":
            multiples = [
                Multiple(make_node("==", a, b), t.make_difference(b, a)) for a, b in zip(left, right, strict=True)
            ]
            return prove_by_combination([Product((negation,), fmpq(1)), *multiples])
        cases = []
        for a, b, e in zip(left, right, self._values.basis, strict=True):
            differs, multiplier = make_node("!=", a, b), t.make_product(t.make_difference(b, a), e)
            parts: list[Part] = [Product((differs,), fmpq(1)), Multiple(negation, multiplier)]
            cases.append((differs, partial(prove_by_combination, parts)))
        return self._split_cases(formula, cases)

    def _prove_predicate(self, closure: _Closure) -> Expression:
        """Prove `x in K`, `g in subdiff(f, x)` or the negation of one, from an equivalent formula."""
        is_negated = closure.body.op == "not"
        atom = closure.body.args[0] if is_negated else closure.body
        if atom.op == "subgradient":
            gradient, function, point = atom.args
            equivalent = make_node("!=" if is_negated else "==", gradient, make_node("grad", function, point))
            proof = self._prove_closure(closure._replace(body=equivalent))
            return self._functions.prove_from_gradient(closure.formula, proof)
        if self._values.dimension > 1:
            mixture = self._hulls.build_mixture_formula(t.instantiate_body(atom.args[1], *closure.terms), atom.args[0])
            proof = self._prove_closure(closure._replace(body=t.negate_formula(mixture) if is_negated else mixture))
            return self._hulls.prove_from_mixture(closure.formula, proof)
        residual = self._expand_closure(closure)
        return self._hulls.prove_interval_membership(closure.formula, residual, self._get_known_proof(residual))
