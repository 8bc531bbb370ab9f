"""Existential elimination under the variable names that the source text of a goal or a hint gives."""

import ast
from collections.abc import Iterator, Mapping
from contextlib import suppress
from copy import copy
from dataclasses import replace

from dgproofs.kernel import terms as t
from dgproofs.kernel.errors import BadInput
from dgproofs.kernel.proofs import rules as s
from dgproofs.kernel.syntax.source import Source, read_source
from dgproofs.kernel.syntax.statement import Statement
from dgproofs.kernel.terms import Symbol, Term
from dgproofs.search.tableau.branch import Branch
from dgproofs.search.tableau.preprocessing import apply_rewrites, process_formula_queue

Scope = Mapping[str, Term | Symbol]  # the witnesses and the defined sequences that hints may name


def bind_witnesses(
    branch: Branch, formula: Term, text: str, statement: Statement, scope: Scope, outcome: Term | None = None
) -> dict[str, Term | Symbol]:
    """Process the queue of `branch`, and return `scope` extended by a witness for each existential of `formula`.

    `formula` is known on `branch`, and is `text` or its negation, parsed in `scope`. An existential that `branch`
    eliminated earlier is eliminated again, so the result does not depend on what was known before.
    """
    quantifiers = list(_iter_quantifiers(read_source("a hint", text))) if text else []
    scope, witness_names = dict(scope), dict[Term, str]()
    worklist = [(part, dict(scope), outcome) for part in t.list_conjuncts(formula)]
    for existential, outer_scope, outer_outcome in worklist:
        if existential.op not in ("any", "exists"):
            continue
        is_outcome = existential.data == t.OUTCOME
        for name in (
            ["w"]
            if is_outcome
            else _list_variable_names(existential, quantifiers, statement, outer_scope, outer_outcome)
        ):
            if existential not in witness_names:
                witness_names[existential] = branch.generate_fresh_name(name)
                branch.used_names.add(witness_names[existential])
            witness = t.make_variable(Symbol(witness_names[existential], existential.data or t.INT))
            bindings = {} if is_outcome else {name: witness}
            scope |= bindings
            worklist += [
                (part, outer_scope | bindings, witness if is_outcome else outer_outcome)
                for part in t.list_conjuncts(t.instantiate_body(existential.args[-1], witness))
            ]
    process_formula_queue(branch, witness_names)
    for existential, name in witness_names.items():
        if not branch.is_closed and all(k.data.name != name for k in branch.witnesses):
            known = existential if existential in branch.known else apply_rewrites(branch, existential)
            branch.add_step(s.Obtain(known, name))
            process_formula_queue(branch, witness_names)
    return scope


def _iter_quantifiers(source: Source) -> Iterator[tuple[str, Source]]:
    """Yield the variable name and the expression of each quantifier in `source`, one per `for` clause."""
    for call in ast.walk(source.tree):
        match call:
            case ast.Call(ast.Name("all" | "any"), [ast.GeneratorExp() | ast.ListComp() as comprehension]):
                for i, loop in enumerate(comprehension.generators):
                    inner_call, inner_comprehension = copy(call), copy(comprehension)
                    inner_call.args, inner_comprehension.generators = (
                        [inner_comprehension],
                        comprehension.generators[i:],
                    )
                    yield ast.unparse(loop.target), replace(source, tree=inner_call)


def _list_variable_names(
    existential: Term, quantifiers: list[tuple[str, Source]], statement: Statement, scope: Scope, outcome: Term | None
) -> list[str]:
    """Return the variable names of those `quantifiers` that parse in `scope` to `existential` or its negation."""
    names = []
    for name, source in quantifiers:
        with suppress(BadInput):  # an inner quantifier can mention a variable that is not in `scope` yet
            parsed = t.substitute_symbols(statement.parser.parse_source(source, t.FORMULA, scope), statement.settings)
            readings = [t.quantify_current_outcome(parsed)]
            readings += [] if outcome is None else [t.substitute_symbols(parsed, {t.CURRENT_OUTCOME.data: outcome})]
            if existential in (*readings, *map(t.negate_formula, readings)):
                names.append(name)
    return names
