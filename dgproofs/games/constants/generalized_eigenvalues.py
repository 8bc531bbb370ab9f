"""Certify σmin, σmax and the critical α as generalized eigenvalues: the greatest t with every A − t·B PSD."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any

import mpmath
import numpy as np
from flint import arb, arb_mat, fmpq, fmpq_mat

from dgproofs.algebra.psd_factorization import MAX_EXACT_DIMENSION, find_multiprecision_psd_witness
from dgproofs.algebra.rationals import (
    find_short_rational,
)
from dgproofs.kernel.errors import Rejected
from dgproofs.kernel.games.constants import Pencil
from dgproofs.kernel.games.quadratics import compute_dot_product
from dgproofs.numerics.multiprecision import (
    GUARD_DIGITS,
    MpVector,
    build_mp_vector,
    convert_mpf_to_fmpq,
    convert_to_arb_column,
    convert_to_float_matrix,
    multiply_matrix_vector,
    round_directed,
    set_working_precision,
    solve_linear_system,
)


def certify_threshold(pencils: Sequence[Pencil], sign: int, digits: int, description: str) -> dict[str, Any]:
    """Return the certificate entry for `sign`·t. With sign 1 every A is positive definite; with −1 every B is."""
    # Either way, the limiting vector is the top eigenvector of a pair whose second matrix is definite.
    pairs = [(b, a) if sign > 0 else (-a, b) for a, b in pencils]
    for working_digits, vectors in _iter_top_eigenvectors(pairs, digits):
        denominators = {e: compute_dot_product(v, pencils[e][1] * v) for e, v in vectors.items()}
        rayleigh_quotients = {
            e: compute_dot_product(v, pencils[e][0] * v) / denominators[e]
            for e, v in vectors.items()
            if denominators[e] > 0
        }
        if not rayleigh_quotients:
            continue
        e = min(rayleigh_quotients, key=rayleigh_quotients.__getitem__)
        result = _certify_exact_threshold(pencils, e, find_short_rational(rayleigh_quotients[e], working_digits))
        if result is None:
            feasible_bound = round_directed(
                rayleigh_quotients[e] - abs(rayleigh_quotients[e]) / 10 ** (digits + GUARD_DIGITS + 1), digits, up=False
            )
            witnesses = [find_multiprecision_psd_witness(a - b * feasible_bound, working_digits) for a, b in pencils]
            result = (feasible_bound, round_directed(rayleigh_quotients[e], digits, up=True)), witnesses, vectors[e]
        endpoints, witnesses, vector = result
        if all(witnesses):
            lower, upper = map(str, sorted(sign * endpoint for endpoint in endpoints))
            entries = [str(entry) for entry in vector.entries()]
            return {"lower": lower, "upper": upper, "psd": witnesses, "environment": e, "vector": entries}
    raise Rejected(f"no certificate was found for {description}: the Hessians are too badly conditioned")


def _certify_exact_threshold(
    pencils: Sequence[Pencil], e: int, candidate: fmpq | None
) -> tuple[tuple[fmpq, fmpq], list[dict[str, Any] | None], fmpq_mat] | None:
    """Return the endpoints, witnesses and limiting vector if the threshold equals `candidate`, and otherwise None."""
    a, b = pencils[e]
    if candidate is None or find_multiprecision_psd_witness(a - b * candidate, None) is None:
        return None
    basis, nullity = (a - b * candidate).numer_denom()[0].nullspace()
    vector = fmpq_mat([[basis[i, 0]] for i in range(basis.nrows())])
    witnesses = [find_multiprecision_psd_witness(a - b * candidate, None) for a, b in pencils]
    return ((candidate, candidate), witnesses, vector) if nullity and all(witnesses) else None


def _iter_top_eigenvectors(pairs: Sequence[Pencil], digits: int) -> Iterator[tuple[int, dict[int, fmpq_mat]]]:
    """Yield increasing working precisions, each with vectors for the `pairs` that may have the top eigenvalue."""
    working_digits = digits + 30
    with suppress(np.linalg.LinAlgError, ValueError, OverflowError):
        eigenpairs = [_find_top_eigenpair_in_floats(*pair) for pair in pairs]
        if digits <= 15 and pairs[0][0].nrows() > MAX_EXACT_DIMENSION:  # the Rayleigh quotient doubles the digits
            yield (
                working_digits,
                {
                    e: _convert_to_rational_column(vector)
                    for e, vector in _select_leading_eigenvectors(eigenpairs, 1e-8).items()
                },
            )
        with set_working_precision(working_digits + 10):
            vectors = {
                e: _refine_eigenvector(*pairs[e], vector)
                for e, vector in _select_leading_eigenvectors(eigenpairs, 1e-8).items()
            }
        yield working_digits, vectors
    for extra_digits in (30, 120, 500) if pairs[0][0].nrows() <= MAX_EXACT_DIMENSION else ():
        with set_working_precision(working_digits + extra_digits), suppress(ValueError, ZeroDivisionError):
            eigenpairs = [_find_top_eigenpair_in_mpmath(*pair) for pair in pairs]
            vectors = {
                e: _convert_to_rational_column(vector)
                for e, vector in _select_leading_eigenvectors(eigenpairs, 1e-20).items()
            }
            yield working_digits + extra_digits, vectors


def _select_leading_eigenvectors(eigenpairs: list[tuple[Any, MpVector]], tolerance: float) -> dict[int, MpVector]:
    max_eigenvalue = max(value for value, _ in eigenpairs)
    return {
        e: vector
        for e, (value, vector) in enumerate(eigenpairs)
        if max_eigenvalue - value <= tolerance * abs(max_eigenvalue)
    }


def _find_top_eigenpair_in_floats(numerator: fmpq_mat, denominator: fmpq_mat) -> tuple[Any, MpVector]:
    whitening = np.linalg.inv(np.linalg.cholesky(convert_to_float_matrix(denominator)))
    values, vectors = np.linalg.eigh(np.asarray_chkfinite(whitening @ convert_to_float_matrix(numerator) @ whitening.T))
    return values[-1], build_mp_vector((whitening.T @ vectors[:, -1]).tolist())


def _find_top_eigenpair_in_mpmath(numerator: fmpq_mat, denominator: fmpq_mat) -> tuple[Any, MpVector]:
    first, second = (
        mpmath.matrix([list(build_mp_vector(row)) for row in arb_mat(m).tolist()]) for m in (numerator, denominator)
    )
    scale = mpmath.mnorm(second)
    whitening = mpmath.inverse(mpmath.cholesky(second / scale))
    values, vectors = mpmath.eigsy(whitening * first * whitening.T / scale)
    last_index = numerator.nrows() - 1
    return values[last_index], build_mp_vector(whitening.T * vectors[:, last_index])


def _refine_eigenvector(numerator: fmpq_mat, denominator: fmpq_mat, vector: MpVector) -> fmpq_mat:
    """Refine `vector` by Rayleigh quotient iteration, which converges cubically."""
    first, second, previous_quotient = arb_mat(numerator), arb_mat(denominator), mpmath.inf
    with suppress(ZeroDivisionError):  # the quotient is an eigenvalue to the last digit
        for _ in range(12):
            weighted_vector = multiply_matrix_vector(second, vector)
            quotient = vector.dot(multiply_matrix_vector(first, vector)) / vector.dot(weighted_vector)
            if abs(quotient - previous_quotient) <= abs(quotient) * mpmath.sqrt(mpmath.eps):
                break
            step = build_mp_vector(
                solve_linear_system(first - second * arb(quotient), convert_to_arb_column(weighted_vector)).entries()
            )
            vector, previous_quotient = step / max(step, key=abs), quotient
    return _convert_to_rational_column(vector)


def _convert_to_rational_column(vector: MpVector) -> fmpq_mat:
    return fmpq_mat([[convert_mpf_to_fmpq(entry)] for entry in vector])
