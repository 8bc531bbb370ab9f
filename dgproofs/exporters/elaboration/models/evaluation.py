"""Prove that terms have the values, and formulas the truth values, that the kernel computes at a witness."""

from collections.abc import Callable, Hashable, Sequence
from functools import partial

from dgproofs.exporters.elaboration import congruence, connectives
from dgproofs.exporters.elaboration.coercions import (
    MARKED_ONE,
    cast_to_real,
    cast_to_sort,
    is_body_argument,
    is_integer_argument,
    lift_to_reals,
)
from dgproofs.exporters.elaboration.context import ProofContext
from dgproofs.exporters.elaboration.declarations import DeclarationTable
from dgproofs.exporters.elaboration.models import comparisons, quantifiers
from dgproofs.exporters.elaboration.models.elementary import ELEMENTARY_RULES
from dgproofs.exporters.elaboration.models.functions import FunctionInterpreter
from dgproofs.exporters.elaboration.models.hulls import HullInterpreter
from dgproofs.exporters.elaboration.models.outcomes import unroll_expectation
from dgproofs.exporters.elaboration.models.residuals import ResidualProver
from dgproofs.exporters.elaboration.models.values import WitnessValues
from dgproofs.exporters.elaboration.reflection import ReflectedStep, Rewrite
from dgproofs.exporters.elaboration.sorts import FOLDED_OPERATORS, get_equality_type
from dgproofs.exporters.errors import UnsupportedExport, get_entry
from dgproofs.exporters.ir import SPACE, Expression, apply
from dgproofs.exporters.library import Lemma
from dgproofs.kernel import terms as t
from dgproofs.kernel.models.checker import Witness
from dgproofs.kernel.models.evaluator import Model
from dgproofs.kernel.registry import CLASSES
from dgproofs.kernel.terms import Symbol, Term, make_node

_SELECTION_LEMMAS = {"max": (Lemma.MAX_LEFT, Lemma.MAX_RIGHT), "min": (Lemma.MIN_LEFT, Lemma.MIN_RIGHT)}
_SCALAR_OPERATORS = frozenset({*_SELECTION_LEMMAS, *ELEMENTARY_RULES, "**"})  # at open arguments, they stay atoms
_INDICATOR_BRANCHES = cast_to_real(t.ONE), cast_to_real(t.ZERO)


