"""Incremental exact Gaussian elimination on sparse vectors."""

from collections.abc import Mapping

from flint import fmpq

SparseVector = dict[int, fmpq]  # no zero coefficients


def add_scaled(total: SparseVector, weight: fmpq, addend: Mapping[int, fmpq]) -> None:
    """Add `weight` · `addend` to `total` in place."""
    for key, coefficient in addend.items():
        if result := total.get(key, 0) + weight * coefficient:
            total[key] = result
        else:
            total.pop(key, None)


def compute_inner_product(left: SparseVector, right: SparseVector) -> fmpq:
    return sum((weight * right[key] for key, weight in left.items() if key in right), fmpq(0))


class SparseEchelonForm:
    """A reduced echelon form: `solved` gives each pivot as a combination of the free unknowns."""

    def __init__(self) -> None:
        self.solved: dict[int, SparseVector] = {}
        self._dependent_rows: dict[int, set[int]] = {}

    def copy_rows(self) -> "SparseEchelonForm":
        duplicate = SparseEchelonForm()
        duplicate.solved = {key: dict(row) for key, row in self.solved.items()}
        duplicate._dependent_rows = {key: set(dependents) for key, dependents in self._dependent_rows.items()}
        return duplicate

    def reduce_vector(self, combination: Mapping[int, fmpq]) -> SparseVector:
        """Return `combination` in terms of the free unknowns."""
        total = {key: coefficient for key, coefficient in combination.items() if key not in self.solved}
        for key, coefficient in combination.items():
            if key in self.solved:
                add_scaled(total, coefficient, self.solved[key])
        return total

    def eliminate_pivot(self, relation: SparseVector, pivot: int) -> None:
        """Solve `relation` = 0, which must have only free unknowns, for `pivot`."""
        row = {key: -coefficient / relation[pivot] for key, coefficient in relation.items() if key != pivot}
        dependents = {dependent for dependent in self._dependent_rows.pop(pivot, ()) if pivot in self.solved[dependent]}
        for dependent in dependents:
            add_scaled(self.solved[dependent], self.solved[dependent].pop(pivot), row)
        self.solved[pivot] = row
        for key in row:
            self._dependent_rows.setdefault(key, set()).update(dependents, (pivot,))
