"""The tableau prover: unit propagation, case splitting, and a schedule of arithmetic and instantiation stages."""

from contextlib import suppress
from math import inf
from typing import Any, Literal, NamedTuple

from dgproofs.algebra.polynomials import convert_to_term, get_total_degree, make_monomial
from dgproofs.kernel import terms as t
from dgproofs.kernel.polynomials import combine_linearly
from dgproofs.kernel.proofs import rules as s
from dgproofs.kernel.proofs.checker import list_alternatives
from dgproofs.kernel.proofs.positivstellensatz import normalize_comparison
from dgproofs.kernel.terms import Term, make_node
from dgproofs.numerics.deadline import Deadline, SearchTimeout
from dgproofs.search import handelman, sos
from dgproofs.search.arithmetic.ideal_membership import refute_disequality
from dgproofs.search.expectation import outcome_selection
from dgproofs.search.expectation.measurability import refute_non_measurability
from dgproofs.search.expectation.sums import iter_exchange_invariants
from dgproofs.search.induction.candidates import iter_sign_invariants
from dgproofs.search.tableau.branch import Branch, Refutation
from dgproofs.search.tableau.finite_sums import group_goal_sums, is_free_of_recurrences, refute_by_averaging
from dgproofs.search.tableau.instantiation import instantiate_quantifiers
from dgproofs.search.tableau.preprocessing import process_formula_queue
from dgproofs.search.tableau.quantifiers import instantiate_foralls, iter_witness_candidates
from dgproofs.search.tableau.side_conditions import (
    build_system,
    discharge_premises,
    get_literal_complexity,
    propagate_congruences,
    prove_side_condition,
    refute_case,
)
from dgproofs.search.theories.axiom_selection import select_axiom_instances


class Stage(NamedTuple):
    """One entry of a leaf's schedule. A stage that adds formulas may lead to further splits."""

    kind: Literal[
        "products", "squares", "instances", "facts", "signs", "induction", "outcomes", "means", "witnesses", "sums"
    ]
    level: int


def _list_stages(*entries: tuple[Any, int]) -> tuple[Stage, ...]:
    return tuple(Stage(*entry) for entry in entries)


STAGES = _list_stages(
    ("products", 1), ("sums", 0), ("instances", 1), ("products", 1), ("sums", 0), ("outcomes", 0), ("signs", 0),
    ("facts", 1), ("products", 1), ("means", 0), ("witnesses", 0), ("squares", 0),
    ("products", 2), ("induction", 0), ("instances", 2), ("products", 1), ("sums", 1), ("facts", 1), ("means", 0),
    ("squares", 0), ("products", 2), ("squares", 1), ("induction", 1), ("facts", 2), ("products", 1), ("means", 2),
    ("witnesses", 1), ("squares", 1), ("products", 2), ("squares", 2),
    ("products", 3), ("instances", 3), ("facts", 2), ("products", 2), ("means", 3), ("squares", 3),
)  # fmt: skip
_FIRST_INSTANTIATION = STAGES.index(Stage("instances", 1))  # clauses are split only after it
SHORT_SCHEDULE_LENGTH = STAGES.index(Stage("products", 2))  # the stages of a low-cost attempt
SECOND_ROUND_LENGTH = STAGES.index(Stage("induction", 1))  # through the instances of depth 2
THIRD_ROUND_LENGTH = STAGES.index(Stage("squares", 2))  # through the facts of tier 2
# By level: the work limit of the SOS search, and its fraction of the remaining time. Level 0 runs only on a system
# of at least EARLY_SOS_MIN_TERMS terms, where it is faster than an LP over products.
SOS_LIMITS_BY_LEVEL = ((4000, 0.3), (6000, 0.3), (40_000, 0.5), (inf, 1.0))
EARLY_SOS_MIN_TERMS = 40


def refute_branch(branch: Branch, deadline: Deadline, stage_count: int = len(STAGES)) -> bool:
    """Close `branch`, or return False at the first leaf that `stage_count` stages leave open. Raises SearchTimeout."""
    branch.open_leaf = None
    while not _apply_rules_to_fixpoint(branch, deadline):
        if branch.stage_index > _FIRST_INSTANTIATION and any(
            _should_split(branch, clause) for clause in branch.clauses
        ):
            if not _split_clause(branch, deadline, stage_count):
                return False
        elif branch.stage_index < stage_count:
            branch.stage_index += 1
            branch.stage_callback()
            _run_stage(branch, *STAGES[branch.stage_index - 1], deadline)
        else:
            return False
    return True


