"""Escape control characters, so that users' text cannot drive a terminal or break a line."""


def escape_control_characters(text: object) -> str:
    """Return `text` on one line, with each non-printable character as its escape sequence."""
    return "".join(c if c.isprintable() else c.encode("unicode_escape").decode() for c in str(text))
