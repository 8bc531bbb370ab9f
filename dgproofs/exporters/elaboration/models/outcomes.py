"""The probability space of a witness, as the library's `path_space` represents it: by integer weights and codes."""

from collections.abc import Sequence
from functools import cached_property, reduce
from math import lcm
from typing import Any

from flint import fmpq

from dgproofs.exporters.elaboration.coercions import cast_to_real
from dgproofs.exporters.ir import Expression, apply, make_list
from dgproofs.exporters.library import Constant
from dgproofs.kernel import terms as t
from dgproofs.kernel.models.evaluator import Environment, Model
from dgproofs.kernel.models.probability_spaces import ProbabilitySpace
from dgproofs.kernel.terms import Term, make_node


def list_weights(space: ProbabilitySpace) -> list[int]:
    """Return positive integers that are proportional to the probabilities."""
    denominator = lcm(*[int(probability.q) for probability in space.probabilities])
    return [int(probability * denominator) for probability in space.probabilities]


def encode_paths(space: ProbabilitySpace) -> tuple[int, list[int]]:
    """Return a radix, and for each outcome the number whose digit i, from the least significant, is its path[i] + 1."""
    radix = 2 + max((entry for path in space.paths for entry in path), default=0)
    return radix, [sum((entry + 1) * radix**i for i, entry in enumerate(path)) for path in space.paths]


def define_space(space: ProbabilitySpace) -> Expression:
    radix, codes = encode_paths(space)
    weights, code_list = (make_list(Constant.INT_TYPE, numbers) for numbers in (list_weights(space), codes))
    return apply(Constant.PATH_SPACE, len(codes) - 1, weights, radix, code_list)


def unroll_expectation(space: ProbabilitySpace, cell: Sequence[int], values: Sequence[Term]) -> Term:
    """Build the mean of `values` at the outcomes of `cell`, in the form to which the library's definition unfolds."""
    all_weights = list_weights(space)
    weights = [cast_to_real(t.make_number(all_weights[outcome])) for outcome in cell]

    def add_from_right(addends: Sequence[Term]) -> Term:
        return reduce(lambda rest, first: t.make_sum(first, rest), reversed(addends), t.get_zero_like(addends[0]))

    return make_node("/", add_from_right(list(map(t.make_product, weights, values))), add_from_right(weights))


class LabeledModel(Model):
    """A model in which `history` has the label of `path_space`. Statements only compare labels, so any will do."""

    @cached_property
    def _encoded_paths(self) -> tuple[int, list[int]]:
        return encode_paths(self.space)

    def evaluate_term(self, term: Term, indices: Environment = ()) -> Any:
        if term.op != "history":
            return super().evaluate_term(term, indices)
        (radix, codes), (time, outcome) = self._encoded_paths, (self.evaluate_term(arg, indices) for arg in term.args)
        return fmpq(codes[int(outcome)] % radix ** max(0, int(time)))
