"""Define the learners' exceptions, and validate scalar arguments."""

_MIN_POSITIVE, _MAX_POSITIVE = 1e-100, 1e100  # so that squares neither underflow nor overflow


class BadValue(ValueError):
    """An argument has the wrong shape or range."""


class OutsideAssumptions(ValueError):
    """The problem violates an assumption of the learner or of its regret bound."""


def validate_positive(name: str, value: float) -> float:
    """Return `value` as a float; raise BadValue unless it is positive."""
    if not _MIN_POSITIVE <= value <= _MAX_POSITIVE:
        raise BadValue(f"{name} must be a positive number (from {_MIN_POSITIVE} to {_MAX_POSITIVE}), not {value!s:.40}")
    return float(value)


def validate_non_negative(name: str, value: float) -> float:
    """Return `value` as a float; raise BadValue unless it is zero or positive."""
    return 0.0 if value == 0 else validate_positive(name, value)


def validate_count(name: str, value: float) -> int:
    """Return `value` as an int; raise BadValue unless it is a positive integer."""
    if not 1 <= value < 2**62 or value != int(value):
        raise BadValue(f"{name} must be an integer of at least 1, not {value!s:.40}")
    return int(value)
