"""Schemas that hold by the semantics of the language. Proofs instantiate them like axioms; no verdict lists them."""

from dgproofs.kernel import terms as t
from dgproofs.kernel.errors import Rejected, require_true
from dgproofs.kernel.proofs.schema import Schema, index_schemas
from dgproofs.kernel.syntax.printer import format_term
from dgproofs.kernel.terms import (
    ONE,
    ZERO,
    Term,
    make_conjunction,
    make_difference,
    make_disjunction,
    make_implication,
    make_node,
)


def build_unfolding(term: Term) -> Term:
    """Return the defining property of `term`: a conditional, an extremum, a sum or a power."""
    op, args = term.op, term.args

    def build_equation(value: Term) -> Term:
        return make_node("==", term, value)

    relation = ">=" if op.startswith("max") else "<="
    match op:
        case "if":
            condition, then_value, else_value = args
            return make_disjunction(
                make_conjunction(condition, build_equation(then_value)),
                make_conjunction(t.negate_formula(condition), build_equation(else_value)),
            )
        case "max" | "min":
            return make_conjunction(
                *[make_node(relation, term, arg) for arg in args], make_disjunction(*map(build_equation, args))
            )
        case "maxof" | "minof":
            start, end, body = args
            attained = make_node("any", start, end, build_equation(body))
            bounds_all = make_node("all", start, end, make_node(relation, term, body))
            return make_conjunction(bounds_all, make_implication([make_node("<", start, end)], attained))
        case "sum" | "prod":
            start, end, body = args
            last = make_difference(end, ONE)
            combination, identity = ("+", t.get_zero_like(term)) if op == "sum" else ("*", ONE)
            recurrence = make_node(combination, make_node(op, start, last, body), t.instantiate_body(body, last))
            empty = make_conjunction(make_node("<=", end, start), build_equation(identity))
            return make_disjunction(empty, make_conjunction(make_node(">", end, start), build_equation(recurrence)))
        case "**":
            base, exponent = args
            recurrence = t.make_product(base, make_node("**", base, make_difference(exponent, ONE)))
            base_case = make_conjunction(make_node("==", exponent, ZERO), build_equation(ONE))
            step_case = make_conjunction(make_node(">", exponent, ZERO), build_equation(recurrence))
            return make_disjunction(make_node("<", exponent, ZERO), base_case, step_case)
    raise Rejected(f"unfold: the operator is {op!r}; expected a conditional, an extremum, a sum or a power")


def build_integrality_formula(a: Term, b: Term) -> Term:
    """For integers: a ≤ b or a ≥ b + 1."""
    require_true(a.sort == b.sort == t.INT, f"integrality: the sorts are {a.sort} and {b.sort}; expected integer terms")
    return make_disjunction(make_node("<=", a, b), make_node(">=", a, t.make_sum(b, ONE)))


def build_congruence_formula(left: Term, right: Term) -> Term:
    """One operator gives equal values at equal arguments. For a predicate: the left implies the right."""
    if left.op in t.PREDICATES:
        return make_disjunction(*_build_disequalities(left, right), t.negate_formula(left), right)
    return make_disjunction(*_build_disequalities(left, right), make_node("==", left, right))


def _build_disequalities(left: Term, right: Term) -> list[Term]:
    has_same_operator = (left.op, left.data, len(left.args)) == (right.op, right.data, len(right.args))
    if not has_same_operator:
        raise Rejected(
            f"congruence: got `{format_term(left, 60)}` and `{format_term(right, 60)}`; expected the same operator"
        )
    disequalities = []
    for i, (a, b) in enumerate(zip(left.args, right.args, strict=True)):
        if a is b:
            continue
        if a.sort in (t.FUNCTION, t.SET):
            disequalities += _build_disequalities(a, b)
        elif a.sort == t.OUTCOME:
            raise Rejected(
                f"congruence: got the outcomes `{format_term(a, 40)}` and `{format_term(b, 40)}`; expected one"
            )
        elif left.op == "expectation" and i == 2:
            disequalities.append(t.make_quantifier("exists", t.OUTCOME, make_node("!=", a, b)))
        elif left.op in t.BINDERS and i == 2:
            disequalities.append(make_node("any", left.args[0], left.args[1], make_node("!=", a, b)))
        else:
            disequalities.append(make_node("!=", a, b))
    return disequalities


CORE_SCHEMAS = index_schemas(
    Schema(
        "unfold",
        ("term",),
        build_unfolding,
        "The defining property of a conditional, an extremum, a sum or a power.",
        "a definition",
    ),
    Schema("integrality", ("a", "b"), build_integrality_formula, "For integers: a ≤ b or a ≥ b + 1.", "integrality"),
    Schema(
        "congruence",
        ("left", "right"),
        build_congruence_formula,
        "One operator gives equal values at equal arguments. For a predicate: the left implies the right.",
        "substitution of equal terms",
    ),
)
