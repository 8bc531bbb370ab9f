"""Proofs of side conditions without case splitting: index ranges, signs of divisors, membership, congruence."""

from collections.abc import Callable, Collection, Iterable
from copy import copy
from functools import lru_cache
from itertools import combinations, product

from dgproofs.algebra.polynomials import convert_to_term, divide_exactly
from dgproofs.kernel import terms as t
from dgproofs.kernel.proofs import rules as s
from dgproofs.kernel.proofs.checker import build_conclusion, list_alternatives
from dgproofs.kernel.proofs.positivstellensatz import normalize_comparison
from dgproofs.kernel.registry import CLASSES
from dgproofs.kernel.terms import Term, make_node
from dgproofs.numerics.deadline import Deadline
from dgproofs.search import handelman, sos
from dgproofs.search.arithmetic.ideal_membership import refute_disequality
from dgproofs.search.arithmetic.polynomial_system import PolynomialSystem
from dgproofs.search.tableau.branch import Branch, Refutation
from dgproofs.search.tableau.fingerprints import TermFingerprinter
from dgproofs.search.tableau.preprocessing import process_formula_queue

LOCAL_SEARCH_MIN_LITERALS = 12  # above this, literals over the same symbols are tried first
_UNINTERPRETED_OPERATORS = (
    "var", "value", "grad", "proj", "prox", "basis", "sqrt", "log", "exp", "sum", "prod", "maxof", "minof", "**",
    "expectation",
)  # fmt: skip


@lru_cache(maxsize=65536)
def get_literal_complexity(literal: Term) -> int:
    """Return 0 if `literal` compares integer variables, 1 if reals, and 2 if it mentions vectors or functions."""
    if all(side.sort == t.INT for side in literal.args) and not any(symbol.signature for symbol in literal.symbols):
        return 0
    return 1 if all(symbol.sort in t.SCALARS for symbol in literal.symbols) else 2


def build_system(
    branch: Branch, literals: list[Term], deadline: Deadline, level: int = 2, fixed_equations: Collection[Term] = ()
) -> PolynomialSystem:
    """Return the polynomial system of `literals`, whose side conditions are proved on `branch` at `level`."""
    disequalities = [f for f in literals if f.op == "!=" and get_literal_complexity(f) > 0]
    squared = [
        f
        for f in disequalities
        if f.args[0].sort == t.VECTOR or len(normalize_comparison(branch.ring, f)) <= handelman.MAX_MULTIPLIER_TERMS
    ]
    return PolynomialSystem(
        branch.ring,
        literals,
        lambda f: prove_side_condition(branch, f, level, deadline),
        squared=squared,
        fixed_equations=fixed_equations,
    )


def prove_side_condition(branch: Branch, formula: Term, level: int, deadline: Deadline) -> bool:
    """Return whether `formula` is known on `branch` or provable at `level`; if so, it is known afterwards."""
    if formula not in branch.known and (
        refutation := _refute_by_increasing_cost(branch, t.negate_formula(formula), level, deadline)
    ):
        branch.add_step(s.Have(formula, refutation.proof), refutation.dependencies, skip_queue=True)
    return formula in branch.known


def _refute_by_increasing_cost(branch: Branch, case: Term, level: int, deadline: Deadline) -> Refutation | None:
    refutation = refute_case(branch, case, 0, deadline)
    if level and len(branch.literals) > LOCAL_SEARCH_MIN_LITERALS:
        refutation = refutation or refute_case_locally(branch, case, deadline)
    if refutation is None and level > 1 and case.op in t.NEGATED_RELATIONS and case.args[1] in (t.ZERO, t.ONE):
        # Only the negated goal can refute a feasible case. Its products enlarge the LP, so use level 1.
        assumed = [f for f in branch.literals if f not in branch.goal_formulas or get_literal_complexity(f) == 0]
        if len(assumed) > handelman.FEASIBILITY_CHECK_MIN_CONSTRAINTS and sos.is_numerically_feasible(
            build_system(branch, [*assumed, case], deadline, 0)
        ):
            return refute_case(branch, case, 1, deadline)
    return refutation or refute_case(branch, case, level, deadline)


