"""`prove_claim`: state one claim in Python, and decide it without any file."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeAlias

from dgproofs.api.claim_table import build_claim_table
from dgproofs.api.prove import DEFAULT_TIMEOUT_SECONDS, decide_claims
from dgproofs.claims.claims import add_error_location, read_claim
from dgproofs.claims.results import ClaimResult
from dgproofs.claims.selection import ClaimLibrary

Expression: TypeAlias = Any  # a string in the claim language, a number, or a SymPy object
Names = str | Iterable[Expression]  # "x y a[t]", or a list of names or SymPy symbols


def prove_claim(
    goal: Expression | None = None,
    *,
    maximize: Expression | None = None,
    minimize: Expression | None = None,
    assume: Expression | Iterable[Expression] = (),
    reals: Names = (),
    naturals: Names = (),
    vectors: Names = (),
    functions: Mapping[str, Mapping[str, Expression]] | None = None,
    sets: Mapping[str, Mapping[str, Expression]] | None = None,
    maps: Mapping[str, str] | None = None,
    random: Names = (),
    include: Names = (),
    let: Mapping[str, Expression] | None = None,
    define: Mapping[str, Expression] | None = None,
    settings: Mapping[str, Expression] | None = None,
    within: tuple[Expression, Expression] | None = None,
    proof: Sequence[Any] | None = None,
    defined: Sequence[Any] | None = None,
    witness: Mapping[str, Any] | None = None,
    lemmas: Iterable[ClaimResult] = (),
    id: str = "claim",
    title: str = "",
    source: str = "",
    expect: str = "",
    require_example: bool = True,
    timeout: float = DEFAULT_TIMEOUT_SECONDS,
) -> ClaimResult:
    """Prove or refute `goal`, or bracket `maximize` or `minimize`. The arguments are the keys of a claim file.

    `lemmas` are earlier results, which the hints in `proof` may use by their ids.

    >>> prove_claim("2*dot(a, b) <= sqnorm(a) + sqnorm(b)", vectors="a b").verdict
    'proved'
    """
    parts = {"reals": reals, "naturals": naturals, "vectors": vectors, "functions": functions, "sets": sets}
    parts |= {"let": let, "define": define, "set": settings, "assume": assume, "goal": goal, "maximize": maximize}
    parts |= {"minimize": minimize, "maps": maps, "random": random or None, "include": include or None}
    parts |= {"within": within, "proof": proof, "defined": defined, "witness": witness}
    with add_error_location(f"claim {id:.80}"):
        table = build_claim_table(parts)
    metadata = {"title": title, "source": source, "expect": expect, "require_example": require_example}
    claim = read_claim(id, table | metadata)
    known_results = {replace(lemma.claim, hints={}, file=None): lemma for lemma in lemmas}
    library = ClaimLibrary({Path(): {lemma.id: lemma for lemma in known_results}})
    return decide_claims([claim], library, timeout=timeout, known_results=known_results)[claim]
