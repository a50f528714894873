import errno
import os
import subprocess
import sys

import pytest

from drillwise.errors import InputError
from drillwise.files import atomic_file, is_output_folder, output_folder


def write(out, files, inputs=()):
    with output_folder(out, inputs) as draft:
        for name, text in files.items():
            (draft / name).parent.mkdir(exist_ok=True)
            (draft / name).write_text(text)


def contents(out):
    files = (path.relative_to(out) for path in out.rglob("*") if path.is_file())
    return {p.as_posix(): (out / p).read_text() for p in files if not str(p).startswith(".")}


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
