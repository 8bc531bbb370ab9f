"""Print proof terms and file-level declarations as Coq text, in which integer numerals are in Z_scope."""

from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import Any

from flint import fmpz

from dgproofs.exporters import ir
from dgproofs.exporters.coq.names import COQ_NAMES, format_record_name
from dgproofs.exporters.coq.statement_printer import format_proposition
from dgproofs.exporters.coq.syntax import escape_identifier
from dgproofs.exporters.errors import get_entry
from dgproofs.exporters.library import Constant, Constructor, Lemma

Layout = list["str | ir.Expression"]  # tokens and subexpressions, in printing order
_MAX_RECURSIVE_SIZE = 64  # leaves; a larger application may nest too deeply to be formatted recursively


def format_expression(expression: ir.Expression) -> str:
    """Format `expression`, fully parenthesized."""
    texts: dict[int, str] = {}  # by identity: elaboration shares most leaves and small applications

    def format_node(node: Any) -> str:
        node_type = type(node)
        if node_type is ir.Application and node.size <= _MAX_RECURSIVE_SIZE:
            words = [texts.get(id(child)) or format_node(child) for child in (node.head, *node.arguments)]
            text = f"({' '.join(words)})"
        elif node_type in _LEAF_FORMATTERS:
            text = _LEAF_FORMATTERS[node_type](node)
        else:
            return format_iteratively(node)
        texts[id(node)] = text
        return text

    def format_iteratively(root: ir.Expression) -> str:
        tokens: list[str] = []
        stack: list[Any] = [root]
        while stack:
            item = stack.pop()
            item_type = type(item)
            if item_type is str:
                tokens.append(item)
            elif item_type in _LEAF_FORMATTERS or (item_type is ir.Application and item.size <= _MAX_RECURSIVE_SIZE):
                tokens.append(texts.get(id(item)) or format_node(item))
            else:
                stack += reversed(get_entry(_LAYOUTS, item_type, "Coq syntax")(item))
        return " ".join(tokens)

    return format_node(expression).replace("( ", "(").replace(" )", ")").replace(" \nlet", "\nlet")


def format_declaration(declaration: ir.Definition | ir.CheckedStep) -> str:
    """Format `declaration` as vernacular commands."""
    name = format_variable(declaration.variable)
    definition = f"Definition {name} := {format_expression(declaration.value)}."
    if isinstance(declaration, ir.CheckedStep):
        lemma = f"Lemma {format_variable(declaration.proof)} : check {name} = true."
        return f"{definition}\n{lemma} Proof. vm_cast_no_check (eq_refl true). Qed."
    return f"{definition}\nStrategy 100 [{name}]." if declaration.is_unfolded_last else definition


def format_variable(variable: ir.Variable) -> str:
    """Format `variable`. Its primes keep it distinct from library names and from the names in statements."""
    if variable.is_fresh:
        return f"{_escape_hint(variable.hint)}_{variable.number}'"
    return "E" if variable == ir.SPACE else f"{variable.hint}''{variable.number}"


@lru_cache(maxsize=1024)
def _escape_hint(hint: str) -> str:
    return escape_identifier(hint)


def _format_numeral(value: int) -> str:
    return f"({value})" if value < 0 else str(value)


def _lay_out_binders(binders: Sequence[ir.Binder]) -> Layout:
    layout: Layout = []
    for variable, binder_type in binders:
        name = variable or "_"
        layout += [name] if binder_type is None else ["(", name, ":", binder_type, ")"]
    return layout


def _lay_out_forall(node: ir.Forall) -> Layout:
    if all(binder.variable is None for binder in node.binders):
        return ["(", *[item for binder in node.binders for item in (binder.type or "_", "->")], node.body, ")"]
    return ["(forall", *_lay_out_binders(node.binders), ",", node.body, ")"]


def _lay_out_let(node: ir.Let) -> Layout:
    layout: Layout = ["("]
    for variable, value, value_type in node.bindings:
        layout += ["\nlet", variable, *([] if value_type is None else [":", value_type]), ":=", value, "in"]
    return [*layout, node.body, ")"]


def _lay_out_list(node: ir.ListLiteral) -> Layout:
    cells: Layout = [token for item in node.items for token in ("(@cons", node.item_type, item)]
    return [*cells, "(@nil", node.item_type, ")" * (len(node.items) + 1)]


def _lay_out_causality_proof(node: ir.CausalityProof) -> Layout:
    rows = " \\/ ".join(f"k' = {row}" for row in range(node.sequence_count))
    split = f"assert (K' : ({rows})%Z) by lia; repeat destruct K' as [K' | K']"
    return [f"ltac:(clear; intros k' ?; {split}; subst k' {format_variable(node.step_function)}; causal)"]


_LEAF_FORMATTERS: dict[type, Callable[[Any], str]] = {
    ir.Variable: format_variable,
    ir.RecordName: lambda name: f"@{format_record_name(name)}",
    **dict.fromkeys((int, fmpz), _format_numeral),
    **dict.fromkeys((Constant, Lemma, Constructor), COQ_NAMES.__getitem__),
}
_LAYOUTS: dict[type, Callable[[Any], Layout]] = {
    ir.Application: lambda node: ["(", node.head, *node.arguments, ")"],
    ir.Lambda: lambda node: ["(fun", *_lay_out_binders(node.binders), "=>", node.body, ")"],
    ir.Forall: _lay_out_forall,
    ir.Let: _lay_out_let,
    ir.ListLiteral: _lay_out_list,
    ir.Proposition: lambda node: [f"({format_proposition(node).lstrip()})%R"],
    ir.CausalityProof: _lay_out_causality_proof,
}
