"""Facial reduction: recover the rational range of a singular floating-point Gram matrix.

A tight inequality forces every Gram matrix to be singular, so rounding would leave the cone. Lattice reduction finds
the integer vectors in the numerical kernel or range. Where the zeros are irrational, only a subspace of the range is
rational, and every rational solution lies in it.
"""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from flint import fmpq_mat, fmpz_mat

from dgproofs.algebra.linear_systems import compute_integer_kernel
from dgproofs.search.sos.feasibility import Point, evaluate_polynomial
from dgproofs.search.sos.sdp_assembly import Floats, PsdCone, SosProgram, prune_to_newton_polytope
from dgproofs.search.sos.sdp_solver import SosSolution

Span = Floats  # integer vectors, as rows
PRECISIONS = (1e3, 1e5, 1e8)
MAX_LOG_COINCIDENCE = -2
SHORT_VECTOR_LENGTH = 4.0  # vectors up to this length count as equally short
MAX_ERROR = 2e-2
MAX_ZERO_EIGENVALUE = 1e-3  # relative to the largest eigenvalue of all blocks


@dataclass(frozen=True)
class SubspaceCandidate:
    span: Span
    log_coincidence: float  # log₁₀ of the expected count of subspaces of this height that are as close by chance


def restrict_to_face(program: SosProgram, solution: SosSolution, *, irrational: bool) -> SosProgram | None:
    """Return `program` restricted to the face that `solution` indicates; None if there is none or it is trivial.

    With `irrational`, keep only the subspace of each range that short integer vectors span, and reject approximations.
    """
    max_diagonal = max(float(matrix.diagonal().max()) for matrix in solution.matrices)
    spectra = [
        _estimate_nullities(x / max_diagonal, z) for x, z in zip(solution.matrices, solution.slacks, strict=True)
    ]
    spans = [
        _find_face_span(cone, *spectrum, irrational) for cone, spectrum in zip(program.cones, spectra, strict=True)
    ]
    if all(span is None for span in spans):
        return None
    pairs = zip(program.cones, spans, strict=True)
    cones = [cone if span is None else cone.restrict_to_span(span) for cone, span in pairs if span is None or len(span)]
    return prune_to_newton_polytope(replace(program, cones=tuple(cones)))


def restrict_by_zeros(program: SosProgram, zeros: list[Point]) -> SosProgram | None:
    """Return `program` on the face where its squares vanish at `zeros`; None if they already do."""
    cones = []
    for cone in program.cones:
        factors = [program.problem.inequalities[i] for i in cone.block.factors]
        interior_zeros = [zero for zero in zeros if all(evaluate_polynomial(factor, zero) for factor in factors)]
        values = fmpq_mat([[evaluate_polynomial(poly, zero) for poly in cone.block.basis] for zero in interior_zeros])
        if values.rank() == 0:
            cones.append(cone)
        elif values.rank() < cone.size:
            cones.append(cone.restrict_to_span(_compute_orthogonal_complement(values.tolist(), cone.size)))
    changed = sum(cone.size for cone in cones) < sum(cone.size for cone in program.cones)
    return prune_to_newton_polytope(replace(program, cones=tuple(cones))) if changed else None


def _estimate_nullities(matrix: Floats, slack: Floats) -> tuple[Floats, list[int]]:
    """Return the eigenvectors of `matrix` by increasing eigenvalue, and the plausible dimensions of its kernel."""
    values, vectors = np.linalg.eigh(matrix)
    values = np.append(np.maximum(np.abs(values), 1e-14), 1.0)
    dual_values = np.einsum("ij,ik,kj->j", vectors, slack, vectors)
    min_nullity = int(np.sum((dual_values > 1e3 * values[:-1]) & (values[:-1] < 1e-6)))
    gaps = [
        k for k in range(max(min_nullity, 1), len(values)) if values[k - 1] < min(MAX_ZERO_EIGENVALUE, values[k] / 30)
    ]
    plausible = [k for k in gaps if values[k - 1] < 1e-7 or (k == min_nullity) or (min_nullity and k < len(values) - 1)]
    return vectors, plausible[-3:] if plausible else [min_nullity] * bool(min_nullity)


