"""Bind each declared symbol to a lookup table of the witness's values that the proof reads.

A declaration constrains a sequence at every natural index. Such a sequence is constant from some index on, so its
index is clipped there, and the declaration is proved for the finite table.
"""

from functools import partial, reduce
from typing import Any

from dgproofs.exporters.elaboration.coercions import cast_to_sort
from dgproofs.exporters.elaboration.models.evaluation import WitnessEvaluator
from dgproofs.exporters.elaboration.sorts import get_operation, get_symbol_type, get_type
from dgproofs.exporters.elaboration.translation import BoundVariables, bind_indices, create_index_variables
from dgproofs.exporters.ir import SPACE, Binder, Binding, Expression, Variable, apply, make_lambda, make_list
from dgproofs.exporters.library import Constant, Lemma
from dgproofs.kernel import terms as t
from dgproofs.kernel.terms import Symbol, Term, make_node

_ZERO_MAPS = [make_lambda([Binder(None, SPACE)], get_operation(sort, "zero")) for sort in (t.REAL, t.VECTOR)]
_UNREAD_ENTRIES = {t.FUNCTION: apply(Constant.MAKE_FUNCTION, SPACE, *_ZERO_MAPS), t.SET: make_list(SPACE, [])}


def _strip_unbounded_quantifiers(formula: Term) -> tuple[Term, int]:
    """Return the body under the leading quantifiers of `formula` over all naturals, and their number."""
    depth = 0
    while formula.op == "all" and formula.args[1] is t.INFINITY:
        formula, depth = formula.args[2], depth + 1
    return formula, depth


class LookupTables:
    """The tables of one witness. `unclipped` maps a sequence whose index is clipped to the symbol of its raw table."""

    def __init__(self, evaluator: WitnessEvaluator) -> None:
        self._evaluator, values = evaluator, evaluator.values
        statement = values.witness.statement
        self.symbols = list(values.entries)
        reads = []
        for position, hypothesis in enumerate(statement.hypotheses):
            body, depth = _strip_unbounded_quantifiers(hypothesis)
            if depth and position not in statement.recursion:
                reads += [term for term in t.list_subterms(body) if term.op == "var" and term.data.arity]
        self.unclipped = {read.data: read.data._replace(name=f"{read.data.name}'") for read in reads}
        values.aliases.update({alias: symbol for symbol, alias in self.unclipped.items()})
        indices = [
            int(values.witness.model.evaluate_term(index))
            for read in reads
            for index in read.args[: read.data.arity]
            if not index.loose
        ]
        self._clip_index = 1 + max([-1, *indices, *(values.witness.listed_indices if reads else ())])
        create_variable = evaluator.context.scopes.create_variable
        self._vertex_tables = {symbol: create_variable("vertices") for symbol in self.symbols if symbol.sort == t.SET}

    def prove_hypothesis(self, hypothesis: Term) -> Expression:
        """Prove `hypothesis`. A declaration about all indices follows from its instances up to the clip index."""
        body, depth = _strip_unbounded_quantifiers(hypothesis)
        if not depth:
            return self._evaluator.prove_formula(hypothesis)
        tables = {
            symbol: t.make_variable(alias, *[t.make_bound(*pair) for pair in enumerate(symbol.signature)])
            for symbol, alias in self.unclipped.items()
        }
        bounded = t.substitute_symbols(body, tables)
        binders: list[Binder] = []
        arguments: list[Expression] = []
        for index in create_index_variables(depth):
            bounded = make_node("all", t.ZERO, t.make_number(self._clip_index + 1), bounded)
            is_natural = Variable("is_natural", index.number)
            binders += [Binder(index, Constant.INT_TYPE), Binder(is_natural, apply(Constant.INT_LE, 0, index))]
            in_range = apply(Lemma.CLIP_IN_RANGE, self._clip_index, index, Lemma.BY_COMPUTATION, is_natural)
            arguments += [apply(Constant.INT_MIN, index, self._clip_index), in_range]
        return make_lambda(binders, apply(self._evaluator.prove_formula(bounded), *arguments))

    def prove_closed_convex(self, region: Symbol) -> Expression:
        """Prove that the set `region` is closed and convex at every index."""
        vertices = apply(self._vertex_tables[region], *self._build_lookup_indices(region))
        return make_lambda(
            bind_indices(create_index_variables(len(region.signature)), region.signature),
            apply(Lemma.HULL_CLOSED, SPACE, vertices),
        )

    def build_bindings(self, symbol: Symbol, variables: dict[Symbol, Variable]) -> list[Binding]:
        """Build the bindings that define `variables[symbol]`. Call this after the proof has read every entry."""
        indices = create_index_variables(len(symbol.signature))
        abstract_indices = partial(make_lambda, bind_indices(indices, symbol.signature))
        selectors: list[Expression] = list(indices[: symbol.arity])
        if symbol.is_random:
            selectors.append(apply(Constant.OUTCOME_INDEX, len(self._evaluator.values.outcomes) - 1, indices[-1]))
        entry_type = apply(Constant.LIST_TYPE, SPACE) if symbol.sort == t.SET else get_type(symbol.sort)
        table, bindings = _UNREAD_ENTRIES.get(symbol.sort) or get_operation(symbol.sort, "zero"), []
        for key, value in reversed(self._evaluator.values.entries[symbol].items()):
            entry = self._translate_entry(symbol, value, indices)
            tests = [apply(Constant.INT_EQUAL_TEST, index, i or 0) for index, i in zip(selectors, key, strict=True)]
            if tests:
                entry = apply(
                    Constant.SELECT, entry_type, reduce(partial(apply, Constant.BOOL_AND), tests), entry, table
                )
            table = entry
        if symbol.sort == t.SET:
            bindings.append(Binding(self._vertex_tables[symbol], abstract_indices(table)))
            table = apply(Constant.HULL, SPACE, apply(self._vertex_tables[symbol], *indices))
        if symbol in self.unclipped:
            bindings.append(Binding(variables[self.unclipped[symbol]], abstract_indices(table)))
            table = apply(variables[self.unclipped[symbol]], *self._build_lookup_indices(symbol))
        return [*bindings, Binding(variables[symbol], abstract_indices(table), get_symbol_type(symbol))]

    def _translate_entry(self, symbol: Symbol, value: Any, arguments: BoundVariables) -> Expression:
        evaluator, sort = self._evaluator, symbol.sort
        if symbol.is_map:
            return evaluator.context.translator.translate_term(cast_to_sort(value.body, sort), arguments)
        if sort == t.FUNCTION:
            return evaluator.functions.define_function(value)
        if sort == t.SET:
            return evaluator.hulls.define_vertices(value)
        term = t.make_number(value) if sort == t.INT else evaluator.values.build_term(value)
        return evaluator.context.translator.translate_term(term)

    def _build_lookup_indices(self, symbol: Symbol) -> list[Expression]:
        """Return the indices at which the table of `symbol` is read, in terms of its index variables."""
        indices = create_index_variables(len(symbol.signature))
        clipped_count = symbol.arity if symbol in self.unclipped else 0
        return [
            *[apply(Constant.INT_MIN, i, self._clip_index) for i in indices[:clipped_count]],
            *indices[clipped_count:],
        ]
