"""The ground facts of one case of an induction: the new rounds' hypotheses, unfoldings and class axioms."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import combinations, permutations

from dgproofs.kernel import terms as t
from dgproofs.kernel.proofs import rules as s
from dgproofs.kernel.registry import CLASSES
from dgproofs.kernel.terms import Symbol, Term
from dgproofs.search.synthesis.induction_schema import add_offset
from dgproofs.search.synthesis.scope import Scope
from dgproofs.search.synthesis.signs import add_monotonicity_facts, add_sign_facts
from dgproofs.search.synthesis.subterms import (
    deduplicate_terms,
    get_offset,
    is_accumulation,
    is_sequence_term,
    list_closed_subterms,
)
from dgproofs.search.synthesis.unfolding import (
    add_matching_instances,
    get_defined_symbol,
    instantiate_universal,
    is_definition,
    unfold_definition,
    unfold_term,
)

MAX_POINTS = 7  # of one function, set or quantifier
MAX_LITERAL_LENGTH = 5  # of a sum, power or recursion that is unfolded completely
MAX_ROUNDS = 12
QUANTIFIER_ROUNDS = 2
_SECONDARY_AXIOMS = ("cocoercivity", "nonconvex-interpolation")


@dataclass(frozen=True)
class Window:
    """The rounds that a case concerns."""

    horizons: frozenset[Symbol]  # the naturals that end the ranges of the hypotheses on each round
    rounds: tuple[Term, ...] = ()  # values of the horizon; each hypothesis is instantiated at its last index there
    index: Term | None = None  # the value of the horizon from which offsets are measured
    previous: tuple[Term, ...] = ()  # the terms of the earlier state, which are not unfolded
    excluded: frozenset[Term] = field(default_factory=frozenset)  # terms that are no points of the class axioms


def collect_instances(scope: Scope, targets: Sequence[Term], window: Window) -> list[Term]:
    """Register the facts that concern `targets` in `window`, and return all the terms that they are about."""
    terms = [*targets, *window.previous]
    terms += [f for f in (*scope.comparisons, *scope.predicates) if _is_relevant_hypothesis(f, window)]
    for _ in range(MAX_ROUNDS):
        added = _unfold_terms(scope, terms, window) + _instantiate_rounds(scope, window)
        if not (added := added or add_matching_instances(scope, terms)):
            break
        terms += added
    add_sign_facts(scope, terms, only_nonlinear=True)
    add_monotonicity_facts(scope, terms)
    for clause in list(scope.clauses):
        if clause.op == "or" and clause.args and scope.resolve_clause(clause, clause.args[-1]):
            scope.clauses.remove(clause)
            scope.register_formula(clause.args[-1])
            terms.append(clause.args[-1])
    for _ in range(QUANTIFIER_ROUNDS):
        terms += _instantiate_point_quantifiers(scope, terms, window)
    terms += _add_subgradient_facts(scope, terms, window)
    _add_congruences(scope, terms)
    _add_log_tangents(scope, terms)
    _add_class_axioms(scope, terms, window)
    return terms


def _is_relevant_hypothesis(formula: Term, window: Window) -> bool:
    """Return whether `formula` is about neither an excluded term nor, unless it is the index, the last round."""
    parts = list_closed_subterms([formula])
    is_final = window.index is not None and window.index.op == "var" and window.index.data in window.horizons
    indexed = [x for x in parts if is_sequence_term(x) or x.op == "sum"]
    return window.excluded.isdisjoint(parts) and (
        is_final or all(window.horizons.isdisjoint(x.symbols) for x in indexed)
    )


def _instantiate_rounds(scope: Scope, window: Window) -> list[Term]:
    added = []
    for universal in [u for u in scope.universals if u.op == "all" and u.args[1].symbols & window.horizons]:
        for value in window.rounds:
            end = t.substitute_symbols(universal.args[1], dict.fromkeys(window.horizons, value))
            index = add_offset(scope.ring, end, -1)
            is_new = scope.mark_processed("round", universal, index)
            if is_new and (instance := instantiate_universal(scope, universal, index)) is not None:
                for part in t.list_conjuncts(instance):
                    if scope.mark_processed("instance", scope.ring.get_canonical_id(part)):
                        scope.register_formula(part)
                        added.append(part)
    return added


def _unfold_terms(scope: Scope, terms: list[Term], window: Window) -> list[Term]:
    ring, subterms = scope.ring, list_closed_subterms(terms)
    definitions = {get_defined_symbol(u): u for u in scope.universals if is_definition(u)}
    previous, added = list_closed_subterms(window.previous), []
    for term in subterms:
        formula = None
        if term.op in ("if", "max", "min", "maxof", "minof"):
            formula = unfold_term(scope, term)
        elif is_accumulation(term) or (term.op == "**" and term.args[1].op != "num"):
            length = get_offset(ring, term.args[1], t.ZERO if term.op == "**" else term.args[0])
            others = [
                x.args[1] for x in subterms if x.op == term.op and _have_equal_forms(scope, x.args[::2], term.args[::2])
            ]
            offsets = [get_offset(ring, term.args[1], end) or 0 for end in others]
            is_new = bool(window.previous) and term not in previous and term in list_closed_subterms(terms[:1])
            is_new = is_new and window.index is not None and get_offset(ring, term.args[1], window.index) is not None
            if max(offsets) > 0 or is_new or (length is not None and length <= MAX_LITERAL_LENGTH):
                formula = unfold_term(scope, term)
        elif (
            term.op == "var" and term.data in definitions and _should_unfold(scope, term, subterms, window, definitions)
        ):
            formula = unfold_definition(scope, term)
        if formula is not None:
            added += [part for part in t.list_conjuncts(formula) if part.op != "or"]
    return added


def _have_equal_forms(scope: Scope, left: Sequence[Term], right: Sequence[Term]) -> bool:
    return list(map(scope.ring.get_canonical_id, left)) == list(map(scope.ring.get_canonical_id, right))


def _should_unfold(
    scope: Scope, term: Term, subterms: list[Term], window: Window, definitions: dict[Symbol, Term]
) -> bool:
    """Return whether the defined `term` is no part of the earlier state."""
    if (literal := get_offset(scope.ring, term.args[0], t.ZERO)) is not None:
        return literal <= MAX_LITERAL_LENGTH
    equation = definitions[term.data]
    while equation.op != "==":
        equation = equation.args[-1]
    left, body = equation.args
    reads = [x for x in t.list_subterms(body) if x.op == "var" and x.data in definitions]
    if all(x.args[0] is left.args[0] for x in reads):
        return True

    def list_offsets(terms: list[Term]) -> list[int]:
        offsets = [
            get_offset(scope.ring, term.args[0], x.args[0]) for x in terms if x.op == "var" and x.data == term.data
        ]
        return [offset for offset in offsets if offset is not None]

    if not window.previous or window.index is None:
        return False
    if earlier := list_offsets(list_closed_subterms(window.previous)):
        return min(earlier) > 0
    offset = get_offset(scope.ring, term.args[0], window.index)
    if term.data in body.symbols:
        return max(list_offsets(subterms)) > 0 and offset is not None and offset >= 0
    return (offset is not None and offset >= 0) or (offset == -1 and any(x.args[0] is left.args[0] for x in reads))


def _build_classes(scope: Scope) -> dict[int, int]:
    """Return a representative id for the id of each side of a known equation."""
    classes: dict[int, int] = {}
    for equation in [f for f in scope.comparisons if f.op == "=="]:
        left, right = (classes.setdefault(i, i) for i in map(scope.ring.get_canonical_id, equation.args))
        classes = {i: left if value == right else value for i, value in classes.items()}
    return classes


def _select_points(scope: Scope, points: list[Term], window: Window) -> list[Term]:
    included = [x for x in points if x not in window.excluded]
    return deduplicate_terms(scope.ring, included)[:MAX_POINTS]


def _instantiate_point_quantifiers(scope: Scope, terms: list[Term], window: Window) -> list[Term]:
    """Instantiate each quantifier over vectors or reals at the arguments of its maps, or else at the named vectors."""
    subterms, classes, added = list_closed_subterms(terms), _build_classes(scope), []
    # Each entry has the point of the enclosing quantifier: an instance at two equal points is degenerate.
    worklist = [(u, -1) for u in scope.universals if u.op == "forall" and u.data in (t.VECTOR, t.REAL)]
    while worklist:
        universal, outer_id = worklist.pop()
        probe = t.make_variable(Symbol("#probe", universal.data))
        heads = {
            (x.op, x.data, x.args.index(probe))
            for x in t.list_subterms(t.instantiate_body(universal.args[0], probe))
            if x.op in ("var", "value", "grad") and probe in x.args
        }
        points = [x.args[i] for x in subterms for op, data, i in heads if (x.op, x.data) == (op, data)]
        if not heads:
            points = [x for x in subterms if x.op == "var" and x.sort == universal.data and not x.data.is_map]
        for point in _select_points(scope, points, window):
            point_id = scope.ring.get_canonical_id(point)
            if point_id == outer_id or not scope.mark_processed("point", universal, classes.get(point_id, point_id)):
                continue
            instance = scope.add_step(s.Instance(universal, point))
            parts = t.list_conjuncts(instance)
            while parts:
                part = parts.pop()
                if part.op == "or" and part.args[-1].op != "not" and scope.resolve_clause(part, part.args[-1]):
                    parts += t.list_conjuncts(part.args[-1])
                elif part.op == "forall":
                    worklist.append((part, point_id))
                elif part.op != "or":
                    scope.register_formula(part)
                    added.append(part)
    for term in list_closed_subterms(added):
        if term.op in ("max", "min"):
            unfold_term(scope, term)
    return added


def _list_function_points(scope: Scope, terms: list[Term], function: Term, window: Window) -> list[Term]:
    function_id = scope.ring.get_canonical_id(function)
    applications = [x for x in list_closed_subterms(terms) if x.op in ("value", "grad")]
    return _select_points(
        scope, [x.args[1] for x in applications if scope.ring.get_canonical_id(x.args[0]) == function_id], window
    )


def _add_subgradient_facts(scope: Scope, terms: list[Term], window: Window) -> list[Term]:
    """Register the inequalities of each proximal step and of each known subgradient."""
    ring, added = scope.ring, []
    convex = {ring.get_canonical_id(p.args[0]): p for p in scope.predicates if p.op == "convex"}
    for term in deduplicate_terms(ring, [x for x in list_closed_subterms(terms) if x.op == "prox"]):
        if (predicate := convex.get(ring.get_canonical_id(term.args[0]))) is not None:
            scope.register_implication(s.Fact("proximal", (*predicate.args, *term.args[1:])))
    for membership in [p for p in scope.predicates if p.op == "subgradient"]:
        g, f, x = membership.args
        for other in [p for p in scope.predicates if p.op in CLASSES and _have_equal_forms(scope, p.args[:1], [f])]:
            steps = []
            if other.op == "convex":
                points = _list_function_points(scope, terms, f, window)
                steps = [s.Fact("subgradient-inequality", (f, other.args[1], g, x, y)) for y in points]
            elif other.op == "smooth":
                steps = [s.Fact("subgradient-smooth", (f, *other.args[1:], g, x))]
            elif other.op == "lipschitz":
                mu = convex[ring.get_canonical_id(f)].args[1]
                steps = [s.Fact("subgradient-lipschitz", (f, mu, other.args[1], g, x))]
            added += [formula for formula in map(scope.register_implication, steps) if formula is not None]
    return added


def _add_congruences(scope: Scope, terms: list[Term]) -> None:
    """Equate the values of a function or a map at arguments that known equations identify."""
    ring, classes = scope.ring, _build_classes(scope)
    representatives: dict[object, Term] = {}
    applications = [x for x in list_closed_subterms(terms) if x.op == "value" or (x.op == "var" and x.data.is_map)]
    for term in deduplicate_terms(ring, sorted(applications, key=lambda x: x.depth)):
        key = (term.op, term.data, *[classes.get(i, i) for i in map(ring.get_canonical_id, term.args)])
        if (representative := representatives.setdefault(key, term)) is not term:
            scope.register_implication(s.Fact("congruence", (term, representative)))


def _add_log_tangents(scope: Scope, terms: list[Term]) -> None:
    if arguments := [x.args[0] for x in list_closed_subterms(terms) if x.op == "log"]:
        scope.register_implication(s.Fact("log-product", (t.ONE, t.ONE)))
        for pair in permutations(deduplicate_terms(scope.ring, [t.ONE, *arguments])[:MAX_POINTS], 2):
            if (formula := scope.apply_implication(s.Fact("log-tangent", pair))) is not None:
                scope.register_formula(formula.args[0])


def _add_class_axioms(scope: Scope, terms: list[Term], window: Window) -> None:
    ring, classes = scope.ring, _build_classes(scope)
    projections = deduplicate_terms(ring, [x for x in list_closed_subterms(terms) if x.op == "proj"])
    for projection in projections:
        scope.register_formula(scope.add_step(s.Fact("projection", (*projection.args, projection))).args[0])

    def list_members(region: Term) -> list[Term]:
        members = [p.args[0] for p in scope.predicates if p.op == "in" and p.args[1] is region]
        relevant = [x for x in members if window.excluded.isdisjoint(list_closed_subterms([x]))]
        ids = map(ring.get_canonical_id, relevant)
        return list({classes.get(i, i): x for i, x in zip(ids, relevant, strict=True)}.values())[:MAX_POINTS]

    for projection in projections:
        for member in list_members(projection.args[0]):
            clause = scope.add_step(s.Fact("projection", (*projection.args, member))).args[1]
            if scope.resolve_clause(clause, clause.args[-1]):
                scope.register_formula(clause.args[-1])
    for predicate in [p for p in scope.predicates if p.op in CLASSES]:
        subject = predicate.args[0]
        is_set = subject.sort == t.SET
        points = list_members(subject) if is_set else _list_function_points(scope, terms, subject, window)
        for axiom in CLASSES[predicate.op].axioms:
            for chosen in (combinations if is_set else permutations)(points, len(axiom.variables)):
                fact = scope.register_implication(s.Fact(axiom.name, (*predicate.args, *chosen)))
                if fact is not None and axiom.name in _SECONDARY_AXIOMS:
                    scope.secondary_facts.add(fact)
