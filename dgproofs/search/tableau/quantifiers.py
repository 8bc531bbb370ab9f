"""Instantiation of quantifiers over reals and vectors: by triggers, by set membership, and by solving for a witness."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from itertools import combinations, islice

from dgproofs.algebra.polynomials import convert_to_term
from dgproofs.kernel import terms as t
from dgproofs.kernel.polynomials import Ring, collect_by_power
from dgproofs.kernel.proofs import rules as s
from dgproofs.kernel.proofs.positivstellensatz import normalize_comparison
from dgproofs.kernel.terms import Symbol, Term, make_node
from dgproofs.numerics.deadline import Deadline
from dgproofs.search.tableau.branch import Branch, Refutation
from dgproofs.search.tableau.direct_proofs import NotDerivable, discharge_guards
from dgproofs.search.tableau.instantiation import get_defined_application, solve_pattern
from dgproofs.search.tableau.preprocessing import process_formula_queue
from dgproofs.search.tableau.side_conditions import refute_case

MAX_VALUES_BY_TIER = {1: 6, 2: 9}  # for each of several variables
MAX_VALUES_OF_SINGLE_VARIABLE = 20
MAX_INSTANCES = 200  # in one round
MAX_WITNESS_CANDIDATES = 8
_POINT_OPERATORS = ("var", "grad", "proj", "prox", "basis", "expectation")

Arguments = dict[object, list[tuple[Term, int]]]  # the arguments at each position, with their instantiation depths


def instantiate_foralls(branch: Branch, tier: int, deadline: Deadline) -> None:
    """Instantiate each `forall` over reals or vectors; then those with one variable again, at the new terms."""
    for is_first_round in (True, False):
        arguments: Arguments = {}
        for term, depth in sorted(branch.term_depths.items(), key=lambda item: item[1]):
            for position, argument in _list_argument_positions(term):
                arguments.setdefault(position, []).append((argument, depth))
        worklist = [f for f in branch.foralls if is_first_round or _has_single_variable(branch, f)]
        instance_count = 0
        for universal in worklist:
            if universal.data == t.OUTCOME or get_defined_application(universal) is not None:
                continue
            for value, depth in _select_values(branch, universal, arguments, tier):
                key = (universal, branch.ring.get_canonical_id(value))
                if key in branch.processed_keys or branch.is_closed or instance_count == MAX_INSTANCES:
                    continue
                deadline.raise_if_expired()
                earlier_universals = set(branch.foralls)
                with suppress(NotDerivable):
                    _add_instance(branch, universal, value, max(depth, 1), deadline)
                    branch.processed_keys.add(key)
                    instance_count += 1
                inner_universals = [f for f in branch.foralls if f not in earlier_universals]
                branch.processed_keys.update(("inner", f) for f in inner_universals)
                worklist += inner_universals


def instantiate_at_values(
    branch: Branch,
    formula: Term,
    values: Sequence[Term],
    refute_guard: Callable[[Term], Refutation] | None,
    deadline: Deadline,
) -> int:
    """Instantiate the leading quantifiers of the known `formula` at `values`, and return the number of instances.

    `refute_guard` refutes each guard between two quantifiers. If it is None, only side conditions are refuted.
    """
    if not values:
        branch.enqueue_formula(formula, 1)
        return 1
    if formula.op == "and":
        return sum(instantiate_at_values(branch, part, values, refute_guard, deadline) for part in formula.args)
    if formula.op == "or" and formula.args and formula.args[-1].op in ("all", "forall", "and", "or"):
        refutations = {}
        for case in formula.args[:-1]:
            refutation = refute_guard(case) if refute_guard else refute_case(branch, case, 0, deadline)
            if refutation is None:
                return 1
            refutations[case] = refutation
        return instantiate_at_values(
            branch, branch.resolve_clause(formula, refutations), values, refute_guard, deadline
        )
    if formula.op == "forall" and formula.data == t.OUTCOME and t.match_measurable(formula) is None:
        values = [*branch.outcomes[-1:], *values]
    if formula.op not in ("all", "forall"):
        return 0
    value = t.ZERO_VECTOR if values[0] is t.ZERO and formula.data == t.VECTOR else values[0]
    if not t.is_subsort(value.sort, formula.data or t.INT):
        return 0
    instance = branch.add_step(s.Instance(formula, value), skip_queue=True)
    return instantiate_at_values(branch, instance, values[1:], refute_guard, deadline)


def _has_single_variable(branch: Branch, universal: Term) -> bool:
    is_outer = any(part.op == "forall" and part.data != t.OUTCOME for part in t.list_subterms(universal.args[0]))
    return not is_outer and ("inner", universal) not in branch.processed_keys


def _add_instance(branch: Branch, universal: Term, value: Term, depth: int, deadline: Deadline) -> None:
    """Add the instance at `value`. Raise NotDerivable if `universal` ranges over a set that may lack `value`."""
    instance = branch.add_step(s.Instance(universal, value), skip_queue=True)
    if instance.op == "or" and len(instance.args) == 2 and instance.args[0].op == "not":
        branch.formula_depths.setdefault(instance, depth)
        try:
            discharge_guards(branch, instance, deadline)
        finally:
            del branch.formula_depths[instance]
    else:
        branch.add_step(s.Instance(universal, value), depth=depth)
    process_formula_queue(branch)


def _list_argument_positions(term: Term) -> list[tuple[object, Term]]:
    """Return (position, argument) for each argument through which `term` can match a trigger."""
    if term.op == "var":
        return [((term.data, i), term.args[i]) for i in range(term.data.arity, len(term.args))]
    if term.op in ("value", "grad"):
        return [(term.args[0].data, term.args[1])]
    if term.op in ("proj", "prox"):
        return [((term.op, term.args[0].data), term.args[-1])]
    return [(term.op, term.args[0])] if term.op in ("sqrt", "log", "exp") else []


def _open_quantifier(universal: Term) -> tuple[Term, Term]:
    variable = t.make_variable(Symbol("#variable", universal.data))
    return variable, t.instantiate_body(universal.args[0], variable)


def _select_values(branch: Branch, universal: Term, arguments: Arguments, tier: int) -> list[tuple[Term, int]]:
    """Return the values for the variable of `universal`, with their instantiation depths."""
    ring, (variable, body) = branch.ring, _open_quantifier(universal)
    subterms = t.list_subterms(body)
    triggers = [
        (position, pattern)
        for term in subterms
        for position, pattern in _list_argument_positions(term)
        if variable.data in pattern.symbols and not pattern.loose
    ]
    values = [
        (value, depth)
        for position, pattern in [trigger for trigger in triggers if trigger[1] is variable] or triggers
        for argument, depth in arguments.get(position, ())
        if (value := solve_pattern(ring, pattern, variable, argument)) is not None
    ]
    values.sort(key=lambda entry: entry[1])
    regions = [term.args[1] for term in subterms if term.op == "in" and term.args[0] is variable]
    if regions and (tier > 1 or not values):
        members = [p for p in branch.predicates if p.op == "in" and p.args[1] in regions]
        values += sorted([(p.args[0], branch.formula_depths[p]) for p in members], key=lambda entry: entry[1])
    elif not regions and any(term.op != "var" and variable in term.args for term in subterms):
        goals = [f for f in branch.literals if f.op == "!=" and f in branch.goal_formulas]
        values[:0] = [(t.make_difference(*f.args), 0) for f in goals if f.args[0].sort == variable.sort == t.VECTOR]
        if (tier > 1 or not triggers) and (variable.sort == t.VECTOR or universal not in branch.goal_formulas):
            points = [(x, d) for x, d in branch.term_depths.items() if x.op in _POINT_OPERATORS]
            values += sorted([(x, d) for x, d in points if x.sort == variable.sort], key=lambda entry: entry[1])
    distinct_values = {ring.get_canonical_id(value): None for value, _ in values}
    first_entries = {ring.get_canonical_id(value): (value, depth) for value, depth in reversed(values)}
    limit = (
        MAX_VALUES_OF_SINGLE_VARIABLE
        if triggers and _has_single_variable(branch, universal)
        else MAX_VALUES_BY_TIER[tier]
    )
    return [first_entries[key] for key in islice(distinct_values, limit)]


def iter_witness_candidates(ring: Ring, universal: Term) -> Iterator[Term]:
    """Yield values that may violate `universal`: solutions of its comparisons, and their stationary points."""
    variable, body = _open_quantifier(universal)
    comparisons = [
        f for f in t.list_subterms(body) if f.op in t.NEGATED_RELATIONS and not f.loose and variable.data in f.symbols
    ]
    solutions: list[Term] = []
    boundaries: list[Term] = []
    for comparison in sorted(comparisons, key=lambda f: f.op != "!="):
        poly = normalize_comparison(ring, comparison)
        poly = poly if variable.sort == t.VECTOR else ring.clear_denominator(poly, variable)
        ((atom,),) = ring.normalize_term(variable)
        coefficients = [convert_to_term(ring, c) for c in collect_by_power(poly, atom)]
        if any(variable.data in coefficient.symbols for coefficient in coefficients):
            continue
        if len(coefficients) == 2:
            root = make_node("/", make_node("-", coefficients[0]), coefficients[1])
            (solutions if comparison.op == "!=" else boundaries).append(root)
        elif len(coefficients) == 3:
            vertex = make_node("/", make_node("-", coefficients[1]), t.make_product(t.TWO, coefficients[2]))
            radicand = t.make_difference(
                t.make_product(vertex, vertex), make_node("/", coefficients[0], coefficients[2])
            )
            radius = make_node("sqrt", convert_to_term(ring, ring.normalize_term(radicand)))
            roots = [t.make_sum(vertex, radius), t.make_difference(vertex, radius)]
            solutions += [*roots, vertex] if comparison.op == "!=" else [vertex, *roots]
    candidates = [*solutions, *[make_node("/", t.make_sum(a, b), t.TWO) for a, b in combinations(boundaries, 2)]]
    if variable.sort == t.VECTOR:
        candidates.append(t.ZERO_VECTOR)
    else:
        candidates += [t.make_sum(root, t.make_number(offset)) for root in boundaries for offset in (0, 1, -1)]
        candidates += [t.ONE, t.ZERO]
    distinct = {ring.get_canonical_id(x): x for x in candidates if t.is_subsort(x.sort, variable.sort)}
    yield from islice(distinct.values(), MAX_WITNESS_CANDIDATES)
