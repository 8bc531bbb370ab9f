import pytest

from dgproofs.numerics import deadline as deadline_module
from dgproofs.numerics.deadline import NO_DEADLINE, Deadline, SearchTimeout


@pytest.fixture(autouse=True)
def fixed_clock(monkeypatch):
    monkeypatch.setattr(deadline_module, "time", type("Clock", (), {"monotonic": staticmethod(lambda: 100.0)}))


def test_expired_deadline_raises_and_has_no_remaining_time():
    assert Deadline(99.0).remaining_seconds == 0
    with pytest.raises(SearchTimeout):
        Deadline.from_timeout(0).raise_if_expired()
    assert not Deadline.from_timeout(1).is_expired()


@pytest.mark.parametrize(
    ("deadline", "arguments", "expected"),
    [
        (Deadline(110.0), (0.5,), 105),
        (Deadline(110.0), (0.5, 2), 102),
        (Deadline(110.0), (3,), 110),
        (Deadline(90.0), (0.5,), 90),
        (NO_DEADLINE, (0.5, 2), 102),
        (NO_DEADLINE, (0,), 100),
    ],
)
def test_take_fraction_never_extends_deadline(deadline, arguments, expected):
    assert deadline.take_fraction(*arguments) == Deadline(expected)
