"""Compile an export, and read the axioms that its theorems depend on."""

import re
import shutil
import subprocess

import pytest

needs_coq = pytest.mark.skipif(
    shutil.which("coqc") is None, reason="coqc is not installed (on Debian: apt install coq)"
)

STANDARD_AXIOMS = {
    "ClassicalDedekindReals.sig_forall_dec",
    "ClassicalDedekindReals.sig_not_dec",
    "functional_extensionality_dep",
    "classic",
}
_UNSOUND_COMMANDS = re.compile(
    r"\b(Admitted|admit|Abort|Axioms?|Parameters?|Conjecture)\b|Unset \w+ Checking|bypass_check"
)


def run_coqc(text, directory):
    (directory / "exported.v").write_text(text, encoding="utf-8")
    return subprocess.run(["coqc", "-q", "exported.v"], cwd=directory, capture_output=True, text=True, check=False)


def parse_assumptions(stdout):
    """Return the names that `Print Assumptions` lists. Any other unindented line counts as a name too."""
    assert stdout.startswith(("Axioms:", "Closed under the global context")), stdout
    return {line.split()[0] for line in stdout.splitlines()[1:] if line[:1].strip()}


def assert_compiles(text, directory):
    process = run_coqc(text, directory)
    assert (process.returncode, process.stderr) == (0, ""), f"{process.stderr[:200]} ... {process.stderr[-1200:]}"
    assert parse_assumptions(process.stdout) <= STANDARD_AXIOMS, process.stdout
    assert not _UNSOUND_COMMANDS.search(re.sub(r"\(\*.*?\*\)", "", text, flags=re.DOTALL))
    footer = text.partition("Definition all_theorems")[2] or text.rpartition("Print Assumptions")[2]
    assert set(re.findall(r"^Theorem (\w+)", text, re.MULTILINE)) == set(re.findall(r"claim_\w+", footer))
