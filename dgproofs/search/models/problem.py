"""Translate a witness query, at one model configuration, into constraints on scalar unknowns."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import product

from dgproofs.kernel import terms as t
from dgproofs.kernel.proofs.rules import Proof
from dgproofs.kernel.registry import CLASSES
from dgproofs.kernel.syntax.statement import Statement
from dgproofs.kernel.terms import Term
from dgproofs.numerics.deadline import Deadline
from dgproofs.search.models.autodiff import Tape
from dgproofs.search.models.expression_graph import ExpressionGraph, Node, UnsupportedConfiguration
from dgproofs.search.models.grounding import Indices, ModelConfiguration, TermGrounder
from dgproofs.search.models.hints import WitnessHint
from dgproofs.search.models.map_templates import MapTemplate, list_argument_sorts
from dgproofs.search.models.templates import SampledSet


@dataclass(frozen=True)
class WitnessQuery:
    """The requirements on a witness of `statement`."""

    statement: Statement
    target: Term | None  # must be true; None for an example of the assumptions
    defined_terms: tuple[Term, ...]  # must be defined
    hint: WitnessHint
    residual_proofs: dict[Term, Proof | None] = field(default_factory=dict, compare=False)  # a cache, by formula

    def list_subterms(self) -> list[Term]:
        statement = self.statement
        terms = (*statement.hypotheses, statement.goal, statement.objective, self.target)
        return [part for term in terms if term is not None for part in t.list_subterms(term)]


@dataclass(frozen=True)
class ConstraintProblem:
    query: WitnessQuery
    grounder: TermGrounder
    assumptions: Node
    target: Node
    tape: Tape

    @property
    def graph(self) -> ExpressionGraph:
        return self.grounder.graph

    @property
    def cost(self) -> float:
        """The estimated milliseconds of one attempt. It is computed from sizes, so that searches are deterministic."""
        unknown_count, constraint_count = len(self.graph.unknowns), len(self.assumptions.args)
        if not unknown_count:
            return 1 + self.tape.node_count / 100
        return 2 + self.tape.node_count / 12 + unknown_count**2 * (unknown_count + constraint_count) / 2000


def build_problem(
    query: WitnessQuery, configuration: ModelConfiguration, deadline: Deadline | float
) -> ConstraintProblem:
    """Ground `query` at `configuration`. Raises UnsupportedConfiguration if a constraint folds to false."""
    deadline = deadline if isinstance(deadline, Deadline) else Deadline(deadline)
    statement, target, defined_terms = query.statement, query.target, query.defined_terms
    grounder = TermGrounder(statement, query.hint, configuration, deadline)
    graph = grounder.graph
    hypotheses = [h for i, h in enumerate(statement.hypotheses) if i not in statement.recursion]
    assumptions = [h for h in hypotheses if not _is_declaration(h)]
    for formula in [*assumptions, *([] if target is None else [target])]:
        for equation, indices in _iter_equations(grounder, formula, ()):
            grounder.bind_variable(equation.args[0], equation.args[1], indices)
            grounder.bind_variable(equation.args[1], equation.args[0], indices)
    definedness_formulas = [
        obligation.formula for obligation in statement.definedness if not _is_declaration(obligation.formula)
    ]
    target_condition = graph.true if target is None else grounder.ground_term(target)
    conditions = [
        graph.join_conditions(
            "and", map(grounder.ground_term, [*assumptions, *(definedness_formulas if defined_terms else [])])
        )
    ]
    if graph.false in (target_condition, conditions[0]):
        raise UnsupportedConfiguration("the assumptions or the target are false at every size tried")
    for term in defined_terms:
        grounder.ground_term(term)
    _assign_unused_symbols(grounder)
    for fact in filter(_is_declaration, hypotheses):
        conditions += _instantiate_declaration(grounder, fact)
    assumption_condition = graph.join_conditions(
        "and", [*conditions, *(hull.build_constraints() for hull in _list_sets(grounder))]
    )
    if assumption_condition is graph.false:
        raise UnsupportedConfiguration("the assumptions or the target are false at every size tried")
    return ConstraintProblem(
        query, grounder, assumption_condition, target_condition, Tape([assumption_condition, target_condition])
    )


def _is_unbounded_quantifier(formula: Term) -> bool:
    return formula.op == "all" and formula.args[1] is t.INFINITY


def _is_declaration(formula: Term) -> bool:
    """Return whether `formula` constrains a whole sequence, function or set, and so must be grounded last."""
    if formula.op in ("and", "or"):
        return any(map(_is_unbounded_quantifier, t.list_subterms(formula, lambda part: part.op in ("and", "or"))))
    if formula.op == "forall":
        return _is_declaration(formula.args[0])
    return _is_unbounded_quantifier(formula) or formula.op in CLASSES


def _iter_equations(grounder: TermGrounder, formula: Term, indices: Indices) -> Iterator[tuple[Term, Indices]]:
    if formula.op == "==":
        yield formula, indices
    elif formula.op == "and":
        for part in formula.args:
            yield from _iter_equations(grounder, part, indices)
    elif formula.op == "all" or (formula.op, formula.data) == ("forall", t.OUTCOME):
        for index in grounder.evaluate_range(formula, indices):
            yield from _iter_equations(grounder, formula.args[-1], (index, *indices))
    elif formula.op == "or" and len(formula.args) == 2:
        compares_cells = [side.op for side in formula.args[0].args] == ["history"] * 2  # as in `measurable`
        if compares_cells and grounder.ground_term(formula.args[0], indices) is grounder.graph.false:
            yield from _iter_equations(grounder, formula.args[1], indices)


def _assign_unused_symbols(grounder: TermGrounder) -> None:
    """Give a value to each symbol that no term reads, and a point to each empty set."""
    for symbol, entries in grounder.entries.items():
        if not entries and symbol not in grounder.statement.definitions:
            grounder.get_entry(symbol, (1,) * symbol.arity + (0,) * symbol.is_random)
        for entry in list(entries.values()):
            if isinstance(entry, MapTemplate) and not entry.rows:
                zeros = [t.ZERO_VECTOR if sort == t.VECTOR else t.ZERO for sort in list_argument_sorts(symbol)]
                grounder.apply_map(entry, tuple(map(grounder.ground_term, zeros)))
    for hull in _list_sets(grounder):
        if not hull.list_points():
            hull.contains_point(grounder.ground_term(t.ZERO_VECTOR))


def _list_sets(grounder: TermGrounder) -> list[SampledSet]:
    return [hull for s, entries in grounder.entries.items() if s.sort == t.SET for hull in entries.values()]


def _instantiate_declaration(grounder: TermGrounder, declaration: Term) -> list[Node]:
    """Instantiate `declaration` at the used entries; if it relates several sequences, at every used index."""
    depth = 0
    while _is_unbounded_quantifier(declaration):
        declaration, depth = declaration.args[2], depth + 1
    indexed_symbols = {part.data for part in t.list_subterms(declaration) if part.op == "var" and part.loose}
    if not depth:
        return [grounder.ground_term(declaration)]
    if (
        len(indexed_symbols) == 1
        and declaration.args[0].op == "var"
        and declaration.args[0].data.signature == (t.INT,) * depth
    ):
        keys = list(grounder.entries[declaration.args[0].data])
    else:
        used_indices = {i for s, entries in grounder.entries.items() for key in entries for i in key[: s.arity]}
        keys = list(product(sorted(used_indices), repeat=depth))
    return [grounder.ground_term(declaration, key) for key in keys]