def _should_split(branch: Branch, clause: Term) -> bool:
    """Return whether to split `clause` now. An assumed real != usually guards a division, so it waits for SOS."""
    is_deferred = clause.op == "!=" and clause not in branch.goal_formulas and get_literal_complexity(clause) > 0
    return not is_deferred or Stage("squares", 1) in STAGES[: branch.stage_index]


def _apply_rules_to_fixpoint(branch: Branch, deadline: Deadline) -> bool:
    while not branch.is_closed:
        deadline.raise_if_expired()
        process_formula_queue(branch)
        if not branch.is_closed and _mark_literals_processed(branch, "linear"):
            step = handelman.refute_linearly(branch.ring, branch.literals + branch.squares, deadline)
            branch.add_steps((step,) if step else ())
        for apply_rule in (
            _propagate_clauses,
            _derive_integer_equalities,
            lambda b, _: outcome_selection.register_mean_bodies(b),
            lambda b, _: instantiate_quantifiers(b),
            _update_congruences,
        ):
            if not branch.is_closed and not branch.queue:
                apply_rule(branch, deadline)
        if not branch.queue:
            break
    return branch.is_closed


def _mark_literals_processed(branch: Branch, *procedure_key: object) -> bool:
    """Record the literals of `branch` under `procedure_key`, and return whether they changed since the last call."""
    return branch.mark_processed(*procedure_key, tuple(branch.literals), len(branch.squares))


def _update_congruences(branch: Branch, deadline: Deadline) -> None:
    if _mark_literals_processed(branch, "congruence", len(branch.predicates), branch.generic_outcome):
        propagate_congruences(branch, deadline)


def _propagate_clauses(branch: Branch, deadline: Deadline) -> None:
    """Remove the satisfied clauses of `branch`, and the alternatives that a side-condition proof refutes."""
    for clause in list(branch.clauses):
        cases = list_alternatives(clause)
        if any(all(part in branch.formula_depths for part in t.list_conjuncts(case)) for case in cases):
            branch.clauses.remove(clause)
            continue
        refutations: dict[Term, Refutation] = {}
        for case in cases:
            if len(refutations) == len(set(cases)) - 1 and not branch.known.keys() >= set(
                t.list_conjuncts(t.negate_formula(case))
            ):
                break
            if refutation := refute_case(branch, case, 0, deadline):
                refutations[case] = refutation
            elif (
                case is not cases[-1]
                and case.op in ("<", "<=")
                and case.args[1] is t.ZERO
                and get_literal_complexity(case)
            ):
                refutations |= {case: refutation} if (refutation := refute_case(branch, case, 2, deadline)) else {}
        if refutations:
            branch.clauses.remove(clause)
            branch.resolve_clause(clause, refutations)
        elif any(
            get_literal_complexity(c) == 0 and prove_side_condition(branch, c, 0, deadline)
            for c in cases[:-1]
            if c.op in t.NEGATED_RELATIONS and clause.op == "or"
        ):
            branch.clauses.remove(clause)


def _derive_integer_equalities(branch: Branch, deadline: Deadline) -> None:
    """Derive an equation for an integer variable whose lower and upper bounds on `branch` coincide."""
    ring = branch.ring
    for literal in [
        f for f in reversed(branch.literals) if f.op in ("<=", ">=", "==") and get_literal_complexity(f) == 0
    ]:
        poly = normalize_comparison(ring, literal)
        variables = [ring.get_atom_term(m[0]) for m, c in poly.items() if len(m) == 1 and abs(c) == 1]
        for k in sorted(variables, key=lambda k: -branch.witnesses.index(k) if k in branch.witnesses else 1):
            (atom,) = next(iter(ring.normalize_term(k)))
            value = convert_to_term(ring, combine_linearly([(1, make_monomial(atom)), (-poly[atom,], poly)]))
            if k.op == "var" and k.data not in value.symbols and value.sort == t.INT:
                strict = make_node("<" if poly[atom,] < 0 else ">", k, value)
                if refute_case(branch, strict, 0, deadline) and (
                    refutation := refute_case(branch, make_node("!=", k, value), 0, deadline)
                ):
                    branch.add_cut(make_node("==", k, value), refutation)
                    return
                break


def _split_clause(branch: Branch, deadline: Deadline, stage_count: int) -> bool:
    """Refute the last alternative of the highest-priority clause; backjump if the refutation does not use it."""
    clause = min(branch.clauses, key=lambda c: (c not in branch.goal_formulas, c.op == "!=", branch.formula_depths[c]))
    branch.clauses.remove(clause)
    case = list_alternatives(clause)[-1]
    child = branch.assume_formula(case, is_goal=clause in branch.goal_formulas, depth=branch.formula_depths[clause])
    branch.open_leaf = child
    if not refute_branch(child, deadline, stage_count):
        return False
    branch.open_leaf, refutation = None, child.extract_refutation()
    if refutation.uses_assumption:
        branch.resolve_clause(clause, {case: refutation})
    else:
        branch.copy_refutation(refutation)
    return True


