"""The SDP that requires target − Σ multiplier · fact to be non-negative at each sample, up to a common slack."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from scipy import sparse

from dgproofs.numerics.conic_solver import ConicProgram, FloatArray, solve_conic_program
from dgproofs.numerics.deadline import Deadline
from dgproofs.search.failures import NotApplicable
from dgproofs.search.parametric.model import LinearModel
from dgproofs.search.parametric.rational_functions import Form, Key, evaluate_function

SLACK_TOLERANCE = 2e-7
MAX_VECTORS, MAX_FACTS = 16, 160


@dataclass(frozen=True)
class SampleTable:
    """The coefficients of forms, indexed by sample, key and form. The keys are scalars, the constant, then products."""

    keys: list[Key]
    vectors: list[int]
    targets: FloatArray
    facts: FloatArray
    is_equation: list[bool]  # for each fact

    def select_samples(self, count: int) -> list[int]:
        """Return up to `count` evenly spaced sample indices, the first and the last included."""
        return sorted(set(np.linspace(0, len(self.facts) - 1, count).round().astype(int).tolist()))


@dataclass(frozen=True)
class Block:
    """One sample: `targets` · (1, shared unknowns) − `facts` · multipliers, with rows in the order of a cone."""

    targets: FloatArray
    facts: FloatArray
    is_equation: list[bool]
    equation_count: int  # the leading rows that must be zero; the constant and a triangle follow
    order: int


@dataclass(frozen=True)
class SampledSolution:
    slack: float
    shared: FloatArray
    multipliers: list[FloatArray]  # for each block, of facts that are scaled to unit size

    @property
    def is_feasible(self) -> bool:
        return bool(self.slack < SLACK_TOLERANCE)


def build_table(model: LinearModel, targets: Sequence[Form]) -> SampleTable:
    """Tabulate `targets` and the facts of `model`, without the vectors that a common null vector makes redundant."""
    forms = [*targets, *(fact.form for fact in model.facts)]
    all_keys = {key for form in forms for key in form}
    vectors = sorted({atom for key in all_keys if len(key) == 2 for atom in key})
    if len(vectors) > MAX_VECTORS or len(model.facts) > MAX_FACTS:
        raise NotApplicable(
            f"the step has {len(vectors)} vectors and {len(model.facts)} facts; the limits are {MAX_VECTORS} and"
            f" {MAX_FACTS}"
        )
    keys = [*sorted(key for key in all_keys if len(key) == 1), (), *_list_products(vectors)]
    rows = {key: i for i, key in enumerate(keys)}
    values = np.zeros((len(model.samples), len(keys), len(forms)))
    for j, form in enumerate(forms):
        for key, coefficient in form.items():
            values[:, rows[key], j] = evaluate_function(coefficient, model.samples)
    if not np.isfinite(values).all():
        raise NotApplicable("a coefficient has a pole at a sample")
    # Named constants come last, so that the comparator of a translation-invariant model becomes the origin.
    ordered = sorted(vectors, key=lambda atom: not model.ring.get_atom_term(atom).args)
    kept = _select_independent_vectors(values[len(values) * 2 // 3], rows, ordered)
    keys = [key for key in keys if len(key) < 2 or kept.issuperset(key)]
    values = values[:, [rows[key] for key in keys]]
    is_equation = [fact.formula.op == "==" for fact in model.facts]
    return SampleTable(keys, sorted(kept), values[:, :, : len(targets)], values[:, :, len(targets) :], is_equation)


def _list_products(vectors: Sequence[int]) -> list[Key]:
    return [(a, b) for j, b in enumerate(vectors) for a in vectors[: j + 1]]


def _select_independent_vectors(values: FloatArray, rows: dict[Key, int], vectors: list[int]) -> set[int]:
    values = values / np.maximum(np.abs(values).max(axis=0), 1e-300)
    basis: list[FloatArray] = []
    kept = set()
    for a in vectors:
        column = np.concatenate([values[rows[min(a, b), max(a, b)]] * (1 + (a == b)) for b in vectors])
        residual = column
        for unit in basis * 2:
            residual = residual - (unit @ residual) * unit
        if (norm := np.linalg.norm(residual)) > 1e-9 * np.linalg.norm(column):
            basis.append(residual / norm)
            kept.add(a)
    return kept


def build_blocks(
    table: SampleTable, samples: Sequence[int], support: Sequence[int], zero_rows: FloatArray | None = None
) -> list[Block]:
    """Return a block for each of `samples`, with the facts in `support`. `zero_rows` · residual must be zero."""
    rows = {key: i for i, key in enumerate(table.keys)}
    is_equation = [table.is_equation[j] for j in support]
    blocks = []
    for sample in samples:
        targets, facts = table.targets[sample], table.facts[sample][:, support]
        targets = targets / (np.abs(targets[:, 0]).max() or 1)
        facts = facts / np.maximum(np.abs(facts).max(axis=0, initial=0), 1e-300)
        # A diagonal entry that cannot be positive forces its row to zero, which the slack must not relax.
        can_be_positive = (targets[:, 0] > 0) | (targets[:, 1:] != 0).any(axis=1)
        can_be_positive |= np.where(is_equation, facts != 0, facts < 0).any(axis=1)
        vectors = [atom for atom in table.vectors if can_be_positive[rows[atom, atom]]]
        products = _list_products(vectors)
        data = np.hstack([targets, facts])
        equations = data[[i for key, i in rows.items() if key and key not in products]]
        equations = equations if zero_rows is None else np.vstack([equations, zero_rows @ data])
        equations = equations[np.abs(equations).max(axis=1, initial=0) > 1e-13]
        scales = np.array([1.0, *(1.0 if a == b else np.sqrt(0.5) for a, b in products)])
        data = np.vstack([equations, data[[rows[key] for key in [(), *products]]] * scales[:, None]])
        split = targets.shape[1]
        blocks.append(Block(data[:, :split], data[:, split:], is_equation, len(equations), len(vectors)))
    return blocks


def solve_blocks(
    blocks: Sequence[Block], deadline: Deadline, *, multiplier_cost: float = 0.0, shared_costs: FloatArray | None = None
) -> SampledSolution:
    """Minimize the slack, plus `multiplier_cost` · Σ multipliers, plus `shared_costs` · |shared unknowns|."""
    shared_count = blocks[0].targets.shape[1] - 1
    penalized_count = 0 if shared_costs is None else shared_count
    offsets = np.cumsum([1 + shared_count + penalized_count, *(block.facts.shape[1] for block in blocks)])
    identity, costs = np.eye(offsets[-1]), np.zeros(offsets[-1])
    costs[0] = 1
    shared, bounds = identity[1 : 1 + penalized_count], identity[1 + shared_count : offsets[0]]
    costs[1 + shared_count : offsets[0]] = 0 if shared_costs is None else shared_costs
    signs = np.vstack([identity[:1], bounds - shared, bounds + shared])
    # Each array has the constants in column 0, and then the coefficients of the unknowns.
    equations, inequalities, triangles = [], [np.pad(signs, ((0, 0), (1, 0)))], []
    for block, start, end in zip(blocks, offsets, offsets[1:], strict=False):
        rows = np.zeros((len(block.targets), 1 + offsets[-1]))
        rows[:, 0], rows[:, 2 : 2 + shared_count] = block.targets[:, 0], block.targets[:, 1:]
        rows[:, 1 + start : 1 + end] = -block.facts
        split = block.equation_count
        rows[[split, *(split + (k + 1) * (k + 2) // 2 for k in range(block.order))], 1] = 1
        signed = start + np.flatnonzero(np.logical_not(block.is_equation))
        costs[signed] = multiplier_cost
        equations.append(rows[:split])
        inequalities += [rows[split : split + 1], np.pad(identity[signed], ((0, 0), (1, 0)))]
        triangles.append(rows[split + 1 :])
    data = np.vstack([*equations, *inequalities, *triangles])
    program = ConicProgram(
        costs,
        sparse.csc_matrix(-data[:, 1:]),
        data[:, 0],
        sum(map(len, equations)),
        sum(map(len, inequalities)),
        [block.order for block in blocks if block.order],
    )
    solution = solve_conic_program(program, "clarabel", deadline, 1e-9, 60)
    x = solution.primal
    is_valid = solution.status in ("solved", "inaccurate") and np.isfinite(x).all()
    violation = np.abs(np.vstack(equations) @ np.concatenate([[1], x])).max(initial=0) if is_valid else np.inf
    multipliers = [x[start:end] for start, end in pairwise(offsets)]
    return SampledSolution(max(violation / 10, x[0]) if is_valid else np.inf, x[1 : 1 + shared_count], multipliers)
