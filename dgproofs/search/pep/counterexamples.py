"""Counterexamples with interpolation data, for fixed values of the real parameters."""

from contextlib import suppress
from itertools import chain, islice
from typing import Any

import numpy as np
from flint import fmpq

from dgproofs.kernel import terms as t
from dgproofs.kernel.errors import BadInput, Rejected
from dgproofs.kernel.models.checker import Witness
from dgproofs.kernel.syntax.statement import Statement
from dgproofs.kernel.terms import Term
from dgproofs.numerics.deadline import Deadline, SearchTimeout
from dgproofs.search.pep.case_splitting import build_case_tree, iter_leaves
from dgproofs.search.pep.constraint_generation import select_initial_rows
from dgproofs.search.pep.constraint_matrix import ConstraintMatrix
from dgproofs.search.pep.derivations import UnsupportedProblem
from dgproofs.search.pep.primal_certificate import serialize_assignment
from dgproofs.search.pep.primal_rounding import MAX_KERNEL_CHECKS, PrimalRounder
from dgproofs.search.pep.rank_reduction import iter_low_rank_points
from dgproofs.search.pep.strict_feasibility import find_interior_point

MAX_RANK_REDUCTION_SECONDS = 1.0


def find_interpolation_witness(
    statement: Statement, target: Term, values: dict[str, fmpq], deadline: Deadline
) -> dict[str, Any] | None:
    """Return a kernel-checked witness of `target` at the parameter `values`, of the lowest dimension found."""
    settings = {
        statement.symbols[name]: t.make_number(value) for name, value in values.items() if name in statement.symbols
    }
    formulas = [t.substitute_symbols(formula, settings) for formula in (*statement.hypotheses, target)]
    fixed = {name: str(value) for name, value in values.items()}
    with suppress(UnsupportedProblem, SearchTimeout, BadInput):
        for problem in iter_leaves(build_case_tree(formulas, t.ZERO, is_proving=False)):
            constraints = ConstraintMatrix(problem)
            interior_point = find_interior_point(constraints, *select_initial_rows(constraints), None, 0, deadline)
            if interior_point is None:
                continue
            rounder = PrimalRounder(constraints)
            for point in chain(
                iter_low_rank_points(
                    constraints, interior_point, deadline.take_fraction(0.5, MAX_RANK_REDUCTION_SECONDS)
                ),
                [interior_point],
            ):
                for assignment in islice(rounder.iter_assignments(point, np.inf), MAX_KERNEL_CHECKS):
                    witness = serialize_assignment(statement, problem, assignment, fixed)
                    with suppress(Rejected):
                        Witness(statement, witness, target)
                        return witness
    return None
