"""Candidate induction invariants, for claims without hints."""

from collections.abc import Iterator, Sequence

from dgproofs.algebra.polynomials import convert_to_term
from dgproofs.kernel import terms as t
from dgproofs.kernel.polynomials import Ring, combine_linearly
from dgproofs.kernel.proofs.positivstellensatz import normalize_comparison
from dgproofs.kernel.syntax.statement import Statement
from dgproofs.kernel.terms import Symbol, Term, make_node

_INDEX = t.make_variable(Symbol("#index", t.INT))


def iter_goal_invariants(statement: Statement, goal: Term, hypotheses: Sequence[Term] | None = None) -> Iterator[Term]:
    """Yield `goal` for all values up to T, for each natural T in an index, exponent or range end of `goal`.

    Those of `hypotheses` (by default, the statement's) that mention T become premises. Universal ones are omitted,
    since they also hold for shorter horizons.
    """
    indices = _list_index_terms(goal)
    for symbol in reversed(statement.symbols.values()):
        if symbol.sort == t.INT and not symbol.arity and any(symbol in index.symbols for index in indices):
            nonnegativity = make_node(">=", t.make_variable(symbol), t.ZERO)
            candidates = statement.hypotheses if hypotheses is None else hypotheses
            premises = [h for h in candidates if symbol in h.symbols and h.op != "all" and h is not nonnegativity]
            body = t.bind_symbols(t.make_implication(premises, goal), symbol)
            yield make_node("all", t.ZERO, t.make_sum(t.make_variable(symbol), t.ONE), body)


def _list_index_terms(formula: Term) -> list[Term]:
    """Return the sequence indices, exponents and range ends in `formula`."""
    return [
        index
        for part in t.list_subterms(formula)
        if part.op in ("var", "**", *t.BINDERS)
        for index in (part.args if part.op == "var" else part.args[1:2])
    ]


def iter_refuting_invariants(statement: Statement) -> Iterator[Term]:
    """Yield invariants that contradict one hypothesis of `statement`, such as x[n] > 0 for x[T] <= 0.

    The negated hypothesis is generalized over each horizon, and over each sequence index that is not a variable.
    """
    horizon_bounds = [h for h in statement.hypotheses if all(x.sort == t.INT and not x.arity for x in h.symbols)]
    for hypothesis in reversed(statement.hypotheses):
        if hypothesis.op in ("all", "any", *t.PREDICATES):
            continue
        is_scalar_equation = hypothesis.op == "==" and hypothesis.args[0].sort != t.VECTOR
        # A disequality is seldom inductive, unlike either strict inequality.
        for goal in (
            [make_node(op, *hypothesis.args) for op in "><"] if is_scalar_equation else [t.negate_formula(hypothesis)]
        ):
            yield from iter_goal_invariants(statement, goal, [h for h in horizon_bounds if h is not hypothesis])
            indices = [index for part in t.list_subterms(goal) if part.op == "var" for index in part.args]
            for index in indices:
                if not index.loose and index.op != "var" and index is not t.ZERO:
                    generalized = _replace_index(goal, index)
                    yield from (
                        _build_bounded_universal(start, index, generalized, _INDEX) for start in (t.ZERO, t.ONE)
                    )
    yield from iter_goal_invariants(
        statement, t.make_term("or", map(t.negate_formula, [h for h in statement.hypotheses if _is_pointwise(h)])), []
    )


def _is_pointwise(hypothesis: Term) -> bool:
    """Return whether `hypothesis` is unquantified and mentions a natural."""
    return hypothesis.op != "all" and any(x.sort == t.INT and not x.arity for x in hypothesis.symbols)


def _replace_index(term: Term, index: Term) -> Term:
    """Return `term` with _INDEX substituted wherever `index` indexes a sequence."""
    is_variable = term.op == "var"
    return t.make_term(
        term.op, [_INDEX if is_variable and a is index else _replace_index(a, index) for a in term.args], term.data
    )


def iter_telescoping_invariants(statement: Statement, ring: Ring) -> Iterator[Term]:
    """Yield the sum over its range of each hypothesis all(q(t) − q(t − 1) + c ⋈ 0), where c is free of t."""

    def evaluate_at(term: Term, index: Term) -> Term:
        return t.substitute_symbols(term, {_INDEX.data: index})

    previous = t.make_difference(_INDEX, t.ONE)
    for universal in [hypothesis for hypothesis in statement.hypotheses if hypothesis.op == "all"]:
        start, end, body = universal.args
        for step in t.list_conjuncts(t.instantiate_body(body, _INDEX)):
            if step.op not in t.NEGATED_RELATIONS or step.op == "!=" or step.args[0].sort == t.VECTOR:
                continue
            poly = normalize_comparison(ring, step)
            addends = [convert_to_term(ring, {monomial: coefficient}) for monomial, coefficient in poly.items()]
            negated_addends = {ring.get_canonical_id(make_node("-", addend)) for addend in addends}
            leading = [
                a
                for a in addends
                if _INDEX.data in a.symbols and ring.get_canonical_id(evaluate_at(a, previous)) in negated_addends
            ]
            if not leading:
                continue
            potential = t.make_sum(*leading)
            increment = ring.normalize_term(t.make_difference(potential, evaluate_at(potential, previous)))
            drift = convert_to_term(ring, combine_linearly([(1, poly), (-1, increment)]))
            if _INDEX.data not in drift.symbols:
                change = t.make_difference(
                    evaluate_at(potential, previous), evaluate_at(potential, t.make_difference(start, t.ONE))
                )
                total = convert_to_term(
                    ring,
                    ring.normalize_term(t.make_sum(change, t.make_product(drift, t.make_difference(_INDEX, start)))),
                )
                first = t.make_sum(start, t.ONE) if step.op in ("<", ">") else start
                last = end if end is t.INFINITY else t.make_sum(end, t.ONE)
                yield make_node("all", first, last, t.bind_symbols(make_node(step.op, total, t.ZERO), _INDEX.data))


def iter_sign_invariants(term: Term) -> Iterator[Term]:
    """Yield sign invariants for the partial sums or the lower powers of `term`."""
    n = t.make_variable(Symbol("#length", t.INT))
    if term.op == "sum" and term.sort != t.VECTOR:
        start, end, body = term.args
        yield _build_bounded_universal(start, end, make_node(">=", make_node("sum", start, n, body), t.ZERO), n)
    elif term.op == "**" and term.args[1].op != "num":
        base, exponent = term.args
        yield from (
            _build_bounded_universal(t.ZERO, exponent, make_node(op, make_node("**", base, n), t.ZERO), n)
            for op in (">", ">=")
        )


def _build_bounded_universal(start: Term, last: Term, formula: Term, n: Term) -> Term:
    return make_node("all", start, t.make_sum(last, t.ONE), t.bind_symbols(formula, n.data))