def _run_stage(branch: Branch, stage: str, level: int, deadline: Deadline) -> None:
    if stage == "instances":
        branch.depth_limit = max(branch.depth_limit, level)
        refute_non_measurability(branch, deadline)
    elif stage == "outcomes":
        outcome_selection.choose_generic_outcome(branch)
    elif stage == "means":
        _refute_with_means(branch, level, deadline)
    elif stage == "sums":
        _refute_with_sums(branch, level, deadline)
    elif stage == "witnesses":
        _try_witnesses(branch, len(STAGES) if level else SHORT_SCHEDULE_LENGTH, deadline)
    elif stage == "signs":
        _prove_argument_signs(branch, deadline)
    elif stage == "induction":
        _prove_signs_by_induction(branch, level, deadline)
    elif stage == "facts":
        instantiate_foralls(branch, level, deadline)
        _add_axiom_instances(branch, level, deadline)
    elif branch.depth_limit == 0 and branch.universals:
        return  # instances are cheaper than products, and usually what is missing
    elif not _mark_literals_processed(branch, stage, level) or (
        (stage, level) != ("products", 1) and _is_numerically_feasible(branch, deadline)
    ):
        return
    elif stage == "products":
        system = build_system(branch, branch.literals + branch.squares, deadline)
        goals = [literal for literal in branch.literals if literal.op == "!=" and literal in branch.goal_formulas]
        step = next(filter(None, (refute_disequality(system, goal) for goal in goals if level == 1)), None)
        step = step or handelman.refute_with_products(system, branch.goal_formulas, level, deadline)
        branch.add_steps((step,) if step else ())
    else:
        work_limit, time_fraction = SOS_LIMITS_BY_LEVEL[level]
        # Squares of vectors seldom need the instances of Cauchy–Schwarz, which only enlarge the programs.
        literals = [
            f for f in branch.literals if level > 1 or f not in branch.processed_keys or get_literal_complexity(f) < 2
        ]
        system = build_system(branch, literals, deadline)
        if level > 0 or sum(len(constraint.poly) for constraint in system.constraints) >= EARLY_SOS_MIN_TERMS:
            branch.add_steps(
                sos.refute_system(
                    system, deadline.take_fraction(time_fraction), branch.goal_formulas, work_limit, branch.failures
                )
                or ()
            )


def _refute_with_means(branch: Branch, level: int, deadline: Deadline) -> None:
    """Move the sums of `branch` through its expectations, and search for an outcome at which it is contradictory."""
    if branch.generic_outcome is None or branch.is_pathwise:
        return
    for invariant in list(iter_exchange_invariants(branch)):
        key = ("exchange", invariant.args[2])
        if key not in branch.failures and branch.mark_processed(invariant):
            branch.failures.add(key)  # also keeps its own proof from starting this again
            if _prove_by_induction(branch, invariant, [], deadline):
                branch.failures.remove(key)
                branch.stage_index -= 1  # repeat this stage after the invariant is instantiated
                return
    if _mark_literals_processed(branch, "means", level):
        outcome_selection.refute_at_chosen_outcome(
            branch,
            SOS_LIMITS_BY_LEVEL[max(level, 1)][0],
            lambda view: refute_branch(view, deadline, SECOND_ROUND_LENGTH),
            deadline,
        )


def _refute_with_sums(branch: Branch, level: int, deadline: Deadline) -> None:
    """Reduce the goal's sums to one term. `level` 0 skips the sums that are likely to need an induction."""
    deadline, stage_count = deadline.take_fraction(0.4), SHORT_SCHEDULE_LENGTH + 1 if level else THIRD_ROUND_LENGTH

    def expand_branch(view: Branch) -> None:
        view.depth_limit = 1
        _apply_rules_to_fixpoint(view, deadline)
        instantiate_foralls(view, 1, deadline)
        _add_axiom_instances(view, 1, deadline)
        _apply_rules_to_fixpoint(view, deadline)

    for sums in group_goal_sums(branch):
        key = ("averaged", *map(branch.ring.get_canonical_id, sums[0].args[:2]))
        if (level or is_free_of_recurrences(branch, sums)) and not branch.is_closed and branch.mark_processed(*key):
            with suppress(SearchTimeout):
                refute_by_averaging(
                    branch,
                    sums,
                    expand_branch,
                    lambda child: refute_branch(child, deadline, stage_count),
                    deadline,
                )


