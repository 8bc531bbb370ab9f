import copy
import pickle

import numpy as np
import pytest
from scipy.sparse import csr_array, csr_matrix

from dgproofs.games.streams import Dataset, Stream, noisy, run_stream
from dgproofs.learners import Loss, tuned
from dgproofs.learners.tuning import LEARNERS


@pytest.mark.parametrize("duplicate", [lambda x: x, copy.deepcopy, lambda x: pickle.loads(pickle.dumps(x))])
def test_streams_expose_only_read_only_arrays(duplicate):
    generated = duplicate(noisy(10))
    dataset = duplicate(Dataset("data", csr_array([[1.0], [2.0], [4.0]]), np.array([1.0, 0, 2])).with_intercept())
    shuffled = duplicate(dataset.stream(Loss("squared")).shuffle_rows(0))
    arrays = [generated.features, generated.features[0], generated.targets, generated.comparator]
    arrays += [
        generated.domain.region.centre_and_bounds,
        dataset.features.data,
        dataset.encode_targets(Loss("squared")),
    ]
    arrays += [shuffled.features.data, shuffled.features.indices, shuffled.targets, shuffled.build_problem("box").hint]
    for array in arrays:
        with pytest.raises(ValueError, match="read-only"):
            array += 1


@pytest.mark.parametrize("convert", [np.array, csr_matrix])
def test_stream_is_independent_of_its_arguments(convert):
    features, targets, comparator = convert([[1.0], [2.0]]), np.ones(2), np.ones(1)
    stream = Stream(features, targets, Loss("squared"), comparator)
    expected = run_stream(stream, "ogd-norm").regret
    for array in (features, targets, comparator):
        array *= 7
    assert run_stream(stream, "ogd-norm").regret == expected


@pytest.mark.parametrize("name", LEARNERS)
def test_learner_is_independent_of_arrays_that_it_takes_and_returns(name):
    stream = noisy(10, domain="box")
    learner, control = tuned(name, stream.build_problem("box")), tuned(name, stream.build_problem("box"))
    for row in stream.features:
        point, gradient = learner.play(), row.copy()
        assert np.array_equal(point, control.play())
        point += 5
        learner.update(gradient)
        control.update(row)
        gradient += 5
