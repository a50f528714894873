"""The manual's examples run, and the command line is what it describes."""

import re
import shlex
import shutil
import subprocess
import sys
import tomllib
from contextlib import nullcontext
from pathlib import Path

import pytest
from typer.main import get_command
from typer.testing import CliRunner

from drillwise.cli import app
from drillwise.evaluation.experiments import Setting
from drillwise.forecasting.options import Options
from drillwise.language import catalogue
from drillwise.settings import Settings
from drillwise.simulation import demo_academy
from drillwise.simulation.workbooks import write_workbooks

ROOT = Path(__file__).parents[1]
PAGES = {
    page: page.read_text(encoding="utf-8")
    for page in sorted([*ROOT.glob("README*.md"), *ROOT.glob("docs/*.md")])
}
BLOCK = re.compile(r"^```(\w*)\n(.*?)^```", re.DOTALL | re.MULTILINE)
EXAMPLES = {page.name: found for page, text in PAGES.items() if (found := BLOCK.findall(text))}
STAND_INS = {"FOLDER": "academy", "DIR": "out"}
SMALLER = {"demo": ["--trainees", "40"], "experiments": ["--runs", "1"]}


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    """What the examples name."""
    folder = tmp_path_factory.mktemp("manual")
    write_workbooks(demo_academy(60), folder / "academy", "en")
    (folder / "queries.csv").write_text("trainee,subject\nT0001,Pull-ups\n")
    return folder


def commands_in(code):
    """The arguments of each, less those that a synopsis puts in brackets."""
    for line in re.findall(r"^drillwise ([a-z-]+\b.*)", code.replace("\\\n", " "), re.MULTILINE):
        words = shlex.split(re.sub(r"\[.*?\]", "", line), comments=True)
        yield [STAND_INS.get(word, word) for word in words] + SMALLER.get(words[0], [])


@pytest.mark.parametrize("page", EXAMPLES)
def test_examples_run(page, files, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(files, tmp_path / "here"))
    # Servers and clusters have tests of their own, and an example's addresses are made up.
    monkeypatch.setattr("drillwise.web.server.serve", lambda *_, **__: None)
    monkeypatch.setattr("drillwise.cli.common.using_cluster", nullcontext)
    # Compiling each of the experiments' networks would take a minute.
    monkeypatch.setattr(Setting, "options", lambda *_: Options(kind="fm", epochs=1))
    names = {}
    for language, code in EXAMPLES[page]:
        if language == "python":
            exec(code, names)
        elif language == "toml":
            Settings.model_validate(tomllib.loads(code))
        elif language in ("sh", ""):
            for arguments in commands_in(code):
                done = CliRunner().invoke(app, arguments)
                assert done.exit_code == 0, (arguments, done.exception, done.output)


def test_links_lead_somewhere():
    for page, text in PAGES.items():
        for target in re.findall(r"\]\((?!http|#)([^)#]+)", text):
            assert (page.parent / target).exists(), (page.name, target)


def test_the_guides_name_real_pages_and_buttons():
    def in_bold(name):
        return set(re.findall(r"\*\*(.+?)\*\*", PAGES[ROOT / "docs" / name]))

    assert {catalogue()[label][0] for label in in_bold("guide.md")} == in_bold("guide.zh.md")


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
