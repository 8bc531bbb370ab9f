"""The lower bound: round an interior point near the optimum to a witness, and check it with the kernel."""

import json
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from itertools import chain, islice
from typing import Any

from flint import fmpq

from dgproofs.kernel import terms as t
from dgproofs.kernel.errors import BadInput, Rejected
from dgproofs.kernel.models.checker import Witness
from dgproofs.kernel.models.exact_reals import Irrational
from dgproofs.kernel.resource_limits import limit_work
from dgproofs.kernel.syntax.statement import Statement
from dgproofs.kernel.terms import Term, make_node
from dgproofs.numerics.deadline import Deadline
from dgproofs.search.number_serialization import serialize_number
from dgproofs.search.pep.constraint_generation import Relaxation
from dgproofs.search.pep.constraint_matrix import ConstraintMatrix
from dgproofs.search.pep.derivations import UnsupportedProblem
from dgproofs.search.pep.interval_bounds import round_up_to_short_rational
from dgproofs.search.pep.named_vectors import VectorProgram
from dgproofs.search.pep.oracles import Oracle
from dgproofs.search.pep.primal_rounding import MAX_KERNEL_CHECKS, ZERO, Assignment, PrimalRounder
from dgproofs.search.pep.problem import GramProblem
from dgproofs.search.pep.strict_feasibility import find_interior_point
from dgproofs.search.witness_format import serialize_hull, serialize_samples

MAX_EXPANDED_DIMENSION = 8


def serialize_assignment(
    statement: Statement, problem: GramProblem, assignment: Assignment, parameter_values: dict[str, str]
) -> dict[str, Any]:
    """Serialize `assignment` as a witness. A symbol outside `problem` is zero, or its entry of `parameter_values`."""
    space, ring = problem.space, problem.space.ring
    origin = ["0"] * max(assignment.dimension, 1)
    serialized_vectors: dict[int, list[str]] = {}

    program = (
        VectorProgram(statement, space, assignment.vectors, assignment.dimension) if problem.has_deep_roots else None
    )

    def serialize_vector(term: Term) -> Any:
        if program is not None:
            return program.name_vector(term)
        if (vector_index := space.get_vector_index(term)) not in serialized_vectors:
            serialized_vectors[vector_index] = (
                list(map(serialize_number, assignment.get_indexed_vector(vector_index))) or origin
            )
        return serialized_vectors[vector_index]

    def serialize_scalar(term: Term) -> str:
        (monomial,) = poly = ring.normalize_term(term)
        is_constant = problem.constants.are_constant(poly)
        return serialize_number(
            problem.constants.evaluate_exactly(poly) if is_constant else assignment.scalars.get(monomial, ZERO)
        )

    def serialize_oracle(oracle: Oracle) -> dict[str, Any]:
        f = oracle.subject
        if f.sort == t.SET:
            return serialize_hull(list(map(serialize_vector, oracle.members)) or [origin])
        samples = sorted(oracle.samples, key=lambda sample: sample.image.op != "grad")
        return serialize_samples(
            (serialize_vector(x), serialize_vector(g), serialize_scalar(make_node("value", f, x))) for x, g in samples
        )

    def serialize_map(calls: list[Term]) -> dict[str, Any]:
        if calls[0].sort != t.VECTOR or calls[0].data.arguments != (t.VECTOR,):
            raise UnsupportedProblem(f"no interpolation theorem extends data to the map {calls[0].data.name}")
        return {"data": [{"point": serialize_vector(c.args[-1]), "value": serialize_vector(c)} for c in calls]}

    default_values = {t.VECTOR: origin, t.FUNCTION: {"data": []}, t.SET: {"points": [origin]}}
    values: dict[str, Any] = {}
    for name, symbol in statement.symbols.items():
        if symbol not in statement.definitions:
            default = parameter_values.get(name, default_values.get(t.FUNCTION if symbol.is_map else symbol.sort, "0"))
            values[name] = {"at": {}, "else": default} if symbol.arity else default
    calls: dict[tuple[object, ...], list[Term]] = {}
    for call in problem.oracle_registry.map_calls:
        if call.data.name in values:
            calls.setdefault((call.data, *map(ring.get_canonical_id, call.args[: call.data.arity])), []).append(call)
    atoms = problem.grounding.atoms.values()
    variables = [term for term in atoms if term.op == "var" and term.data.name in values and not term.data.is_map]
    entries: list[tuple[Term, Any]] = [
        (term, serialize_vector(term) if term.sort == t.VECTOR else serialize_scalar(term)) for term in variables
    ]
    entries += [(oracle.subject, serialize_oracle(oracle)) for oracle in problem.oracle_registry.oracles]
    entries += [(group[0], serialize_map(group)) for group in calls.values()]
    indexed = [
        (tuple(map(problem.grounding.evaluate_integer, term.args[: term.data.arity])), term.data.name, value)
        for term, value in entries
    ]
    for indices, name, value in sorted(indexed, key=lambda entry: entry[0]):
        if indices:
            values[name]["at"][",".join(map(str, indices))] = value
        else:
            values[name] = value
    return {"dimension": len(origin), "values": values} | ({"let": program.definitions} if program else {})


