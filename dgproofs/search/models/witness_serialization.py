"""Serialize a solution in the kernel's witness format, and check it with the kernel."""

import json
import re
from typing import Any

from dgproofs.kernel import terms as t
from dgproofs.kernel.errors import BadInput, Rejected
from dgproofs.kernel.models.assignments import Assignment
from dgproofs.kernel.models.checker import Witness, list_residuals
from dgproofs.kernel.models.residuals import list_quantified_sorts
from dgproofs.search.models.autodiff import ExactEvaluator
from dgproofs.search.models.expression_graph import Node
from dgproofs.search.models.problem import ConstraintProblem, WitnessQuery
from dgproofs.search.models.residual_proofs import prove_residual
from dgproofs.search.models.templates import QuadraticTemplate, SampledFunction, SampledSet
from dgproofs.search.number_serialization import serialize_number
from dgproofs.search.serialization import ProofSerializer
from dgproofs.search.witness_format import serialize_sequence

SerializedWitness = dict[str, Any]


def serialize_witness(problem: ConstraintProblem, evaluator: ExactEvaluator) -> SerializedWitness:
    """Serialize the entries of `problem` at the values of `evaluator`. Raises Rejected if one is undefined."""

    def serialize_node(value: Node | tuple[Any, ...] | QuadraticTemplate | SampledFunction | SampledSet) -> Any:
        if isinstance(value, Node):
            return serialize_number(evaluator.evaluate_node(value))
        return list(map(serialize_node, value)) if isinstance(value, tuple) else value.serialize_value(serialize_node)

    def evaluate_nodes(value: Any) -> Any:
        return tuple(map(evaluate_nodes, value)) if isinstance(value, tuple) else evaluator.evaluate_node(value)

    grounder, statement, values = problem.grounder, problem.query.statement, {}
    space = grounder.configuration.space
    for symbol, sequence in grounder.entries.items():
        if symbol not in statement.definitions:
            entries = {
                key: sequence[key].serialize_map(statement.indices[symbol.name], evaluate_nodes)
                if symbol.is_map
                else serialize_node(sequence[key])
                for key in sorted(sequence)
                if min(key, default=0) >= 0
            }
            entries = _group_by_outcome(entries, space.outcomes) if symbol.is_random else entries
            last_entry = list(entries.values())[-1]
            values[symbol.name] = serialize_sequence(entries, last_entry) if symbol.arity else last_entry
    has_dimension = any(
        symbol.sort not in t.SCALARS or t.VECTOR in symbol.arguments for symbol in grounder.entries
    ) or any(
        part.sort == t.VECTOR or part.op == "dimension" or part.data == t.VECTOR
        for part in problem.query.list_subterms()
    )
    witness = {"dimension": grounder.configuration.dimension if has_dimension else 0, "values": values}
    outcomes = [
        {"probability": str(p), "path": list(path)} for p, path in zip(space.probabilities, space.paths, strict=True)
    ]
    return witness | ({"outcomes": outcomes} if len(outcomes) > 1 else {})


def _group_by_outcome(entries: dict[tuple[int, ...], Any], outcomes: range) -> dict[tuple[int, ...], Any]:
    """Merge the `entries` whose keys differ in the outcome alone. An outcome that is never read repeats another."""
    groups = {key[:-1]: [entries.get((*key[:-1], i), entry) for i in outcomes] for key, entry in entries.items()}
    return {
        key: group[0] if group.count(group[0]) == len(group) else {"by_outcome": group} for key, group in groups.items()
    }


def is_valid_witness(query: WitnessQuery, witness: SerializedWitness) -> bool:
    """Return whether the kernel finds the hypotheses and target of `query` true, and its `defined_terms` defined."""
    try:
        _require_defined_terms(query, Witness(query.statement, witness, query.target))
    except (Rejected, BadInput):
        return False
    return True


def _require_defined_terms(query: WitnessQuery, assignment: Assignment) -> None:
    for term in query.defined_terms:
        if not list_quantified_sorts(term):
            assignment.model.evaluate_term(term)


def build_checked_witness(problem: ConstraintProblem, evaluator: ExactEvaluator) -> SerializedWitness | None:
    """Return the witness at the values of `evaluator`, with the proofs of its residuals, if the kernel accepts it."""
    query = problem.query
    try:
        witness = serialize_witness(problem, evaluator)
        assignment = Assignment(query.statement, witness)
        residuals = list_residuals(assignment, query.target)
        _require_defined_terms(query, assignment)
    except (Rejected, BadInput):
        return None
    if not any(residuals.values()):
        return witness
    serializer, proofs = ProofSerializer(), dict[str, list[Any]]()
    for key, formula in [(name, residual.formula) for name, group in residuals.items() for residual in group]:
        if (proof := query.residual_proofs.get(formula)) is None:
            if formula not in query.residual_proofs:
                proof = prove_residual(formula, query.statement.symbols, problem.grounder.deadline)
                query.residual_proofs[formula] = proof
            if proof is None:
                return None
        proofs.setdefault(key, []).append(serializer.serialize_proof(proof))
    witness["proofs"] = {"terms": serializer.rows, **proofs}
    return witness if is_valid_witness(query, witness) else None


def compute_witness_size(witness: SerializedWitness) -> int:
    """Return the serialized length of `witness`, plus a penalty for each square root."""
    text = json.dumps({key: value for key, value in witness.items() if key != "proofs"})
    return len(text) + 25 * text.count("sqrt")


def has_only_small_rationals(witness: SerializedWitness) -> bool:
    return re.search(r"sqrt|\d{3}|\d\d/\d\d", json.dumps(witness["values"])) is None


def has_long_numbers(witness: SerializedWitness) -> bool:
    return re.search(r"\d{4}", json.dumps(witness["values"])) is not None
