"""Read and write instance files, whose format is in docs/instance-files.md."""

import json
from collections import Counter
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any, get_args

from dgproofs.games.instances import GraphInstance, Instance, construct_from_table
from dgproofs.io.files import format_json, read_text
from dgproofs.io.output import OutputKind, build_json_signature, check_outputs, write_output
from dgproofs.kernel.errors import BadInput

FORMAT = "dgproofs-instance"
VERSION = 1
MAX_BYTES = 256 * 2**20
INSTANCE_CLASSES: dict[str, type[Instance]] = {kind.kind: kind for kind in get_args(Instance)}
INSTANCE_FILE = OutputKind("an instance file", build_json_signature(format=FORMAT))


def read_instance(path: str | PathLike[str]) -> Instance:
    """Read the instance file `path`. Its decimals are read exactly."""
    text = read_text(Path(path), MAX_BYTES)
    try:
        return _parse_instance(text)
    except BadInput as error:
        raise BadInput(f"{path}: {error}") from None


def write_instance(path: str | PathLike[str], instance: Instance) -> bool:
    """Write `instance` to `path` atomically. Return False if a tighter bracket for the same graph is kept instead.

    The file then gets every other value of `instance`, such as its α.
    """
    path = Path(path)
    check_outputs((path, INSTANCE_FILE))
    merged = _merge_stored_bracket(path, instance) if isinstance(instance, GraphInstance) else instance
    write_output(path, format_json(serialize_instance(merged)), INSTANCE_FILE)
    return merged == instance


def _merge_stored_bracket(path: Path, instance: GraphInstance) -> GraphInstance:
    """Intersect the stable-set bracket of `instance` with that in `path`, if that file holds the same graph."""
    try:
        stored = _parse_instance(read_text(path, MAX_BYTES, replaceable=True))
    except BadInput:  # no file, or a damaged one
        return instance
    if not isinstance(stored, GraphInstance) or len(stored.vertices) != len(instance.vertices):
        return instance
    is_tighter = stored.lower > instance.lower or stored.upper < instance.upper
    is_consistent = instance.lower <= stored.upper and stored.lower <= instance.upper
    if not (is_tighter and is_consistent and {*map(frozenset, stored.edges)} == {*map(frozenset, instance.edges)}):
        return instance
    best = max(instance, stored, key=lambda candidate: candidate.lower)
    return replace(instance, lower=best.lower, stable_set=best.stable_set, upper=min(stored.upper, instance.upper))


def _parse_instance(text: str) -> Instance:
    try:
        return deserialize_instance(json.loads(text, parse_float=str, object_pairs_hook=_build_unique_key_table))
    except BadInput:
        raise
    except (ValueError, RecursionError) as error:
        raise BadInput(f"not an instance file, which is JSON: {error}") from None


def deserialize_instance(table: Any) -> Instance:
    """Construct the instance that the decoded JSON `table` describes."""
    if not isinstance(table, dict) or table.get("format") != FORMAT:
        raise BadInput(f'not an instance file: "format" is not "{FORMAT}"')
    version, kind = table.get("version"), table.get("kind")
    if type(version) is not int or version != VERSION:
        raise BadInput(f"unknown instance version {version!r:.40}; this release reads version {VERSION}")
    if not isinstance(kind, str) or kind not in INSTANCE_CLASSES:
        raise BadInput(f"kind is {kind!r:.40}, not one of {', '.join(INSTANCE_CLASSES)}")
    content = {key: value for key, value in table.items() if key not in ("format", "version", "kind")}
    instance: Instance = construct_from_table(INSTANCE_CLASSES[kind], content, f"a {kind} instance")
    return instance


def serialize_instance(instance: Instance) -> dict[str, Any]:
    return {"format": FORMAT, "version": VERSION, "kind": instance.kind, **instance.to_json()}


def _build_unique_key_table(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    for key, count in Counter(key for key, _ in pairs).items():
        if count > 1:
            raise BadInput(f"duplicate key {key!r:.40}")
    return dict(pairs)