@dataclass(frozen=True)
class PrimalBound:
    lower: fmpq
    witness: dict[str, Any]


def find_primal_bound(
    statement: Statement, constraints: ConstraintMatrix, relaxation: Relaxation, allowed_loss: float, deadline: Deadline
) -> PrimalBound | None:
    """Return a checked instance whose objective is about 2 · `allowed_loss` below that of `relaxation`."""
    point = find_interior_point(
        constraints, relaxation.rows, relaxation.sdp.scale, relaxation.solution.point, allowed_loss, deadline
    )
    rounder = PrimalRounder(constraints)
    zero_assignments = (
        [rounder.build_zero_assignment()]
        if constraints.constants[0]
        >= relaxation.value - 1e-9 * constraints.compute_row_magnitudes(relaxation.solution.point).max()
        else []
    )
    assignments = islice(rounder.iter_assignments(point, allowed_loss), MAX_KERNEL_CHECKS) if point else ()
    return select_primal_bound(statement, constraints.problem, chain(zero_assignments, assignments))


def select_primal_bound(
    statement: Statement, problem: GramProblem, candidates: Iterable[Assignment]
) -> PrimalBound | None:
    """Return the bound of the first of `candidates` that the kernel accepts."""
    with suppress(UnsupportedProblem, BadInput):
        for assignment in candidates:
            witness = serialize_assignment(statement, problem, assignment, {})
            # Coordinates with many different roots are compared much faster in balls, which "let" selects.
            has_roots = any(isinstance(x, Irrational) for vector in assignment.vectors.values() for x in vector)
            prefers_balls = has_roots and assignment.dimension > MAX_EXPANDED_DIMENSION and "let" not in witness
            for form in [witness | {"let": {}}] * prefers_balls + [witness]:
                if (primal_bound := check_primal_bound(statement, problem.objective, form)) is not None:
                    return primal_bound
    return None


def check_primal_bound(statement: Statement, objective: Term, witness: dict[str, Any]) -> PrimalBound | None:
    """Return `witness` with a short rational at or below its `objective`, or None if the kernel rejects it."""
    # The certificate's work limit grows with its size. Beside named vectors, the proof is most of that.
    byte_count = len(json.dumps(witness, separators=(",", ":"))) * (5 if witness.get("let") else 1)
    with suppress(Rejected, BadInput), limit_work(byte_count):
        checked_witness = Witness(statement, witness)
        return PrimalBound(
            -round_up_to_short_rational(
                -checked_witness.field.compute_enclosure(checked_witness.model.evaluate_term(objective))[0]
            ),
            witness,
        )
    return None