def refute_case(branch: Branch, case: Term, level: int, deadline: Deadline) -> Refutation | None:
    """Return a refutation of `case` on `branch`, or None. A `level` above 0 is that of `refute_with_products`."""
    deadline.raise_if_expired()
    negation_conjuncts = t.list_conjuncts(t.negate_formula(case))
    is_negation_known = all(part in branch.known for part in negation_conjuncts)
    relevant_literals = [
        f
        for f in (*branch.literals, *branch.squares)
        if case.op not in t.NEGATED_RELATIONS
        or get_literal_complexity(f) <= max(get_literal_complexity(case), level > 0)
    ]
    cache_key = (case, level, tuple(relevant_literals), len(branch.predicates))
    if not is_negation_known and (case.op in ("all", "any", *t.QUANTIFIERS) or cache_key in branch.failures):
        return None
    child = branch.assume_formula(case)
    if is_negation_known:
        child.add_step(s.Clash(case))
    elif case.op == "and":
        # Only the first part is tried: in an unfolding, it is the condition.
        if case.args and (refutation := refute_case(child, case.args[0], level, deadline)):
            child.copy_refutation(refutation)
    elif case.op == "not":
        _prove_predicate(child, case.args[0], deadline)
    elif case.op in t.NEGATED_RELATIONS:
        _refute_comparison(child, case, relevant_literals, level, deadline)
    if not child.is_closed and (case.op == "or" or (case.op == "!=" and case.args[0].sort != t.VECTOR)):
        _refute_alternatives(
            child, case, list_alternatives(case), lambda part: refute_case(child, part, level, deadline)
        )
    if child.is_closed:
        return child.extract_refutation()
    branch.failures.add(cache_key)
    return None


def refute_case_locally(branch: Branch, case: Term, deadline: Deadline) -> Refutation | None:
    """Return a refutation of `case` by products of only those literals whose symbols all occur in `case`."""
    view = copy(branch)
    view.literals = [literal for literal in branch.literals if literal.symbols <= case.symbols]
    view.squares = []
    return (
        refute_case(view, case, 2, deadline)
        if case.op in t.NEGATED_RELATIONS and get_literal_complexity(case) < 2
        else None
    )


def _refute_alternatives(
    branch: Branch, clause: Term, cases: Iterable[Term], refute_alternative: Callable[[Term], Refutation | None]
) -> bool:
    """Remove `cases` from `clause` if `refute_alternative` refutes them all, and return whether it did."""
    refutations = {}
    for case in cases:
        if (refutation := refute_alternative(case)) is None:
            return False
        refutations[case] = refutation
    branch.resolve_clause(clause, refutations)
    return True


def _refute_comparison(
    branch: Branch, case: Term, relevant_literals: list[Term], level: int, deadline: Deadline
) -> None:
    literals = [*relevant_literals, case]
    if case.op in ("<", ">") and all(side.sort == t.INT for side in case.args):
        branch.queue[:], previous_literal_count = [case], len(branch.literals)
        branch.formula_depths.setdefault(case, 0)
        process_formula_queue(branch)
        literals += branch.literals[previous_literal_count:]
    step: s.Step | None = None
    if case.op != "!=":
        step = handelman.refute_linearly(branch.ring, literals, deadline)
    if step is None and (level > 0 or case.op == "!="):
        equations_only = level == 0
        for part in () if equations_only else t.list_subterms(case, lambda part: part.op not in t.ALL_BINDERS):
            if part.op == "/" and part.args[1].op != "num":
                prove_side_condition(branch, make_node("!=", part.args[1], t.ZERO), level, deadline)
        system = build_system(
            branch, [f for f in relevant_literals if f.op == "=="] if equations_only else literals, deadline, 0
        )
        if case.op == "!=" and (level > 0 or case.args[0].sort == t.VECTOR):
            step = refute_disequality(system, case)
        for product_level in range(1, level + 1) if case.op != "!=" or case.args[0].sort == t.VECTOR else ():
            step = step or handelman.refute_with_products(system, [case], product_level, deadline)
    if step is not None and not branch.is_closed:
        branch.add_steps((step,))


def _prove_predicate(branch: Branch, target: Term, deadline: Deadline) -> None:
    """Close `branch` by deriving `target` from a known predicate, by congruence and class inclusion."""
    fingerprinter = _build_fingerprinter(branch)
    for known in [p for p in branch.predicates if p.op == target.op]:
        transported = target if target.op not in CLASSES else make_node(target.op, target.args[0], *known.args[1:])
        if fingerprinter.compute_application_key(known) == fingerprinter.compute_application_key(transported):
            steps = [s.Fact("congruence", (known, transported)), s.Fact("class-inclusion", (transported, target))]
            if all(step.terms[0] is step.terms[1] or discharge_premises(branch, step, 1, deadline) for step in steps):
                branch.add_step(s.Clash(target))
                return
    if target.op == "in":
        _prove_convex_combination_membership(branch, target, deadline)


