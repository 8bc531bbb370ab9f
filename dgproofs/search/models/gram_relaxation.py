"""Counterexamples from the Gram relaxation, which covers all dimensions but requires fixed scalar parameters."""

from contextlib import suppress
from dataclasses import replace
from random import Random

from flint import fmpq

from dgproofs.kernel import terms as t
from dgproofs.kernel.errors import Rejected
from dgproofs.kernel.json_reader import RATIONAL_PATTERN, parse_rational
from dgproofs.kernel.models.checker import Witness
from dgproofs.numerics.deadline import Deadline
from dgproofs.search.models.expression_graph import Node, UnsupportedConfiguration
from dgproofs.search.models.grounding import ModelConfiguration
from dgproofs.search.models.implicants import Implicant, orient_disequality, select_relations
from dgproofs.search.models.minimization import minimize_witness
from dgproofs.search.models.problem import ConstraintProblem, WitnessQuery, build_problem
from dgproofs.search.models.rounding import WitnessRounder
from dgproofs.search.models.witness_serialization import SerializedWitness, compute_witness_size, is_valid_witness

_RELAXATION_TIME_FRACTION = 0.5  # of the remaining time, for one relaxation
_MAX_MINIMIZATION_COST = 3000  # a witness of a costlier problem is not minimized


def is_relaxation_applicable(query: WitnessQuery) -> bool:
    """Return whether `query` asks for a counterexample with vectors, no scalar sequence and no hinted value."""
    free_symbols = [s for s in query.statement.symbols.values() if s not in query.statement.definitions]
    has_gram_form = any(s.sort == t.VECTOR for s in free_symbols) and not any(
        s.arity for s in free_symbols if s.sort in t.SCALARS
    )
    is_first_order = all(not s.arguments or (s.signature, s.sort) == ((t.VECTOR,), t.VECTOR) for s in free_symbols)
    is_first_order &= not any(part.op in ("exists", "dimension", "basis") for part in query.list_subterms())
    return has_gram_form and is_first_order and query.target is not None and not query.hint.values


def extract_rational_parameters(query: WitnessQuery, example: SerializedWitness) -> dict[str, fmpq] | None:
    """Return the reals and naturals of `example`, or None if one is irrational."""
    symbols = query.statement.symbols
    texts = {name: value for name, value in example["values"].items() if symbols[name].sort in t.SCALARS}
    return (
        {name: parse_rational(text) for name, text in texts.items()}
        if all(map(RATIONAL_PATTERN.fullmatch, texts.values()))
        else None
    )


def find_gram_witness(
    query: WitnessQuery, configuration: ModelConfiguration, values: dict[str, fmpq], deadline: Deadline
) -> SerializedWitness | None:
    """Solve the Gram relaxation at the parameter `values`, and minimize the witness that it gives."""
    from dgproofs.search.pep import find_interpolation_witness  # slow to import, and seldom needed

    if query.target is None:
        return None
    witness = find_interpolation_witness(
        query.statement, query.target, values, deadline.take_fraction(_RELAXATION_TIME_FRACTION)
    )
    if witness is None or not is_valid_witness(query, witness):
        return None
    if any(
        part.op in ("forall", "prox", "subgradient") or (part.op == "var" and part.data.is_map)
        for part in query.list_subterms()
    ):
        return witness  # its samples are not the values of grounded terms
    with suppress(UnsupportedConfiguration, Rejected):
        configuration = replace(
            configuration, dimension=max(witness["dimension"], 1), function_template="sampled", set_template="cloud"
        )
        problem = build_problem(query, configuration, deadline)
        if problem.cost < _MAX_MINIMIZATION_COST:
            return min(
                filter(None, [_minimize_gram_witness(problem, witness, deadline), witness]), key=compute_witness_size
            )
    return witness


def _minimize_gram_witness(
    problem: ConstraintProblem, witness: SerializedWitness, deadline: Deadline
) -> SerializedWitness | None:
    checked_witness, grounder = Witness(problem.query.statement, witness), problem.grounder
    point = [0.0] * len(problem.graph.unknowns)
    evaluated_terms = [
        (term, indices) for term, indices in grounder.list_grounded_terms() if term.sort in (t.VECTOR, *t.SCALARS)
    ]
    evaluated_terms += [
        (t.make_term(op, x.args), indices)
        for x, indices in evaluated_terms
        if x.op in ("grad", "value")
        for op in ("grad", "value")
    ]
    for term, indices in evaluated_terms:
        nodes, numbers = grounder.ground_term(term, indices), checked_witness.model.evaluate_term(term, indices)
        for node, number in [(nodes, numbers)] if isinstance(nodes, Node) else zip(nodes, numbers, strict=False):
            if node.op == "unknown":
                point[node.data] = float(checked_witness.field.compute_enclosure(number)[0])
    float_values = problem.tape.evaluate_nodes(point)
    relations = [
        r
        for part in (problem.target, problem.assumptions)
        for r in select_relations(part, float_values, Random(0), 0.0)
    ]
    implicant = Implicant(tuple(orient_disequality(relation, float_values) for relation in relations))
    return (
        minimize_witness(WitnessRounder(problem, implicant, deadline), point)
        if implicant.compute_margin(point)
        else None
    )