def _try_witnesses(branch: Branch, stage_count: int, deadline: Deadline) -> None:
    """Close `branch` by a witness for an existential goal over reals or vectors, trying one candidate at a time."""
    for universal in [f for f in branch.foralls if f in branch.goal_formulas and f.data in (t.REAL, t.VECTOR)]:
        for candidate in iter_witness_candidates(branch.ring, universal):
            child = branch.assume_formula(t.TRUE)
            child.foralls.remove(universal)
            child.goal_formulas.update(t.list_conjuncts(child.add_step(s.Instance(universal, candidate))))
            child.stage_index = 0
            with suppress(SearchTimeout):
                if refute_branch(child, deadline.take_fraction(0.3), stage_count):
                    branch.copy_refutation(child.extract_refutation())
                    return


def _prove_by_induction(branch: Branch, invariant: Term, hypotheses: list[Term], deadline: Deadline) -> bool:
    """Add `invariant` if the short schedule proves it from `hypotheses` and the bounds on scalar variables."""
    child = branch.restrict_to_formulas(hypotheses).assume_formula(t.negate_formula(invariant), is_goal=True)
    child.depth_limit = 2  # the last term of a sum appears only once it is unfolded
    if is_proved := refute_branch(child, deadline, SHORT_SCHEDULE_LENGTH):
        branch.add_cut(invariant, child.extract_refutation())
    return is_proved


def _prove_argument_signs(branch: Branch, deadline: Deadline) -> None:
    """Prove by SOS the signs of divisors and arguments of log that the side-condition prover cannot."""
    arguments = [term.args[-1] for term in branch.term_depths if term.op in ("/", "log")]
    for argument in dict.fromkeys(a for a in arguments if get_total_degree(branch.ring.normalize_term(a)) > 1):
        signs = [make_node(op, argument, t.ZERO) for op in "><"]
        for sign in [] if any(prove_side_condition(branch, sign, 2, deadline) for sign in signs) else signs:
            child = branch.assume_formula(t.negate_formula(sign))
            literals = [
                f
                for f in branch.literals
                if f not in branch.goal_formulas and get_literal_complexity(f) <= get_literal_complexity(sign)
            ]
            system = build_system(child, [*literals, t.negate_formula(sign)], deadline)
            if proof := sos.refute_system(
                system, deadline, [t.negate_formula(sign)], SOS_LIMITS_BY_LEVEL[0][0], branch.failures
            ):
                child.add_steps(proof)
                branch.add_cut(sign, child.extract_refutation())
                break


def _prove_signs_by_induction(branch: Branch, level: int, deadline: Deadline) -> None:
    """Prove that a sum or a power is non-negative, by an induction that excludes the goal-derived formulas.

    `level` 0 selects only terms under a root, a logarithm or a division, whose sign is always relevant.
    """
    restricted_terms = {
        part
        for term in branch.term_depths
        if term.op in ("sqrt", "log", "/")
        for part in t.list_subterms(term.args[-1])
    }
    for term in [
        term for term, depth in branch.term_depths.items() if depth == 0 and (level or term in restricted_terms)
    ]:
        for invariant in iter_sign_invariants(term):
            if invariant in branch.known:
                break
            if invariant not in branch.failures:
                hypotheses = [f for f in (*branch.universals, *branch.foralls) if f not in branch.goal_formulas]
                if _prove_by_induction(branch, invariant, hypotheses, deadline):
                    break
                branch.failures.add(invariant)


def _is_numerically_feasible(branch: Branch, deadline: Deadline) -> bool:
    """Return whether the literals of `branch` are numerically feasible, so that arithmetic cannot close it."""
    key = ("solution", tuple(branch.literals))
    if _mark_literals_processed(branch, "solution") and sos.is_numerically_feasible(
        build_system(branch, branch.literals, deadline)
    ):
        branch.processed_keys.add(key)
    return key in branch.processed_keys


def _add_axiom_instances(branch: Branch, tier: int, deadline: Deadline) -> None:
    """Add the axiom instances of `tier` whose premises are provable."""
    has_strict_goal = any(
        f.op in ("<=", ">=", "==") and get_literal_complexity(f) > 0
        for f in branch.literals
        if f in branch.goal_formulas
    )
    for step in select_axiom_instances(branch, tier):
        key = step.formula if isinstance(step, s.Have) else step
        if key not in branch.processed_keys and not branch.is_closed:
            branch.processed_keys.add(key)
            queue_length = len(branch.queue)
            discharge_premises(branch, step, 2, deadline)
            if isinstance(step, s.Fact) and step.name == "log-tangent" and not has_strict_goal:
                # Its equality case doubles the branches, and only a strict goal can need it.
                branch.queue[queue_length:] = [formula for formula in branch.queue[queue_length:] if formula.op != "or"]
