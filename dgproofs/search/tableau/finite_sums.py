"""Refute a branch with sums over one range, at an index whose term is at least the average (the pigeonhole principle).

The multipliers of the sums come from the goal, or from a certificate that takes each term for its average. This
covers linearity, termwise bounds, and the inequalities of Jensen and Cauchy–Schwarz.
"""

from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress

from flint import fmpq

from dgproofs.algebra.polynomials import collect_atoms, convert_to_term, divide_exactly
from dgproofs.kernel import terms as t
from dgproofs.kernel.proofs import rules as s
from dgproofs.kernel.proofs.positivstellensatz import normalize_comparison
from dgproofs.kernel.terms import Symbol, Term, make_node
from dgproofs.numerics.deadline import Deadline
from dgproofs.search.tableau.assumed_equations import (
    Differences,
    build_differences,
    collect_multipliers,
    find_certificate,
    find_product_certificate,
    multiply_terms,
)
from dgproofs.search.tableau.branch import Branch
from dgproofs.search.tableau.direct_proofs import (
    NotDerivable,
    close_by_cases,
    close_linearly,
    instantiate_universal,
    obtain_witness,
    prove_equation,
    prove_lemma,
)
from dgproofs.search.tableau.preprocessing import process_formula_queue, register_subterms
from dgproofs.search.tableau.side_conditions import prove_side_condition, refute_case

MAX_ATTEMPTS = 3  # each after a certificate with a multiplier that depends on the index
SOS_WORK_LIMIT = 6000
_INDEX = t.make_variable(Symbol("#term index", t.INT))

Multipliers = Mapping[Term, Term]  # by sum; the multiplier of a vector is a vector


def group_goal_sums(branch: Branch) -> list[list[Term]]:
    """Return the sums on `branch` by range, for each range in the newest goal; none in an induction over one."""
    ring = branch.ring
    groups: dict[tuple[int, ...], dict[int, Term]] = {}
    for term in branch.term_depths:
        if term.op == "sum":
            key = tuple(map(ring.get_canonical_id, term.args[:2]))
            groups.setdefault(key, {}).setdefault(ring.get_canonical_id(term), term)
    goals = [goal for goal in _list_goals(branch)[-1:] if goal.op != "!=" or goal.args[0].sort == t.VECTOR]
    goal_terms = [part for goal in goals for part in t.list_subterms(goal) if part.op == "sum"]
    if any(k.data in term.args[1].symbols for term in goal_terms for k in _list_induction_indices(branch)):
        return []
    goal_ids = {ring.get_canonical_id(term) for term in goal_terms}
    return [list(group.values()) for group in groups.values() if not goal_ids.isdisjoint(group)]


def is_free_of_recurrences(branch: Branch, sums: list[Term]) -> bool:
    """Return whether `sums` run over sequences, maps or coordinates, and no hypothesis relates two of their terms."""
    parts = [part for term in sums for part in t.list_subterms(t.instantiate_body(term.args[2], _INDEX))]
    positions = {
        (part.data, i)
        for part in parts
        if part.op in ("var", "basis")
        for i, index in enumerate(part.args)
        if _INDEX.data in index.symbols
    }
    for universal in branch.universals:
        indices: dict[tuple[Symbol, int], Term] = {}
        for part in t.list_subterms(t.instantiate_body(universal.args[2], _INDEX)):
            for i, index in enumerate(part.args if part.op == "var" else ()):
                is_summed = (part.data, i) in positions and index.sort == t.INT and _INDEX.data in index.symbols
                if is_summed and indices.setdefault((part.data, i), index) is not index:
                    return False
    return bool(positions)


def _list_induction_indices(branch: Branch) -> list[Term]:
    return [f.args[1] for f in branch.universals if f.args[1] in branch.witnesses and f in branch.goal_formulas]


def _list_goals(branch: Branch) -> list[Term]:
    literals = [f for f in branch.literals if f in branch.goal_formulas and f.op != "=="]
    return [f for f in literals if any(x.sort != t.INT or x.signature for x in f.symbols) or f.depth > 3]