def _prove_convex_combination_membership(branch: Branch, target: Term, deadline: Deadline) -> None:
    """Close `branch` by deriving the membership `target` as a convex combination of two known members."""
    ring, (point, region) = branch.ring, target.args
    members = [p.args[0] for p in branch.predicates if p.op == "in" and p.args[1] is region]
    forms, equations = [point], [f for f in branch.literals if f.op == "=="]
    for form in forms:
        forms += [side for f in equations if form in f.args for side in f.args if side not in forms]
    for form, (x, y) in product(forms, combinations(members, 2)):
        direction = ring.normalize_term(t.make_difference(y, x))
        if direction and (weight := divide_exactly(ring.normalize_term(t.make_difference(form, x)), direction)):
            fact = s.Fact("convex-set", (region, x, y, convert_to_term(ring, weight)))
            membership = build_conclusion(fact, {}).args[-1]
            steps = [fact, *([] if membership is target else [s.Fact("congruence", (membership, target))])]
            if all(discharge_premises(branch, step, 2, deadline) for step in steps):
                branch.add_step(s.Clash(target))
                return


def discharge_premises(branch: Branch, fact: s.Fact | s.Have, level: int, deadline: Deadline) -> bool:
    """Add the conclusion of `fact` if all its premises are provable at `level`, and return whether they are."""
    clause = branch.add_step(fact, skip_queue=True)
    if clause.op != "or":
        branch.add_step(fact)
        return True
    return _refute_alternatives(
        branch, clause, clause.args[:-1], lambda case: _refute_by_increasing_cost(branch, case, level, deadline)
    )


def _build_fingerprinter(branch: Branch) -> TermFingerprinter:
    return TermFingerprinter(branch.ring, [literal for literal in branch.literals if literal.op == "=="])


def _prove_equal_indices(branch: Branch, left: Term, right: Term, deadline: Deadline) -> list[Term] | None:
    """Prove and return the equations of the integers in which two terms differ; None if they differ otherwise."""
    equations, worklist = [], [(left, right)]
    for a, b in worklist:
        if branch.ring.get_canonical_id(a) == branch.ring.get_canonical_id(b):
            continue
        if a.sort == b.sort == t.INT and not a.loose and not b.loose:
            equations.append(make_node("==", a, b))
        elif (a.op, a.data, len(a.args)) == (b.op, b.data, len(b.args)):
            worklist += zip(a.args, b.args, strict=True)
        else:
            return None
    return equations if all(prove_side_condition(branch, f, 0, deadline) for f in equations) else None


def _apply_congruence(branch: Branch, left: Term, right: Term, deadline: Deadline) -> None:
    """Equate `left` and `right` if their arguments are provably equal.

    The kernel takes two subgradients for one call only if the equations of their indices precede the congruence.
    """
    fact, is_call = s.Fact("congruence", (left, right)), left.op == "grad" or (left.op == "var" and left.data.is_map)
    if is_call and (equations := _prove_equal_indices(branch, left, right, deadline)) is not None:
        branch.add_step(fact, equations, skip_queue=True)
    elif left.op == "grad" and left.args[0].data in branch.opaque_functions:
        return
    discharge_premises(branch, fact, 1, deadline)


def propagate_congruences(branch: Branch, deadline: Deadline) -> None:
    """Equate applications of one operator, or predicate, whose arguments are provably equal on `branch`."""
    for negated in [predicate for predicate in branch.predicates if predicate.op == "not"]:
        if not branch.is_closed:
            child = branch.assume_formula(t.TRUE)  # the steps of a failed attempt would trigger instances
            _prove_predicate(child, negated.args[0], deadline)
            if child.is_closed:
                branch.copy_refutation(child.extract_refutation())
    fingerprinter, ring = _build_fingerprinter(branch), branch.ring
    representatives: dict[object, Term] = {}
    for term in list(branch.term_depths):
        if term.op in _UNINTERPRETED_OPERATORS and term.args and term.sort in (*t.SCALARS, t.VECTOR):
            representative = representatives.setdefault(fingerprinter.compute_application_key(term), term)
            is_uninterpreted = term.op != "**" or term.args[1].op != "num"
            if (
                is_uninterpreted
                and ring.get_canonical_id(representative) != ring.get_canonical_id(term)
                and make_node("==", term, representative) not in branch.known
            ):
                _apply_congruence(branch, term, representative, deadline)
