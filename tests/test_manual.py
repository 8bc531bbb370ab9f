"""Run the manual's examples as typed. Each page runs from top to bottom in a temporary directory."""

import os
import re
import shlex
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest
from typer.main import get_command

from dgproofs.cli.app import app

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def extract_code_blocks(page, *languages):
    matches = re.findall(r"^```(\w*)\n(.*?)^```", page.read_text(encoding="utf-8"), re.MULTILINE | re.DOTALL)
    return [(language, code) for language, code in matches if language in languages]


def build_page_parametrization(*languages):
    pages = [page for page in PAGES if extract_code_blocks(page, *languages)]
    return pytest.mark.parametrize("page", pages, ids=[page.name for page in pages])


@pytest.mark.skipif(shutil.which("bash") is None, reason="the manual's commands need bash")
@build_page_parametrization("sh", "python")
def test_manual_examples_run(page, tmp_path):
    shutil.copytree(ROOT / "docs" / "examples", tmp_path / "docs" / "examples")
    environment = os.environ | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    runs = []
    for language, code in extract_code_blocks(page, "sh", "python"):
        if runs and runs[-1][0] == language:  # adjacent blocks share their variables and directory
            runs[-1][1] += code
        else:
            runs.append([language, code])
    for language, code in runs:
        command_line = ["bash", "-ec", code] if language == "sh" else [sys.executable, "-c", code]
        process = subprocess.run(
            command_line, cwd=tmp_path, env=environment, capture_output=True, text=True, check=False
        )
        assert process.returncode == 0, f"{code}\n{process.stdout}\n{process.stderr}"


@build_page_parametrization("console")
def test_manual_console_blocks_use_existing_options(page):
    commands = get_command(app).commands
    for _, code in extract_code_blocks(page, "console"):
        for name, arguments in re.findall(r"^\$ .*?\bdgproofs (\w+)([^#|>&\n]*)", code, re.MULTILINE):
            known_options = {option for parameter in commands[name].params for option in parameter.opts}
            assert {word for word in shlex.split(arguments) if word.startswith("--")} <= known_options


@build_page_parametrization("toml")
def test_manual_toml_blocks_parse(page):
    assert all(tomllib.loads(code) for _, code in extract_code_blocks(page, "toml"))


@pytest.mark.parametrize("page", PAGES, ids=[page.name for page in PAGES])
def test_manual_links_resolve(page):
    text = re.sub(r"```.*?```|`[^`\n]*`", "", page.read_text(encoding="utf-8"), flags=re.DOTALL)
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#\s]*)#?([^)\s]*)\)", text):
        path = page.parent / target if target else page
        assert path.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", path.read_text(encoding="utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]


def test_readme_links_every_page():
    readme = PAGES[0].read_text(encoding="utf-8")
    assert [page.name for page in PAGES[1:] if f"(docs/{page.name})" not in readme] == []
