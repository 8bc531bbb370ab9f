"""Select from `library/` the definitions and lemmas that an exported text depends on.

Each library file is a sequence of blocks. A block starts at a documentation comment, and uses only earlier blocks.
"""

import re
from dataclasses import dataclass
from functools import cache
from importlib.resources import files

from dgproofs.exporters.coq.class_printer import iter_class_definitions, iter_class_lemmas
from dgproofs.kernel.registry import CLASSES

# Rocq 9.3 makes the warning about `%scope` in Arguments an error, and Coq 8.16 lacks its replacement, `%_scope`.
PREAMBLE = """\
From Coq Require Import QArith Qreals List Reals Lra Lia Classical FunctionalExtensionality.
Set Warnings "-argument-scope-delimiter".
Unset Lia Cache.
Unset Nia Cache.
Unset Nra Cache.
Open Scope R_scope.
"""
_IDENTIFIER = re.compile(r"[A-Za-z_][\w']*")
_COMMENT = re.compile(r"\(\*.*?\*\)", re.DOTALL)
_DEFINITION = re.compile(r"^(?:Definition|Fixpoint|Inductive|Lemma|Ltac|Record) (\w+)", re.MULTILINE)


@dataclass(frozen=True)
class LibraryBlock:
    text: str
    defined_names: frozenset[str]
    used_names: frozenset[str]
    is_vocabulary: bool  # whether theorem statements use it, so that a reviewer must read it


def find_identifiers(text: str) -> frozenset[str]:
    return frozenset(_IDENTIFIER.findall(text))


def _read_blocks(*names: str) -> list[str]:
    texts = [(files(__package__) / "library" / f"{name}.v").read_text("utf-8") for name in names]
    return [block for text in texts for block in re.split(r"\n(?=\(\*\* )", text)]


def _parse_block(text: str, is_vocabulary: bool) -> LibraryBlock:
    code = text.partition("*)")[2]
    return LibraryBlock(text, frozenset(_DEFINITION.findall(code)), find_identifiers(code), is_vocabulary)


@cache
def load_library() -> tuple[LibraryBlock, ...]:
    """Return the blocks of every library file and of every class in the registry, in dependency order."""
    vocabulary = _read_blocks("vocabulary") + [text for c in CLASSES.values() for text in iter_class_definitions(c)]
    vocabulary += _read_blocks("proximal")
    lemmas = _read_blocks(
        "arithmetic", "logic", "tactics", "facts", "subgradients", "probability", "derivatives", "witnesses"
    )
    lemmas += [text for object_class in CLASSES.values() for text in iter_class_lemmas(object_class)]
    return (*[_parse_block(text, True) for text in vocabulary], *[_parse_block(text, False) for text in lemmas])


def select_blocks(text: str) -> list[LibraryBlock]:
    """Return the blocks that `text` depends on, directly or transitively, in dependency order."""
    tokens = set(_COMMENT.sub(" ", text).split())  # most are repeated
    required_names, selected = set(find_identifiers(" ".join(tokens))), []
    for block in reversed(load_library()):
        if not required_names.isdisjoint(block.defined_names):
            required_names |= block.used_names
            selected.append(block)
    return selected[::-1]
