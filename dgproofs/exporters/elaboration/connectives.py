"""Natural deduction for formulas in negation normal form: assumption, conjunction, cases and contradiction."""

from collections.abc import Callable, Sequence
from functools import partial

from dgproofs.exporters.elaboration.context import ProofContext
from dgproofs.exporters.elaboration.scopes import Thunk
from dgproofs.exporters.elaboration.sorts import get_type
from dgproofs.exporters.elaboration.translation import drop_first_member
from dgproofs.exporters.errors import get_entry
from dgproofs.exporters.ir import Binder, Expression, Variable, apply, make_lambda
from dgproofs.exporters.library import Lemma, LibraryName
from dgproofs.kernel import terms as t
from dgproofs.kernel.terms import Term

Opposition = tuple[Expression, Expression, Expression]  # a formula, its negation, and a proof that exactly one holds


def record_proof(context: ProofContext, formula: Term, proof: Expression) -> None:
    """Record `proof` of `formula` in the innermost scope, and derive a proof of each conjunct."""
    worklist = [(formula, proof)]
    while worklist:
        formula, proof = worklist.pop()
        if formula.op == "and" and len(formula.args) == 1:
            worklist.append((formula.args[0], proof))
        elif formula is not t.TRUE and context.find_proof(formula) is None:
            if not isinstance(proof, Variable | LibraryName):
                proof = context.scopes.add_binding(proof, context.translator.translate_term(formula))
            context.scopes.open_scopes[-1].proofs[formula] = proof
            if formula.op == "and":
                first, rest = formula.args[0], drop_first_member(formula)
                conjuncts = context.translator.translate_terms(first, rest)
                worklist.append((rest, apply(Lemma.AND_RIGHT, *conjuncts, proof)))
                worklist.append((first, apply(Lemma.AND_LEFT, *conjuncts, proof)))


def prove_conjunction(context: ProofContext, formula: Term, prove_member: Callable[[Term], Expression]) -> Expression:
    """Prove the conjunction `formula` by calling `prove_member` on each member."""
    if len(formula.args) < 2:
        return prove_member(formula.args[0]) if formula.args else Lemma.TRUE_INTRO
    first, rest = formula.args[0], drop_first_member(formula)
    first_proof = prove_member(first)
    rest_proof = prove_member(rest) if len(formula.args) == 2 else prove_conjunction(context, rest, prove_member)
    return apply(Lemma.AND_INTRO, *context.translator.translate_terms(first, rest), first_proof, rest_proof)


def prove_disjunction(context: ProofContext, formula: Term, member_index: int, proof: Expression) -> Expression:
    """Prove the disjunction `formula` from `proof` of its member at `member_index`."""
    for index in reversed(range(min(member_index + 1, len(formula.args) - 1))):
        suffix = t.make_term("or", formula.args[index:])
        disjuncts = context.translator.translate_terms(suffix.args[0], drop_first_member(suffix))
        proof = apply(Lemma.OR_LEFT if index == member_index else Lemma.OR_RIGHT, *disjuncts, proof)
    return proof


def assume_formulas(context: ProofContext, formulas: Sequence[Term], build_body: Thunk) -> Expression:
    """Build a function from proofs of `formulas`, calling `build_body` with those proofs in scope."""
    variables = [context.scopes.create_variable() for _ in formulas]
    binders = list(map(Binder, variables, context.translator.translate_terms(*formulas)))
    context.scopes.open_scope()
    for variable, formula in zip(variables, formulas, strict=True):
        record_proof(context, formula, variable)
    return make_lambda(binders, context.scopes.close_scope(build_body()))


def prove_by_contradiction(context: ProofContext, formula: Term, refute: Thunk) -> Expression:
    """Prove `formula`. `refute` proves False with the negation of `formula` in scope."""
    opposition = build_opposition(context, formula)
    return apply(Lemma.BY_CONTRADICTION, *opposition, assume_formulas(context, [t.negate_formula(formula)], refute))


def derive_contradiction(context: ProofContext, formula: Term, proof: Expression) -> Expression:
    """Prove False from `proof` of `formula` and the available proof of its negation."""
    return apply(
        Lemma.OPPOSITE_ELIM, *build_opposition(context, formula), proof, context.get_proof(t.negate_formula(formula))
    )


