"""`dgproofs verify`."""

import dgproofs
from dgproofs.cli.claims import (
    CertificatesOption,
    CrossCheckFlag,
    SetOption,
    TargetsArgument,
    VerboseFlag,
    WitnessesOption,
    finish_verification,
    read_settings,
)
from dgproofs.cli.output import JsonFlag


def run_verify_command(
    targets: TargetsArgument = None,
    certificates: CertificatesOption = None,
    assignments: SetOption = None,
    witnesses: WitnessesOption = None,
    cross_check: CrossCheckFlag = False,
    verbose: VerboseFlag = False,
    as_json: JsonFlag = False,
) -> None:
    """Replay stored certificates against the claims as they stand. Never searches.

    Example: dgproofs verify dg.lemma4
    """
    result = dgproofs.verify(
        *targets or [], certificates=certificates, settings=read_settings(assignments), cross_check=cross_check
    )
    finish_verification(result, witnesses, verbose, as_json)
