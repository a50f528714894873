"""Try a built bundle under Wine: its demo and web app as a user would, or the test suite.

Run: python windows/wine.py ZIP FOLDER [--tests [PYTEST_ARGUMENT ...]]
FOLDER takes Wine's files and the unzipped bundle. On Debian this needs the packages wine, wine64
and gcc-mingw-w64-x86-64-win32.
"""

import argparse
import os
import shutil
import subprocess
import sys
import time
import zipfile
from pathlib import Path

import httpx
from bundle import HERE, install

FOR_TESTS = [
    *("babel", "distributed", "httpx", "hypothesis", "pandas", "pytest", "pytest-xdist"),
    "scikit-learn",
]
"""Without Playwright, for which there is no browser here, so that those tests are skipped."""
PLACE = "Officer's files (学院)"
"""Users' folders have spaces, brackets and Chinese in their names."""
RANDOM_SOURCE = """
#include <windows.h>
#include <bcrypt.h>
__declspec(dllexport) BOOL WINAPI ProcessPrng(PBYTE bytes, SIZE_T length) {
    return BCryptGenRandom(NULL, bytes, (ULONG)length, BCRYPT_USE_SYSTEM_PREFERRED_RNG) == 0;
}
"""
"""Libraries written in Rust call this function of Windows 10, which Wine 8 lacks."""
COARSE_CLOCK = "import time; time.time = lambda fine=time.time: fine() * 64 // 1 / 64"
"""Dask waits for a reading to repeat, as Windows's 64 a second do. Wine's never repeat."""
LONGEST_RUN_SECONDS = 900


def set_up_wine(prefix: Path) -> None:
    os.environ["WINEPREFIX"] = str(prefix)
    os.environ["WINEDEBUG"] = "-all"
    os.environ["LC_ALL"] = "C.UTF-8"
    # Microsoft's C runtime from the bundle, since Wine's lacks the complex functions.
    os.environ["WINEDLLOVERRIDES"] = (
        "ucrtbase,msvcp140,vcruntime140,vcruntime140_1=n,b;winedbg.exe=d"
    )
    library = prefix / "drive_c/windows/system32/bcryptprimitives.dll"
    if not library.exists():
        subprocess.run(["wine", "winecfg", "-v", "win10"], check=True, capture_output=True)
        compiler = ["x86_64-w64-mingw32-gcc", "-shared", "-xc", "-", "-lbcrypt", "-o", library]
        subprocess.run(compiler, input=RANDOM_SOURCE, text=True, check=True)


def started(*command: str | Path, cwd: Path) -> subprocess.Popen[bytes]:
    """On pipes, since Python under Wine cannot start with a file as its output."""
    streams = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    return subprocess.Popen(["wine", *command], cwd=cwd, **streams)


def finish(program: subprocess.Popen[bytes]) -> None:
    program.stdin.close()
    for line in program.stdout:
        print(line.decode(errors="replace").rstrip(), flush=True)
    if program.wait():
        sys.exit(program.returncode)


def try_demo(top: Path) -> None:
    demo = ["drillwise.bat", "demo", "--trainees", "300", "--out", "demo"]
    finish(started("cmd", "/c", *demo, cwd=top))


def try_web_app(top: Path) -> None:
    """Start it as a double click does, upload the demo's spreadsheets, run, and read the answer."""
    app = started("cmd", "/c", "Start drillwise.bat", "--no-browser", cwd=top)
    try:
        link = next(line for line in app.stdout if line.startswith(b"http")).decode().strip()
        address, _, token = link.partition("/?token=")
        headers = {"Authorization": f"Bearer {token}"}
        with httpx.Client(base_url=address, headers=headers, timeout=120, trust_env=False) as web:
            sheets = sorted((top / "demo" / "academy").glob("*.xlsx"))
            files = [("files", (path.name, path.read_bytes())) for path in sheets]
            web.post("/api/files", files=files).raise_for_status()
            web.post("/api/run").raise_for_status()
            deadline = time.monotonic() + LONGEST_RUN_SECONDS
            while (run := web.get("/api/run").json())["state"] == "running":
                if time.monotonic() > deadline:
                    break
                time.sleep(1)
            if run["state"] != "finished":
                sys.exit(f"The web app's run did not finish: {run}")
            for page in ("/overview", "/trainees", "/downloads"):
                web.get(page).raise_for_status()
        print(f"The web app took {len(sheets)} files into {top / 'academy'}, and ran.")
    finally:
        subprocess.run(["wineserver", "--kill"])  # this prefix's programs only
        app.wait()


def run_tests(top: Path, arguments: list[str]) -> None:
    """On the bundle's Python and libraries, with the source as it is in this checkout."""
    packages = top / "python" / "Lib" / "site-packages"
    install(top / "for-tests", *FOR_TESTS)
    shutil.rmtree(packages / "drillwise")
    shutil.copytree(HERE.parent / "src" / "drillwise", packages / "drillwise")
    (packages / "for-tests.pth").write_text(
        f"../../../for-tests\n{COARSE_CLOCK}\n", encoding="utf-8"
    )
    pytest = [top / "python" / "python.exe", "-I", "-m", "pytest", "-p", "no:cacheprovider"]
    finish(started(*pytest, *arguments, cwd=HERE.parent))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("zip", type=Path)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--tests", nargs=argparse.REMAINDER)
    chosen = parser.parse_args()
    place = chosen.folder.resolve() / PLACE
    shutil.rmtree(place, ignore_errors=True)
    with zipfile.ZipFile(chosen.zip) as archive:
        archive.extractall(place)
    set_up_wine(place.with_name("wine"))
    if chosen.tests is None:
        try_demo(place / "drillwise")
        try_web_app(place / "drillwise")
    else:
        run_tests(place / "drillwise", chosen.tests)


if __name__ == "__main__":
    main()
