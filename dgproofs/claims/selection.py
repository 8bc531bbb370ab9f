"""Resolve a command's FILE, ID and --set arguments to the claims and findings of its run."""

import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from difflib import get_close_matches
from fractions import Fraction
from pathlib import Path

from dgproofs.claims.claims import Claim, normalize_setting
from dgproofs.claims.discovery import CLAIM_FILE_SUFFIX, find_claim_files
from dgproofs.claims.findings import Finding
from dgproofs.claims.reader import Entries, is_bundled, load_bundled_entries, load_bundled_files, load_entries
from dgproofs.kernel.errors import BadInput

Target = str | os.PathLike[str]
Settings = Mapping[str, str | int | float | Fraction]

MAX_LISTED_TARGETS = 8


@dataclass(frozen=True)
class ClaimLibrary:
    """The claim files of a run. Lookups fall back to the bundled files."""

    files: dict[Path, Entries]

    def find_entries(self, id: str, preferred_file: Path | None = None) -> list[Claim | Finding]:
        """Look up `id` in `preferred_file`, then in the user's files of the run, then in the bundled files."""
        if preferred_file in self.files and id in self.files[preferred_file]:
            return [self.files[preferred_file][id]]
        user_entries = [entries[id] for path, entries in self.files.items() if id in entries and not is_bundled(path)]
        return user_entries or ([load_bundled_entries()[id]] if id in load_bundled_entries() else [])

    def resolve_claim(self, id: str, referrer: Claim | Finding) -> Claim:
        """Return the claim `id` that a finding or a hint of `referrer` names."""
        is_bundled_referrer = referrer.file is not None and is_bundled(referrer.file)
        matches = (ClaimLibrary({}) if is_bundled_referrer else self).find_entries(id, referrer.file)
        if len(matches) > 1:
            raise BadInput(f"{referrer.location}: {id!r:.80} is in both {matches[0].file} and {matches[1].file}")
        if not matches or not isinstance(matches[0], Claim):
            raise BadInput(f"{referrer.location}: there is no claim {id!r:.80}{'' if matches else self.suggest_id(id)}")
        return matches[0]

    def get_claims(self, entry: Claim | Finding) -> list[Claim]:
        """Return `entry` if it is a claim, and its supporting claims if it is a finding."""
        if isinstance(entry, Claim):
            return [entry]
        for id in entry.breaks:
            if not any(isinstance(other, Finding) for other in self.find_entries(id, entry.file)):
                raise BadInput(f"{entry.location}: there is no finding {id!r:.80}")
        return [self.resolve_claim(id, entry) for id in entry.claims]

    def suggest_id(self, id: str) -> str:
        known_ids = [name for entries in (*self.files.values(), load_bundled_entries()) for name in entries]
        return "".join(f"; did you mean {name}?" for name in get_close_matches(id[:200], known_ids, 1))


@dataclass(frozen=True)
class Selection:
    library: ClaimLibrary
    claims: tuple[Claim, ...]  # with the settings applied
    findings: dict[Finding, tuple[Claim, ...]]
    requested_claims: frozenset[Claim]  # those named by id, through a finding's id, or by a file that is not bundled
    description: str  # the files and ids that the run covers, with its settings


def select_claims(targets: Iterable[Target] = (), settings: Settings | None = None) -> Selection:
    """Select whole files, unless ids pick from them.

    With no target, select the bundled papers and the claim files in the working directory itself.
    """
    paths, ids = _split_targets(targets)
    has_targets = bool(paths or ids)
    if not has_targets:
        paths, _ = _split_targets(find_claim_files(Path(), recursive=False))
    library = ClaimLibrary(({} if has_targets else load_bundled_files()) | {path: load_entries(path) for path in paths})
    named_entries = [entry for id in ids for entry in _resolve_id(library, id)]
    is_narrowed = any(entry.file in library.files for entry in named_entries)
    entries = [*([] if is_narrowed else [e for file in library.files.values() for e in file.values()]), *named_entries]
    if not has_targets and not load_bundled_files():
        raise BadInput("this installation lacks the bundled papers; name a claim file")
    claims_by_entry = {entry: library.get_claims(entry) for entry in entries}

    def collect_claims(selected_entries: Iterable[Claim | Finding]) -> list[Claim]:
        return [claim for entry in selected_entries for claim in claims_by_entry[entry]]

    normalized_settings = {name: normalize_setting(name, str(value)) for name, value in (settings or {}).items()}
    configured_claims = {
        claim: claim.apply_settings(normalized_settings) for claim in dict.fromkeys(collect_claims(entries))
    }
    for name in normalized_settings:
        if not any(claim.has_variable(name) for claim in configured_claims):
            raise BadInput(_describe_undeclared_setting(name, configured_claims))
    target_names = [*([] if has_targets else ["the bundled papers"]), *([] if is_narrowed else map(str, paths)), *ids]
    user_files = {path for path in library.files if not is_bundled(path)}
    return Selection(
        library,
        tuple(configured_claims.values()),
        {
            e: tuple(configured_claims[claim] for claim in claims)
            for e, claims in claims_by_entry.items()
            if isinstance(e, Finding)
        },
        frozenset(
            configured_claims[claim]
            for claim in (*collect_claims(named_entries), *(c for c in configured_claims if c.file in user_files))
        ),
        _describe_targets(target_names, normalized_settings),
    )


def _describe_undeclared_setting(name: str, claims: Iterable[Claim]) -> str:
    declared = {
        str(n) for claim in claims for key in ("reals", "naturals", "vectors") for n in claim.table.get(key, ())
    }
    # Names that differ from `name` only in letter case come first.
    candidates = sorted(filter(str.isidentifier, declared), key=lambda other: (other.lower() != name.lower(), other))
    advice = f"; the names that can be set are {', '.join(candidates):.200}" if candidates else ""
    return f"--set {name:.40}: no selected claim declares this name{advice}"


def _describe_targets(names: list[str], settings: Mapping[str, str]) -> str:
    unlisted_count = len(names) - MAX_LISTED_TARGETS
    text = ", ".join(names[:MAX_LISTED_TARGETS]) + (f" and {unlisted_count} more" if unlisted_count > 0 else "")
    return text + (f" with {', '.join(f'{name} = {value}' for name, value in settings.items())}" if settings else "")


def _split_targets(targets: Iterable[Target]) -> tuple[list[Path], list[str]]:
    """Split `targets` into distinct files, with directories expanded, and ids."""
    paths: dict[Path, Path] = {}
    ids = []
    for target in targets:
        target_paths = find_claim_files(Path(target), recursive=True) if os.path.isdir(target) else []
        if os.path.exists(target) and not os.path.isdir(target):
            target_paths = [Path(target)]
        for path in target_paths:
            paths.setdefault(path.resolve(), path.resolve() if is_bundled(path) else path)
        ids += [] if target_paths else [os.fspath(target)]
    return list(paths.values()), ids


def _resolve_id(library: ClaimLibrary, id: str) -> list[Claim | Finding]:
    if matches := library.find_entries(id):
        return matches
    if os.path.isdir(id):
        raise BadInput(f"{id}: the directory holds no file named *{CLAIM_FILE_SUFFIX}")
    if id.endswith(".toml"):
        raise BadInput(f"{id}: there is no such file")
    raise BadInput(f"there is no file, claim or finding {id!r:.80}{library.suggest_id(id)}")
