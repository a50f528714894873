"""A finished run, loaded once and made ready for pages."""

import datetime
import json
import threading
import zipfile
from pathlib import Path
from typing import Any
from urllib.parse import urlencode

import polars as pl

from drillwise.files import atomic_file, written_in
from drillwise.jobs.run import WHAT_IF
from drillwise.language import Language, current_language, speaking
from drillwise.planning.what_if import WhatIf
from drillwise.reports import pages
from drillwise.reports.briefing import FOLDER, Briefing, Row
from drillwise.web.folder.fingerprint import FINGERPRINT, Fingerprint
from drillwise.web.runs.directory import Directory
from drillwise.web.templating import environment

ARCHIVE = "reports.zip"


class Results:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.briefing = Briefing.load(folder)
        self.what_if = WhatIf.load(folder / WHAT_IF)
        self.directory = Directory(self.briefing.register)
        record = folder / FINGERPRINT
        self.made_from = Fingerprint(*json.loads(record.read_bytes()))
        self.made_at = datetime.datetime.fromtimestamp(record.stat().st_mtime).astimezone()
        written = written_in(folder)
        self.files = {
            name: (folder / name).stat().st_size
            for name in written
            if not name.startswith(f"{FOLDER}/") and (folder / name).is_file()
        }
        """What can be downloaded, with its size."""
        self._contexts: dict[Language, dict[str, Any]] = {}
        self._packing = threading.Lock()

    def context(self) -> dict[str, Any]:
        """The report's, in the current language, with the app's links and the `report` drawn."""
        language = current_language()
        if language not in self._contexts:
            shared = pages.context(self.briefing)
            shared |= {"trainee_url": trainee_url, "unit_url": unit_url, "settings_url": "settings"}
            shared["report"] = environment().get_template("web/sections.html").render(shared)
            self._contexts[language] = shared
        return self._contexts[language]

    def archive(self) -> Path:
        """Every file in one, so that the links between the pages work."""
        path = self.folder / ARCHIVE
        with self._packing:
            if not path.exists():
                with (
                    atomic_file(path) as draft,
                    zipfile.ZipFile(draft, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive,
                ):
                    for name in self.files:
                        archive.write(self.folder / name, name)
        return path


def load_results(folder: Path) -> Results | None:
    """None if they are damaged, or of another version: a new run mends both."""
    try:
        results = Results(folder)
        # What is indexed or drawn on first use is done now, so that no request waits for it.
        with speaking(results.briefing.language):
            results.context()["overview"].plan_of("")
        results.briefing.rows_of("", "register")
    except (OSError, ValueError, LookupError, TypeError, zipfile.error, pl.exceptions.PolarsError):
        return None
    return results


def trainee_url(row: Row) -> str:
    """Ids go in the query, where a slash or a dot has no meaning."""
    return "trainee?" + urlencode({"id": row["trainee"]})


def unit_url(row: Row) -> str:
    return "unit?" + urlencode({"name": row["unit"] or ""})
