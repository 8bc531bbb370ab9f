"""Raise a comparison to a large literal power by repeated squaring, and then finish with the tableau prover."""

from collections.abc import Iterator, Sequence

from dgproofs.kernel import terms as t
from dgproofs.kernel.polynomials import Ring, combine_linearly, get_constant_value
from dgproofs.kernel.proofs import rules as s
from dgproofs.kernel.proofs.positivstellensatz import normalize_comparison
from dgproofs.kernel.terms import Term, make_node
from dgproofs.numerics.deadline import Deadline
from dgproofs.search.context import SearchContext
from dgproofs.search.failures import NotApplicable
from dgproofs.search.hint_interpreter import HintInterpreter
from dgproofs.search.series.interval_proofs import scale_formulas
from dgproofs.search.strategy import Goal, GoalProof
from dgproofs.search.tableau.preprocessing import process_formula_queue
from dgproofs.search.tableau.side_conditions import refute_case
from dgproofs.search.tableau_prover import SHORT_SCHEDULE_LENGTH

MIN_EXPONENT = 12


def prove_by_power_monotonicity(context: SearchContext, goal: Goal, deadline: Deadline) -> GoalProof:
    """Derive 0 ≤ aᵖ ≤ bᵖ from 0 ≤ a ≤ b, for each comparison of the base of a large power."""
    negated_goal = t.negate_formula(goal.term)
    formulas = t.list_conjuncts(
        t.make_term("and", [negated_goal, *context.statement.hypotheses[: goal.hypothesis_count]])
    )
    if not (comparisons := list(dict.fromkeys(_iter_base_comparisons(formulas)))):
        raise NotApplicable("the claim compares no base of a large literal power")
    branch = context.create_root_branch(goal.hypothesis_count).assume_formula(negated_goal, is_goal=True)
    process_formula_queue(branch)
    for comparison, exponent in comparisons:
        low = comparison.args[0 if "<" in comparison.op else 1]
        sign = make_node(">=", low, t.ZERO)
        if not branch.is_closed and (refutation := refute_case(branch, t.negate_formula(sign), 1, deadline)):
            branch.add_cut(sign, refutation)
            for step in _iter_squaring_steps(sign, comparison, exponent):
                if not branch.is_closed:
                    branch.add_steps((step,))
            if not branch.is_closed and (contradiction := _find_contradiction(branch.ring, step.formula, formulas)):
                branch.add_steps((contradiction,))
    process_formula_queue(branch)
    interpreter = HintInterpreter(context.statement, deadline, stage_count=SHORT_SCHEDULE_LENGTH)
    interpreter.close_branch(branch, [], goal.description)
    refutation = branch.extract_refutation()
    return GoalProof(refutation.proof, refutation.uses_assumption)


def _find_contradiction(ring: Ring, order: Term, formulas: Sequence[Term]) -> s.Combine | None:
    """Refute `order` by one of `formulas`, exactly: a large power's constant is beyond the LP's tolerance."""
    for formula in formulas:
        if formula.op in ("<", "<=", ">", ">="):
            total = get_constant_value(combine_linearly((1, normalize_comparison(ring, f)) for f in (order, formula)))
            if total is not None and (total < 0 or (total == 0 and {order.op, formula.op} & {"<", ">"})):
                return s.Combine((scale_formulas(1, order), scale_formulas(1, formula), scale_formulas(-total)))
    return None


def _iter_base_comparisons(formulas: Sequence[Term]) -> Iterator[tuple[Term, int]]:
    for power in t.list_subterms(t.make_term("and", formulas)):
        if power.op == "**" and power.args[1].op == "num" and power.args[1].data >= MIN_EXPONENT and power.symbols:
            for formula in formulas:
                if formula.op in ("<", "<=", ">", ">=") and any(side is power.args[0] for side in formula.args):
                    yield formula, int(power.args[1].data)


def _iter_squaring_steps(sign: Term, comparison: Term, exponent: int) -> Iterator[s.Have]:
    """Yield the proofs of 0 ≤ aᵖ ≤ bᵖ, by bᵖbᵠ − aᵖaᵠ = (bᵖ − aᵖ)(bᵠ − aᵠ) + aᵖ(bᵠ − aᵠ) + aᵠ(bᵖ − aᵖ)."""
    low, high = comparison.args if "<" in comparison.op else comparison.args[::-1]
    signs, orders, p = {1: sign}, {1: comparison}, 1
    for bit in f"{exponent:b}"[1:]:
        for q in (p, 1)[: 1 + int(bit)]:
            low_power, high_power = (make_node("**", base, t.make_number(p + q)) for base in (low, high))
            signs[p + q] = make_node(">=", low_power, t.ZERO)
            orders[p + q] = make_node(comparison.op.replace(">", "<"), low_power, high_power)
            yield _combine_products(signs[p + q], (signs[p], signs[q]))
            yield _combine_products(orders[p + q], (orders[p], orders[q]), (signs[p], orders[q]), (signs[q], orders[p]))
            p += q


def _combine_products(formula: Term, *products: tuple[Term, Term]) -> s.Have:
    parts = [scale_formulas(1, *factors) for factors in ((t.negate_formula(formula),), *products)]
    return s.Have(formula, (s.Combine(tuple(parts)),))
