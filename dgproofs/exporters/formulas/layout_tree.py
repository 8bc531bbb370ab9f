"""The layout tree of a formula, independent of the output format."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

BoxKind = Literal[
    "name", "number", "word",
    "sign",  # a relation or a binary operator, at which a line may break
    "mark",  # a symbol without space around it
    "times",  # the gap between two factors
    "row", "fraction", "power", "root",
    "index",  # an entry of a sequence
    "sub",  # a subscript that is part of a name
    "fence",  # `text` is the two delimiters
    "group",  # needs brackets only where everything is on one line
    "big",  # `text` is the operator; the parts are its index, first value and last value
]  # fmt: skip


@dataclass(frozen=True, eq=False)
class Box:
    kind: BoxKind
    text: str = ""
    parts: tuple["Box", ...] = ()

    @cached_property
    def size(self) -> int:
        """The number of printed symbols."""
        return sum(part.size for part in self.parts) if self.parts else int(self.kind != "times")

    @cached_property
    def is_tall(self) -> bool:
        return self.kind in ("fraction", "big") or any(part.is_tall for part in self.parts)


DOTS, COMMA, MINUS = Box("mark", "⋯"), Box("mark", ","), Box("mark", "−")


def make_operator(text: str) -> Box:
    return Box("sign", text)


def make_word(text: str) -> Box:
    return Box("word", text)


def make_row(*parts: Box) -> Box:
    return parts[0] if len(parts) == 1 else Box("row", "", parts)


def join_boxes(parts: Iterable[Box], separator: Box = COMMA) -> Box:
    return make_row(*[box for part in parts for box in (separator, part)][1:])


def make_fence(inner: Box, delimiters: str = "()") -> Box:
    return Box("fence", delimiters, (inner,))


def make_call(head: Box, *arguments: Box) -> Box:
    return make_row(head, make_fence(join_boxes(arguments)))


def make_equation(*sides: Box) -> Box:
    return join_boxes(sides, make_operator("="))


def truncate_box(box: Box, max_symbols: int) -> Box:
    """Return `box` with an ellipsis in place of everything after about `max_symbols` symbols."""
    if box.size <= max_symbols:
        return box
    if max_symbols <= 0:
        return DOTS
    parts = []
    for part in box.parts:
        parts.append(truncate_box(part, max_symbols))
        if max_symbols <= 0 and box.kind == "row":
            break
        max_symbols -= part.size
    return Box(box.kind, box.text, tuple(parts))
