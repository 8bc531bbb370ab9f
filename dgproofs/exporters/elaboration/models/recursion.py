"""Prove that recursively defined sequences exist, which a refutation must do before it can instantiate them.

The sequences are the rows of one table of cells, which is the fixed point of a step function. A cell is a tuple with
one field for each type of entry.
"""

from collections.abc import Callable, Mapping, Sequence

from dgproofs.exporters.elaboration.coercions import cast_to_sort
from dgproofs.exporters.elaboration.context import ProofContext
from dgproofs.exporters.elaboration.scopes import ScopeStack
from dgproofs.exporters.elaboration.sorts import get_operation, get_symbol_type, get_type
from dgproofs.exporters.elaboration.translation import bind_indices, create_index_variables
from dgproofs.exporters.ir import Binder, Binding, CausalityProof, Expression, Variable, apply, make_forall, make_lambda
from dgproofs.exporters.library import Constant, Lemma
from dgproofs.kernel import terms as t
from dgproofs.kernel.terms import Symbol, Term

_TABLE, _ROW, _TIME, _IS_FIXED_POINT = map(Variable, ("table", "row", "time", "is_fixed_point"))


def _get_entry_symbol(sequence: Symbol) -> Symbol:
    """Return an unnamed symbol with the type of an entry of `sequence`."""
    return sequence._replace(name="", arity=0)


class _CellLayout:
    """The fields of a cell, as right-nested pairs that end in an integer."""

    def __init__(self, sequences: Sequence[Symbol]) -> None:
        self._fields = list(dict.fromkeys(map(_get_entry_symbol, sequences)))
        self._pair_types: list[tuple[Expression, Expression]] = []
        self.cell_type: Expression = Constant.INT_TYPE
        for field in reversed(self._fields):
            self._pair_types.insert(0, (get_symbol_type(field), self.cell_type))
            self.cell_type = apply(Constant.PAIR_TYPE, *self._pair_types[0])

    def build_cell(self, values: Mapping[Symbol, Expression]) -> Expression:
        """Build the cell with `values` by field, and zero in its other fields."""
        cell: Expression = 0
        for field, types in zip(self._fields[::-1], self._pair_types[::-1], strict=True):
            zero = make_lambda([Binder(None, get_type(s)) for s in field.arguments], get_operation(field.sort, "zero"))
            cell = apply(Constant.PAIR, *types, values.get(field, zero), cell)
        return cell

    def read_entry(self, sequence: Symbol, cell: Expression) -> Expression:
        index = self._fields.index(_get_entry_symbol(sequence))
        for types in self._pair_types[:index]:
            cell = apply(Constant.SECOND, *types, cell)
        return apply(Constant.FIRST, *self._pair_types[index], cell)


def refute_with_sequences(
    context: ProofContext, definitions: Mapping[Symbol, Term], refute: Callable[[dict[Symbol, Expression]], Expression]
) -> Expression:
    """Prove False by calling `refute` in the scope of the sequences, with the proof of each one's recurrence."""
    if not definitions:
        return refute({})
    scopes, row_count, layout = context.scopes, len(definitions), _CellLayout(list(definitions))
    _open_sequences(scopes, layout, list(definitions))
    next_cell = empty_cell = layout.build_cell({})
    for row, (symbol, body) in enumerate(definitions.items()):
        value = apply(context.translator.translate_body(cast_to_sort(body, symbol.sort), symbol.signature), _TIME)
        is_row, cell = apply(Constant.INT_EQUAL_TEST, _ROW, row), layout.build_cell({_get_entry_symbol(symbol): value})
        next_cell = apply(Constant.SELECT, layout.cell_type, is_row, cell, next_cell)
    table_type = make_forall([Binder(None, Constant.INT_TYPE)] * 2, layout.cell_type)
    binders = [Binder(_TABLE, table_type), *bind_indices([_ROW, _TIME])]
    step_function = scopes.add_binding(make_lambda(binders, scopes.close_scope(next_cell)), hint="e")
    _open_sequences(scopes, layout, list(definitions))
    recurrence_proofs: dict[Symbol, Expression] = {
        symbol: scopes.add_binding(_prove_recurrence(layout, symbol, row, row_count, step_function))
        for row, symbol in enumerate(definitions)
    }
    contradiction = scopes.close_scope(refute(recurrence_proofs))
    continuation = make_lambda([Binder(_TABLE, None), Binder(_IS_FIXED_POINT, None)], contradiction)
    is_causal = CausalityProof(step_function, row_count)
    return apply(Lemma.RECURSION, layout.cell_type, empty_cell, row_count, step_function, is_causal, continuation)


def _open_sequences(scopes: ScopeStack, layout: _CellLayout, sequences: Sequence[Symbol]) -> None:
    """Open a scope in which each sequence is its row of the table."""
    index, bindings = Variable("index"), []
    for row, (symbol, variable) in enumerate(zip(sequences, scopes.open_scope(sequences), strict=True)):
        entry = layout.read_entry(symbol, apply(_TABLE, row, index))
        bindings.append(Binding(variable, make_lambda(bind_indices([index]), entry)))
    scopes.prepend_bindings(bindings)


def _prove_recurrence(
    layout: _CellLayout, symbol: Symbol, row: int, row_count: int, step_function: Variable
) -> Expression:
    """Prove the recurrence of the sequence `symbol` in `row`, by projecting the fixed-point equation to its field."""
    cell, is_natural, arguments = (
        Variable("cell"),
        Variable("is_natural"),
        create_index_variables(len(symbol.arguments)),
    )
    field, field_type = apply(layout.read_entry(symbol, cell), *arguments), get_type(symbol.sort)
    if symbol.sort == t.INT:
        field, field_type = apply(Constant.CAST, field), Constant.REAL_TYPE
    in_range = apply(Lemma.ROW_IN_RANGE, row_count, row, Lemma.BY_COMPUTATION, Lemma.BY_COMPUTATION)
    sides = apply(_TABLE, row, _TIME), apply(step_function, _TABLE, row, _TIME)
    equation = apply(_IS_FIXED_POINT, row, in_range, _TIME, is_natural)
    projection = make_lambda([Binder(cell, layout.cell_type)], field)
    binders = [Binder(_TIME, Constant.INT_TYPE), Binder(is_natural, apply(Constant.INT_LE, 0, _TIME))]
    proof = apply(Lemma.CONGRUENCE, layout.cell_type, field_type, projection, *sides, equation)
    return make_lambda([*binders, *bind_indices(arguments, symbol.arguments)], proof)
