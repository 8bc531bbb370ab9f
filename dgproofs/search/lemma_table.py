"""Merge the certificates of a claim's lemmas into the `lemmas` table of its own certificate."""

import json
from collections.abc import Iterable, Mapping
from itertools import chain, count
from typing import Any

from dgproofs.kernel.json_reader import Document


def merge_lemma_certificates(certificates: Iterable[Document]) -> list[Document]:
    """Return one row per lemma in `certificates` or embedded in them, each after the rows that it cites.

    An embedded lemma can share its id with a different statement: an earlier version of the claim, or a claim of
    another file. It is then renamed `id~2`, `id~3`, …; the ids of `certificates` themselves never change.
    """
    certificates = list(certificates)
    statement_by_id = {certificate["id"]: json.dumps(certificate["statement"]) for certificate in certificates}
    rows: dict[str, Document] = {}
    for certificate in certificates:
        new_ids: dict[str, str] = {}
        for row in [*certificate["lemmas"], certificate]:
            statement = json.dumps(row["statement"])
            candidates = chain([row["id"]], (f"{row['id']}~{version}" for version in count(2)))
            new_id = next(name for name in candidates if statement_by_id.setdefault(name, statement) == statement)
            proof = _rename_citations(row.get("proof", row.get("contradiction")), new_ids)
            rows.setdefault(
                new_id, {"id": new_id, "statement": row["statement"], "terms": row["terms"], "proof": proof}
            )
            new_ids[row["id"]] = new_id
    return list(rows.values())


def _rename_citations(proof: Any, new_ids: Mapping[str, str]) -> list[Any]:
    """Return the serialized `proof` with each cited lemma id replaced by its value in `new_ids`."""
    steps = []
    for step in proof:
        match step:
            case ["lemma", lemma_id, values]:
                steps.append(["lemma", new_ids.get(lemma_id, lemma_id), values])
            case ["have", formula, subproof]:
                steps.append(["have", formula, _rename_citations(subproof, new_ids)])
            case ["cases", clause, subproofs]:
                steps.append(["cases", clause, [p if p is None else _rename_citations(p, new_ids) for p in subproofs]])
            case _:
                steps.append(step)
    return steps
