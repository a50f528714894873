import errno
import os
import subprocess
import sys
import threading
from pathlib import Path

import pytest

from drillwise import files
from drillwise.errors import InputError
from drillwise.files import atomic_file, digest, is_output_folder, output_folder


def write(out, texts, inputs=(), job=""):
    with output_folder(out, inputs, job) as draft:
        for name, text in texts.items():
            (draft / name).parent.mkdir(exist_ok=True)
            (draft / name).write_text(text)


def contents(out):
    found = (path.relative_to(out) for path in out.rglob("*") if path.is_file())
    return {p.as_posix(): (out / p).read_text() for p in found if not str(p).startswith(".")}


@pytest.mark.parametrize("trouble", [KeyboardInterrupt(), OSError(errno.ENOSPC, "disk full")])
def test_an_interruption_leaves_earlier_outputs_whole(tmp_path, trouble):
    write(tmp_path, {"a.csv": "old", "model": "old"})
    with pytest.raises(type(trouble)), output_folder(tmp_path) as draft:
        (draft / "a.csv").write_text("ne")
        raise trouble
    with pytest.raises(type(trouble)), atomic_file(tmp_path / "model") as draft:
        draft.write_text("ne")
        raise trouble
    assert contents(tmp_path) == {"a.csv": "old", "model": "old"}
    assert not list(tmp_path.glob(".draft*"))


def test_a_kill_leaves_earlier_outputs_whole_and_its_draft_is_cleared_later(tmp_path):
    write(tmp_path, {"a.csv": "old"})
    script = """if True:
        import os, pathlib, sys
        from drillwise.files import output_folder
        with output_folder(pathlib.Path(sys.argv[1])) as draft:
            (draft / "a.csv").write_text("ne")
            os._exit(9)"""
    assert subprocess.run([sys.executable, "-c", script, tmp_path]).returncode == 9
    assert contents(tmp_path) == {"a.csv": "old"}
    (draft,) = tmp_path.glob(".draft*")
    os.utime(draft, (0, 0))
    write(tmp_path, {"a.csv": "new"})
    assert not draft.exists()


def test_stale_pages_go_and_the_users_files_stay(tmp_path):
    write(tmp_path, {"pages/gone.html": "old", "other_job.csv": "old"})
    (tmp_path / "pages" / "notes.txt").write_text("mine")
    write(tmp_path, {"pages/new.html": "new"})
    kept = {"pages/notes.txt": "mine", "other_job.csv": "old", "pages/new.html": "new"}
    assert contents(tmp_path) == kept
    with pytest.raises(InputError, match="not written by drillwise"):
        write(tmp_path, {"pages/notes.txt": "theirs"})
    assert contents(tmp_path) == kept


def test_an_output_that_the_user_edited_is_kept(tmp_path):
    write(tmp_path, {"plans.csv": "old", "risk.csv": "old"})
    (tmp_path / "plans.csv").write_text("filled in")
    write(tmp_path, {"plans.csv": "new", "risk.csv": "new"})
    assert (tmp_path / "plans.csv").read_text() == "new"
    assert [path.read_text() for path in tmp_path.glob("edited/*/*")] == ["filled in"]


def test_the_input_and_folders_of_spreadsheets_are_refused(tmp_path):
    (tmp_path / "marks.xlsx").write_text("mine")
    with pytest.raises(InputError, match="holds the input"):
        write(tmp_path, {"a.csv": ""}, inputs=[tmp_path / "marks.xlsx"])
    with pytest.raises(InputError, match=r"marks\.xlsx was not written"):
        write(tmp_path, {"a.csv": ""})
    assert not is_output_folder(tmp_path)


def test_spreadsheets_in_sub_folders_are_not_hidden(tmp_path):
    write(tmp_path / "top" / "earlier", {"a.csv": "drillwise's own"})
    write(tmp_path / "top", {"a.csv": ""})
    (tmp_path / "terms" / "2026" / "q3").mkdir(parents=True)
    (tmp_path / "terms" / "2026" / "q3" / "Test.XLSX").write_text("mine")
    with pytest.raises(InputError, match=r"Test\.XLSX was not written"):
        write(tmp_path / "terms", {"a.csv": ""})
    assert not is_output_folder(tmp_path / "terms")


@pytest.fixture
def in_use(monkeypatch):
    """Names of files, each with how many times Windows would refuse to rename or replace it."""
    refusals, replace = {}, Path.replace

    def refusing(path, target):
        for file in (path, target):
            if file.exists() and ".draft" not in str(file) and refusals.get(file.name):
                refusals[file.name] -= 1
                raise PermissionError(errno.EACCES, "in use", str(path))
        return replace(path, target)

    monkeypatch.setattr(Path, "replace", refusing)
    monkeypatch.setattr(files, "RETRY_SECONDS", (0, 0, 0))
    return refusals


