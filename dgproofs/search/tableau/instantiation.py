"""Quantifier instantiation by E-matching on index terms, and unfolding of sums and powers."""

from collections.abc import Iterator
from functools import lru_cache

from dgproofs.algebra.polynomials import convert_to_term
from dgproofs.kernel import terms as t
from dgproofs.kernel.polynomials import Ring, combine_linearly, get_constant_value
from dgproofs.kernel.proofs import rules as s
from dgproofs.kernel.proofs.positivstellensatz import normalize_comparison
from dgproofs.kernel.terms import Symbol, Term, make_node
from dgproofs.search.tableau.branch import Branch, strip_foralls

MAX_EAGER_UNFOLD_LENGTH = 3  # a range of at most this constant length is unfolded at any depth
_PATTERN_VARIABLE = t.make_variable(Symbol("#probe", t.INT))


def instantiate_quantifiers(branch: Branch) -> None:
    """Unfold the sums and powers below `branch.depth_limit`, and instantiate universals at matching indices."""
    ring = branch.ring
    indices: dict[object, list[tuple[Term, int]]] = {}
    for term, depth in list(branch.term_depths.items()):
        for position, index in _list_indexed_positions(term):
            indices.setdefault(position, []).append((index, depth))
        if term.op in ("sum", "prod") or (term.op == "**" and ring.normalize_term(term.args[1]).keys() - {()}):
            is_short = term.op != "**" and _has_short_range(branch, term)
            if (is_short or depth < branch.depth_limit) and branch.mark_processed(
                "unfold", term.op, *map(ring.get_canonical_id, term.args)
            ):
                branch.add_step(s.Fact("unfold", (term,)), depth=depth + (not is_short))
    for universal in list(branch.universals):
        for instance_index, depth in _match_triggers(branch, universal, indices):
            if branch.mark_processed(universal, ring.get_canonical_id(instance_index)):
                branch.add_step(
                    s.Instance(universal, instance_index), depth=max(depth, branch.formula_depths[universal])
                )
    _instantiate_eager_foralls(branch)


def _instantiate_eager_foralls(branch: Branch) -> None:
    """Instantiate the pathwise formulas at each outcome, and the definitions of maps at each application."""
    ring = branch.ring
    for universal in list(branch.foralls):
        values, depth = [], branch.formula_depths[universal]
        if (defined := get_defined_application(universal)) is not None:
            position = sum(not argument.loose for argument in defined.args)
            key = list(map(ring.get_canonical_id, defined.args[:position]))
            values = [
                (term.args[position], max(depth, term_depth + 1))
                for term, term_depth in branch.term_depths.items()
                if term.data == defined.data
                and term_depth < branch.depth_limit
                and list(map(ring.get_canonical_id, term.args[:position])) == key
            ]
        elif universal.data == t.OUTCOME and t.match_measurable(universal) is None:
            values = [(outcome, depth) for outcome in branch.outcomes]
        for value, instance_depth in values:
            if branch.mark_processed(universal, ring.get_canonical_id(value)):
                branch.add_step(s.Instance(universal, value), depth=instance_depth)


def get_defined_application(universal: Term) -> Term | None:
    """Return w[k](…) if `universal` is the equation that defines the map w at the index k, and otherwise None."""
    body = strip_foralls(universal)
    if universal.data == t.OUTCOME or body.op != "==" or body.args[0].op != "var" or body.args[0].data.arity != 1:
        return None
    index, *arguments = body.args[0].args
    loose_arguments = [argument for argument in arguments if argument.loose]
    bound_indices = [argument.data for argument in loose_arguments if argument.op in t.BOUND_VARIABLES]
    is_pattern = bound_indices == list(reversed(range(body.loose))) and arguments[-body.loose :] == loose_arguments
    return body.args[0] if is_pattern and body.loose and not index.loose else None


def solve_pattern(ring: Ring, pattern: Term, variable: Term, target: Term) -> Term | None:
    """Return the value of `variable` at which `pattern`, which is ±`variable` plus other terms, equals `target`."""
    if pattern is variable:
        return target if t.is_subsort(target.sort, variable.sort) else None
    if (pattern.sort == t.VECTOR) != (variable.sort == t.VECTOR):
        return None
    for first, second in ((target, pattern), (pattern, target)):
        poly = ring.normalize_term(t.make_difference(t.make_sum(first, variable), second))
        value = convert_to_term(ring, poly) if poly else t.get_zero_like(variable)
        if variable.data not in value.symbols:
            return value if t.is_subsort(value.sort, variable.sort) else None
    return None


