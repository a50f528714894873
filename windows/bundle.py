"""Build a zip that runs drillwise on 64-bit Windows with no installer, rights or network.

Run: python windows/bundle.py [ZIP]
It needs micromamba, which fetches Windows's Python, and works on any system.
"""

import argparse
import shutil
import subprocess
import sys
import tempfile
import zipfile
from pathlib import Path

HERE = Path(__file__).resolve().parent
PYTHON = "3.11"
"""The version that constraints.txt is for."""
ON_WINDOWS_ONLY = ["colorama", "tzdata"]
"""pip reads a requirement's conditions for the system that it runs on, so it would miss these."""
UNUSED = [
    *("**/*.pdb", "**/*.lib", "**/*.pyi", "**/__pycache__", "**/direct_url.json"),
    *("bin", "conda-meta", "etc", "include", "libs", "share", "Scripts", "Tools"),
    *("Lib/ensurepip", "Lib/idlelib", "Lib/test", "Lib/tkinter", "Lib/turtledemo"),
    *("Library/include", "Library/lib", "Library/share", "Library/bin/t[ck]*"),
    *("Library/bin/*.exe", "Lib/site-packages/bin", "Lib/site-packages/jaxlib/include"),
    "Lib/site-packages/jax/_src/internal_test_util",
    *("Lib/site-packages/numpy/**/tests", "Lib/site-packages/scipy/**/tests"),
]
LONGEST_NAME = 140
"""Windows stops at 260 characters, which leaves 120 for the folder that it is unzipped in."""


def add_python(folder: Path) -> None:
    create = ["micromamba", "create", "--yes", "--quiet", "--prefix", folder, "--always-copy"]
    python = ["--platform", "win-64", "--channel", "conda-forge", f"python={PYTHON}"]
    subprocess.run([*create, *python], check=True, stdout=subprocess.DEVNULL)
    # pip and its helpers go, wherever this system's micromamba has put them.
    for found in (folder / "Lib" / "site-packages", *folder.glob("lib/python*")):
        shutil.rmtree(found)
    if not any((folder / "lib").glob("*")):
        shutil.rmtree(folder / "lib", ignore_errors=True)


def install(folder: Path, *requirements: str | Path) -> None:
    """Windows's wheels, in the versions that are tested."""
    pip = [sys.executable, "-m", "pip", "install", "--quiet", "--no-compile", "--target", folder]
    wheels = ["--only-binary=:all:", "--platform", "win_amd64", "--python-version", PYTHON]
    versions = ["--constraint", HERE.parent / "constraints.txt"]
    subprocess.run([*pip, *wheels, *versions, *ON_WINDOWS_ONLY, *requirements], check=True)


def prune(folder: Path) -> None:
    for path in [found for pattern in UNUSED for found in folder.glob(pattern)]:
        if path.is_dir():
            shutil.rmtree(path)
        else:
            path.unlink(missing_ok=True)


def pack(top: Path, target: Path) -> None:
    files = sorted(path for path in top.rglob("*") if path.is_file())
    names = [path.relative_to(top.parent).as_posix() for path in files]
    longest = max(names, key=len)
    if len(longest) > LONGEST_NAME:
        sys.exit(f"This path is too long for Windows: {longest}")
    target.parent.mkdir(parents=True, exist_ok=True)
    with zipfile.ZipFile(target, "w", zipfile.ZIP_DEFLATED, strict_timestamps=False) as archive:
        for path, name in zip(files, names, strict=True):
            archive.write(path, name)
    unzipped = sum(path.stat().st_size for path in files)
    print(
        f"{target}: {target.stat().st_size / 1e6:.0f} MB; {unzipped / 1e6:.0f} MB unzipped, "
        f"in {len(files):,} files with paths of at most {len(longest)} characters"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("zip", nargs="?", type=Path, default=Path("dist/drillwise-windows.zip"))
    target = parser.parse_args().zip
    with tempfile.TemporaryDirectory() as scratch:
        top = Path(shutil.copytree(HERE / "top", Path(scratch, "drillwise")))
        shutil.copyfile(HERE.parent / "LICENSE", top / "LICENSE.txt")
        add_python(top / "python")
        install(top / "python" / "Lib" / "site-packages", HERE.parent)
        prune(top / "python")
        pack(top, target)


if __name__ == "__main__":
    main()
