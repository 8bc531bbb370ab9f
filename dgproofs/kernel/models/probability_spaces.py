"""A finite probability space with the filtration that the paths of its outcomes generate."""

from dataclasses import dataclass

from flint import fmpq

from dgproofs.kernel.errors import BadInput, require_true
from dgproofs.kernel.json_reader import parse_rational, require_index, require_list, require_table
from dgproofs.kernel.resource_limits import charge_steps, sum_rationals

MAX_OUTCOMES = 1024


@dataclass(frozen=True)
class ProbabilitySpace:
    """An outcome is an index. At time n, two outcomes are in one cell if their paths agree in the first n entries."""

    probabilities: tuple[fmpq, ...] = (fmpq(1),)
    paths: tuple[tuple[int, ...], ...] = ((),)

    @property
    def outcomes(self) -> range:
        return range(len(self.paths))

    def list_cell(self, time: int, outcome: int) -> list[int]:
        require_true(time >= 0, "the witness conditions on a negative time")
        charge_steps(len(self.paths) * (1 + len(self.paths[outcome]) // 16))
        return [other for other, path in enumerate(self.paths) if path[:time] == self.paths[outcome][:time]]

    def compute_conditional_probabilities(self, time: int, outcome: int) -> dict[int, fmpq]:
        cell = self.list_cell(time, outcome)
        total = sum_rationals(self.probabilities[other] for other in cell)
        return {other: self.probabilities[other] / total for other in cell}


ONE_OUTCOME = ProbabilitySpace()


def read_probability_space(serialized: object) -> ProbabilitySpace:
    rows = [require_table(row, "an outcome", ("probability", "path")) for row in require_list(serialized, "outcomes")]
    if len(rows) > MAX_OUTCOMES:
        raise BadInput(f"the witness has {len(rows):,} outcomes; the limit is {MAX_OUTCOMES:,}")
    probabilities = tuple(parse_rational(row["probability"]) for row in rows)
    require_true(
        all(probability > 0 for probability in probabilities) and sum_rationals(probabilities) == 1,
        "the probabilities of the outcomes must be positive, with sum 1",
    )
    paths = [require_list(row["path"], "a path") for row in rows]
    return ProbabilitySpace(
        probabilities,
        tuple(tuple(require_index(i, MAX_OUTCOMES, "an entry of a path") for i in path) for path in paths),
    )