class WitnessEvaluator:
    """The ProofStrategy for a witness: each step replaces atoms by their values, and proves cited formulas on demand.

    Declared symbols are bound to lookup tables, so their values hold by computation.
    """

    def __init__(self, declarations: DeclarationTable, witness: Witness) -> None:
        self.context: ProofContext = ProofContext(self)
        self.values = WitnessValues(witness, self.context.scopes, declarations)
        self.functions = FunctionInterpreter(self.context, self.values)
        self.hulls = HullInterpreter(self.context, self.values)
        self.recurrence_proofs: dict[Symbol, Expression] = {}  # by defined sequence
        self._model: Model = self.values.model
        self._declarations = declarations
        self._residuals = ResidualProver(
            self.context, self.values, self.functions, self.hulls, declarations, self._prove_at_values
        )
        # By operator. A rule rewrites an atom, whose arguments are values unless open, one step towards its own value.
        self._term_rules: dict[str, Callable[[Term], Rewrite]] = {
            "var": self._rewrite_symbol,
            **dict.fromkeys(("dimension", "history"), self._compute_value),
            "basis": lambda atom: self._rewrite_by_computation(atom, self.values.basis[int(atom.args[0].data)]),
            **dict.fromkeys(("value", "grad"), self.functions.rewrite_application),
            "prox": self.functions.rewrite_proximal_point,
            "proj": self.hulls.rewrite_projection,
            "expectation": self._unroll_expectation,
            **dict.fromkeys(FOLDED_OPERATORS, self._unroll_big_operator),
            **dict.fromkeys(_SELECTION_LEMMAS, self._rewrite_extremum),
            **dict.fromkeys(ELEMENTARY_RULES, self._rewrite_elementary),
        }
        # By predicate. A rule proves it or its negation, at arguments that are values.
        self._predicate_rules: dict[str, Callable[[Term], Expression]] = {
            **{name: self.functions.prove_class for name, c in CLASSES.items() if c.subject[1] == t.FUNCTION},
            "subgradient": self.functions.prove_subgradient,
            "in": self.hulls.prove_membership,
            "diameter": self.hulls.prove_diameter,
        }
        # By operator. A rule proves a formula that is true at the witness.
        self._formula_rules: dict[str, Callable[[Term], Expression]] = {
            **dict.fromkeys(t.NEGATED_RELATIONS, partial(comparisons.prove_comparison, self.context, self._model)),
            **dict.fromkeys((*t.PREDICATES, "not"), partial(self._prove_at_values, self._prove_predicate)),
            **dict.fromkeys(("all", "forall"), partial(self._prove_at_values, self._prove_universal)),
            **dict.fromkeys(("any", "exists"), partial(self._prove_at_values, self._prove_existential)),
            "and": partial(connectives.prove_conjunction, self.context, prove_member=self.prove_formula),
            "or": self._prove_disjunction,
        }

    def prove_formula(self, formula: Term) -> Expression:
        """Prove `formula`, which is true at the witness. If it is open, it is a hypothesis or the negated goal."""

        def build_proof() -> Expression:
            if self.values.is_open(formula):
                return self._residuals.prove_quantified(formula)
            proof = comparisons.prove_rational_inequalities(self.context, self._model, formula)
            return proof or get_entry(self._formula_rules, formula.op, "evaluation rule")(formula)

        return comparisons.share_formula_proof(self.context, formula, build_proof)

    def create_step(self) -> ReflectedStep:
        """Create a step that rewrites each atom to its value, or an open one to a polynomial in canonical atoms."""
        representatives: dict[Hashable, Term] = {}

        def rewrite_atom(atom: Term) -> Rewrite | None:
            if not self.values.is_open(atom):
                return self._rewrite_to_value(atom)
            return self._rewrite_open_atom(atom) or self._rewrite_to_representative(representatives, atom)

        return ReflectedStep(self.context.translator, self._declarations, rewrite_atom, self.values.basis)

    def finish_step(self, step: ReflectedStep, conclusion: Expression, proofs: Sequence[Expression] = ()) -> Expression:
        """Prove `conclusion` from `proofs` and the defining equations of the irrational numbers in `step`."""
        comparisons.add_algebraic_relations(self.context, self._model.field, step)
        return step.build_proof(conclusion, proofs)

    def _rewrite_to_value(self, atom: Term) -> Rewrite | None:
        """Rewrite `atom` to its value. Return None for an atom in which values are written."""
        context = self.context
        value = self.values.build_term(self._model.evaluate_term(atom))
        if context.translator.translate_as_real(value) == context.translator.translate_as_real(atom):
            return None

        def build_proof() -> Expression:
            rewrite = self._rewrite_arguments(atom) or self._apply_term_rule(atom)
            remainder = congruence.prove_equal(context, rewrite[0], value)
            return congruence.chain_equations(context, atom, rewrite, (value, remainder))

        return value, context.scopes.share_proof("value", [atom], build_proof)

    def _rewrite_open_atom(self, atom: Term) -> Rewrite | None:
        """Rewrite the open `atom` one step towards its expansion. Return None if it is one."""
        scopes = self.context.scopes
        scope, key = scopes.find_scope(atom), ("open", atom)
        if key not in scope.memo:
            if atom.op == "var" and atom.data in self.values.generic_symbols:
                rewrite = self._expand_in_basis(atom) if atom.sort == t.VECTOR else None
            elif (rewrite := self._rewrite_arguments(atom)) is None and atom.op not in (*_SCALAR_OPERATORS, "if"):
                rewrite = self._apply_term_rule(atom)
            scope.memo[key] = rewrite and (rewrite[0], scopes.add_binding(rewrite[1], scope=scope))
        shared: Rewrite | None = scope.memo[key]
        return shared

    def _rewrite_to_representative(self, representatives: dict[Hashable, Term], atom: Term) -> Rewrite | None:
        """Rewrite the expanded `atom` to the first one with its operator and the normal forms of its arguments."""
        context = self.context
        first = representatives.setdefault((atom.op, atom.data, *map(context.ring.get_canonical_id, atom.args)), atom)
        if first is atom:
            return None
        prove = partial(congruence.prove_congruent, context, atom, first)
        return first, context.scopes.share_proof("congruent", [atom, first], prove)

    def _expand_in_basis(self, vector: Term) -> Rewrite:
        addends = [t.make_product(make_node("dot", e, vector), e) for e in self.values.basis]
        proof = apply(Lemma.BASIS_EXPANSION, self.values.dimension, self.context.translator.translate_term(vector))
        return t.make_sum(t.ZERO_VECTOR, *addends), proof

    def _evaluate_arguments(self, term: Term) -> Term:
        """Replace each scalar or vector argument of `term` by its value; an open one, if at all, by its expansion."""
        args = []
        for index, arg in enumerate(term.args):
            if arg is MARKED_ONE or arg.sort == t.OUTCOME or is_body_argument(term, index):
                args.append(arg)
            elif arg.sort in (t.FUNCTION, t.SET, t.FORMULA):
                args.append(self._evaluate_arguments(arg))
            elif self.values.is_open(arg):
                is_expanded = term.op in _SCALAR_OPERATORS and not is_integer_argument(term, index)
                args.append(self.values.expand_term(arg) if is_expanded else arg)
            else:
                value = self._model.evaluate_term(arg)
                args.append(t.make_number(value) if is_integer_argument(term, index) else self.values.build_term(value))
        return t.make_term(term.op, args, term.data)

    def _rewrite_arguments(self, atom: Term) -> Rewrite | None:
        """Cast, select or evaluate the arguments of `atom`. Return None if that changes nothing."""
        context = self.context
        if atom.sort == t.INT and atom.op not in ("var", "dimension"):
            return lift_to_reals(atom), congruence.prove_cast_commutes(context, atom)
        if atom.op == "if":  # the other branch may be undefined, so the arguments are not evaluated
            is_open = self.values.is_open(atom.args[0])
            return self._rewrite_open_conditional(atom) if is_open else self._rewrite_conditional(atom)
        evaluated = self._evaluate_arguments(atom)
        if context.translator.translate_term(evaluated) == context.translator.translate_term(atom):
            return None
        return evaluated, congruence.prove_congruent(context, atom, evaluated)

    def _apply_term_rule(self, atom: Term) -> Rewrite:
        return get_entry(self._term_rules, atom.op, "evaluation rule")(self._evaluate_arguments(atom))

    def _rewrite_by_computation(self, atom: Term, result: Term) -> Rewrite:
        return result, congruence.prove_reflexivity(self.context, atom)

    def _compute_value(self, atom: Term) -> Rewrite:
        return self._rewrite_by_computation(atom, self.values.build_term(self._model.evaluate_term(atom)))

    def _rewrite_symbol(self, atom: Term) -> Rewrite:
        symbol = atom.data
        if not symbol.is_map and symbol not in self.recurrence_proofs:
            return self._compute_value(atom)
        key = tuple(
            int(self._model.evaluate_term(arg)) if i < symbol.arity or arg.sort == t.OUTCOME else None
            for i, arg in enumerate(atom.args)
        )
        arguments = list(map(cast_to_sort, atom.args, symbol.signature))
        body = t.instantiate_body(self._model.get_body(symbol, key), *arguments)
        if symbol not in self.recurrence_proofs:
            return self._rewrite_by_computation(atom, body)
        index, *others = self.context.translator.translate_terms(*arguments)
        is_natural = apply(Lemma.INT_LE_OF_TEST, 0, index, Lemma.BY_COMPUTATION)
        return body, apply(self.recurrence_proofs[symbol], index, is_natural, *others)

    def _unroll_big_operator(self, atom: Term) -> Rewrite:
        indices = quantifiers.list_bound_values(self.values, atom).values()
        members = [t.instantiate_body(atom.args[2], index) for index in indices]
        initial = t.get_zero_like(atom) if atom.op == "sum" else t.ONE if atom.op == "prod" else members[0]
        unrolled = make_node(FOLDED_OPERATORS[atom.op], initial, *members) if members else initial
        return self._rewrite_by_computation(atom, unrolled)

    def _unroll_expectation(self, atom: Term) -> Rewrite:
        space = self._model.space
        cell = space.list_cell(*[int(self._model.evaluate_term(arg)) for arg in atom.args[:2]])
        members = [cast_to_real(t.instantiate_body(atom.args[2], self.values.outcomes[outcome])) for outcome in cell]
        return self._rewrite_by_computation(atom, unroll_expectation(space, cell, members))

    def _rewrite_open_conditional(self, atom: Term) -> Rewrite | None:
        """Rewrite a conditional to a linear form in its indicator, and an indicator to that of the expansion."""
        context, (condition, if_true, if_false) = self.context, lift_to_reals(atom).args
        if (if_true, if_false) != _INDICATOR_BRANCHES:
            indicator = make_node("if", condition, *_INDICATOR_BRANCHES)
            lemma = apply(Lemma.VECTOR_ITE_LINEAR, SPACE) if atom.sort == t.VECTOR else Lemma.ITE_LINEAR
            proof = apply(lemma, *context.translator.translate_terms(condition, if_true, if_false))
            return t.make_sum(t.make_product(indicator, t.make_difference(if_true, if_false)), if_false), proof
        if (expansion := self.values.expand_term(condition)) is condition:
            return None
        *tests, opposition = connectives.build_opposition(context, condition)
        *expansions, expanded_opposition = connectives.build_opposition(context, expansion)
        implications = map(self._residuals.prove_from_expansion, (condition, t.negate_formula(condition)))
        proof = apply(Lemma.ITE_TRANSFER, *tests, *expansions, opposition, expanded_opposition, *implications)
        return make_node("if", expansion, *_INDICATOR_BRANCHES), proof

    def _rewrite_conditional(self, atom: Term) -> Rewrite:
        translator, (condition, if_true, if_false) = self.context.translator, atom.args
        branches = translator.translate_as_real(if_true), translator.translate_as_real(if_false)
        if self._model.evaluate_term(condition):
            arguments = translator.translate_term(condition), *branches, self.prove_formula(condition)
            return if_true, apply(Lemma.ITE_YES, get_equality_type(atom), *arguments)
        *formulas, opposition = connectives.build_opposition(self.context, condition)
        proof = self.prove_formula(t.negate_formula(condition))
        return if_false, apply(Lemma.ITE_NO, get_equality_type(atom), *formulas, *branches, opposition, proof)

    def _rewrite_extremum(self, atom: Term) -> Rewrite:
        """Rewrite a max or min to its last argument, or to the extremum of the others."""
        if len(atom.args) == 1:
            return atom.args[0], congruence.prove_reflexivity(self.context, atom)
        left, right = atom.args[0] if len(atom.args) == 2 else t.make_term(atom.op, atom.args[:-1]), atom.args[-1]
        is_ascending = self._model.evaluate_term(make_node("<=", left, right))
        proof = self.prove_formula(make_node("<=", left, right) if is_ascending else make_node("<=", right, left))
        index = int(is_ascending == (atom.op == "max"))
        lemma = _SELECTION_LEMMAS[atom.op][index]
        return (left, right)[index], apply(lemma, *self.context.translator.translate_terms(left, right), proof)

    def _rewrite_elementary(self, atom: Term) -> Rewrite:
        return ELEMENTARY_RULES[atom.op](
            self.context, self._model.evaluate_term(atom.args[-1]), self._model.evaluate_term(atom)
        )

    def _prove_disjunction(self, formula: Term) -> Expression:
        index = next(i for i, member in enumerate(formula.args) if self._model.evaluate_term(member))
        return connectives.prove_disjunction(self.context, formula, index, self.prove_formula(formula.args[index]))

    def _prove_at_values(self, prove: Callable[[Term], Expression], formula: Term) -> Expression:
        """Call `prove` on `formula` with its arguments evaluated, and convert the proof back."""
        evaluated = self._evaluate_arguments(formula)
        return congruence.convert_proof(self.context, evaluated, formula, prove(evaluated))

    def _prove_predicate(self, formula: Term) -> Expression:
        predicate = formula.args[0] if formula.op == "not" else formula
        if formula.op == "not" and predicate.op in CLASSES:
            raise UnsupportedExport(f"its witness must lie outside the class {predicate.op}")
        return get_entry(self._predicate_rules, predicate.op, "evaluation rule")(formula)

    def _prove_universal(self, formula: Term) -> Expression:
        def prove_instance(_: int, value: Term) -> Expression:
            return self.prove_formula(t.instantiate_body(formula.args[-1], value))

        return quantifiers.prove_each_instance(self.context, self.values, prove_instance, formula)

    def _prove_existential(self, formula: Term) -> Expression:
        candidates, body = quantifiers.list_bound_values(self.values, formula).values(), formula.args[-1]
        value = next(value for value in candidates if self._model.evaluate_term(t.instantiate_body(body, value)))
        proof = self.prove_formula(t.instantiate_body(body, value))
        return quantifiers.prove_from_instance(self.context, value, proof, formula)
