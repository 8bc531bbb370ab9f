"""Make the arrays of data sets and streams read-only, so that user code cannot change a later run."""

from typing import Any

import numpy as np
from scipy.sparse import csr_array


def freeze_array(values: Any) -> Any:
    """Return `values` as a read-only NumPy or CSR array. It is copied unless it is read-only already."""
    if not hasattr(values, "tocsr"):
        array = np.asarray(values)
        return mark_read_only(array.copy()) if array.flags.writeable else array
    matrix = csr_array(values)  # a sparse matrix, unlike a sparse array, would read * as a matrix product
    if any(part.flags.writeable for part in _list_buffers(matrix)) or not matrix.has_canonical_format:
        matrix = matrix.copy()
        matrix.sum_duplicates()  # SciPy would do this later, in place
    return mark_read_only(matrix)


def mark_read_only(array: Any) -> Any:
    """Mark the NumPy or CSR `array` read-only in place, and return it. The caller must own it."""
    for part in _list_buffers(array):
        part.flags.writeable = False
    return array


def _list_buffers(array: Any) -> list[Any]:
    return [array] if isinstance(array, np.ndarray) else [array.data, array.indices, array.indptr]