@pytest.mark.parametrize("held", ["a.csv", "page.html", "z.xlsx"])
def test_a_file_in_use_leaves_the_old_run_whole_and_keeps_the_new(tmp_path, in_use, held):
    names = ["a.csv", "pages/page.html", "z.xlsx"]
    write(tmp_path, dict.fromkeys(names, "old"))
    (tmp_path / "a.csv").write_text("filled in")
    before, in_use[held] = contents(tmp_path), 99
    with pytest.raises(InputError, match=f"{held} cannot be replaced") as refusal:
        write(tmp_path, dict.fromkeys(names, "new"))
    assert contents(refusal.value.values["kept"]) == dict.fromkeys(names, "new")
    assert {k: v for k, v in contents(tmp_path).items() if "waiting" not in k} == before

    in_use.clear()
    write(tmp_path, dict.fromkeys(names, "newer"))
    assert sorted(contents(tmp_path).values()) == ["filled in", *["newer"] * 3]
    assert not (tmp_path / "waiting").exists()


@pytest.mark.skipif(sys.platform != "win32", reason="Only Windows refuses to rename an open file.")
def test_a_file_that_is_really_open(tmp_path, monkeypatch):
    write(tmp_path, {"a.csv": "old", "z.xlsx": "old"})
    with (tmp_path / "z.xlsx").open() as held:
        threading.Timer(0.3, held.close).start()
        write(tmp_path, {"a.csv": "new", "z.xlsx": "new"})
    monkeypatch.setattr(files, "RETRY_SECONDS", ())
    with (tmp_path / "z.xlsx").open(), pytest.raises(InputError, match=r"z\.xlsx cannot be"):
        write(tmp_path, {"a.csv": "newer", "z.xlsx": "newer"})
    assert {(tmp_path / name).read_text() for name in ("a.csv", "z.xlsx")} == {"new"}


def test_a_file_too_locked_to_read_costs_no_work(tmp_path, monkeypatch):
    def refusing(path):
        if path == tmp_path / "z.xlsx":
            raise PermissionError(errno.EACCES, "locked", str(path))
        return digest(path)

    write(tmp_path, {"z.xlsx": "old"})
    monkeypatch.setattr(files, "digest", refusing)
    with pytest.raises(InputError, match=r"z\.xlsx cannot be"):
        write(tmp_path, {"z.xlsx": "new"})
    assert sorted(contents(tmp_path).values()) == ["new", "old"]


def test_a_scanner_that_holds_a_file_briefly_is_waited_for(tmp_path, in_use):
    write(tmp_path, {"a.csv": "old"})
    in_use.update({"a.csv": 3, files.OUTPUT_MARK: 2})
    write(tmp_path, {"a.csv": "new"})
    assert contents(tmp_path) == {"a.csv": "new"}
    assert not any(in_use.values())


@pytest.mark.parametrize("n_renames", range(1, 6))
def test_a_kill_while_publishing_mixes_no_runs_and_makes_nothing_edited(tmp_path, n_renames):
    write(tmp_path, {"a.csv": "old", "b.csv": "old"})
    script = """if True:
        import os, pathlib, sys
        from drillwise import files
        move, left = files.move, iter(range(int(sys.argv[2])))
        files.move = lambda *paths: os._exit(9) if next(left, None) is None else move(*paths)
        with files.output_folder(pathlib.Path(sys.argv[1])) as draft:
            (draft / "a.csv").write_text("new")
            (draft / "b.csv").write_text("new")"""
    assert subprocess.run([sys.executable, "-c", script, tmp_path, str(n_renames)]).returncode == 9
    assert len(set(contents(tmp_path).values())) <= 1
    write(tmp_path, {"a.csv": "newer", "b.csv": "newer"})
    assert contents(tmp_path) == {"a.csv": "newer", "b.csv": "newer"}


def test_what_a_job_no_longer_writes_goes(tmp_path):
    write(tmp_path, {"report.html": "old", "week/grid.html": "old"}, job="run")
    write(tmp_path, {"points.csv": "graded"}, job="grade")
    write(tmp_path, {"report.html": "new"}, job="run")
    assert contents(tmp_path) == {"report.html": "new", "points.csv": "graded"}
    assert not (tmp_path / "week").exists()


def test_a_single_output_is_kept_only_if_edited(tmp_path, in_use):
    def answer(text):
        with files.output_file(tmp_path / "p.csv") as draft:
            draft.write_text(text)

    answer("first")
    answer("second")
    assert contents(tmp_path) == {"p.csv": "second"}
    for note in ("my note", "another"):
        (tmp_path / "p.csv").write_text(note)
        answer("third")
    kept = list(tmp_path.glob("edited/*/p.csv"))
    assert {path.read_text() for path in kept} == {"my note", "another"}
    assert all(is_output_folder(path.parent) for path in kept) and not is_output_folder(tmp_path)
    in_use["p.csv"] = 99
    with pytest.raises(InputError, match="close it"):
        answer("fourth")
    assert (tmp_path / "p.csv").read_text() == "third"
