import re
import shutil
import subprocess

import pytest

import dgproofs
from dgproofs.exporters.formulas.latex import escape_latex
from tests.readable_claims import claims, explain_papers, hostile  # noqa: F401

needs_pdflatex = pytest.mark.skipif(not shutil.which("pdflatex"), reason="install pdflatex to compile the fragments")


def compile_fragment(fragment, directory):
    """The log. The document must go on after the fragment, with every group closed."""
    (directory / "fragment.tex").write_text(fragment, encoding="ascii")
    (directory / "main.tex").write_text(
        r"\documentclass{article}\newcommand\level{\typeout{group level \the\currentgrouplevel}}"
        r"\begin{document}\level\input{fragment}\level\end{document}"
    )
    command = ["pdflatex", "-interaction=nonstopmode", "-halt-on-error", "-no-shell-escape", "main.tex"]
    process = subprocess.run(command, cwd=directory, capture_output=True, text=True, errors="replace", check=False)
    assert process.returncode == 0, process.stdout[-2000:]
    before, after = re.findall(r"group level (\d+)", process.stdout)
    assert before == after
    return (directory / "main.log").read_text(errors="replace")


@needs_pdflatex
def test_bundled_articles_compile_without_packages(tmp_path):
    findings = dgproofs.explain("dg.lemma4", "dg.theorem1", "oco.metagrad")
    fragment = explain_papers().latex() + findings.latex()
    assert "[U+" not in fragment
    assert "Missing character" not in compile_fragment(fragment, tmp_path)


@needs_pdflatex
def test_users_claims_and_hostile_text_compile(claims, hostile, tmp_path):  # noqa: F811
    assert "Missing character" not in compile_fragment(dgproofs.explain(claims, hostile).latex(), tmp_path)


@pytest.mark.parametrize(
    ("text", "latex"),
    [
        (r"\input{x}", r"$\backslash$input$\{$x$\}$"),
        ("50% <b>", r"50\% $<$b$>$"),
        ("^^5c", r"\^{}\^{}5c"),
        ("Erdős ≠ x² 漢", r"Erd\H{o}s $\ne$ x\textsuperscript{2} [U+6F22]"),
        ("a\nb", r"a$\backslash$nb"),
    ],
)
def test_text_prints_as_itself(text, latex):
    assert escape_latex(text) == latex
