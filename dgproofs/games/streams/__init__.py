"""Read or generate streams of examples, and measure a learner's regret on them."""

from dgproofs.games.streams.comparators import best_fixed
from dgproofs.games.streams.datasets import Dataset, read_csv
from dgproofs.games.streams.libsvm import read_libsvm
from dgproofs.games.streams.regret import StreamRun, run_stream
from dgproofs.games.streams.stream import Stream
from dgproofs.games.streams.synthetic import absolute, hinge, noisy, signs

__all__ = [
    "Dataset",
    "Stream",
    "StreamRun",
    "absolute",
    "best_fixed",
    "hinge",
    "noisy",
    "read_csv",
    "read_libsvm",
    "run_stream",
    "signs",
]
