"""Prove one inequality from the ground facts of a scope, by parametric multipliers or else by the tableau prover."""

from dgproofs.kernel import terms as t
from dgproofs.kernel.proofs import rules as s
from dgproofs.kernel.proofs.positivstellensatz import normalize_comparison
from dgproofs.kernel.terms import Term
from dgproofs.search.failures import NotApplicable
from dgproofs.search.parametric.certificate import CertificateBuilder, UnprovedCondition
from dgproofs.search.parametric.model import LinearModel
from dgproofs.search.parametric.multipliers import MultiplierSearch
from dgproofs.search.synthesis.scope import Scope

MAX_BOUNDARY_DEPTH = 3  # of nested cases in which a divisor of a multiplier is zero
CONDITION_TIME_FRACTION, FALLBACK_TIME_FRACTION = 0.25, 0.25


def build_search(scope: Scope, formula: Term, *, has_linear_logs: bool = False) -> tuple[LinearModel, MultiplierSearch]:
    poly = normalize_comparison(scope.ring, formula)
    model = LinearModel(scope.ring, scope.comparisons, [poly], has_linear_logs=has_linear_logs)
    return model, MultiplierSearch(model, model.build_form(poly), scope.secondary_facts, scope.deadline)


def is_plausible(scope: Scope, formula: Term) -> bool:
    """Return whether the inequality `formula` follows from the comparisons of `scope` at sample parameter values."""
    try:
        return build_search(scope, formula)[1].is_feasible()
    except NotApplicable:
        return False


def prove_inequality(scope: Scope, formula: Term, depth: int = 0) -> bool:
    """Make the inequality `formula` known, if it is plausible and a proof is found."""
    if scope.is_known(formula):
        return True
    has_logs = any(scope.ring.get_atom_term(atom).op == "log" for atom in scope.collect_atoms(formula))
    return any(_prove_in_model(scope, formula, depth, flag) for flag in ((True, False) if has_logs else (False,)))


def _prove_in_model(scope: Scope, formula: Term, depth: int, has_linear_logs: bool) -> bool:
    try:
        model, search = build_search(scope, formula, has_linear_logs=has_linear_logs)
    except NotApplicable:
        return depth > 0 and _prove_by_fallback(scope, formula, [f for f in scope.comparisons if _is_scalar(f)])
    if not search.is_feasible():
        return False

    def prove_condition(condition: Term, is_needed: bool) -> bool:
        if scope.prove_condition(condition):
            return True
        premises = [f for f in scope.select_related_comparisons(condition) if f in model.constraints]
        deadline = scope.deadline.take_fraction(CONDITION_TIME_FRACTION)
        return is_needed and scope.prove_by_tableau(condition, premises, deadline)

    builder = CertificateBuilder(model, prove_condition)
    for decomposition in search.iter_decompositions():
        try:
            return scope.prove_by_steps(formula, builder.build_step(t.negate_formula(formula), decomposition))
        except UnprovedCondition as error:
            is_boundary = error.formula.op == "!=" and depth < MAX_BOUNDARY_DEPTH
            if is_boundary and _prove_by_boundary_cases(scope, formula, error.formula, depth):
                return True
    premises = [*model.constraints, *(model.facts[j].formula for j in search.support)]
    premises += [source for equation in model.solved for source in equation.sources]
    return not search.is_refuted and _prove_by_fallback(scope, formula, premises)


def _is_scalar(formula: Term) -> bool:
    return all(symbol.sort in t.SCALARS for symbol in formula.symbols)


def _prove_by_fallback(scope: Scope, formula: Term, premises: list[Term]) -> bool:
    return scope.prove_by_tableau(formula, premises, scope.deadline.take_fraction(FALLBACK_TIME_FRACTION))


def _prove_by_boundary_cases(scope: Scope, formula: Term, disequality: Term, depth: int) -> bool:
    """Prove `formula` where `disequality` fails, and then where it holds."""

    def close_case(case: Scope, assumption: Term) -> None:
        case.register_formula(assumption)
        if assumption.op == "!=":
            case.register_strict_sign(assumption)
        if prove_inequality(case, formula, depth + 1):
            case.add_step(s.Clash(formula))

    def close_cases(child: Scope) -> None:
        if child.prove_by_refutation(disequality, lambda case: close_case(case, t.negate_formula(disequality))):
            close_case(child, disequality)

    return scope.prove_by_refutation(formula, close_cases)
