"""The exceptions that end a check without a verdict."""


class BadInput(ValueError):
    """A file or an argument cannot be read. Commands exit with 2."""


class Rejected(Exception):
    """A certificate does not establish its statement. Commands exit with 1."""


def require_true(condition: bool, message: str) -> None:
    """Raise Rejected with `message` unless `condition` is True itself; a truthy object does not pass."""
    if condition is not True:
        raise Rejected(message)
