"""The manual's examples run, and the command line is what it describes."""

import re
import shlex
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest
from typer.main import get_command
from typer.testing import CliRunner

from drillwise.cli import app
from drillwise.settings import Settings
from drillwise.simulation import demo_academy
from drillwise.simulation.workbooks import write_workbooks

ROOT = Path(__file__).parents[1]
PAGES = {
    page: page.read_text(encoding="utf-8")
    for page in sorted([*ROOT.glob("README*.md"), *ROOT.glob("docs/*.md")])
}
EXAMPLES = {
    page.name: found
    for page, text in PAGES.items()
    if (found := re.findall(r"^```(python|toml|sh)\n(.*?)^```", text, re.DOTALL | re.MULTILINE))
}


@pytest.mark.parametrize("page", EXAMPLES)
def test_examples_run(page, tmp_path, monkeypatch):
    write_workbooks(demo_academy(100), tmp_path / "academy", "en")
    (tmp_path / "queries.csv").write_text("trainee,subject\nT0001,Pull-ups\n")
    monkeypatch.chdir(tmp_path)
    names = {}
    for language, code in EXAMPLES[page]:
        if language == "python":
            exec(code, names)
        elif language == "toml":
            Settings.model_validate(tomllib.loads(code))
        else:
            for line in re.findall(r"^drillwise (?!serve)(\w+ academy.*)", code, re.MULTILINE):
                done = CliRunner().invoke(app, shlex.split(line, comments=True))
                assert done.exit_code == 0, (line, done.exception, done.output)


def test_links_lead_somewhere():
    for page, text in PAGES.items():
        for target in re.findall(r"\]\((?!http|#)([^)#]+)", text):
            assert (page.parent / target).exists(), (page.name, target)


def test_every_command_and_option_is_documented():
    manual = "\n".join(PAGES.values())
    for name, command in get_command(app).commands.items():
        assert f"drillwise {name}" in manual
        for flag in (flag for option in command.params for flag in option.opts[:1]):
            assert not flag.startswith("--") or flag in manual, (name, flag)


def command(*arguments, python=()):
    line = [sys.executable, *python, "-m", "drillwise", *arguments]
    return subprocess.run(line, capture_output=True, encoding="utf-8")


def test_help_loads_no_heavy_library():
    done = command("--help", python=["-X", "importtime"])
    assert done.returncode == 0 and " typer" in done.stderr
    assert not re.search(r" (numpy|polars|pydantic|jax)\n", done.stderr)


def test_unusable_input_exits_2_with_its_place(tmp_path):
    done = command("train", tmp_path / "nowhere", "--model", tmp_path / "model")
    assert done.returncode == 2
    assert "nowhere" in done.stderr and "Traceback" not in done.stderr
