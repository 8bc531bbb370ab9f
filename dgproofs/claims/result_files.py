"""Write a result to files: its certificate, its claim or its witness."""

from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import tomli_w

from dgproofs.claims.certificate_store import (
    Certificate,
    get_certificate_file_name,
    get_certificate_path,
    load_certificate,
)
from dgproofs.claims.certificate_strength import CLAIM_CERTIFICATE, merge_certificates
from dgproofs.claims.claims import Claim
from dgproofs.claims.reader import MAX_CLAIM_FILE_BYTES, parse_claim_file
from dgproofs.claims.witness_view import WitnessView, serialize_value
from dgproofs.io.files import format_json, read_text
from dgproofs.io.output import OutputKind, build_json_signature, check_outputs, write_output
from dgproofs.kernel.errors import BadInput, Rejected

WITNESS_FORMAT, WITNESS_VERSION = "dgproofs-witness", 1
WITNESS_FILE = OutputKind("a witness file", build_json_signature(format=WITNESS_FORMAT))
_CLAIM_FILE = OutputKind("a claim file", b"")  # any content matches, since `_append_claim` parses it and only appends


def save_certificate(claim: Claim, certificate: Certificate | None, path: Path) -> Path:
    """Write `certificate` to `path`, or append `claim` there if it is a .toml file. Return the certificate's path."""
    if certificate is None or claim.expect == "unknown":
        raise BadInput(f"{claim.location}: it is unknown, so there is no certificate to save")
    if path.suffix.lower() == ".toml":
        claim_file, path = path, get_certificate_path(replace(claim, file=path, overrides={}))
        check_outputs((claim_file, _CLAIM_FILE), (path, CLAIM_CERTIFICATE))
        _append_claim(claim, claim_file)
    check_outputs((path, CLAIM_CERTIFICATE))
    with suppress(Rejected):  # there is no valid certificate of this statement yet
        certificate = merge_certificates(load_certificate(claim, path), certificate)
    write_output(path, format_json(certificate.document | {"id": claim.id}), CLAIM_CERTIFICATE)
    return path


def _append_claim(claim: Claim, path: Path) -> None:
    """Append `claim` to the claim file `path`, and preserve the existing text."""
    existing_text = read_text(path, MAX_CLAIM_FILE_BYTES, replaceable=True) if path.exists() else ""
    existing_entry = parse_claim_file(existing_text, path).get(claim.id) if existing_text.strip() else None
    if isinstance(existing_entry, Claim) and existing_entry.table == claim.table:
        return
    if existing_entry is not None:
        raise BadInput(
            f"{existing_entry.location}: the id is taken by another statement; choose another, or edit the file"
        )
    metadata = {"title": claim.title, "source": claim.source, "expect": claim.expect, "within": claim.within}
    table = {key: value for key, value in metadata.items() if value} | claim.table | claim.hints
    table |= {} if claim.require_example else {"require_example": False}
    text = existing_text + "\n" * bool(existing_text) + tomli_w.dumps({claim.id: table})
    parse_claim_file(text, path)
    write_output(path, text, _CLAIM_FILE)


def get_witness_path(claim: Claim, directory: Path) -> Path:
    """Return the path in `directory` for the witness of `claim`: its certificate's name, with another suffix."""
    return (directory / (claim.file.stem if claim.file else "") / get_certificate_file_name(claim)).with_suffix(
        ".witness"
    )


def write_witness(id: str, witness_view: WitnessView, path: Path) -> Path:
    table = witness_view.statement.table
    content = {"format": WITNESS_FORMAT, "version": WITNESS_VERSION, "id": id, "statement": table}
    content |= {
        "dimension": witness_view.dimension,
        "values": {name: serialize_value(v) for name, v in witness_view.values.items()},
    }
    if len((space := witness_view.space).paths) > 1:
        pairs = zip(space.probabilities, space.paths, strict=True)
        content["outcomes"] = [{"probability": str(probability), "path": list(path)} for probability, path in pairs]
    content |= (
        {"objective": serialize_value(witness_view.evaluate_expression(table["maximize"]))}
        if "maximize" in table
        else {}
    )
    write_output(path, format_json(content), WITNESS_FILE)
    return path