def _find_face_span(cone: PsdCone, vectors: Floats, nullities: list[int], irrational: bool) -> Span | None:
    if cone.size in nullities:
        return np.zeros((0, cone.size))
    scale = np.exp2(cone.shift - cone.shift.max())[:, None]
    candidates = []
    for nullity in nullities:
        kernel, image = np.linalg.qr(vectors[:, :nullity] / scale)[0], np.linalg.qr(vectors[:, nullity:] * scale)[0]
        if irrational:
            return _find_rational_subspace(kernel)
        in_image = _list_subspace_candidates(kernel) if 2 * nullity >= cone.size else []
        complete_candidates = [
            candidate
            for candidate in in_image
            if len(candidate.span) == cone.size - nullity and candidate.log_coincidence < MAX_LOG_COINCIDENCE
        ]
        in_kernel = min(
            [] if complete_candidates else _list_subspace_candidates(image),
            key=lambda candidate: candidate.log_coincidence,
            default=None,
        )
        if in_kernel is not None and in_kernel.log_coincidence < MAX_LOG_COINCIDENCE:
            complete_candidates = [
                SubspaceCandidate(
                    _compute_orthogonal_complement(in_kernel.span.astype(int).tolist(), cone.size),
                    in_kernel.log_coincidence,
                )
            ]
        candidates += complete_candidates
    return min(candidates, key=lambda candidate: candidate.log_coincidence).span if candidates else None


def _find_short_vectors(normals: Floats, precision: float) -> Span:
    """Return an LLL basis of the integer lattice, starting with the vectors orthogonal to `normals` to `precision`."""
    lattice = np.hstack([256 * np.eye(len(normals)), np.rint(256 * precision * normals)]).astype(np.int64)
    return np.array(fmpz_mat(lattice.tolist()).lll().tolist(), dtype=np.float64)[:, : len(normals)] / 256


def _find_rational_subspace(normals: Floats) -> Span:
    """Return the short vectors orthogonal to `normals`, up to the largest jump in length."""
    cuts = []
    for precision in (1e3, 1e4, 1e5):
        rows = _find_short_vectors(normals, precision)
        lengths = np.abs(np.linalg.qr(np.hstack([rows, precision * rows @ normals]).T).R.diagonal())
        jumps = (lengths / np.maximum.accumulate(np.append(SHORT_VECTOR_LENGTH, lengths[:-1])))[
            : len(rows) - normals.shape[1]
        ]
        cuts.append((jumps.max(), rows[: jumps.argmax()]))
    return max(cuts, key=lambda cut: cut[0])[1]


def _list_subspace_candidates(normals: Floats) -> list[SubspaceCandidate]:
    """Return rational subspaces that are nearly orthogonal to the orthonormal columns of `normals`."""
    size, count = normals.shape
    candidates = []
    for precision in PRECISIONS:
        rows = _find_short_vectors(normals, precision)[: size - count]
        directions, triangle = np.linalg.qr(rows.T)
        heights = np.cumsum(np.log10(np.abs(triangle.diagonal())))
        errors = np.maximum.accumulate(np.maximum(np.linalg.norm(normals.T @ directions, axis=0), 1e-12))
        for dimension, (height, error) in enumerate(zip(heights, errors, strict=True), 1):
            if error < MAX_ERROR:
                candidates.append(
                    SubspaceCandidate(rows[:dimension], size * height + dimension * count * np.log10(error))
                )
    return candidates


def _compute_orthogonal_complement(rows: list[list[Any]], size: int) -> Span:
    return np.array(compute_integer_kernel(rows, size), dtype=np.float64).reshape(-1, size)