def refute_by_averaging(
    branch: Branch,
    sums: list[Term],
    expand: Callable[[Branch], None],
    refute: Callable[[Branch], bool],
    deadline: Deadline,
) -> None:
    """Try to refute that the range of `sums` is not empty. `expand` adds instances; `refute` runs the tableau."""
    start, end, _ = sums[0].args
    non_empty = make_node(">", end, start)
    if not normalize_comparison(branch.ring, non_empty) or refute_case(branch, non_empty, 0, deadline):
        return
    case = branch.assume_formula(non_empty)
    case.depth_limit = 0
    process_formula_queue(case)
    goal = _list_goals(branch)[-1]
    for multipliers, rest in _iter_multipliers(case, sums, goal, expand, deadline):
        child = case.assume_formula(t.TRUE)
        with suppress(NotDerivable):
            _, conjuncts = obtain_witness(child, _prove_large_term(child, multipliers, start, end, deadline))
            inequality = conjuncts[-2]
            if rest is not None:
                inequality = _divide_by_length(child, inequality, goal, rest, non_empty)
                child.literals.remove(goal)
            child.enqueue_formula(t.make_conjunction(*conjuncts[:2], inequality), 0)
            child.goal_formulas.add(inequality)
            for term in multipliers:
                child.mark_processed("unfold", term.op, *map(child.ring.get_canonical_id, term.args))
            child.stage_index, child.depth_limit = 0, 0
            if refute(child):
                case.copy_refutation(child.extract_refutation())
                branch.add_cut(t.negate_formula(non_empty), case.extract_refutation())
                return


def _iter_multipliers(
    branch: Branch, sums: list[Term], goal: Term, expand: Callable[[Branch], None], deadline: Deadline
) -> Iterator[tuple[Multipliers, Term | None]]:
    """Yield multipliers for `sums`; with those that are read off `goal`, also the rest of `goal`."""
    searched = _search_multipliers(branch, sums, expand, deadline)
    if searched is not None:
        yield searched, None
    if goal.op != "!=" and (split := _split_goal(branch, sums, goal)) is not None:
        yield split


def _split_goal(branch: Branch, sums: list[Term], goal: Term) -> tuple[Multipliers, Term] | None:
    """Write `goal` as Σ multiplier·sum + rest, where each monomial contributes to its deepest sum."""
    ring = branch.ring
    sum_by_atom = {atom: term for term in sums for ((atom,),) in [ring.normalize_term(term)]}
    addends: dict[Term, list[Term]] = {}
    for monomial, coefficient in normalize_comparison(ring, goal).items():
        choices = [(a, u) for a in monomial for u in ring.pairs.get(a, (a,)) if u in sum_by_atom]
        if choices:
            atom, unknown = max(choices, key=lambda choice: sum_by_atom[choice[1]].depth)
            others = list(monomial)
            others.remove(atom)
            if atom in ring.pairs:
                others.append(sum(ring.pairs[atom]) - unknown)
            addends.setdefault(sum_by_atom[unknown], []).append(
                convert_to_term(ring, {tuple(sorted(others)): coefficient})
            )
    multipliers = {term: t.make_sum(*terms) for term, terms in addends.items()}
    if not multipliers:
        return None
    excess = t.make_difference(*(goal.args if goal.op in (">", ">=") else goal.args[::-1]))
    return multipliers, convert_to_term(
        ring, ring.normalize_term(t.make_difference(excess, _combine_sums(multipliers)))
    )


def _search_multipliers(
    branch: Branch, sums: list[Term], expand: Callable[[Branch], None], deadline: Deadline
) -> Multipliers | None:
    """Return the multipliers of a certificate that assumes each sum to be its length times its term at one index."""
    ring, (start, end, _) = branch.ring, sums[0].args
    view = branch.assume_formula(t.make_conjunction(*t.build_range_conditions(_INDEX, start, end)))
    for term in sums:
        register_subterms(view, t.instantiate_body(term.args[2], _INDEX), 0)
    inner_sums = [
        x for x in view.term_depths if x.op == "sum" and x.args[:2] == (start, end) and _INDEX.data not in x.symbols
    ]
    sums = list({ring.get_canonical_id(term): term for term in (*inner_sums, *sums)}.values())
    terms = {term: t.instantiate_body(term.args[2], _INDEX) for term in sums}
    for term, summand in terms.items():
        register_subterms(view, summand, 0)
        view.mark_processed("unfold", term.op, *map(ring.get_canonical_id, term.args))
    expand(view)
    polys = [*[normalize_comparison(ring, f) for f in view.literals], *map(ring.normalize_term, terms.values())]
    atoms = sorted({atom for poly in polys for atom in collect_atoms(ring, poly)} - ring.pairs.keys(), key=abs)
    constants = [term for term in map(ring.get_atom_term, atoms) if _INDEX.data not in term.symbols]

    def build_equations(term: Term, is_restricted: bool) -> Differences:
        factors = (
            [x for x in constants if (x.sort == t.VECTOR) == (term.sort == t.VECTOR)] if is_restricted else [t.ONE]
        )
        return build_differences(term, t.make_product(t.make_difference(end, start), terms[term]), factors)

    differences = {f: entry for term in sums for f, entry in build_equations(term, term.sort == t.VECTOR).items()}
    if view.is_closed:
        return None
    proof = find_product_certificate(view, differences, lambda term: _INDEX.data not in term.symbols, deadline)
    for _ in range(MAX_ATTEMPTS):
        proof = proof or find_certificate(view, differences, SOS_WORK_LIMIT, deadline)
        multipliers, proof = collect_multipliers(view, proof, differences), ()
        if not (invalid := [term for term, multiplier in multipliers.items() if _INDEX.data in multiplier.symbols]):
            return {term: make_node("-", multiplier) for term, multiplier in multipliers.items()} or None
        unrestricted = [term for term in invalid if (term, t.ONE) in differences.values()]
        if not unrestricted:
            break
        differences = {f: entry for f, entry in differences.items() if entry[0] not in unrestricted}
        differences |= {f: entry for term in unrestricted for f, entry in build_equations(term, True).items()}
    return None