def _has_short_range(branch: Branch, binder: Term) -> bool:
    start, end, _ = binder.args
    length = (
        None if end is t.INFINITY else get_constant_value(normalize_comparison(branch.ring, make_node(">", end, start)))
    )
    return length is not None and length <= MAX_EAGER_UNFOLD_LENGTH


def _list_indexed_positions(term: Term) -> list[tuple[object, Term]]:
    """Return (position, index) for each integer argument through which `term` can match a trigger."""
    if term.op == "var":
        return [((term.data, i), index) for i, index in enumerate(term.args) if term.data.signature[i] == t.INT]
    if term.op == "basis":
        return [(term.op, term.args[0])]
    if term.op not in ("sum", "prod", "maxof", "minof", "**") or term.args[1].op == "num":
        return []
    # The maps tell a sum over rounds from one over experts.
    return [((term.op, frozenset(symbol for symbol in term.symbols if symbol.is_map)), term.args[1])]


def _is_definition(universal: Term) -> bool:
    body = strip_foralls(t.instantiate_body(universal.args[2], _PATTERN_VARIABLE))
    if universal.args[1] is not t.INFINITY or body.op != "==" or not body.args[0].args:
        return False
    index, *arguments = body.args[0].args
    return index is _PATTERN_VARIABLE and all(argument.op in t.BOUND_VARIABLES for argument in arguments)


@lru_cache(maxsize=4096)
def _list_triggers(universal: Term) -> list[tuple[object, Term]]:
    """Return the (position, pattern) triggers of `universal`. A definition's only trigger is its own sequence."""
    body = t.instantiate_body(universal.args[2], _PATTERN_VARIABLE)
    is_definition = _is_definition(universal)
    body = strip_foralls(body)
    positions = [
        position
        for term in ([body.args[0]] if is_definition else t.list_subterms(body))
        for position in _list_indexed_positions(term)
    ]
    return [
        (position, index)
        for position, index in dict.fromkeys(positions)
        if _PATTERN_VARIABLE.data in index.symbols and not index.loose
    ]


@lru_cache(maxsize=4096)
def _has_expectation(formula: Term) -> bool:
    return any(part.op == "expectation" for part in t.list_subterms(formula))


@lru_cache(maxsize=4096)
def _has_map(formula: Term) -> bool:
    return any(symbol.is_map for symbol in formula.symbols)


def _match_triggers(
    branch: Branch, universal: Term, indices: dict[object, list[tuple[Term, int]]]
) -> Iterator[tuple[Term, int]]:
    """Yield each index at which to instantiate `universal`, with the instantiation depth of the instance."""
    ring, (start, end, body) = branch.ring, universal.args
    body = strip_foralls(body)
    is_declaration = end is t.INFINITY and (body.op in (*t.PREDICATES, "all") or body.args[1:] == (t.ZERO,))
    # The noise of a round first appears in the definition of the next iterate, one instance deeper than the goal.
    is_about_means = end is not t.INFINITY and _has_expectation(body)
    depth_limit = branch.depth_limit + (is_about_means and branch.depth_limit > 0 and end not in branch.witnesses)
    triggers = _list_triggers(universal)
    if branch.depth_limit == 1 and end not in branch.witnesses and _has_map(universal):
        # Each instance adds points for the quantifiers over vectors, so prefer the sequences with only one trigger.
        positions = [position for position, _ in triggers]
        unique = [entry for entry in triggers if positions.count(entry[0]) == 1]
        triggers, depth_limit = (unique, 2) if unique and not _is_definition(universal) else (triggers, depth_limit)
    is_declaration = is_declaration or (body.op == "in" and bool(branch.foralls) and branch.depth_limit > 0)
    for position, pattern in triggers:
        for index, depth in indices.get(position, ()):
            instance_index = convert_to_term(
                ring, ring.normalize_term(t.make_difference(t.make_sum(index, _PATTERN_VARIABLE), pattern))
            )
            if (
                _PATTERN_VARIABLE.data not in instance_index.symbols
                and instance_index.sort == t.INT
                and (is_declaration or depth < depth_limit)
            ):
                yield instance_index, depth + (not is_declaration)
    if end is not t.INFINITY and branch.formula_depths[universal] < branch.depth_limit:
        last = combine_linearly([(1, ring.normalize_term(end)), (-1, ring.normalize_term(t.ONE))])
        if end in branch.witnesses or not triggers or branch.depth_limit > 1:
            yield convert_to_term(ring, last), branch.formula_depths[universal] + 1
        if branch.depth_limit > 1 or _has_short_range(branch, universal):
            yield start, branch.formula_depths[universal] + 1
    if not triggers and branch.depth_limit:
        yield from ((k, 1) for k in branch.term_depths if k.op == "var" and k.sort == t.INT and not k.args)
