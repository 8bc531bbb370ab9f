"""Preprocessing of new formulas: classification, existential elimination, rewriting and defining axioms."""

from collections.abc import Mapping

from flint import fmpq

from dgproofs.kernel import terms as t
from dgproofs.kernel.proofs import rules as s
from dgproofs.kernel.terms import Term, make_node
from dgproofs.search.tableau.branch import Branch


def process_formula_queue(branch: Branch, witness_names: Mapping[Term, str] | None = None) -> None:
    """Process `branch.queue` until it is empty. `witness_names` maps existentials to reserved variable names."""
    while branch.queue and not branch.is_closed:
        formula = branch.queue.pop(0)
        depth = branch.formula_depths[formula]
        equation = next((e for e in branch.rewrites if e.args[0].data in formula.symbols), None)
        if all(part in branch.known for part in t.list_conjuncts(t.negate_formula(formula))):
            branch.add_step(s.Clash(formula))
        elif equation is not None:
            branch.add_step(s.Rewrite(equation, formula), depth=depth)
        elif formula.op in ("any", "exists"):
            branch.add_step(s.Obtain(formula, _choose_witness_name(branch, formula, witness_names or {})), depth=depth)
        elif formula.op == "all":
            branch.universals.append(formula)
        elif formula.op == "forall":
            branch.foralls.append(formula)
        elif formula.op == "or":
            branch.clauses.append(formula)
        elif _is_solved_form(formula) and _may_rewrite(branch, formula.args[0]):
            _add_rewrite_rule(branch, formula)
        elif _is_maximum_bound(formula):
            _split_maximum_bound(branch, formula)
        else:
            _register_literal(branch, formula)


def _choose_witness_name(branch: Branch, existential: Term, witness_names: Mapping[Term, str]) -> str:
    """Return the unused name that `witness_names` reserves for `existential`, or else a fresh one."""
    for formula, name in witness_names.items():
        if apply_rewrites(branch, formula) is existential and all(k.data.name != name for k in branch.witnesses):
            return name
    return branch.generate_fresh_name("w" if existential.data == t.OUTCOME else "k")


def apply_rewrites(branch: Branch, formula: Term) -> Term:
    """Return `formula` with every variable that `branch` has solved for substituted."""
    for equation in branch.rewrites:
        formula = t.substitute_symbols(formula, {equation.args[0].data: equation.args[1]})
    return formula


def reset_instantiation_depth(branch: Branch, formula: Term) -> None:
    """Give the conjuncts of `formula` that `branch` derived earlier the depth 0 of a newly stated formula."""
    for part in t.list_conjuncts(apply_rewrites(branch, formula)):
        if branch.formula_depths.get(part, 0) > 0:
            branch.formula_depths[part] = 0
            if part in branch.literals or part in branch.predicates:
                register_subterms(branch, part, 0)


def _is_solved_form(formula: Term) -> bool:
    if formula.op != "==":
        return False
    variable, replacement = formula.args
    return (
        variable.op == "var"
        and not variable.args
        and variable.data not in replacement.symbols
        and t.is_subsort(replacement.sort, variable.sort)
    )


def _may_rewrite(branch: Branch, variable: Term) -> bool:
    """Return whether to eliminate `variable`. Replacing a real or a vector can equate two subgradients."""
    return branch.is_rewriting and (variable.sort == t.INT or not branch.opaque_functions)


def _is_maximum_bound(formula: Term) -> bool:
    """Return whether `formula` is max(…) <= bound about a map, as in the definition of a smooth function."""
    return formula.op == "<=" and formula.args[0].op == "max" and any(x.is_map for x in formula.args[0].symbols)


def _split_maximum_bound(branch: Branch, formula: Term) -> None:
    """Replace the bound on a maximum by one on each argument, which needs no case split."""
    (maximum, bound), depth = formula.args, branch.formula_depths[formula]
    for lower_bound in branch.add_step(s.Fact("unfold", (maximum,)), skip_queue=True).args[:-1]:
        consequence = make_node("<=", lower_bound.args[1], bound)
        parts = tuple(s.Product((f,), fmpq(1)) for f in (t.negate_formula(consequence), lower_bound, formula))
        branch.add_step(s.Have(consequence, (s.Combine(parts),)), [lower_bound, formula], depth=depth)


def _add_rewrite_rule(branch: Branch, equation: Term) -> None:
    """Record `equation` as a rewrite rule, and enqueue again every formula that mentions its variable."""
    symbol = equation.args[0].data
    branch.rewrites.append(equation)
    for formulas in (
        branch.literals,
        branch.predicates,
        branch.clauses,
        branch.universals,
        branch.foralls,
        branch.squares,
    ):
        branch.queue += [f for f in formulas if symbol in f.symbols and formulas is not branch.squares]
        formulas[:] = [f for f in formulas if symbol not in f.symbols]
    branch.term_depths = {term: depth for term, depth in branch.term_depths.items() if symbol not in term.symbols}


def _register_literal(branch: Branch, literal: Term) -> None:
    op, depth = literal.op, branch.formula_depths[literal]
    (branch.literals if op in t.NEGATED_RELATIONS else branch.predicates).append(literal)
    if op == "!=" and literal.args[0].sort != t.VECTOR:
        branch.clauses.append(literal)
    if op in ("<", ">") and all(side.sort == t.INT for side in literal.args):
        low, high = literal.args if op == "<" else literal.args[::-1]
        integrality_clause = branch.add_step(s.Fact("integrality", (high, low)), skip_queue=True)
        contradiction = s.Combine((s.Product((integrality_clause.args[0],), fmpq(1)), s.Product((literal,), fmpq(1))))
        branch.add_step(s.Cases(integrality_clause, ((contradiction,), None)), [literal], depth=depth)
    if op == "not" and literal.args[0].op == "subgradient":
        subgradient, function, point = literal.args[0].args
        branch.add_step(s.Fact("subgradient-introduction", (function, subgradient, point)), depth=depth)
    register_subterms(branch, literal, depth)


def register_subterms(branch: Branch, term: Term, depth: int) -> None:
    for subterm in t.list_subterms(term, lambda part: part.op not in ("if", "diff", *t.ALL_BINDERS)):
        _register_term(branch, subterm, depth)


def _register_term(branch: Branch, term: Term, depth: int) -> None:
    if branch.term_depths.get(term, depth + 1) <= depth:
        return
    branch.term_depths[term] = depth
    if term.op == "diff" or term.op in t.BINDERS:
        for arg in term.args[: 1 if term.op == "diff" else 2]:
            register_subterms(branch, arg, depth)
    if term.op in ("if", "max", "min", "maxof", "minof"):
        branch.add_step(s.Fact("unfold", (term,)), depth=depth)
    is_squared_norm = term.op == "dot" and term.args[0] is term.args[1]
    if is_squared_norm or (term.op == "**" and term.args[1] is t.TWO):
        formula = make_node(">=", term, t.ZERO)
        parts = (s.Product((t.negate_formula(formula),), fmpq(1)), s.Product((), fmpq(1), term.args[0]))
        branch.squares.append(branch.add_step(s.Have(formula, (s.Combine(parts),)), skip_queue=True))
    if term.op == "sqrt":
        branch.add_step(s.Fact("square-root", term.args), depth=depth)
    if term is t.DIMENSION:
        branch.add_step(s.Fact("parseval", (t.ZERO_VECTOR,)), skip_queue=True)
        branch.enqueue_formula(make_node(">=", term, t.ZERO), depth)
    if term.op == "proj":
        branch.add_step(s.Fact("projection", (*term.args, term)), depth=depth)