def build_opposition(context: ProofContext, formula: Term) -> Opposition:
    """Translate `formula` and its negation, and prove that exactly one of them holds."""
    prove_opposite = get_entry(_OPPOSITION_RULES, formula.op, "negation rule")
    proof = context.scopes.share_proof("opposite", [formula], partial(prove_opposite, context, formula))
    return (
        context.translator.translate_term(formula),
        context.translator.translate_term(t.negate_formula(formula)),
        proof,
    )


def build_body_opposition(context: ProofContext, body: Term, sort: str = t.INT) -> Opposition:
    """Build the opposition of `body` as functions of its bound variable, which has `sort`."""
    proof = context.scopes.build_abstraction(sort, lambda x: build_opposition(context, t.instantiate_body(body, x))[2])
    predicate, negation = (context.translator.translate_body(side, [sort]) for side in (body, t.negate_formula(body)))
    return predicate, negation, proof


def _oppose_inequality(lemma: Lemma, context: ProofContext, formula: Term) -> Expression:
    return apply(lemma, *map(context.translator.translate_as_real, formula.args))


def _oppose_atom(context: ProofContext, formula: Term) -> Expression:
    return apply(Lemma.OPPOSITE_NOT, context.translator.translate_term(formula))


def _oppose_dual(context: ProofContext, formula: Term) -> Expression:
    return apply(Lemma.OPPOSITE_FLIP, *build_opposition(context, t.negate_formula(formula)))


def _oppose_universal(context: ProofContext, formula: Term) -> Expression:
    limits = context.translator.translate_limits(formula)
    lemma = Lemma.OPPOSITE_IN if len(limits) == 2 else Lemma.OPPOSITE_FROM
    return apply(lemma, *limits, *build_body_opposition(context, formula.args[2]))


def _oppose_quantifier(context: ProofContext, formula: Term) -> Expression:
    opposition = build_body_opposition(context, formula.args[0], formula.data)
    return apply(Lemma.OPPOSITE_FORALL, get_type(formula.data), *opposition)


def _oppose_conjunction(context: ProofContext, formula: Term) -> Expression:
    if len(formula.args) < 2:
        return build_opposition(context, formula.args[0])[2] if formula.args else Lemma.OPPOSITE_TRUE
    first, rest = build_opposition(context, formula.args[0]), build_opposition(context, drop_first_member(formula))
    return apply(Lemma.OPPOSITE_AND, *[argument for pair in zip(first, rest, strict=True) for argument in pair])


_OPPOSITION_RULES: dict[str, Callable[[ProofContext, Term], Expression]] = {
    "<": partial(_oppose_inequality, Lemma.OPPOSITE_LT),
    "<=": partial(_oppose_inequality, Lemma.OPPOSITE_LE),
    "all": _oppose_universal,
    "forall": _oppose_quantifier,
    "and": _oppose_conjunction,
    **dict.fromkeys(("==", *t.PREDICATES), _oppose_atom),
    **dict.fromkeys((">=", ">", "any", "exists", "or", "!=", "not"), _oppose_dual),
}


def eliminate_cases(
    context: ProofContext, cases: Sequence[Term], refutations: Sequence[Thunk | None], proof: Expression
) -> Expression:
    """From `proof` of the disjunction of `cases`, prove the disjunction of those whose refutation is None."""
    if not cases:
        return proof
    first, refute = cases[0], refutations[0]
    first_refutation = None if refute is None else assume_formulas(context, [first], refute)
    if len(cases) == 1:
        return proof if first_refutation is None else apply(first_refutation, proof)
    cases, refutations = cases[1:], refutations[1:]
    disjuncts = context.translator.translate_terms(first, t.make_disjunction(*cases))
    if first_refutation is not None:
        return eliminate_cases(context, cases, refutations, apply(Lemma.NOT_LEFT, *disjuncts, proof, first_refutation))
    remaining = [case for case, refutation in zip(cases, refutations, strict=True) if refutation is None]
    if len(remaining) == len(cases):
        return proof
    variable = context.scopes.create_variable()
    reduce_rest = make_lambda([Binder(variable, disjuncts[1])], eliminate_cases(context, cases, refutations, variable))
    if not remaining:
        return apply(Lemma.NOT_RIGHT, *disjuncts, proof, reduce_rest)
    result = context.translator.translate_term(t.make_disjunction(*remaining))
    return apply(Lemma.ON_RIGHT, *disjuncts, result, proof, reduce_rest)
