"""`verify`: replay stored certificates against the current claims."""

import shlex
from dataclasses import replace
from pathlib import Path

from dgproofs.claims.certificate_store import get_certificate_path, load_certificate
from dgproofs.claims.claims import Claim
from dgproofs.claims.reader import is_bundled
from dgproofs.claims.results import ClaimResult, Verification
from dgproofs.claims.selection import Settings, Target, select_claims
from dgproofs.kernel.claim_checker import ReplayCache
from dgproofs.kernel.errors import Rejected


def verify(
    *targets: Target, certificates: Target | None = None, settings: Settings | None = None, cross_check: bool = False
) -> Verification:
    """Replay the certificates of `targets`: claim files, directories of them, or ids.

    The default is the bundled papers and the working directory's `*.claims.toml`. `settings` gives values to declared
    names, as `--set` does. `cross_check` also re-derives each claim from its source text, with SymPy and mpmath.
    Nothing is searched for and nothing is written.
    """
    selection = select_claims(targets, settings)
    directory = None if certificates is None else Path(certificates)
    replay_cache: ReplayCache = {}
    results = {claim: replay_claim(claim, directory, replay_cache=replay_cache) for claim in selection.claims}
    if cross_check:
        from dgproofs.crosscheck.runner import cross_check_claim

        results = {c: replace(r, cross_check=cross_check_claim(r.checked, c.cross_check)) for c, r in results.items()}
    return Verification.from_results(selection, results)


def replay_claim(
    claim: Claim, directory: Path | None, path: Path | None = None, replay_cache: ReplayCache | None = None
) -> ClaimResult:
    """Replay the certificate of `claim` at `path`; by default, at its standard path under `directory`."""
    path = path or get_certificate_path(claim, directory)
    try:
        certificate = load_certificate(claim, path, replay_cache)
    except Rejected as error:
        _ = claim.statement  # a claim that cannot be read is bad input, whatever its certificate
        return ClaimResult(claim, note=f"{error}; run `{_format_prove_command(claim, directory)}`")
    return ClaimResult(claim, certificate.checked, certificate.document, path)


def _format_prove_command(claim: Claim, directory: Path | None) -> str:
    file = claim.file or Path()
    target = claim.id if is_bundled(file) else file.relative_to(Path.cwd()) if file.is_relative_to(Path.cwd()) else file
    options = [argument for name, value in claim.overrides.items() for argument in ("--set", f"{name}={value}")]
    return shlex.join(
        ["dgproofs", "prove", str(target), *options, *(["--certificates", str(directory)] if directory else [])]
    )
