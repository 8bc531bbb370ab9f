"""Typeset declared names: `mu` as μ, and `x1` and `sigma_min` with a subscript."""

import re
import unicodedata
from collections import Counter
from collections.abc import Mapping

from dgproofs.exporters.formulas.layout_tree import Box

_SMALL = "alpha beta gamma delta epsilon zeta eta theta iota kappa lambda mu nu xi pi rho sigma tau phi chi psi omega"
_CAPITAL = "Gamma Delta Theta Lambda Xi Pi Sigma Phi Psi Omega"
GREEK = {
    name: unicodedata.lookup(f"GREEK {'SMALL' if name.islower() else 'CAPITAL'} LETTER {name.replace('mbda', 'mda')}")
    for name in f"{_SMALL} {_CAPITAL}".split()
}
_LETTERS = GREEK | {"eps": "ε", "lam": "λ"}
_SUBSCRIPTED = re.compile(r"([^\W\d_]+)(?:_([^\W_]+)|([0-9]+))")


def typeset_names(arities: Mapping[str, int]) -> dict[str, Box]:
    """Return a box for each name. Names that would print alike, or like a sequence entry, are kept verbatim."""
    split = {name: _split_subscript(name, arity) for name, arity in arities.items()}
    count = Counter(split.values())
    sequences = {split[name][0] for name, arity in arities.items() if arity}
    return {
        name: Box("name", name)
        if count[stem, subscript] > 1 or (subscript and stem in sequences)
        else _make_name_box(stem, subscript)
        for name, (stem, subscript) in split.items()
    }


def _split_subscript(name: str, arity: int) -> tuple[str, str]:
    match = None if arity else _SUBSCRIPTED.fullmatch(name)
    stem, subscript = (match[1], match[2] or match[3]) if match else (name, "")
    stem = _LETTERS.get(stem, stem)
    return (stem, subscript) if len(stem) == 1 else (name, "")


def _make_name_box(stem: str, subscript: str) -> Box:
    letter = Box("name", stem)
    return (
        Box("sub", "", (letter, Box("number" if subscript.isdecimal() else "name", subscript))) if subscript else letter
    )