def _combine_sums(multipliers: Multipliers, build_term: Callable[[Term], Term] = lambda term: term) -> Term:
    return t.make_sum(*[multiply_terms(build_term(term), multiplier) for term, multiplier in multipliers.items()])


def _prove_large_term(branch: Branch, multipliers: Multipliers, start: Term, end: Term, deadline: Deadline) -> Term:
    """Add and return that at some index, length · Σ multiplier·term >= Σ multiplier·sum."""
    length, total = t.make_difference(end, start), _combine_sums(multipliers)

    def scale_term(index: Term) -> Term:
        return t.make_product(length, _combine_sums(multipliers, lambda x: t.instantiate_body(x.args[2], index)))

    def scale_partial_sum(index: Term) -> Term:
        return t.make_product(length, _combine_sums(multipliers, lambda x: make_node("sum", start, index, x.args[2])))

    def scale_total(index: Term) -> Term:
        return t.make_product(t.make_difference(index, start), total)

    def unfold_sums(child: Branch, index: Term, is_empty: bool) -> list[tuple[Term, Term]]:
        summands = []
        for term, multiplier in multipliers.items():
            clause = child.add_step(s.Fact("unfold", (make_node("sum", start, index, term.args[2]),)), skip_queue=True)
            if (refutation := refute_case(child, clause.args[is_empty], 0, deadline)) is None:
                raise NotDerivable
            equation = child.resolve_clause(clause, {clause.args[is_empty]: refutation}).args[1]
            summands.append((t.make_product(length, multiplier), equation))
        return summands

    existential = make_node("any", start, end, t.bind_symbols(make_node(">=", scale_term(_INDEX), total), _INDEX.data))
    body = t.bind_symbols(make_node("<", scale_partial_sum(_INDEX), scale_total(_INDEX)), _INDEX.data)
    invariant = make_node("all", t.make_sum(start, t.ONE), t.make_sum(end, t.ONE), body)

    def derive_step(child: Branch) -> None:
        index, (*_, failure, hypothesis) = obtain_witness(child, t.negate_formula(invariant))
        last = t.make_difference(index, t.ONE)
        recurrence = t.make_sum(scale_partial_sum(last), scale_term(last))
        literals = [
            failure,
            prove_equation(child, scale_partial_sum(index), recurrence, unfold_sums(child, index, False)),
            instantiate_universal(child, t.negate_formula(existential), last, deadline),
        ]
        base_or_step = child.add_step(s.Fact("integrality", (last, start)), skip_queue=True)

        def close_case(inner: Branch, case: Term) -> None:
            if case is base_or_step.args[1]:
                close_linearly(inner, [*literals, instantiate_universal(inner, hypothesis, last, deadline)], deadline)
            elif prove_side_condition(inner, is_first := make_node("==", last, start), 0, deadline):
                summands = [*unfold_sums(inner, last, True), (make_node("-", total), is_first)]
                base = prove_equation(inner, scale_partial_sum(last), scale_total(last), summands)
                close_linearly(inner, [*literals, base], deadline)

        close_by_cases(child, base_or_step, close_case, deadline)

    def derive_existential(child: Branch) -> None:
        prove_lemma(child, invariant, derive_step)
        close_linearly(child, [instantiate_universal(child, invariant, end, deadline)], deadline)

    return prove_lemma(branch, existential, derive_existential)


def _divide_by_length(branch: Branch, inequality: Term, goal: Term, rest: Term, non_empty: Term) -> Term:
    """Add and return the sum of `goal` and `inequality`, which has no combination of sums, divided by the length."""
    ring, (length, term) = branch.ring, inequality.args[0].args
    quotient = divide_exactly(ring.normalize_term(rest), ring.normalize_term(length))
    excess = (
        t.make_sum(inequality.args[0], rest) if quotient is None else t.make_sum(term, convert_to_term(ring, quotient))
    )
    result = make_node(">" if goal.op in ("<", ">") else ">=", excess, t.ZERO)
    premises = [(t.negate_formula(result), *([] if quotient is None else [non_empty])), (inequality,), (goal,)]
    step = s.Combine(tuple(s.Product(factors, fmpq(1)) for factors in premises))
    return branch.add_step(s.Have(result, (step,)), [inequality, goal, non_empty], skip_queue=True)
