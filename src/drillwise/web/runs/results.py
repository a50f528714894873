"""A finished run, loaded once and made ready for pages."""

import datetime
import json
import threading
import zipfile
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any, Self
from urllib.parse import urlencode

import polars as pl

from drillwise.errors import InputError
from drillwise.files import OUTPUT_MARK, atomic_file, written_in
from drillwise.jobs.run import WHAT_IF
from drillwise.language import Language, current_language, speaking
from drillwise.planning.what_if import Outcome, WhatIf
from drillwise.reports import pages
from drillwise.reports.briefing import FOLDER, Briefing, Row
from drillwise.reports.results import Pack
from drillwise.web.folder.fingerprint import FINGERPRINT, Fingerprint
from drillwise.web.runs.directory import Directory
from drillwise.web.runs.graded import Graded
from drillwise.web.runs.narrowing import briefing_of
from drillwise.web.templating import environment

ARCHIVE = "reports.zip"
UNPACKED = "drillwise-reports"

_packing = threading.Lock()


@dataclass(frozen=True)
class Results:
    folder: Path
    briefing: Briefing
    what_if: WhatIf
    graded: Graded | None
    made_from: Fingerprint
    made_at: datetime.datetime
    files: list[str]
    """What can be downloaded."""
    unit: str | None = None
    """The one that these are cut to, with its sub-units."""
    _contexts: dict[Language, dict[str, Any]] = field(default_factory=dict, init=False)
    _reports: dict[Language, str] = field(default_factory=dict, init=False)
    _units: dict[str, "Results"] = field(default_factory=dict, init=False)

    @classmethod
    def load(cls, folder: Path) -> Self:
        record = folder / FINGERPRINT
        written = (name for name in written_in(folder) if not name.startswith(f"{FOLDER}/"))
        return cls(
            folder,
            Briefing.load(folder),
            WhatIf.load(folder / WHAT_IF),
            Graded(pack) if (pack := Pack.load(folder)) else None,
            Fingerprint(*json.loads(record.read_bytes())),
            datetime.datetime.fromtimestamp(record.stat().st_mtime).astimezone(),
            [name for name in written if (folder / name).is_file()],
        )

    @cached_property
    def directory(self) -> Directory:
        return Directory(self.briefing.register)

    def of_unit(self, unit: str) -> "Results | None":
        """These results with nobody else in them. None if the unit has no trainees."""
        if unit == self.unit:
            return self
        if unit not in self._units and unit in self.directory.units:
            members = self.directory.find(unit=unit)
            briefing, own = briefing_of(self.briefing, members, unit), {*members["page"]}
            if book := briefing.field_book:
                own |= {*book.papers["page"], *book.papers["workbook"]}
            others = self.briefing.register.join(members, on="trainee", how="anti")["trainee"]
            # The pack goes by the unit on the day of the test, and some may have moved since.
            graded = self.graded and self.graded.within(unit)
            self._units[unit] = replace(
                self,
                briefing=briefing,
                graded=graded and graded.without(others.to_list()),
                files=[name for name in self.files if name in own],
                unit=unit,
            )
        return self._units.get(unit)

    def outcome(self, trainee: str, hours: Mapping[str, float]) -> Outcome:
        """`what_if` knows everyone, so only those on the register are put to it."""
        if not self.briefing.rows_of(trainee, "register"):
            raise InputError("There is no plan for that trainee.")
        return self.what_if.outcome(trainee, hours)

    def context(self) -> dict[str, Any]:
        """The report's, in the current language, with the app's links."""
        language = current_language()
        if language not in self._contexts:
            own = {
                "trainee_url": trainee_url,
                "unit_url": unit_url,
                "settings_url": "settings",
                "results_url": "results",
            }
            self._contexts[language] = pages.context(self.briefing) | own
        return self._contexts[language]

    def report(self) -> str:
        """Its sections as HTML, in the current language."""
        language = current_language()
        if language not in self._reports:
            sections = environment().get_template("web/results/sections.html")
            self._reports[language] = sections.render(self.context())
        return self._reports[language]

    def archive(self) -> Path:
        """Every file, in one marked folder: unzipped among the input, it is not read as input."""
        path = self.folder / f"{UNPACKED}.zip"
        with _packing:
            if not path.exists():
                with (
                    atomic_file(path) as draft,
                    zipfile.ZipFile(draft, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive,
                ):
                    for name in [OUTPUT_MARK, *self.files]:
                        archive.write(self.folder / name, f"{UNPACKED}/{name}")
        return path


def load_results(folder: Path) -> Results | None:
    """None if they are damaged, or of another version: a new run mends both."""
    try:
        results = Results.load(folder)
        # What is indexed or drawn on first use is done now, so that no request waits for it.
        with speaking(results.briefing.language):
            results.context()["overview"].plan_of("")
            results.report()
            if results.graded and results.graded.pack.people.height:
                results.graded.body()
        results.briefing.rows_of("", "register")
    except (OSError, ValueError, LookupError, TypeError, zipfile.error, pl.exceptions.PolarsError):
        return None
    return results


def trainee_url(row: Row) -> str:
    """Ids go in the query, where a slash or a dot has no meaning."""
    return "trainee?" + urlencode({"id": row["trainee"]})


def unit_url(row: Row) -> str:
    return "unit?" + urlencode({"name": row["unit"] or ""})
