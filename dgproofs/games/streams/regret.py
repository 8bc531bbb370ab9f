"""Run one learner on one stream, and check its regret against its bound."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from dgproofs.games.learners.adapter import UnsupportedProblem, convert_learner_bound, convert_learner_errors
from dgproofs.games.protocol import Bound
from dgproofs.games.streams.stream import Stream
from dgproofs.learners import tuned
from dgproofs.learners.vector_ops import Array

_DEFAULT_DOMAIN_KINDS = {"adagrad": "box", "metagrad-coordinate": "box", "metagrad": "slab", "metagrad-sketch": "slab"}


@dataclass(frozen=True, eq=False)
class StreamRun:
    """`curve` is the regret against the stream's comparator after each round."""

    curve: Array
    bound: Bound
    ok: bool

    @property
    def regret(self) -> float:
        return float(self.curve[-1])


def run_stream(stream: Stream, learner: str, domain: str | None = None, **options: Any) -> StreamRun:
    """Run `learner`, tuned by theory. `domain` is "ball", "box" or "slab", for a `stream` without its own."""
    domain_kind = domain or _DEFAULT_DOMAIN_KINDS.get(learner, "ball")
    if domain_kind == "slab" and stream.loss.ridge > 0 and not stream.domain:
        if domain:
            raise UnsupportedProblem("a ridge term has no bounded gradient on a slab")
        domain_kind = "ball"
    if domain and stream.domain and domain != stream.domain.name:
        raise UnsupportedProblem(f"this stream is played on a {stream.domain.name}, not on a {domain}")
    with convert_learner_errors():
        tuned_learner = tuned(learner, stream.build_problem(domain_kind), **options)
        learner_losses = tuned_learner.run(stream.features, stream.targets, stream.loss)
        bound = convert_learner_bound(tuned_learner.bound(stream.comparator))
    curve = np.cumsum(learner_losses - stream.evaluate_losses(stream.comparator))
    rounding_tolerance = 1e-12 * np.abs(learner_losses).sum() + 1e-9 * bound.value
    return StreamRun(curve, bound, bool(curve[-1] <= bound.value + rounding_tolerance))
